#pragma once

#include <unistd.h>

#include <string>

namespace slicescope {

/// False also where we may not look.
inline bool pathExists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

}  // namespace slicescope
