#pragma once

#include <optional>

#include "analysis/model/trace.h"

namespace slicescope {

/// Tools that trace a GPU at once each record all its switches, and the pattern of their times shows where
/// the two traces meet. `shift` puts `own` on the other's clock to within a second; the result is what to
/// add to that. Empty unless a process, or the one with that pid, has a run of records that fits in one
/// place.
std::optional<Nanos> lagOfCommonSwitches(const Trace& own, const Trace& other, Nanos shift,
                                         std::optional<std::int64_t> pid = std::nullopt);

}  // namespace slicescope
