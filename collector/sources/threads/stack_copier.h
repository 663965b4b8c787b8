#pragma once

#include <optional>

#include "collector/events/nanos.h"
#include "collector/platform/perf_ring.h"
#include "collector/sources/stacks/stack_copy.h"

namespace slicescope {

/// Has the kernel copy a running thread's registers and stack, once and on demand. A free-running sampler
/// could not be matched with a Python stack, which has to be read before and after.
class StackCopier {
public:
    /// Nothing if that is denied.
    static std::optional<StackCopier> open(pid_t thread, bool seesKernel);

    /// Takes some tens of microseconds, for which it gives up its core if the thread needs that. Nothing if
    /// the thread does not run meanwhile, or, for an ordinary user, stays in the kernel.
    std::optional<StackCopy> take(bool yieldsCore);

private:
    std::optional<StackCopy> read();

    OpenFile event_;
    PerfRing ring_;
    Nanos delay_ = 0;
    /// The kernel still owes the sample that was last asked for.
    bool isOwed_ = false;
};

}  // namespace slicescope
