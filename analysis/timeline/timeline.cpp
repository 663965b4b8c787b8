#include "analysis/timeline/timeline.h"

#include <fmt/format.h>

#include <set>

#include "analysis/features/chip/chip_report.h"
#include "analysis/features/chip/quantities.h"
#include "analysis/features/frames/frame_report.h"
#include "analysis/features/memory/memory_report.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/stalls/stall_names.h"
#include "analysis/model/names.h"
#include "analysis/timeline/chip_details.h"
#include "analysis/timeline/tracks.h"
#include "collector/base/progress.h"

namespace slicescope {
namespace {

/// Those with work on a GPU come first, in the order of the processes.
std::vector<ProcessId> processesWithEvents(const Trace& trace) {
    std::vector<ProcessId> processes;
    std::set<ProcessId> seen;
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        if (seen.insert(gpuProcess.process()).second) {
            processes.push_back(gpuProcess.process());
        }
    }
    std::set<ProcessId> withJobs;
    for (const Job& job : trace.jobs()) {
        withJobs.insert(job.process);
    }
    for (ProcessId id = 0; id < trace.catalog().processes().size(); ++id) {
        const HostProcess& host = trace.host(id);
        const bool isEmpty = host.calls().empty() && host.ranges().empty() && host.memoryEvents().empty();
        if (!seen.contains(id) && (!isEmpty || withJobs.contains(id))) {
            processes.push_back(id);
        }
    }
    return processes;
}

TimelineRow counterRow(const Trace& trace, CounterId id) {
    const Counter& counter = trace.catalog().counters()[id];
    TimelineRow row{Content::Samples, kNone, counterLabel(counter), "", {}, id};
    if (const std::span<const Sample> samples = trace.samples(id); !samples.empty()) {
        const QuantityStyle style = styleOf(counter.quantity);
        const std::int64_t least = style.unit == "%" ? static_cast<std::int64_t>(100 * style.scale) : 1;
        row.fullScale = std::max(least, std::ranges::max(samples, {}, &Sample::value).value);
        row.note = counter.quantity == Quantity::DlaPowered
                       ? ""
                       : "0–" + formatQuantity(counter.quantity, static_cast<double>(row.fullScale));
    }
    return row;
}

/// Those that explain a slow GPU come first.
int rankOf(Quantity quantity) {
    using enum Quantity;
    constexpr std::array kOrder{GpuLoad,    GpuClock, EmcLoad,  DlaLoad, DlaPowered,
                                TotalPower, Power,    EmcClock, DlaClock};
    return static_cast<int>(std::ranges::find(kOrder, quantity) - kOrder.begin());
}

/// The line that offers the rest takes the place of one row.
std::size_t shownOf(std::size_t rows, std::size_t room) { return rows > room + 1 ? room : rows; }

SpanSet allTime() {
    SpanSet all;
    all.append(kAllTime);
    return all;
}

}  // namespace

Timeline::Timeline(const Analysis& analysis) : Timeline(analysis, allTime()) {}

Timeline::Timeline(const Analysis& analysis, SpanSet windows)
    : analysis_(analysis), windows_(std::move(windows)), gaps_(analysis.trace.gpuProcesses().size()) {
    const Catalog& catalog = analysis.trace.catalog();
    for (GpuId gpu = 0; gpu < catalog.gpus().size(); ++gpu) {
        if (!analysis.trace.gpuProcessesOn(gpu).empty()) {
            rows_.push_back(gpuRow(analysis, gpu));
        }
    }
    const std::vector<ProcessId> processes = processesWithEvents(analysis.trace);
    colours_.assign(catalog.processes().size(), static_cast<std::uint32_t>(processes.size()));
    for (const ProcessId process : processes) {
        colours_[process] = static_cast<std::uint32_t>(groups_.size());
        // A lone process has no neighbour to bury.
        addGroup(process, processes.size() == 1 ? 3 : 1);
    }
    addChipGroup(processes.empty() ? 3 : 1);
    for (const Launch& launch : catalog.launches()) {
        if (!kernelLabels_.contains(launch.name)) {
            kernelLabels_[launch.name] = shortKernelName(catalog.text(launch.name));
        }
    }
}

