#pragma once

#include <string>
#include <vector>

#include "analysis/io/export/exporters.h"
#include "analysis/io/export/saving.h"
#include "analysis/table/report.h"
#include "analysis/table/scope.h"

namespace slicescope {

struct ReportRequest {
    /// `text`, `json`, `csv` or `html`.
    std::string format = "text";
    /// Empty for all that are usual, or with CSV, for the kernels.
    std::string table;
    /// Those of the trace. A page is named after them, and shows their bookmarks.
    std::vector<std::filesystem::path> files;
};

/// Returns the report, for what it says of the trace. Throws Error, or Cancelled.
Report writeReport(const Scope& scope, const ReportRequest& request, const WriteBytes& write);

/// Throws Error if the trace, which has that name, lacks one of them.
std::vector<ProcessId> processesWithPids(const Trace& trace, std::span<const std::int64_t> pids,
                                         const std::string& name);

}  // namespace slicescope
