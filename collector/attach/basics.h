#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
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

/// What a thread is doing, seen without stopping it.
struct Activity {
    bool running = false;
    std::optional<SystemCall> blockedIn;
    Address stackPointer = 0;
    Address programCounter = 0;
};

/// The target's address space is no more.
class Vanished : public Error {
public:
    Vanished() : Error("it exited or started another program meanwhile; attach again if it still runs") {}
};

/// Text from the target, made fit for one line of a terminal.
inline std::string printable(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
    return text;
}

}  // namespace slicescope::attach
