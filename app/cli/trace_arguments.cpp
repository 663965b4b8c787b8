#include "app/cli/trace_arguments.h"

#include "analysis/io/export/report_file.h"
#include "analysis/table/format.h"
#include "collector/base/error.h"

namespace slicescope {
namespace {

std::string nameOf(const std::vector<TraceSource>& sources) {
    return sources.size() == 1 ? sources.front().path.string() : "the trace";
}

}  // namespace

Destination TraceArguments::destination() const { return {output, force, {files.begin(), files.end()}}; }

Span TraceArguments::rangeIn(const Trace& trace) const {
    const Span whole = trace.span();
    if (from && *from > whole.length()) {
        throw Error(nameOf(sources) + " ends after " + formatDuration(whole.length()) +
                    ". Give an earlier --from.");
    }
    return {from ? whole.start + *from : kAllTime.start,
            to ? whole.start + std::min(*to, kAllTime.end - whole.start) : kAllTime.end};
}

std::vector<ProcessId> TraceArguments::processesIn(const Trace& trace) const {
    return processesWithPids(trace, pids, nameOf(sources));
}

}  // namespace slicescope
