#include "tests/support/files.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace slicescope::test {

namespace fs = std::filesystem;

TempDir::TempDir() {
    std::string pattern = fs::temp_directory_path() / "slicescope-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) {
        throw std::system_error(errno, std::generic_category(), pattern);
    }
    path_ = pattern;
}

TempDir::~TempDir() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

std::string readFile(const fs::path& path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str();
}

void writeFile(const fs::path& path, const std::string& content) {
    std::ofstream(path, std::ios::binary) << content;
}

fs::path sourcePath(const std::string& relative) { return fs::path(SOURCE_DIR) / relative; }

fs::path buildPath(const std::string& relative) {
    return (fs::read_symlink("/proc/self/exe").parent_path() / "../.." / relative).lexically_normal();
}

}  // namespace slicescope::test
