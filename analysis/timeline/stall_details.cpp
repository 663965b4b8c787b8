#include "analysis/timeline/stall_details.h"

#include <fmt/format.h>

#include "analysis/features/stalls/stall_names.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/features/stalls/streams/holds.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"

namespace slicescope {

WorkId workIdOf(const Trace& trace, EventRef work) {
    const GpuProcess& gpuProcess = trace.gpuProcess(work.owner);
    return work.content == Content::Kernels ? work.index
                                            : frames::idOf(gpuProcess, gpuProcess.transfers()[work.index]);
}

EventRef eventOf(const Trace& trace, GpuProcessId gpuProcess, WorkId work) {
    const auto kernels = static_cast<WorkId>(trace.gpuProcess(gpuProcess).kernels().size());
    return work < kernels ? EventRef{Content::Kernels, gpuProcess, work}
                          : EventRef{Content::Transfers, gpuProcess, work - kernels};
}

Hold holdOf(const Analysis& analysis, EventRef work) {
    const GpuProcess& gpuProcess = analysis.trace.gpuProcess(work.owner);
    const WorkId id = workIdOf(analysis.trace, work);
    return holdOf(analysis.trace, gpuProcess, stallsOf(analysis)[work.owner].holds, id,
                  previousInStream(analysis.trace, gpuProcess, id));
}

std::optional<Span> waitOf(const Timeline& timeline, EventRef event) {
    if (!isWork(event.content)) {
        return std::nullopt;
    }
    const Hold hold = holdOf(timeline.analysis(), event);
    const Span wait{hold.ready, timeline.timeOf(event).start};
    return hold.cause == HoldCause::None || wait.empty() ? std::nullopt : std::optional(wait);
}

std::vector<Details::Fact> factsOf(const Trace& trace, const GpuProcess& gpuProcess, const Gap& gap) {
    std::vector<Details::Fact> facts{
        {"Duration", formatDuration(gap.end - gap.start)},
        {"Cause", fmt::format("{} ({})", nameOf(gap.cause).meaning, nameOf(gap.cause).id)}};
    if (gap.range != 0) {
        facts.push_back({"In NVTX range", printable(trace.catalog().text(gap.range))});
    }
    if (gap.work != kNone) {
        facts.push_back({"Waiting for", workLabel(trace, gpuProcess, gap.work)});
    }
    return facts;
}

std::vector<Details::Fact> factsOf(const Trace& trace, const GpuProcess& gpuProcess, const Hold& hold) {
    if (hold.cause == HoldCause::None) {
        return {};
    }
    const Nanos wait = frames::workOf(trace, gpuProcess, hold.work).span.start - hold.ready;
    const bool isInferred = !hold.isRecorded && hold.cause != HoldCause::Unknown;
    std::vector<Details::Fact> facts{
        {"Held by", fmt::format("{}, for {}{}", nameOf(hold.cause).title, formatDuration(wait),
                                isInferred ? " (inferred)" : "")}};
    if (hold.blocker != kNone) {
        facts.push_back({"Behind", workLabel(trace, gpuProcess, hold.blocker)});
    }
    return facts;
}

}  // namespace slicescope
