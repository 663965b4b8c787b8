#include "analysis/io/export/save_trace.h"

#include <map>

#include "analysis/io/load/remap.h"
#include "analysis/model/left_out.h"
#include "collector/store/store_writer.h"

namespace slicescope {
namespace {

/// The allocations that are live at that time, with their attach states and advice, as if first seen then.
std::vector<MemoryEvent> memoryStateAt(std::span<const MemoryEvent> events, Nanos time) {
    using enum MemoryEvent::Kind;
    using Subject = std::tuple<std::uint64_t, MemoryEvent::Kind, MemoryEvent::Detail>;
    std::map<Subject, const MemoryEvent*> latest;
    for (const MemoryEvent& event : startingBefore(events, time)) {
        const bool isAllocation = event.kind == Allocation || event.kind == EarlierAllocation;
        if (isAllocation || event.kind == Release) {
            const std::uint64_t last = event.address + std::max<std::int64_t>(event.amount, 1) - 1;
            auto entry = latest.lower_bound({event.address, {}, {}});
            while (entry != latest.end() && entry->second->address <= last) {
                entry = latest.erase(entry);
            }
        }
        if (isAllocation || event.kind == Attach || event.kind == Advice) {
            latest[{event.address, event.kind, event.kind == Advice ? event.detail : MemoryEvent::Detail{}}] =
                &event;
        }
    }
    std::vector<const MemoryEvent*> inOrder;
    for (const auto& [subject, event] : latest) {
        // One that reaches into the cut is part of it anyway.
        if (event->end <= time) {
            inOrder.push_back(event);
        }
    }
    std::ranges::sort(inOrder);
    std::vector<MemoryEvent> state;
    for (const MemoryEvent* event : inOrder) {
        MemoryEvent& moved = state.emplace_back(*event);
        moved.start = moved.end = time;
        moved.kind = moved.kind == Allocation ? EarlierAllocation : moved.kind;
    }
    return state;
}

void copyCut(const Cut& cut, EventSink& sink) {
    const Trace& trace = cut.trace();
    const Catalog& catalog = trace.catalog();
    Remapper remapper(catalog, {.keeps = [&](ProcessId process) { return cut.keeps(process); }}, sink);
    for (ProcessId process = 0; process < catalog.processes().size(); ++process) {
        if (cut.keeps(process)) {
            for (const MemoryEvent& event :
                 memoryStateAt(trace.host(process).memoryEvents(), cut.range().start)) {
                remapper.add(event);
            }
        }
    }
    cut.forEachEvent([&]<class Event>(const Event& event) {
        if constexpr (std::is_same_v<Event, Range>) {
            // With part of its work gone, a range would pass for a short frame.
            const ProcessId process = catalog.threads()[event.thread].process;
            if (event.start < cut.range().start || event.end > cut.launchesKeptUntil(process)) {
                return;
            }
        }
        remapper.add(event);
    });
}

void describeCut(const Cut& cut, Catalog& catalog) {
    for (const Problem& remark : cut.remarks()) {
        catalog.addProblem(remark);
    }
    if (cut.range() != kAllTime) {
        catalog.setFact(facts::kCutInTime, true);
    }
    for (const GpuProcessId id : cut.droppedRivals()) {
        const GpuProcess& rival = cut.trace().gpuProcess(id);
        catalog.setFact(rival.process(), facts::kLeftOut, true);
        catalog.setComplete(catalog.complete() && !rival.switches().empty());
    }
}

}  // namespace

void saveTrace(const Cut& cut, const Output& output) {
    StoreWriter writer(output.file(),
                       output.mayReplace() ? StoreWriter::Existing::Replace : StoreWriter::Existing::Refuse,
                       StoreWriter::WhenFull::KeepNothing);
    const Catalog& original = cut.trace().catalog();
    for (const auto& [subject, value] : original.allFacts()) {
        if (subject.first == kNone) {
            writer.catalog().setFactText(kNone, subject.second, value);
        }
    }
    writer.catalog().setComplete(original.complete());
    if (cut.isWhole()) {
        Remapper remapper(original, {}, writer);
        cut.forEachEvent([&](const auto& event) { remapper.add(event); });
    } else {
        copyCut(cut, writer);
        describeCut(cut, writer.catalog());
    }
    checkCancelled();
    writer.finish();
}

}  // namespace slicescope
