#pragma once

#include "analysis/features/stalls/streams/engines.h"
#include "analysis/model/trace.h"

namespace slicescope::what_if {

/// How many times as long a copy takes beside one in the other direction, by the process's copies in the
/// range.
double duplexSlowdownOf(const GpuProcess& gpuProcess, const Gpu& gpu, Span range);

inline bool isPageable(const Transfer& copy) {
    return (isUpload(copy.kind) && copy.from == MemoryKind::Pageable) ||
           (isDownload(copy.kind) && copy.to == MemoryKind::Pageable);
}

/// How fast a process's copies would be from pinned memory.
struct PinnedSpeed {
    enum class From : std::uint8_t { OwnCopies, Link, Table, SharedMemory };

    From from = From::Table;
    /// In bytes a nanosecond, with the least and the most that it may be. 0 for SharedMemory, where no copy
    /// is needed.
    double usual = 0;
    double least = 0;
    double most = 0;

    /// Such as `Pinned copies are taken to run at 48 GB/s, as this program's own do.`
    std::string describe() const;
};

PinnedSpeed pinnedSpeedOf(const Trace& trace, GpuProcessId id);

}  // namespace slicescope::what_if