void Timeline::addGroup(ProcessId process, std::size_t roominess) {
    const Trace& trace = analysis_.trace;
    checkCancelled();
    groups_.push_back({rows_.size()});
    rows_.push_back({Content::Demand, process, runLabel(trace, process)});
    for (const GpuProcessId gpuProcess : gpuProcessesOf(trace, process)) {
        const Lane demand(SpanArray(sharingOf(analysis_).gpuProcesses[gpuProcess].demand.spans()));
        rows_.back().strips.push_back({gpuProcess, LodIndex(demand)});
    }

    addSection(Content::Frames, frameTracks(analysis_, process), 2 * roominess);
    addSection(Content::Ranges, rangeTracks(trace, process, windows_), 2 * roominess);
    addSection(Content::Calls, callTracks(trace, process, windows_), 2 * roominess);
    addSection(Content::Gaps, gapTracks(analysis_, process, windows_, gaps_), 2);
    addSection(Content::Kernels, streamTracks(analysis_, process, windows_), 4 * roominess);
    addSection(Content::Transfers, transferTracks(trace, process, windows_), roominess);
    addSection(Content::HandOvers, handOverTracks(analysis_, process, windows_), 1);
    addSection(Content::Memory, memoryTracks(trace, process, windows_), 4);
    addSection(Content::Jobs, inferenceTracks(trace, process), 4 * roominess);
    if (groups_.back().sections.empty() && windows_.contains(kAllTime.start)) {
        rows_.back().note = rows_.back().strips.empty() ? "DLA only" : "stays only";
    }
}

void Timeline::addChipGroup(std::size_t roominess) {
    const Trace& trace = analysis_.trace;
    const std::vector<Counter>& counters = trace.catalog().counters();
    std::vector<Track> dlas = dlaTracks(trace);
    if (counters.empty() && dlas.empty()) {
        return;
    }
    groups_.push_back({rows_.size()});
    rows_.push_back({Content::Chip, kNone, "The rest of the chip"});
    addSection(Content::Jobs, std::move(dlas), 4);
    const std::size_t first = rows_.size();
    for (CounterId id = 0; id < counters.size(); ++id) {
        rows_.push_back(counterRow(trace, id));
    }
    std::ranges::stable_sort(std::span(rows_).subspan(first), {}, [&](const TimelineRow& row) {
        return std::pair(trace.samples(row.counter).empty(), rankOf(counters[row.counter].quantity));
    });
    closeSection(first, 6 * roominess);
}

void Timeline::addSection(Content content, std::vector<Track> tracks, std::size_t room) {
    const std::size_t first = rows_.size();
    const ProcessId process = rows_[groups_.back().heading].process;
    std::size_t lanes = 0;
    for (const Track& track : tracks) {
        lanes += track.lanes.size();
    }
    // Tracks of different kinds each show their first lane before any shows a second.
    const bool areUnlike = content == Content::Memory || content == Content::Jobs;
    const bool isFolded = shownOf(lanes, room) < lanes;
    if (isFolded && !areUnlike) {
        std::ranges::stable_sort(tracks, std::greater(), &Track::busy);
    }
    for (Track& track : tracks) {
        for (std::size_t depth = 0; depth < track.lanes.size(); ++depth) {
            const char* const continued = content == Content::Ranges ? "nested" : "overlapping";
            rows_.push_back({content, process, depth == 0 ? track.label : "",
                             depth == 0 ? track.note : (areUnlike ? "more " + track.note : continued)});
            rows_.back().strips.push_back({track.owner, std::move(track.lanes[depth])});
        }
    }
    if (isFolded && areUnlike) {
        std::ranges::stable_partition(std::span(rows_).subspan(first),
                                      [](const TimelineRow& row) { return !row.label.empty(); });
    }
    closeSection(first, room);
}

void Timeline::closeSection(std::size_t first, std::size_t room) {
    if (const std::size_t count = rows_.size() - first; count > 0) {
        groups_.back().sections.push_back({first, count, shownOf(count, room)});
    }
}

