#include "analysis/timeline/tracks.h"

#include <fmt/format.h>

#include <functional>
#include <set>

#include "analysis/features/frames/frame_report.h"
#include "analysis/features/memory/memory_report.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/stalls/gaps.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"
#include "analysis/timeline/chip_details.h"

namespace slicescope {
namespace {

template <class Event, class KeyOf>
auto lanesBy(std::span<const Event> events, KeyOf keyOf,
             const std::function<bool(std::uint32_t)>& isShown = {}) {
    using Key = std::decay_t<std::invoke_result_t<KeyOf, const Event&>>;
    std::map<Key, LanePacker> packers;
    for (std::uint32_t index = 0; index < events.size(); ++index) {
        if (!isShown || isShown(index)) {
            packers.try_emplace(std::invoke(keyOf, events[index]), SpanArray(events))
                .first->second.add(index);
        }
    }
    std::map<Key, std::vector<Lane>> lanes;
    for (auto& [key, packer] : packers) {
        lanes[key] = packer.finish();
    }
    return lanes;
}

template <class Event>
std::vector<Lane> lanesOf(std::span<const Event> events,
                          const std::function<bool(std::uint32_t)>& isShown = {}) {
    return std::move(lanesBy(
        events, [](const Event&) { return 0; }, isShown)[0]);
}

/// An instant counts too.
bool reachesInto(const SpanSet& windows, Span span) {
    return !touching(windows.spans(), {span.start, span.end + 1}).empty();
}

template <class Event>
std::function<bool(std::uint32_t)> within(const SpanSet& windows, std::span<const Event> events) {
    if (windows.contains(kAllTime.start)) {
        return {};
    }
    return [&windows, events](std::uint32_t index) { return reachesInto(windows, spanOf(events[index])); };
}

std::vector<LodIndex> indexed(std::vector<Lane> lanes,
                              const std::function<LodIndex::Tags(std::uint32_t)>& tagsOf = {}) {
    std::vector<LodIndex> indexes;
    for (Lane& lane : lanes) {
        std::vector<LodIndex::Tags> tags(tagsOf ? lane.size() : 0);
        for (std::size_t position = 0; position < tags.size(); ++position) {
            tags[position] = tagsOf(lane.indexAt(position));
        }
        indexes.emplace_back(std::move(lane), std::move(tags));
    }
    return indexes;
}

template <class Event>
std::vector<Track> threadTracks(const Trace& trace, ProcessId process, std::span<const Event> events,
                                const SpanSet& windows, const std::string& label) {
    std::vector<Track> tracks;
    for (auto& [id, lanes] : lanesBy(events, &Event::thread, within(windows, events))) {
        const Thread& thread = trace.catalog().threads()[id];
        tracks.push_back(
            {label, fmt::format("{} {}", thread.name.empty() ? "thread" : printable(thread.name), thread.tid),
             process, indexed(std::move(lanes))});
    }
    return tracks;
}

std::string gpuNote(const Trace& trace, GpuProcessId gpuProcess) {
    const bool severalGpus = trace.gpuProcesses().front().gpu() != trace.gpuProcesses().back().gpu();
    return severalGpus ? fmt::format("GPU {}", trace.gpuProcess(gpuProcess).gpu()) : "";
}

/// Its row's place and note. Empty for those that only repeat a launch.
std::optional<std::pair<int, std::string_view>> memoryRowOf(const MemoryEvent& event) {
    using enum MemoryEvent::Kind;
    switch (event.kind) {
        case MigrationToDevice:
        case MigrationToHost:
        case MigrationToPeer: return {{0, "migrations"}};
        case GpuFaultGroup: return {{1, "GPU faults"}};
        case CpuFault:
        case SampledFault:
        case FaultCount: return {{2, "CPU faults"}};
        case Thrashing:
        case Throttling:
        case RemoteMap: return {{3, "thrashing"}};
        case Use:
        case OpaqueLaunch: return std::nullopt;
        default: return {{4, "allocations"}};
    }
}

}  // namespace

std::vector<GpuProcessId> gpuProcessesOf(const Trace& trace, ProcessId process) {
    std::vector<GpuProcessId> gpuProcesses;
    for (GpuProcessId id = 0; id < trace.gpuProcesses().size(); ++id) {
        if (trace.gpuProcess(id).process() == process) {
            gpuProcesses.push_back(id);
        }
    }
    return gpuProcesses;
}

TimelineRow gpuRow(const Analysis& analysis, GpuId gpu) {
    std::set<Source> sources;
    for (const GpuProcessId id : analysis.trace.gpuProcessesOn(gpu)) {
        if (!analysis.trace.gpuProcess(id).kernels().empty()) {
            sources.insert(sharingOf(analysis).gpuProcesses[id].source);
        }
    }
    TimelineRow row{Content::Stays, kNone, fmt::format("GPU {}: who ran", gpu)};
    row.note = sources.empty()                       ? "no kernels"
               : !sources.contains(Source::Measured) ? "inferred"
               : sources.size() == 1                 ? "measured"
                                                     : "part inferred";
    const auto holderOf = [](const Stay& stay) { return std::pair(stay.gpuProcess, stay.guessed); };
    for (auto& [holder, lanes] : lanesBy(std::span(sharingOf(analysis).gpus[gpu].stays), holderOf)) {
        for (LodIndex& lane : indexed(std::move(lanes))) {
            row.strips.push_back({gpu, std::move(lane)});
        }
    }
    return row;
}

std::vector<Track> frameTracks(const Analysis& analysis, ProcessId process) {
    std::vector<Track> tracks;
    for (std::uint32_t id = 0; id < framesOf(analysis).size(); ++id) {
        const FrameSeries& series = framesOf(analysis)[id];
        const auto tagsOf = [&](std::uint32_t index) -> LodIndex::Tags {
            const std::optional<Nanos>& deadline = deadlinesOf(analysis)[series.process];
            return deadline && spanOf(series.frames[index]).length() > *deadline ? kLateTag : 0;
        };
        if (series.process == process && !series.frames.empty()) {
            tracks.push_back({"Frames", series.name, id, indexed(lanesOf(std::span(series.frames)), tagsOf)});
        }
    }
    return tracks;
}

std::vector<Track> gapTracks(const Analysis& analysis, ProcessId process, const SpanSet& windows,
                             std::span<std::vector<Gap>> gaps) {
    constexpr std::size_t kMostGaps = 2'000'000;
    if (windows.empty()) {
        return {};
    }
    const Span reach{windows.spans().front().start, windows.spans().back().end};
    std::vector<Track> tracks;
    for (const GpuProcessId id : gpuProcessesOf(analysis.trace, process)) {
        Nanos shortest = 0;
        forEachGap(analysis.trace, sharingOf(analysis), id, stallsOf(analysis)[id], reach,
                   [&](const Gap& gap) {
                       if (gap.end - gap.start >= shortest && reachesInto(windows, spanOf(gap))) {
                           gaps[id].push_back(gap);
                       }
                       while (gaps[id].size() >= kMostGaps) {
                           shortest = std::max<Nanos>(1000, 2 * shortest);
                           std::erase_if(gaps[id],
                                         [&](const Gap& kept) { return kept.end - kept.start < shortest; });
                       }
                   });
        if (!gaps[id].empty()) {
            tracks.push_back({"Gaps",
                              shortest > 0 ? "from " + formatDuration(shortest) : gpuNote(analysis.trace, id),
                              id, indexed({Lane(SpanArray(std::span<const Gap>(gaps[id])))})});
        }
    }
    return tracks;
}

std::vector<Track> streamTracks(const Analysis& analysis, ProcessId process, const SpanSet& windows) {
    const Trace& trace = analysis.trace;
    std::vector<Track> tracks;
    for (const GpuProcessId gpuProcess : gpuProcessesOf(trace, process)) {
        const auto tagsOf = [&](std::uint32_t index) {
            const KernelFlags is = sharingOf(analysis).gpuProcesses[gpuProcess].flags[index];
            return static_cast<LodIndex::Tags>((is.concurrent ? kConcurrentTag : 0) |
                                               (is.interleaved ? kInterleavedTag : 0));
        };
        const auto numberOf = [&](const Kernel& kernel) {
            return std::pair(trace.catalog().streams()[kernel.stream].number, kernel.stream);
        };
        const std::span<const Kernel> kernels = trace.gpuProcess(gpuProcess).kernels();
        for (auto& [key, lanes] : lanesBy(kernels, numberOf, within(windows, kernels))) {
            std::string note = gpuNote(trace, gpuProcess);
            if (trace.catalog().streams()[key.second].kind == StreamKind::Null) {
                note += note.empty() ? "default" : ", default";
            }
            tracks.push_back(
                {fmt::format("Stream {}", key.first), note, gpuProcess, indexed(std::move(lanes), tagsOf)});
        }
    }
    return tracks;
}

std::vector<Track> transferTracks(const Trace& trace, ProcessId process, const SpanSet& windows) {
    std::vector<Track> tracks;
    for (const GpuProcessId gpuProcess : gpuProcessesOf(trace, process)) {
        const std::span<const Transfer> transfers = trace.gpuProcess(gpuProcess).transfers();
        if (std::vector<Lane> lanes = lanesOf(transfers, within(windows, transfers)); !lanes.empty()) {
            tracks.push_back({"Copies", gpuNote(trace, gpuProcess), gpuProcess, indexed(std::move(lanes))});
        }
    }
    return tracks;
}

std::vector<Track> rangeTracks(const Trace& trace, ProcessId process, const SpanSet& windows) {
    return threadTracks(trace, process, trace.host(process).ranges(), windows, "NVTX");
}

std::vector<Track> callTracks(const Trace& trace, ProcessId process, const SpanSet& windows) {
    return threadTracks(trace, process, trace.host(process).calls(), windows, "CUDA calls");
}

std::vector<Track> handOverTracks(const Analysis& analysis, ProcessId process, const SpanSet& windows) {
    std::vector<Track> tracks;
    const std::span<const HandOver> all = memoryOf(analysis)[process].handOvers;
    if (std::vector<Lane> lanes = lanesOf(all, within(windows, all)); !lanes.empty()) {
        tracks.push_back({"Memory", "hand-overs", process, indexed(std::move(lanes))});
    }
    return tracks;
}

std::vector<Track> memoryTracks(const Trace& trace, ProcessId process, const SpanSet& windows) {
    const std::span<const MemoryEvent> events = trace.host(process).memoryEvents();
    const auto isShown = [&](std::uint32_t index) {
        return memoryRowOf(events[index]).has_value() && reachesInto(windows, spanOf(events[index]));
    };
    std::vector<Track> tracks;
    for (auto& [row, lanes] : lanesBy(events, memoryRowOf, isShown)) {
        tracks.push_back({"Memory", std::string(row->second), process, indexed(std::move(lanes))});
    }
    return tracks;
}

std::vector<Track> inferenceTracks(const Trace& trace, ProcessId process) {
    const auto isShown = [&](std::uint32_t index) {
        return trace.jobs()[index].process == process && trace.jobs()[index].kind != Job::Kind::Dla;
    };
    std::vector<Track> tracks;
    for (auto& [kind, lanes] : lanesBy(trace.jobs(), &Job::kind, isShown)) {
        tracks.push_back({"Inferences", std::string(titleOf(kind)), 0, indexed(std::move(lanes))});
    }
    return tracks;
}

std::vector<Track> dlaTracks(const Trace& trace) {
    const auto isShown = [&](std::uint32_t index) { return trace.jobs()[index].kind == Job::Kind::Dla; };
    const auto engineOf = [&](const Job& job) { return std::string_view(trace.catalog().text(job.engine)); };
    std::vector<Track> tracks;
    for (auto& [engine, lanes] : lanesBy(trace.jobs(), engineOf, isShown)) {
        tracks.push_back({engine.empty() ? "DLA" : printable(engine), "jobs", 0, indexed(std::move(lanes))});
    }
    return tracks;
}

}  // namespace slicescope
