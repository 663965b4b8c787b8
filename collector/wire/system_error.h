#pragma once

#include <cerrno>
#include <string>
#include <system_error>

#include "collector/events/error.h"

namespace slicescope::wire {

[[noreturn]] inline void throwSystemError(const char* what) {
    const std::string cause = std::generic_category().message(errno);
    throw Error(what + (": " + cause));
}

}  // namespace slicescope::wire
