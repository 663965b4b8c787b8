#pragma once

#include <bitset>
#include <optional>

#include "analysis/features/stalls/streams/engines.h"

namespace slicescope::stalls {

/// By HoldCause.
using Remedies = std::bitset<kHoldCauses>;

/// An index into Schedule::tasks.
using TaskId = std::uint32_t;

/// A piece of GPU work, or an instant on the host.
struct Task {
    Nanos duration = 0;
    /// Among those that are ready for one engine, the lowest goes first.
    Nanos rank = 0;
    /// How much of the SMs a kernel takes, up to 1.
    double share = 0;
    Engine engine = Engine::Any;
    /// How much shorter a copy is once its memory is pinned.
    Nanos savedIfPinned = 0;
};

/// A task starts no sooner than `delay` after another has ended.
struct Link {
    TaskId from = 0;
    TaskId to = 0;
    Nanos delay = 0;
    /// The remedy for this cause undoes the link, or else shortens its delay to `remediedDelay`.
    HoldCause cause = HoldCause::None;
    std::optional<Nanos> remediedDelay;
    /// It counts from the other's start instead.
    bool isFromStart = false;
};

struct Schedule {
    std::vector<Task> tasks;
    /// Sorted by `from`.
    std::vector<Link> links;
    double duplexSlowdown = 1;
};

/// When the last task would end, if those with no link to them began at 0. Each copy engine does one task
/// at a time, and kernels run together while their shares fit. Nothing if the links form a cycle.
std::optional<Nanos> play(const Schedule& schedule, Remedies remedies);

}  // namespace slicescope::stalls
