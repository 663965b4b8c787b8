#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "collector/base/monotonic_clock.h"
#include "collector/events/catalog.h"

namespace slicescope {

/// In its quantity's unit. Empty if the source has none at present.
using Reading = std::optional<std::int64_t>;
/// Takes the time of the sampling instant.
using Reader = std::function<Reading(Nanos)>;

/// A load of 100%.
inline constexpr std::int64_t kFullLoad = 1'000'000;

/// A counter, and the means to read it.
struct Gauge {
    /// With a reader, `whyUnavailable` is what to say if it never gives a reading.
    Counter counter;
    Reader read;
    /// Set if it belongs to one of NVML's GPUs, which only the trace can name.
    std::string gpuUuid;
};

/// Lets several gauges share one slow read.
template <class Read>
auto oncePerInstant(const Read& read) {
    using Last = std::pair<Nanos, decltype(read(0))>;
    return [read, last = std::make_shared<std::optional<Last>>()](Nanos instant) {
        if (!*last || (*last)->first != instant) {
            last->emplace(instant, read(instant));
        }
        return (*last)->second;
    };
}

}  // namespace slicescope
