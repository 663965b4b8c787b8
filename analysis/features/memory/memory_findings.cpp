#include <fmt/format.h>

#include <set>

#include "analysis/features/findings/costs.h"
#include "analysis/features/memory/memory_report.h"
#include "analysis/features/memory/waste.h"
#include "analysis/features/sharing/switch_records.h"
#include "analysis/features/what_if/remedies.h"
#include "analysis/model/names.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

/// Imports do not store the attribute. Discrete GPUs have had it since Pascal.
bool canPrefetch(const Gpu& gpu) {
    return gpu.concurrentManagedAccess.value_or(!gpu.integrated.value_or(true) && gpu.computeMajor >= 6);
}

/// How to share a buffer on an integrated GPU without copying it.
std::string adviseMapping(const Gpu& gpu) {
    const std::string how =
        "with cudaHostAlloc and cudaHostAllocMapped, and pass their pointers to the kernels.";
    if (std::pair(gpu.computeMajor, gpu.computeMinor) < std::pair(7, 2)) {
        return "Allocate those that the CPU passes over only once " + how +
               " Below compute capability 7.2 the CPU does not cache such memory, so keep the others out of "
               "it.";
    }
    return "Allocate them " + how +
           " The GPU may not cache such memory, so leave out what kernels read many times.";
}

std::string adviseOnPingPong(const Gpu& gpu) {
    if (canPrefetch(gpu)) {
        return "Keep each buffer on one side, and what the CPU touches out of the buffers that kernels work "
               "in. Move what must cross with cudaMemPrefetchAsync, and mark what both only read with "
               "cudaMemAdviseSetReadMostly.";
    }
    if (gpu.integrated.value_or(false)) {
        return "Buffers that cross in every frame need no maintenance as mapped memory. " +
               adviseMapping(gpu) + " slicescope probe --memory shows which kind is best on that board.";
    }
    return "Keep each buffer on one side, and copy only the part that the other needs with cudaMemcpyAsync.";
}

class MemoryFinder {
public:
    MemoryFinder(const Scope& scope, GpuProcessId gpuProcess, std::vector<Finding>& findings)
        : scope_(scope),
          gpuProcess_(gpuProcess),
          process_(scope.trace.processOf(gpuProcess)),
          gpu_(scope.trace.catalog().gpus()[scope.trace.gpuOf(gpuProcess)]),
          steady_(steadySpanOf(scope, gpuProcess)),
          findings_(findings) {}

    void findFaults() {
        const FaultStalls stalls = measureFaultStalls(scope_.trace, gpuProcess_, steady_);
        if (const Waste& waste = stalls.bouncing; matters(waste)) {
            add("um_ping_pong", waste,
                fmt::format("Managed memory that goes back and forth between CPU and GPU {}: {} of {} in all "
                            "moved pages that had crossed twice already. The largest is at {}.",
                            cost(), counted(waste.count, "migration"), formatBytes(waste.bytes),
                            formatAddress(stalls.bouncingAddress)),
                adviseOnPingPong(gpu_));
        }
        if (const Waste& waste = stalls.onDemand; matters(waste) && waste.count > 0 && canPrefetch(gpu_)) {
            const std::string groups =
                stalls.faultGroups == 0
                    ? ""
                    : " after " + counted(stalls.faultGroups, "group of GPU faults", "groups of GPU faults");
            add("um_faults", waste,
                fmt::format(
                    "Moving managed memory on page faults, rather than in one piece, {}: {} moved in {}{}.",
                    cost(), formatBytes(waste.bytes), counted(waste.count, "migration"), groups),
                "Call cudaMemPrefetchAsync on each buffer before the kernel that uses it, and with the "
                "CPU as its destination before the CPU reads the results.");
        }
    }

