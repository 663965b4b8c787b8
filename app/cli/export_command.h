#pragma once

#include <string>

#include "app/cli/trace_arguments.h"

namespace slicescope {

struct ExportArguments : TraceArguments {
    /// `perfetto`, `sscope` or `csv`.
    std::string format;
};

int runExport(const ExportArguments& arguments);

}  // namespace slicescope
