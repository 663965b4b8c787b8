#pragma once

#include <cerrno>
#include <string>
#include <system_error>

#include "collector/base/error.h"

namespace slicescope::wire {

[[noreturn]] inline void throwSystemError(const char* what) {
    const std::string cause = std::generic_category().message(errno);
    throw Error(what + (": " + cause));
}

}  // namespace slicescope::wire
