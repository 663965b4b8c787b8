#pragma once

#include <sys/types.h>

#include <array>
#include <optional>

#include "collector/sources/stacks/named_frame.h"

namespace slicescope {

/// Where a thread sleeps, from its `syscall` in /proc.
struct BlockedCall {
    /// Negative outside a system call, as in a page fault.
    long number = -1;
    std::array<std::uint64_t, 6> arguments{};
    std::uint64_t sp = 0;
    std::uint64_t pc = 0;

    /// Nothing for a thread that runs or is about to, and for a reader without the right to trace it.
    static std::optional<BlockedCall> parse(const std::string& text);

    bool isFutex() const;
    /// The call, with what it waits for as its module.
    NamedFrame describe(pid_t pid) const;
};

}  // namespace slicescope
