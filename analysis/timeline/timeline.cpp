#include "analysis/timeline/timeline.h"

#include <set>

#include "analysis/features/chip/chip_report.h"
#include "analysis/timeline/row_maker.h"
#include "analysis/timeline/viewport.h"
#include "collector/base/progress.h"

namespace slicescope {

/// Every kind of track, in the order of their rows. Each is defined by a file in tracks/.
constexpr std::array kTrackKinds{
    &tracksOf<class StayTrack>,     &tracksOf<class DemandTrack>,    &tracksOf<class FrameTrack>,
    &tracksOf<class ThreadTrack>,   &tracksOf<class RangeTrack>,     &tracksOf<class OperatorTrack>,
    &tracksOf<class CallTrack>,     &tracksOf<class GapTrack>,       &tracksOf<class KernelTrack>,
    &tracksOf<class TransferTrack>, &tracksOf<class PathTrack>,      &tracksOf<class HandOverTrack>,
    &tracksOf<class MemoryTrack>,   &tracksOf<class InferenceTrack>, &tracksOf<class DlaTrack>,
    &tracksOf<class CounterTrack>,
};

namespace {

/// Those with work on a GPU come first.
std::vector<ProcessId> processesOf(const Trace& trace, const Tracks& tracks) {
    std::set<ProcessId> rest;
    for (const auto& track : tracks) {
        rest.insert(track->process());
    }
    rest.erase(kNone);
    std::vector<ProcessId> processes;
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        if (rest.erase(gpuProcess.process()) > 0) {
            processes.push_back(gpuProcess.process());
        }
    }
    processes.insert(processes.end(), rest.begin(), rest.end());
    return processes;
}

SpanSet allTime() {
    SpanSet all;
    all.append(kAllTime);
    return all;
}

}  // namespace

Timeline::Timeline(const Analysis& analysis) : Timeline(analysis, allTime()) {}

Timeline::Timeline(const Analysis& analysis, const SpanSet& windows) : analysis_(analysis) {
    for (const auto tracksOfKind : kTrackKinds) {
        for (std::unique_ptr<Track>& track : tracksOfKind(analysis)) {
            track->number_ = tracks_.size();
            if (track->style().place == RowStyle::Place::Gpus) {
                RowMaker maker(*track, windows, rows_);
                track->layOut(maker);
            }
            tracks_.push_back(std::move(track));
        }
    }
    const std::vector<ProcessId> processes = processesOf(analysis.trace, tracks_);
    colours_.assign(analysis.trace.catalog().processes().size(),
                    static_cast<std::uint32_t>(processes.size()));
    for (const ProcessId process : processes) {
        colours_[process] = static_cast<std::uint32_t>(groups_.size());
        addGroup(process, runLabel(analysis.trace, process), windows, processes.size() == 1);
        if (groups_.back().sections.empty() && windows.contains(kAllTime.start)) {
            rows_.back().note = rows_.back().strips.empty() ? "DLA only" : "stays only";
        }
    }
    addGroup(kNone, "The rest of the chip", windows, processes.empty());
    if (groups_.back().sections.empty()) {
        groups_.pop_back();
        rows_.pop_back();
    }
}

void Timeline::addGroup(ProcessId process, std::string label, const SpanSet& windows, bool isAlone) {
    checkCancelled();
    groups_.push_back({rows_.size()});
    rows_.push_back({&kHeadingStyle, process, std::move(label)});
    for (auto track = tracks_.begin(); track != tracks_.end();) {
        const RowStyle& style = (*track)->style();
        const std::size_t first = rows_.size();
        for (; track != tracks_.end() && &(*track)->style() == &style; ++track) {
            if ((*track)->process() == process && style.place != RowStyle::Place::Gpus) {
                RowMaker maker(**track, windows, rows_);
                (*track)->layOut(maker);
            }
        }
        const std::size_t count = rows_.size() - first;
        // The line that offers the rest takes the place of one row.
        if (const std::size_t room = isAlone ? style.roomAlone : style.room; count > room + 1) {
            std::ranges::stable_sort(std::span(rows_).subspan(first), {}, &TimelineRow::rank);
            groups_.back().sections.push_back({first, count, room});
        } else if (count > 0) {
            groups_.back().sections.push_back({first, count, count});
        }
    }
}

Span Timeline::openingRange() const {
    const Span work = analysis_.trace.gpuSpan();
    std::optional<Span> kernels;
    for (const GpuProcess& gpuProcess : analysis_.trace.gpuProcesses()) {
        if (!gpuProcess.kernels().empty()) {
            widenHull(kernels, {gpuProcess.kernels().front().start, gpuProcess.kernels().back().end});
        }
    }
    // Loading a model can take seconds of copies, which would squeeze the kernels into a corner.
    if (kernels && kernels->length() < work.length() / 10) {
        return padded(*kernels, 0.25).clippedTo(work);
    }
    return work.empty() ? analysis_.trace.span() : work;
}

}  // namespace slicescope
