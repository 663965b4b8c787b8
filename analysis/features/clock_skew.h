#pragma once

#include <optional>

#include "analysis/model/trace.h"

namespace slicescope {

/// The kernels and transfers in the range that start before the calls that issued them, if there are any.
std::optional<Problem> findClockSkew(const Trace& trace, Span range);

}  // namespace slicescope
