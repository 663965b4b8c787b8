#pragma once

#include <filesystem>
#include <string_view>

namespace slicescope {

/// Where a command's result goes: a file, written whole or not at all, or else standard output.
class Output {
public:
    /// Throws Error at once if the file may not be written, so that no work is wasted.
    explicit Output(std::filesystem::path path = {}, bool overwrite = false);

    void write(std::string_view content) const;

private:
    std::filesystem::path path_;
};

}  // namespace slicescope
