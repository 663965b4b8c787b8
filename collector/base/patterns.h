#pragma once

#include <glob.h>

#include <string>
#include <vector>

namespace slicescope {

/// The paths that match a shell pattern, which may have braces.
inline std::vector<std::string> expand(const std::string& pattern) {
    glob_t matches{};
    glob(pattern.c_str(), GLOB_BRACE, nullptr, &matches);
    std::vector<std::string> paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
    globfree(&matches);
    return paths;
}

}  // namespace slicescope
