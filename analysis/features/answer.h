#pragma once

#include "analysis/table/scope.h"

namespace slicescope {

/// How each GPU was shared, in a few paragraphs of plain sentences.
std::vector<std::string> composeAnswer(const Scope& scope);

/// The slice with its interval and source, or why it is unknown.
std::string describeTimeSlice(const TimeSlice& slice);

}  // namespace slicescope
