#pragma once

#include "analysis/table/feature.h"

namespace slicescope {

/// Of all processes, the costliest first.
const std::vector<Finding>& findingsOf(const Scope& scope);

/// A finding's advice, without the sentences that an earlier finding has.
struct FreshAdvice {
    std::string text;
    /// The number of that finding, from 1.
    std::optional<std::size_t> earlier;
};

/// One for each row of the table.
std::vector<FreshAdvice> adviceOnce(const Table& findings);

/// What to say where there is no finding. It is "Nothing found" only if the trace shows no cause at all, and
/// leaves little of the time unknown.
std::string explainNoFindings(const Scope& scope);

}  // namespace slicescope
