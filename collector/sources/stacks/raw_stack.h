#pragma once

#include "collector/python/stack_reader.h"
#include "collector/sources/stacks/named_frame.h"
#include "collector/sources/stacks/stack_copy.h"

namespace slicescope {

/// What was seen of a thread's stack, before anything slow is done with it.
struct RawStack {
    /// The outermost first.
    std::vector<python::Frame> python;
    /// Set if the Python frames moved while the native ones were taken: how many of them lasted through it.
    std::optional<std::size_t> lastingFrames;
    /// The native frames are one of these: a copy to unwind, or from an agent, the innermost first.
    std::optional<StackCopy> copy;
    std::vector<std::uint64_t> addresses;
    /// Such as the system call in which it sleeps.
    std::optional<NamedFrame> leaf;
};

}  // namespace slicescope
