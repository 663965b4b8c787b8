#include "app/cli/output.h"

#include <unistd.h>

#include <cstring>
#include <fstream>
#include <iostream>

#include "collector/events/error.h"

namespace slicescope {

namespace fs = std::filesystem;

Output::Output(fs::path path, bool overwrite) : path_(std::move(path)) {
    std::error_code ignored;
    if (!overwrite && fs::is_regular_file(path_, ignored)) {
        throw Error(path_.string() + " already exists. Choose another name with -o, or pass --force.");
    }
}

void Output::write(std::string_view content) const {
    if (path_.empty()) {
        if (!(std::cout << content << std::flush)) {
            throw Error(std::string("cannot write to standard output: ") + std::strerror(errno) +
                        ". Name a file with -o.");
        }
        return;
    }
    std::error_code ignored;
    // A device or a pipe, such as /dev/stdout, must not be replaced by a file.
    const bool inPlace =
        fs::exists(path_, ignored) && !fs::is_regular_file(fs::symlink_status(path_, ignored));
    const std::string draft = inPlace ? path_.string() : path_.string() + ".part" + std::to_string(getpid());
    std::ofstream file(draft, std::ios::binary);
    file << content;
    file.close();
    if (!file || (!inPlace && std::rename(draft.c_str(), path_.c_str()) != 0)) {
        const std::string cause = std::strerror(errno);
        if (!inPlace) {
            fs::remove(draft, ignored);
        }
        throw Error("cannot write " + path_.string() + ": " + cause + ". Choose another file with -o.");
    }
}

}  // namespace slicescope
