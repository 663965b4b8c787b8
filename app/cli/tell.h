#pragma once

#include <cstdio>
#include <string>

#include "analysis/model/names.h"

namespace slicescope {

/// One line on standard error.
inline void tell(const std::string& line) {
    std::fprintf(stderr, "slicescope: %s\n", printable(line).c_str());
}

}  // namespace slicescope
