#include "app/cli/trace_arguments.h"

#include <fmt/format.h>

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
    const std::vector<Process>& processes = trace.catalog().processes();
    std::vector<ProcessId> chosen;
    std::vector<std::string> labels;
    for (ProcessId id = 0; id < processes.size(); ++id) {
        labels.push_back(trace.processLabel(id));
        if (std::ranges::count(pids, processes[id].pid) > 0) {
            chosen.push_back(id);
        }
    }
    for (const std::int64_t pid : pids) {
        if (std::ranges::count(processes, pid, &Process::pid) == 0) {
            throw Error(fmt::format("{} has no process with pid {}. {}", nameOf(sources), pid,
                                    labels.empty() ? "Leave --pid out." : "It has " + listed(labels) + "."));
        }
    }
    return chosen;
}

}  // namespace slicescope