Span Timeline::openingRange() const {
    return analysis_.trace.gpuSpan().empty() ? analysis_.trace.span() : analysis_.trace.gpuSpan();
}

Span Timeline::timeOf(EventRef event) const {
    const auto [content, owner, index] = event;
    const Trace& trace = analysis_.trace;
    switch (content) {
        case Content::Stays: return spanOf(sharingOf(analysis_).gpus[owner].stays[index]);
        case Content::Demand: return sharingOf(analysis_).gpuProcesses[owner].demand.spans()[index];
        case Content::Frames: return spanOf(framesOf(analysis_)[owner].frames[index]);
        case Content::Ranges: return spanOf(trace.host(owner).ranges()[index]);
        case Content::Calls: return spanOf(trace.host(owner).calls()[index]);
        case Content::Kernels: return spanOf(trace.gpuProcess(owner).kernels()[index]);
        case Content::HandOvers: return spanOf(memoryOf(analysis_)[owner].handOvers[index]);
        case Content::Memory: return spanOf(trace.host(owner).memoryEvents()[index]);
        case Content::Jobs: return spanOf(trace.jobs()[index]);
        case Content::Samples: return {trace.samples(owner)[index].time, trace.samples(owner)[index].time};
        case Content::Chip: return trace.span();
        case Content::Gaps: return spanOf(gapOf(event));
        case Content::Transfers: break;
    }
    return spanOf(trace.gpuProcess(owner).transfers()[index]);
}

ProcessId Timeline::processOf(EventRef event) const {
    GpuProcessId gpuProcess = event.owner;
    switch (event.content) {
        case Content::Ranges:
        case Content::HandOvers:
        case Content::Memory:
        case Content::Calls: return event.owner;
        case Content::Jobs: return analysis_.trace.jobs()[event.index].process;
        case Content::Chip:
        case Content::Samples: return kNone;
        case Content::Frames: return framesOf(analysis_)[event.owner].process;
        case Content::Stays:
            gpuProcess = sharingOf(analysis_).gpus[event.owner].stays[event.index].gpuProcess;
            break;
        default: break;
    }
    return gpuProcess == kNone ? kNone : analysis_.trace.gpuProcess(gpuProcess).process();
}

std::string Timeline::labelOf(EventRef event) const {
    const auto [content, owner, index] = event;
    const Trace& trace = analysis_.trace;
    switch (content) {
        case Content::Stays: {
            const ProcessId process = processOf(event);
            return process == kNone ? "unrecorded process" : trace.processLabel(process);
        }
        case Content::Demand: return "Work for the GPU";
        case Content::Frames: return fmt::format("Frame {}", index + 1);
        case Content::Ranges: return printable(trace.catalog().text(trace.host(owner).ranges()[index].name));
        case Content::Calls:
            return printable(trace.catalog().functionName(trace.host(owner).calls()[index].function));
        case Content::Kernels:
            return kernelLabels_.at(trace.launchOf(trace.gpuProcess(owner).kernels()[index]).name);
        case Content::HandOvers:
            return memoryOf(analysis_)[owner].handOvers[index].direction == HandOver::Direction::ToGpu
                       ? "to GPU"
                       : "to CPU";
        case Content::Memory: return inWords(directionOrNameOf(trace.host(owner).memoryEvents()[index].kind));
        case Content::Jobs: {
            const Job& job = trace.jobs()[index];
            const bool isNamedByOwner = job.kind == Job::Kind::Dla && job.process != kNone;
            return isNamedByOwner ? trace.processLabel(job.process) : std::string(titleOf(job.kind));
        }
        case Content::Samples: return counterLabel(trace.catalog().counters()[owner]);
        case Content::Chip: return "";
        case Content::Gaps: return std::string(nameOf(gapOf(event).cause).title);
        case Content::Transfers: break;
    }
    return inWords(nameOf(trace.gpuProcess(owner).transfers()[index].kind));
}

}  // namespace slicescope
