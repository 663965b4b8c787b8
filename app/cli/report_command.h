#pragma once

#include <filesystem>
#include <string>

#include "analysis/table/analysis.h"
#include "app/cli/trace_arguments.h"

namespace slicescope {

struct ReportArguments : TraceArguments {
    std::string format = "text";
    std::string table;
    AnalysisOptions analysis;
};

int runReport(const ReportArguments& arguments);

/// The text report of a whole trace.
std::string summaryOf(const std::filesystem::path& file);

}  // namespace slicescope
