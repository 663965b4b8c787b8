#pragma once

#include <filesystem>
#include <string>

namespace slicescope::test {

/// A fresh folder that is removed with everything in it.
class TempDir {
public:
    TempDir();
    TempDir(const TempDir&) = delete;
    TempDir& operator=(const TempDir&) = delete;
    ~TempDir();

    const std::filesystem::path& path() const { return path_; }
    std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

private:
    std::filesystem::path path_;
};

std::string readFile(const std::filesystem::path& path);
void writeFile(const std::filesystem::path& path, const std::string& content);

/// A path in the source tree.
std::filesystem::path sourcePath(const std::string& relative);
/// A path in the build tree, found from the running test, so that a copied build works too.
std::filesystem::path buildPath(const std::string& relative);

}  // namespace slicescope::test
