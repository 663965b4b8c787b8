#pragma once

#include <fmt/format.h>

#include "analysis/features/sharing/blame/losses.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/sharing/sharing_types.h"
#include "analysis/table/format.h"
#include "analysis/timeline/details.h"
#include "analysis/timeline/tracks/track_of.h"

namespace slicescope {

/// A track for each process on each GPU. Its layOut() sets the events.
template <class Event>
class GpuTrack : public TrackOf<Event> {
public:
    static auto owners(const Analysis& analysis) {
        return allIds<GpuProcessId>(analysis.trace.gpuProcesses().size());
    }

    GpuTrack(const Analysis& analysis, GpuProcessId id)
        : TrackOf<Event>(analysis.trace, analysis.trace.processOf(id), {}), analysis_(analysis), id_(id) {}

    GpuProcessId gpuProcess() const final { return id_; }

protected:
    using TrackOf<Event>::trace_;

    /// Empty where the trace has only one GPU.
    std::string gpuNote() const {
        const bool severalGpus = trace_.gpuProcesses().front().gpu() != trace_.gpuProcesses().back().gpu();
        return severalGpus ? fmt::format("GPU {}", gpuProcess_.gpu()) : "";
    }

    void describeTimeOnGpu(Span span, Details& details) const {
        details.add("Wall time", formatDuration(span.length()) +
                                     (trace_.hasEstimatedTimes(trace_.processOf(id_)) ? " (estimated)" : ""));
        details.add("On GPU", fmt::format("{} ({})", formatDuration(sharing_.held.coverage(span)),
                                          nameOf(sharing_.sourceAt(span.start))));
    }

    void describeLosses(std::string label, Span range, Details& details) const {
        std::map<GpuProcessId, Nanos> lost;
        forEachLoss(trace_, sharingOf(analysis_), id_, range,
                    [&](const Loss& loss) { lost[loss.rival] += loss.span.length(); });
        std::vector<std::string> parts;
        parts.reserve(lost.size());
        for (const auto& [rival, time] : lost) {
            const std::string name =
                rival == kNone ? "an unrecorded process" : trace_.processLabel(trace_.processOf(rival));
            parts.push_back(fmt::format("{} ({})", name, formatDuration(time)));
        }
        if (!parts.empty()) {
            details.add(std::move(label), listed(parts));
        }
    }

    /// The call that issued the work, and what then held it.
    void describeLaunch(WorkId work, Details& details) const {
        const frames::Work issued = frames::workOf(trace_, gpuProcess_, work);
        if (issued.call == nullptr) {
            details.add("Issued by", "a call that was not recorded");
            return;
        }
        const Nanos start = issued.span.start;
        details.add("Issued by", printable(trace_.catalog().functionName(issued.call->function)));
        describeCaller(analysis_, *issued.call,
                       issued.isKernel ? trace_.launchOf(gpuProcess_.kernels()[work]).name : StringId(),
                       details);
        details.add("Queued", start < issued.call->start  ? "unknown: the clocks put it before its call"
                              : start <= issued.call->end ? "it began before the call returned"
                                                          : formatDuration(start - issued.call->end));
        describeHold(analysis_, {id_, work}, details);
    }

    void describeStream(StreamId id, Details& details) const {
        const Stream& stream = trace_.catalog().streams()[id];
        const std::string priority =
            stream.priority.value_or(0) != 0 ? fmt::format(", priority {}", *stream.priority) : "";
        details.add("Stream", fmt::format("{} on GPU {}{}", stream.number, gpuProcess_.gpu(), priority));
    }

    const Analysis& analysis_;
    GpuProcessId id_;
    const GpuProcess& gpuProcess_ = trace_.gpuProcess(id_);
    const GpuProcessSharing& sharing_ = sharingOf(analysis_).of(id_);
};

}  // namespace slicescope
