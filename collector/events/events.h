#pragma once

#include <cstdint>
#include <limits>

// Everything that happens at a time. Spans are half-open. Enumerator values are stored in trace
// files, so they may be added to but never changed.
namespace slicescope {

using Nanos = std::int64_t;
inline constexpr Nanos kSecond = 1'000'000'000;

// Indexes into the Catalog's tables, never the numbers that CUDA or the system use.
using StringId = std::uint32_t;
using GpuId = std::uint32_t;
using ProcessId = std::uint32_t;
using ThreadId = std::uint32_t;
using ContextId = std::uint32_t;
using StreamId = std::uint32_t;
using LaunchId = std::uint32_t;
using FunctionId = std::uint32_t;
using CounterId = std::uint32_t;

/// An id, index or CUDA number that is absent or unknown.
inline constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

struct Kernel {
    Nanos start = 0;
    Nanos end = 0;
    StreamId stream = 0;
    LaunchId launch = 0;
    /// Shared with the call that launched it, and by all nodes of one graph launch. 0 if unknown.
    std::uint32_t correlation = 0;
    /// The hardware queue that carried it.
    std::uint32_t channel = kNone;
};

/// Up to PeerToPeer, the values are CUPTI's.
enum class TransferKind : std::uint8_t {
    Unknown = 0,
    HostToDevice = 1,
    DeviceToHost = 2,
    HostToArray = 3,
    ArrayToHost = 4,
    ArrayToArray = 5,
    ArrayToDevice = 6,
    DeviceToArray = 7,
    DeviceToDevice = 8,
    HostToHost = 9,
    PeerToPeer = 10,
    Memset = 14,
};

/// The values are CUPTI's.
enum class MemoryKind : std::uint8_t {
    Unknown = 0,
    Pageable = 1,
    Pinned = 2,
    Device = 3,
    Array = 4,
    Managed = 5,
    DeviceStatic = 6,
    ManagedStatic = 7,
};

/// A copy or a memset.
struct Transfer {
    Nanos start = 0;
    Nanos end = 0;
    std::int64_t bytes = 0;
    /// 0 outside a graph.
    std::int64_t graphNode = 0;
    StreamId stream = 0;
    std::uint32_t correlation = 0;
    std::uint32_t channel = kNone;
    TransferKind kind = TransferKind::Unknown;
    MemoryKind from = MemoryKind::Unknown;
    MemoryKind to = MemoryKind::Unknown;

