#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <system_error>
#include <vector>

#include "collector/base/error.h"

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

}  // namespace slicescope::attach
