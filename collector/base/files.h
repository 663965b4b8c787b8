#pragma once

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <string>
#include <vector>

#include "collector/base/open_file.h"

// The agent includes this, so it needs no linking, and no iostreams, whose locales would add a megabyte.
namespace slicescope {

/// No child inherits it. If it is not open, errno says why.
inline OpenFile openFile(const std::string& path, int flags) {
    return OpenFile(open(path.c_str(), flags | O_CLOEXEC));
}

/// Up to the end, the first error, or that many bytes.
inline std::string readFile(const OpenFile& file, std::size_t most = std::string::npos) {
    std::string content;
    std::array<char, 4096> block{};
    while (content.size() < most) {
        const ssize_t count = read(file.get(), block.data(), std::min(block.size(), most - content.size()));
        if (count > 0) {
            content.append(block.data(), count);
        } else if (count == 0 || errno != EINTR) {
            break;
        }
    }
    return content;
}

/// Empty if it cannot be read.
inline std::string readFile(const std::string& path, std::size_t most = std::string::npos) {
    return readFile(openFile(path, O_RDONLY), most);
}

/// False also where we may not look.
inline bool pathExists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

/// The paths that match a shell pattern, which may have braces.
inline std::vector<std::string> expand(const std::string& pattern) {
    glob_t matches{};
    glob(pattern.c_str(), GLOB_BRACE, nullptr, &matches);
    std::vector<std::string> paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
    globfree(&matches);
    return paths;
}

}  // namespace slicescope
