#pragma once

#include <cerrno>
#include <string>
#include <system_error>

#include "collector/base/error.h"

namespace slicescope {

inline std::string errorText(int number = errno) { return std::generic_category().message(number); }

/// A failed system call, as `WHAT: CAUSE. REMEDY`. With no remedy it has no full stop, for a caller to go on.
class SystemError : public Error {
public:
    explicit SystemError(const std::string& what, const std::string& remedy = "", int number = errno)
        : Error(what + ": " + errorText(number) + (remedy.empty() ? "" : ". " + remedy)), number_(number) {}

    int number() const { return number_; }

private:
    int number_;
};

}  // namespace slicescope