    bool isCopy() const { return kind <= TransferKind::PeerToPeer; }
    bool isMemset() const { return kind == TransferKind::Memset; }
};

/// A call of the CUDA runtime or driver.
struct Call {
    Nanos start = 0;
    Nanos end = 0;
    ThreadId thread = 0;
    FunctionId function = 0;
    std::uint32_t correlation = 0;
    std::uint32_t result = 0;
};

/// An NVTX range, or a mark, whose end is its start.
struct Range {
    Nanos start = 0;
    Nanos end = 0;
    ThreadId thread = 0;
    StringId name = 0;
    StringId domain = 0;
    bool isMark = false;
};

/// A wait for an event, a stream or a context. The correlated call tells which: CUPTI's own type
/// field is unreliable in exports.
struct Sync {
    Nanos start = 0;
    Nanos end = 0;
    ContextId context = 0;
    StreamId stream = kNone;
    std::uint32_t correlation = 0;
    std::uint32_t event = kNone;
    /// Names the EventRecord that was waited for; 0 before CUPTI 12.8.
    std::int64_t recording = 0;
};

/// A CUDA event was put into a stream, at the time of the correlated call.
struct EventRecord {
    StreamId stream = 0;
    std::uint32_t correlation = 0;
    std::uint32_t event = 0;
    std::int64_t recording = 0;
};

/// Time that the driver or the profiler took for itself, such as loading a module.
struct Overhead {
    Nanos start = 0;
    Nanos end = 0;
    ThreadId thread = 0;
    StringId name = 0;
};

/// The name of an Overhead during which the program had turned the recording off.
inline constexpr const char* kPausedName = "Recording paused";

/// The GPU began to restore a context, or finished saving it.
struct ContextSwitch {
    Nanos time = 0;
    ContextId context = 0;
    bool entered = false;
};

/// Something that happened to unified or mapped memory. An instant has its start as its end.
struct MemoryEvent {
    enum class Kind : std::uint8_t {
        Unknown = 0,
        // CUPTI's counters. `amount` is in bytes, except where noted.
        MigrationToDevice = 1,
        MigrationToHost = 2,
        MigrationToPeer = 3,
        /// `amount` is 1.
        CpuFault = 4,
        /// `amount` is the number of groups.
        GpuFaultGroup = 5,
        Thrashing = 6,
        Throttling = 7,
        RemoteMap = 8,
        // What the agent tracks by itself. `amount` is the size of the range at `address`.
        /// `detail` is Managed, Mapped or Registered.
        Allocation = 9,
        /// The same, for one that is older than the recording and was first seen now.
        EarlierAllocation = 10,
        Release = 11,
        /// `detail` is AttachGlobal, AttachHost, or AttachStream with `stream`. Managed memory starts with
        /// one.
        Attach = 12,
        /// To `gpu`, or to the host if that is kNone.
        Prefetch = 13,
        /// `detail` is one of the pieces of advice.
        Advice = 14,
        /// The launch with this `correlation` had an argument that points into the allocation.
        Use = 15,
        /// The launch's arguments could not be read, so it may use whatever is attached. It has no address.
        OpaqueLaunch = 16,
        /// A CPU page fault within an allocation. `amount` is the size of a page.
        SampledFault = 17,
        /// Where faults cannot be sampled: `amount` faults of `thread`, at any address, within the span.
        FaultCount = 18,
    };
    enum class Detail : std::uint8_t {
        Unknown = 0,
        // Why memory migrated, or was mapped remotely. Up to AccessCounters, the values are CUPTI's.
        User = 1,
        Coherence = 2,
        Speculation = 3,
        Eviction = 4,
        AccessCounters = 5,
        Thrashing = 6,
        Policy = 7,
        OutOfMemory = 8,
        // The access that faulted.
        Read = 9,
        Write = 10,
        Atomic = 11,
        PrefetchAccess = 12,
        // The kind of allocation.
        Managed = 13,
        Mapped = 14,
        Registered = 15,
        AttachGlobal = 16,
        AttachHost = 17,
        AttachStream = 18,
        // Advice, in the order of CUmem_advise.
        SetReadMostly = 19,
        UnsetReadMostly = 20,
        SetPreferredLocation = 21,
        UnsetPreferredLocation = 22,
        SetAccessedBy = 23,
        UnsetAccessedBy = 24,
    };

    Nanos start = 0;
    Nanos end = 0;
    /// 0 if unknown.
    std::uint64_t address = 0;
    std::int64_t amount = 0;
    ProcessId process = 0;
    GpuId gpu = kNone;
    ThreadId thread = kNone;
    StreamId stream = kNone;
    std::uint32_t correlation = 0;
    /// Where the program made an allocation.
    StringId site = 0;
    Kind kind = Kind::Unknown;
    Detail detail = Detail::Unknown;
};

/// One reading of a Counter, in its quantity's unit. Those of one sampling instant have the same time.
struct Sample {
    Nanos time = 0;
    std::int64_t value = 0;
    CounterId counter = 0;
};

/// Work that CUPTI does not see.
struct Job {
    enum class Kind : std::uint8_t {
        Unknown = 0,
        /// A task on a DLA core.
        Dla = 1,
        // The parts of one inference in a TensorRT log, which share its sequence.
        Enqueue = 2,
        Upload = 3,
        Compute = 4,
        Download = 5,
    };

    Nanos start = 0;
    Nanos end = 0;
    /// When it was handed to its engine; 0 if unknown.
    Nanos submitted = 0;
    std::int64_t sequence = 0;
    /// kNone if unknown.
    ProcessId process = kNone;
    /// Such as `DLA 0`; empty if unknown.
    StringId engine = 0;
    Kind kind = Kind::Unknown;
};

}  // namespace slicescope
