#include "analysis/io/load/trace_limits.h"

#include "collector/events/limits.h"

namespace slicescope {
namespace {

constexpr double kNanosInADay = 86'400e9;
constexpr double kBytesInAPebibyte = 0x1p50;

void checkRivals(const Trace& trace, const std::filesystem::path& file) {
    std::vector<std::tuple<GpuId, Nanos, int>> changes;
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        if (!gpuProcess.kernels().empty()) {
            changes.emplace_back(gpuProcess.gpu(), gpuProcess.kernels().front().start, 1);
            changes.emplace_back(gpuProcess.gpu(), gpuProcess.kernels().back().end + 1, -1);
        }
    }
    std::ranges::sort(changes);
    int present = 0;
    for (const auto& [gpu, time, change] : changes) {
        present += change;
        limits::kRivals.check(present, file);
    }
}

}  // namespace

void checkCounts(const Catalog& catalog, const std::filesystem::path& file) {
    limits::kGpus.check(catalog.gpus().size(), file);
    limits::kProcesses.check(catalog.processes().size(), file);
    limits::kThreads.check(catalog.threads().size(), file);
    limits::kContexts.check(catalog.contexts().size(), file);
    limits::kStreams.check(catalog.streams().size(), file);
    limits::kCounters.check(catalog.counters().size(), file);
}

void checkTotals(const Trace& trace, const std::filesystem::path& file) {
    checkRivals(trace, file);
    // As doubles, which cannot overflow. They are only compared with the limits.
    double nanos = 0;
    double bytes = 0;
    const auto addLengths = [&](auto events) {
        for (const auto& event : events) {
            nanos += static_cast<double>(event.end - event.start);
        }
    };
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        addLengths(gpuProcess.kernels());
        addLengths(gpuProcess.transfers());
        for (const Transfer& transfer : gpuProcess.transfers()) {
            bytes += static_cast<double>(transfer.bytes);
        }
    }
    for (ProcessId process = 0; process < trace.catalog().processes().size(); ++process) {
        const HostProcess& host = trace.host(process);
        addLengths(host.calls());
        addLengths(host.ranges());
        addLengths(host.overheads());
        addLengths(host.memoryEvents());
        for (const MemoryEvent& event : host.memoryEvents()) {
            // A use names the whole allocation again at every launch, and is never summed.
            bytes += event.kind == MemoryEvent::Kind::Use ? 0 : static_cast<double>(event.amount);
        }
    }
    addLengths(trace.jobs());
    for (const Layer& layer : trace.catalog().layers()) {
        nanos += std::abs(static_cast<double>(layer.total));
    }
    limits::kEventDays.check(static_cast<std::uint64_t>(nanos / kNanosInADay), file);
    limits::kPebibytes.check(static_cast<std::uint64_t>(bytes / kBytesInAPebibyte), file);
}

}  // namespace slicescope
