#pragma once

#include "analysis/features/sharing/sharing_types.h"

namespace slicescope {

/// Sizes the flags of one GPU's processes, and sets `concurrent` and `interleaved` from their groups.
/// A kernel of zero length overlaps nothing.
void flagOverlaps(const Trace& trace, std::span<const GpuProcessId> gpuProcesses, Sharing& sharing);

/// The longest overlap of two of the process's kernels, provided that each lies within one stream. Nothing if
/// kernels of different streams overlap.
std::optional<Nanos> longestOverlapWithinStreams(const GpuProcess& gpuProcess);

struct KernelRef {
    GpuProcessId gpuProcess = 0;
    std::uint32_t kernel = 0;
    bool operator==(const KernelRef&) const = default;
};

struct Overlap {
    /// The one that started first.
    KernelRef first;
    KernelRef second;
    Span span;
    /// False if the two only took turns.
    bool concurrent = false;
};

struct Overlaps {
    /// Longest first.
    std::vector<Overlap> longest;
    std::int64_t count = 0;
};

/// The pairs of kernels whose overlap begins in the range; only the `limit` longest are kept.
Overlaps listOverlaps(const Trace& trace, const Sharing& sharing, Span range, std::size_t limit);

/// Sets `group` for one GPU's processes. Processes count as running together, as under MPS, only on
/// evidence: the driver said so, or their kernel edges lie closer together than any switch allows.
/// Processes with switch records of their own are known to take turns.
void groupConcurrentGpuProcesses(const Trace& trace, std::span<const GpuProcessId> gpuProcesses,
                                 Sharing& sharing);

}  // namespace slicescope
