#include "analysis/report/layout/timeline.h"

#include <fmt/format.h>

#include <functional>
#include <set>

#include "analysis/model/names.h"

namespace slicescope {
namespace {

/// A thread, a stream or a series of frames: one label, and a row for each lane.
struct Track {
    std::string label;
    std::string note;
    std::uint32_t owner = 0;
    std::vector<LodIndex> lanes;

    Nanos busy() const { return lanes.front().summarise(0, lanes.front().lane().size()).busy; }
};

template <class Event, class KeyOf>
auto lanesBy(std::span<const Event> events, KeyOf keyOf) {
    using Key = std::decay_t<std::invoke_result_t<KeyOf, const Event&>>;
    std::map<Key, LanePacker> packers;
    for (std::uint32_t index = 0; index < events.size(); ++index) {
        packers.try_emplace(std::invoke(keyOf, events[index]), SpanArray(events)).first->second.add(index);
    }
    std::map<Key, std::vector<Lane>> lanes;
    for (auto& [key, packer] : packers) {
        lanes[key] = packer.finish();
    }
    return lanes;
}

template <class Event>
std::vector<Lane> lanesOf(std::span<const Event> events) {
    return std::move(lanesBy(events, [](const Event&) { return 0; })[0]);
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

std::vector<TenantId> tenantsOf(const Trace& trace, ProcessId process) {
    std::vector<TenantId> tenants;
    for (TenantId id = 0; id < trace.tenants().size(); ++id) {
        if (trace.tenant(id).process() == process) {
            tenants.push_back(id);
        }
    }
    return tenants;
}

TimelineRow gpuRow(const Analysis& analysis, GpuId gpu) {
    std::set<Source> sources;
    for (const TenantId id : analysis.trace.tenantsOn(gpu)) {
        if (!analysis.trace.tenant(id).kernels().empty()) {
            sources.insert(analysis.sharing.tenants[id].source);
        }
    }
    TimelineRow row{Content::Stays, kNone, fmt::format("GPU {}: who ran", gpu)};
    row.note = sources.empty()                       ? "no kernels"
               : !sources.contains(Source::Measured) ? "inferred"
               : sources.size() == 1                 ? "measured"
                                                     : "part inferred";
    const auto holderOf = [](const Stay& stay) { return std::pair(stay.tenant, stay.guessed); };
    for (auto& [holder, lanes] : lanesBy(std::span(analysis.sharing.gpus[gpu].stays), holderOf)) {
        for (LodIndex& lane : indexed(std::move(lanes))) {
            row.strips.push_back({gpu, std::move(lane)});
        }
    }
    return row;
}

std::vector<Track> frameTracks(const Analysis& analysis, ProcessId process) {
    std::vector<Track> tracks;
    for (std::uint32_t id = 0; id < analysis.frames.size(); ++id) {
        const FrameSeries& series = analysis.frames[id];
        const auto tagsOf = [&](std::uint32_t index) -> LodIndex::Tags {
            const std::optional<Nanos>& deadline = analysis.options.deadline;
            return deadline && spanOf(series.frames[index]).length() > *deadline ? kLateTag : 0;
        };
        if (series.process == process && !series.frames.empty()) {
            tracks.push_back({"Frames", series.name, id, indexed(lanesOf(std::span(series.frames)), tagsOf)});
        }
    }
    return tracks;
}

template <class Event>
std::vector<Track> threadTracks(const Trace& trace, ProcessId process, std::span<const Event> events,
                                const std::string& label) {
    std::vector<Track> tracks;
    for (auto& [id, lanes] : lanesBy(events, &Event::thread)) {
        const Thread& thread = trace.catalog().threads()[id];
        tracks.push_back(
            {label, fmt::format("{} {}", thread.name.empty() ? "thread" : printable(thread.name), thread.tid),
             process, indexed(std::move(lanes))});
    }
    return tracks;
}

std::string gpuNote(const Trace& trace, TenantId tenant) {
    const bool severalGpus = trace.tenants().front().gpu() != trace.tenants().back().gpu();
    return severalGpus ? fmt::format("GPU {}", trace.tenant(tenant).gpu()) : "";
}

std::vector<Track> streamTracks(const Analysis& analysis, ProcessId process) {
    const Trace& trace = analysis.trace;
    std::vector<Track> tracks;
    for (const TenantId tenant : tenantsOf(trace, process)) {
        const auto tagsOf = [&](std::uint32_t index) {
            const KernelFlags is = analysis.sharing.tenants[tenant].flags[index];
            return static_cast<LodIndex::Tags>((is.concurrent ? kConcurrentTag : 0) |
                                               (is.interleaved ? kInterleavedTag : 0));
        };
        const auto numberOf = [&](const Kernel& kernel) {
            return std::pair(trace.catalog().streams()[kernel.stream].number, kernel.stream);
        };
        for (auto& [key, lanes] : lanesBy(trace.tenant(tenant).kernels(), numberOf)) {
            std::string note = gpuNote(trace, tenant);
            if (trace.catalog().streams()[key.second].kind == StreamKind::Null) {
                note += note.empty() ? "default" : ", default";
            }
            tracks.push_back(
                {fmt::format("Stream {}", key.first), note, tenant, indexed(std::move(lanes), tagsOf)});
        }
    }
    return tracks;
}

std::vector<Track> transferTracks(const Trace& trace, ProcessId process) {
    std::vector<Track> tracks;
    for (const TenantId tenant : tenantsOf(trace, process)) {
        if (const auto transfers = trace.tenant(tenant).transfers(); !transfers.empty()) {
            tracks.push_back({"Copies", gpuNote(trace, tenant), tenant, indexed(lanesOf(transfers))});
        }
    }
    return tracks;
}

/// Those with work on a GPU come first, in the order of the tenants.
std::vector<ProcessId> processesWithEvents(const Trace& trace) {
    std::vector<ProcessId> processes;
    std::set<ProcessId> seen;
    for (const Tenant& tenant : trace.tenants()) {
        if (seen.insert(tenant.process()).second) {
            processes.push_back(tenant.process());
        }
    }
    for (ProcessId id = 0; id < trace.catalog().processes().size(); ++id) {
        if (!seen.contains(id) && !(trace.host(id).calls().empty() && trace.host(id).ranges().empty())) {
            processes.push_back(id);
        }
    }
    return processes;
}

}  // namespace

Timeline::Timeline(const Analysis& analysis) : analysis_(analysis) {
    const Catalog& catalog = analysis.trace.catalog();
    for (GpuId gpu = 0; gpu < catalog.gpus().size(); ++gpu) {
        if (!analysis.trace.tenantsOn(gpu).empty()) {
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
    for (const Launch& launch : catalog.launches()) {
        if (!kernelLabels_.contains(launch.name)) {
            kernelLabels_[launch.name] = shortKernelName(catalog.text(launch.name));
        }
    }
}

void Timeline::addGroup(ProcessId process, std::size_t roominess) {
    const Trace& trace = analysis_.trace;
    RowGroup group{rows_.size()};
    rows_.push_back({Content::Demand, process, trace.processLabel(process)});
    for (const TenantId tenant : tenantsOf(trace, process)) {
        const Lane demand(SpanArray(analysis_.sharing.tenants[tenant].demand.spans()));
        rows_.back().strips.push_back({tenant, LodIndex(demand)});
    }

    const auto addSection = [&](Content content, std::vector<Track> tracks, std::size_t room) {
        RowSection section{.first = rows_.size()};
        for (const Track& track : tracks) {
            section.count += track.lanes.size();
        }
        // The line that offers the rest takes the place of one row.
        section.shownAtFirst = section.count > room * roominess + 1 ? room * roominess : section.count;
        if (section.shownAtFirst < section.count) {
            std::ranges::stable_sort(tracks, std::greater(), &Track::busy);
        }
        for (Track& track : tracks) {
            for (LodIndex& lane : track.lanes) {
                rows_.push_back(
                    {content, process, std::exchange(track.label, {}),
                     std::exchange(track.note, content == Content::Ranges ? "nested" : "overlapping")});
                rows_.back().strips.push_back({track.owner, std::move(lane)});
            }
        }
        if (section.count > 0) {
            group.sections.push_back(section);
        }
    };
    addSection(Content::Frames, frameTracks(analysis_, process), 2);
    addSection(Content::Ranges, threadTracks(trace, process, trace.host(process).ranges(), "NVTX"), 2);
    addSection(Content::Calls, threadTracks(trace, process, trace.host(process).calls(), "CUDA calls"), 2);
    addSection(Content::Kernels, streamTracks(analysis_, process), 4);
    addSection(Content::Transfers, transferTracks(trace, process), 1);
    if (group.sections.empty()) {
        rows_.back().note = "stays only";
    }
    groups_.push_back(std::move(group));
}

Span Timeline::openingRange() const {
    return analysis_.trace.gpuSpan().empty() ? analysis_.trace.span() : analysis_.trace.gpuSpan();
}

Span Timeline::timeOf(EventRef event) const {
    const auto [content, owner, index] = event;
    const Trace& trace = analysis_.trace;
    switch (content) {
        case Content::Stays: return spanOf(analysis_.sharing.gpus[owner].stays[index]);
        case Content::Demand: return analysis_.sharing.tenants[owner].demand.spans()[index];
        case Content::Frames: return spanOf(analysis_.frames[owner].frames[index]);
        case Content::Ranges: return spanOf(trace.host(owner).ranges()[index]);
        case Content::Calls: return spanOf(trace.host(owner).calls()[index]);
        case Content::Kernels: return spanOf(trace.tenant(owner).kernels()[index]);
        case Content::Transfers: break;
    }
    return spanOf(trace.tenant(owner).transfers()[index]);
}

ProcessId Timeline::processOf(EventRef event) const {
    TenantId tenant = event.owner;
    switch (event.content) {
        case Content::Ranges:
        case Content::Calls: return event.owner;
        case Content::Frames: return analysis_.frames[event.owner].process;
        case Content::Stays: tenant = analysis_.sharing.gpus[event.owner].stays[event.index].tenant; break;
        default: break;
    }
    return tenant == kNone ? kNone : analysis_.trace.tenant(tenant).process();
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
            return kernelLabels_.at(trace.launchOf(trace.tenant(owner).kernels()[index]).name);
        case Content::Transfers: break;
    }
    std::string words(nameOf(trace.tenant(owner).transfers()[index].kind));
    std::ranges::replace(words, '_', ' ');
    return words;
}

}  // namespace slicescope
