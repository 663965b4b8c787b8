#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <string>
#include <system_error>
#include <vector>

#include "collector/events/error.h"

namespace slicescope::attach {

/// An address in the target.
using Address = std::uint64_t;
using Bytes = std::vector<char>;

struct SystemCall {
    long number = 0;
    std::array<std::uint64_t, 6> arguments{};
};

/// The target's address space is no more.
class Vanished : public Error {
public:
    Vanished() : Error("it exited or started another program meanwhile; attach again if it still runs") {}
};

inline std::string errorText(int number) { return std::generic_category().message(number); }

/// Owns a descriptor, which is negative if the file could not be opened.
class OpenAttempt {
public:
    explicit OpenAttempt(int descriptor) : descriptor_(descriptor), failure_(descriptor < 0 ? errno : 0) {}
    OpenAttempt(const std::string& path, int flags) : OpenAttempt(open(path.c_str(), flags | O_CLOEXEC)) {}
    OpenAttempt(const OpenAttempt&) = delete;
    OpenAttempt& operator=(const OpenAttempt&) = delete;
    ~OpenAttempt() {
        if (descriptor_ >= 0) {
            close(descriptor_);
        }
    }

    int get() const { return descriptor_; }
    /// The errno of opening it, or 0.
    int failure() const { return failure_; }

private:
    int descriptor_;
    int failure_;
};

}  // namespace slicescope::attach
