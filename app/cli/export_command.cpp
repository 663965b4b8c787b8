#include "analysis/features/sharing/sharing.h"
#include "analysis/io/export/exporters.h"
#include "app/cli/commands.h"
#include "app/cli/problem_warnings.h"

namespace slicescope {

int runExport(const ExportArguments& arguments) {
    const Output output(arguments.destination());
    if (arguments.format == "sscope") {
        // Refuses a pipe before any work is done.
        output.file();
    }
    const Trace trace = loadTrace(arguments.sources);
    const Cut cut(trace, arguments.rangeIn(trace), arguments.processesIn(trace));
    if (arguments.format == "sscope") {
        saveTrace(cut, output);
    } else if (arguments.format == "csv") {
        output.stream([&](const WriteBytes& write) { writeEventsCsv(cut, write); });
    } else {
        const Sharing sharing = analyseSharing(trace);
        output.stream([&](const WriteBytes& write) { writePerfetto(cut, sharing, write); });
    }
    warnOfProblems(trace.complete(), trace.problems());
    return 0;
}

}  // namespace slicescope
