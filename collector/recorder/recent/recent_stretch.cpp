#include "collector/recorder/recent/recent_stretch.h"

#include <algorithm>
#include <set>
#include <span>

namespace slicescope {
namespace {

template <Timed Event>
bool liesIn(const RecentStretch& stretch, const Event& event) {
    // With part of its work gone, a range would pass for a short frame.
    const Nanos reach = std::is_same_v<Event, Range> ? startOf(event) : endOf(event);
    return endOf(event) == 0 || (reach >= stretch.from && startOf(event) <= stretch.to);
}

void copyBatch(const RecentStretch& stretch, const EventBatch& batch, CatalogCopier& copier,
               EventSink& sink) {
    // The record of a CUDA event has no time but that of its call.
    std::set<std::pair<ProcessId, std::uint32_t>> keptCalls;
    const auto isKept = [&](const Call& call) { return liesIn(stretch, call); };
    const bool isAtEdge = !batch.of<EventRecord>().empty() && !std::ranges::all_of(batch.of<Call>(), isKept);
    for (const Call& call : isAtEdge ? std::span(batch.of<Call>()) : std::span<const Call>()) {
        if (isKept(call)) {
            keptCalls.emplace(stretch.catalog->processOf(call), call.correlation);
        }
    }
    EventKinds::forEach([&]<class Event>() {
        for (const Event& event : batch.of<Event>()) {
            if constexpr (Timed<Event>) {
                if (liesIn(stretch, event)) {
                    sink.add(copier.remapped(event));
                }
            } else if (!isAtEdge ||
                       keptCalls.contains({stretch.catalog->processOf(event), event.correlation})) {
                sink.add(copier.remapped(event));
            }
        }
    });
}

void copyProblems(const RecentStretch& stretch, CatalogCopier& copier, Catalog& to) {
    const auto add = [&](Problem problem) {
        problem.process = kNone;
        to.addProblem(problem);
    };
    for (const Problem& problem : stretch.catalog->problems()) {
        if (!problem.isPassing && (problem.process == kNone || copier.find(problem.process) != kNone)) {
            add(problem);
        }
    }
    for (const std::shared_ptr<const EventBatch>& batch : stretch.batches) {
        if (batch->newest >= stretch.from) {
            std::ranges::for_each(batch->mishaps, add);
        }
    }
    if (stretch.isCutShort) {
        add({"cut_short", 1,
             "The stretch begins later than was asked, since no more fitted into memory. Raise --memory."});
    }
    to.setComplete(std::ranges::none_of(to.problems(), &Problem::isLoss));
}

}  // namespace

void StateInForce::follow(const EventBatch& batch, Nanos before) {
    for (const MemoryEvent& event : batch.of<MemoryEvent>()) {
        if (event.end < before) {
            allocations_.follow(event);
        }
    }
    for (const DeviceMemory& event : batch.of<DeviceMemory>()) {
        if (event.time < before) {
            onDevice_.follow(event);
        }
    }
    for (const ContextSwitch& event : batch.of<ContextSwitch>()) {
        if (event.time < before) {
            switches_[event.context] = event;
        }
    }
}

EventBatch StateInForce::restate(Nanos time, const Catalog& catalog) const {
    EventBatch batch;
    const auto add = [&]<class Event>(const Event& event) {
        if (!endedBefore(catalog, catalog.processOf(event), time)) {
            std::get<std::vector<Event>>(batch.events).push_back(event);
        }
    };
    std::ranges::for_each(onDevice_.asOf(time), add);
    for (MemoryEvent event : allocations_.asOf(time)) {
        // Its call is forgotten.
        event.correlation = 0;
        add(event);
    }
    for (const auto& [context, latest] : switches_) {
        if (latest.entered) {
            add(ContextSwitch{time, context, true});
        }
    }
    return batch;
}

void RecentStretch::narrow(Nanos start, Nanos end) {
    isCutShort = isCutShort && start < from;
    from = std::max(from, start);
    to = std::min(to, end);
}

std::vector<ProcessId> RecentStretch::copyInto(EventSink& sink) const {
    CatalogCopier copier(*catalog, sink.catalog(), CatalogCopier::Processes::CloseUp);
    std::vector<ProcessId> processes = allIds<ProcessId>(catalog->processes().size());
    for (const ProcessId process : processes) {
        if (isRecordedFrom(*catalog, process, from)) {
            copier.remapped(process);
        }
    }
    StateInForce state = before;
    for (const std::shared_ptr<const EventBatch>& batch : batches) {
        state.follow(*batch, from);
    }
    copyBatch(*this, state.restate(from, *catalog), copier, sink);
    for (const std::shared_ptr<const EventBatch>& batch : batches) {
        if (batch->newest >= from) {
            copyBatch(*this, *batch, copier, sink);
        }
    }
    copyProblems(*this, copier, sink.catalog());
    for (ProcessId& process : processes) {
        process = copier.find(process);
    }
    return processes;
}

}  // namespace slicescope
