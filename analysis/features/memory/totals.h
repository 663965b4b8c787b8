#pragma once

#include <vector>

#include "analysis/model/trace.h"

// Sums of copies and of migrations, by kind.
namespace slicescope {

inline bool isMigration(MemoryEvent::Kind kind) {
    return kind >= MemoryEvent::Kind::MigrationToDevice && kind <= MemoryEvent::Kind::MigrationToPeer;
}

/// Whether it comes from CUPTI's unified-memory counters.
inline bool isCounter(MemoryEvent::Kind kind) {
    return kind >= MemoryEvent::Kind::MigrationToDevice && kind <= MemoryEvent::Kind::RemoteMap;
}

struct CounterTotal {
    GpuId gpu = kNone;
    MemoryEvent::Kind kind = MemoryEvent::Kind::Unknown;
    /// Of records, as nvprof counts.
    std::int64_t count = 0;
    std::int64_t bytes = 0;
    std::int64_t leastBytes = 0;
    std::int64_t mostBytes = 0;
    Nanos total = 0;
    Span longest;
};

/// Sums a process's counters that start in the range, in order of GPU and kind. What names no GPU, as a
/// CPU fault does, goes to the process's GPU if it has only one.
std::vector<CounterTotal> totalCounters(const Trace& trace, ProcessId process, Span range);

struct TransferTotal {
    GpuProcessId gpuProcess = 0;
    TransferKind kind = TransferKind::Unknown;
    std::int64_t count = 0;
    std::int64_t bytes = 0;
    Nanos total = 0;
    Span longest;
};

/// Sums the transfers that start in the range, by process and kind.
std::vector<TransferTotal> totalTransfers(const Trace& trace, Span range);

}  // namespace slicescope
