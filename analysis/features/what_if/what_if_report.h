#pragma once

#include "analysis/features/what_if/prediction.h"
#include "analysis/table/feature.h"
#include "analysis/table/report.h"

namespace slicescope {

extern const TableSpec kCriticalPathTable;
extern const TableSpec kFramePathsTable;
extern const TableSpec kPredictionsTable;
extern const TableSpec kSuggestionsTable;

/// A summary, and the tables `predictions` and `suggestions`. The second is filled only if there is no
/// change. Throws Error for a name that the trace lacks.
Report reportOnChange(const Scope& scope, const what_if::Change& change);

/// A paragraph on one process.
std::string describePrediction(const Scope& scope, const what_if::Prediction& prediction, bool isReplay);

}  // namespace slicescope