    void findCoherency() {
        constexpr std::int64_t kLargeBytes = 1 << 20;
        const ProcessMemory& memory = memoryOf(scope_)[process_];
        const CoherencyWaste avoidable = measureCoherencyWaste(memory, steady_);
        if (const Waste& waste = avoidable.bouncing; matters(waste)) {
            add("um_ping_pong", waste,
                fmt::format("Cache maintenance for managed memory that goes back and forth between CPU and "
                            "GPU {}, over {}. The costliest is {}.",
                            cost(), counted(waste.count, "hand-over"), describe(avoidable.worstBouncer)),
                adviseOnPingPong(gpu_));
        }
        if (const Waste& waste = avoidable.idle;
            matters(waste) && waste.bytes >= kLargeBytes && avoidable.worstIdler != kNone) {
            const Allocation& idler = memory.allocations[avoidable.worstIdler];
            const bool opaque = idler.possibleLaunches > 0;
            add("global_attach", waste,
                fmt::format(
                    "Globally attached managed memory {}: {} paid for up to {} that {}. Most of it is {}{}.",
                    cost(), counted(waste.count, "launch", "launches"), formatBytes(waste.bytes),
                    opaque ? "did not change sides" : "no argument pointed to",
                    describe(avoidable.worstIdler),
                    idler.attachStates.empty() ? ", which is older than the recording and taken to be global"
                                               : ""),
                "Attach each buffer to the one stream that uses it with cudaStreamAttachMemAsync, or with "
                "cudaMemAttachHost while no kernel needs it. What only the GPU touches belongs in cudaMalloc "
                "memory.");
        }
    }

    void findCopies() {
        constexpr std::int64_t kManyCopies = 32;
        const CopyWaste copies = measureCopyWaste(scope_.trace, gpuProcess_, steady_);
        if (const Waste& waste = copies.tiny; matters(waste) && waste.count >= kManyCopies) {
            add("tiny_copies", waste,
                fmt::format("Tiny copies {}: {} of {} on average came back to back, where {} would do.",
                            cost(), counted(waste.count, "copy", "copies"),
                            formatBytes(waste.bytes / waste.count), formatCount(copies.tinyRuns)),
                "Pack the pieces into one pinned buffer and copy that once, or pass small values as kernel "
                "arguments.");
        }
        if (const Waste& waste = copies.recurring; matters(waste)) {
            add("needless_copies", waste,
                fmt::format("Copies between host and device {}, though both share one memory on {}: {} of {} "
                            "in all recur between its kernels.",
                            cost(), scope_.trace.gpuLabel(scope_.trace.gpuOf(gpuProcess_)),
                            counted(waste.count, "copy", "copies"), formatBytes(waste.bytes)),
                "Mapped buffers need no copy. " + adviseMapping(gpu_));
        }
    }

private:
    double shareOf(const Waste& waste) const {
        return fractionOf(waste.cost, recordedTimeOf(scope_, gpuProcess_));
    }
    bool matters(const Waste& waste) const { return shareOf(waste) >= kLeastCost; }

    std::string cost() const {
        return fmt::format("cost {} an estimated {}", scope_.trace.processLabel(process_), kCostMark);
    }

    std::string describe(AllocationId id) const {
        const Allocation& allocation = memoryOf(scope_)[process_].allocations[id];
        const std::string site = scope_.trace.printableText(allocation.site);
        return fmt::format("allocation {} ({} at {}{}{})", id, formatBytes(allocation.bytes),
                           formatAddress(allocation.address), site.empty() ? "" : ", made by ",
                           site.empty() ? site : shortKernelName(site));
    }

    void add(std::string id, const Waste& waste, std::string message, std::string advice) {
        findings_.push_back({.id = std::move(id),
                             .process = process_,
                             .cost = waste.cost,
                             .worst = waste.worst,
                             .message = std::move(message),
                             .advice = std::move(advice),
                             .gpuProcess = gpuProcess_,
                             .remedy = what_if::remedyOnBoth(SpanSet::of(waste.charged))});
    }

    const Scope& scope_;
    GpuProcessId gpuProcess_;
    ProcessId process_;
    const Gpu& gpu_;
    Span steady_;
    std::vector<Finding>& findings_;
};

}  // namespace

std::vector<Finding> memoryFindings(const Scope& scope, std::span<const Finding> /*earlier*/) {
    std::vector<Finding> findings;
    std::set<ProcessId> seen;
    for (GpuProcessId id = 0; id < scope.trace.gpuProcesses().size(); ++id) {
        // With no kernel there is no run to slow down, and the probe wastes memory traffic on purpose.
        if (scope.trace.gpuProcess(id).kernels().empty() || isProbeTrace(scope.trace)) {
            continue;
        }
        MemoryFinder finder(scope, id, findings);
        finder.findFaults();
        finder.findCopies();
        // Calls belong to the process, however many GPUs it has.
        if (seen.insert(scope.trace.processOf(id)).second) {
            finder.findCoherency();
        }
    }
    return findings;
}

}  // namespace slicescope
