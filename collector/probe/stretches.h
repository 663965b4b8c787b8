#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "collector/probe/observation.h"

// What the kernels' logs mean.
namespace slicescope::probe {

/// From the first reading of the clock after one absence to the last before the next.
struct Stretch {
    Nanos start = 0;
    Nanos end = 0;

    Nanos length() const { return end - start; }
    bool operator==(const Stretch&) const = default;
};

/// In order. Leaves out those shorter than a tick, and those beyond the end of a full log.
std::vector<Stretch> stretchesOf(const KernelLog& log);

/// How the GPU was shared while both processes wanted it.
struct Contest {
    Nanos length = 0;
    bool concurrent = false;
    /// Times that neither ran for longer than a switch explains, and their sum.
    std::int64_t foreignTurns = 0;
    Nanos foreignTime = 0;
};

Contest contestOf(std::span<const Stretch> one, std::span<const Stretch> other);

/// The finest step that any kernel saw the clock take.
std::optional<Nanos> clockStepOf(std::span<const Observation> observations);

std::int64_t smCountOf(const KernelLog& log);
/// Such as `0-3,8,10-11`.
std::string smIdsOf(const KernelLog& log);

}  // namespace slicescope::probe
