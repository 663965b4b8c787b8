#pragma once

#include <string>

#include "analysis/model/span.h"

namespace slicescope {

/// Something for which `watch` saves a stretch.
struct Incident {
    enum class Reason : std::uint8_t { Deadline, Stall, Crash, Signal };

    Reason reason = Reason::Signal;
    Span span;
    /// Completes "saved because".
    std::string words;
    /// Tells processes apart for as long as `watch` runs.
    std::uint32_t processKey = kNone;
    /// Of that process's loop; 0 if it has none.
    Nanos period = 0;
};

template <>
inline constexpr std::array kNames<Incident::Reason>{"deadline", "stall", "crash", "signal"};

}  // namespace slicescope
