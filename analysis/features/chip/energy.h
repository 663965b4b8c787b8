#pragma once

#include <optional>
#include <vector>

#include "analysis/model/trace.h"

// Power is the whole chip's, so time is left out only while no process is being recorded: during their
// pauses, and after the last event of a recording, since a pause that never ends leaves no mark.
namespace slicescope {

struct Energy {
    double joules = 0;
    /// The part of the range that the samples cover, and that the joules are for.
    Nanos covered = 0;
    /// The part of the range that is left out, because no process was being recorded.
    Nanos paused = 0;

    double watts() const { return joules / (static_cast<double>(covered) / 1e9); }
};

/// Of one rail. Empty if its samples cover none of the range.
std::optional<Energy> energyOf(const Trace& trace, CounterId rail, Span range);

/// The counters whose sum is the total in this range: those of TotalPower if one was sampled there, and
/// otherwise those of Power. A rail that two sources read counts once.
std::vector<CounterId> railsOfTotal(const Trace& trace, Span range);

/// Of railsOfTotal(), over the part of the range that they cover. Empty if they cover none of it, or
/// clearly different parts. Power is interpolated between samples, so a range that is shorter than their
/// period gets the mean power of its surroundings.
std::optional<Energy> totalEnergy(const Trace& trace, Span range);

/// The same, but empty unless two samples of each rail fall within the range and samples cover half of what
/// is not paused. With fewer, the figure would tell of the range's surroundings.
std::optional<Energy> sampledEnergy(const Trace& trace, Span range);

}  // namespace slicescope
