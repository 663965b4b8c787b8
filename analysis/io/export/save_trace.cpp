#include "analysis/io/export/exporters.h"
#include "analysis/io/load/remap.h"
#include "analysis/model/left_out.h"
#include "collector/base/files.h"
#include "collector/events/device_ledger.h"
#include "collector/events/live_allocations.h"
#include "collector/store/store_writer.h"

namespace slicescope {
namespace {

void copyCut(const Cut& cut, EventSink& sink) {
    const Trace& trace = cut.trace();
    const Catalog& catalog = trace.catalog();
    Remapper remapper(catalog, {.keeps = [&](ProcessId process) { return cut.keeps(process); }}, sink);
    for (ProcessId process = 0; process < catalog.processes().size(); ++process) {
        if (cut.keeps(process)) {
            MemoryState state;
            for (const MemoryEvent& event :
                 startingBefore(trace.host(process).memoryEvents(), cut.range().start)) {
                state.follow(event);
            }
            for (const MemoryEvent& event : state.asOf(cut.range().start)) {
                remapper.add(event);
            }
            DeviceMemoryState onDevice;
            for (const DeviceMemory& event : trace.host(process).events<DeviceMemory>()) {
                if (event.time < cut.range().start) {
                    onDevice.follow(event);
                }
            }
            for (const DeviceMemory& event : onDevice.asOf(cut.range().start)) {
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
    StoreWriter writer(output.file(), output.ifExisting(), StoreWriter::WhenFull::KeepNothing);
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
        if (!writer.hasWork() && !cut.trace().gpuProcesses().empty() && pathExists(output.file())) {
            throw Error("this part of the trace has no GPU work, so " + output.file().string() +
                        " is left as it is. Choose another part, or another name with -o.");
        }
    }
    checkCancelled();
    writer.finish();
}

}  // namespace slicescope
