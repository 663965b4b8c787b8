#include "analysis/features/registry.h"
#include "analysis/features/what_if/what_if_report.h"
#include "analysis/io/export/output.h"
#include "analysis/render/writers.h"
#include "app/cli/commands.h"
#include "app/cli/tell.h"

namespace slicescope {

int runWhatIf(const WhatIfArguments& arguments) {
    const Output output(arguments.destination());
    const Analysis analysis = analyse(loadTrace(arguments.sources), arguments.analysis);
    const Scope scope(analysis, arguments.rangeIn(analysis.trace), arguments.processesIn(analysis.trace));
    const Report report = reportOnChange(scope, arguments.change);
    output.write(arguments.format == "json" ? jsonOf(report.summary, report.tables)
                 : arguments.format == "csv"
                     ? csvOf(report.tables.front())
                     : textOfComparison({.summary = report.summary, .tables = {report.tables.back()}}));
    warnOfProblems(analysis.trace.complete(), analysis.trace.problems());
    return 0;
}

}  // namespace slicescope
