#pragma once

#include <cstdint>

#include "collector/events/descriptor.h"
#include "collector/events/enum_names.h"
#include "collector/events/ids.h"
#include "collector/events/nanos.h"
#include "collector/events/thread_events.h"

// Everything that happens at a time. Spans are half-open. Enumerator values are stored in trace
// files, so they may be added to but never changed.
namespace slicescope {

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

template <>
struct Descriptor<Kernel> {
    static constexpr EventTraits traits{"kernel_events", "Reading kernels", 1,
                                        Home::Gpu,       /*isWork=*/true,   /*boundsTrace=*/true};
    static constexpr auto owner = &Kernel::stream;
    static constexpr std::tuple fields{EventField{"start", &Kernel::start, Role::Start},
                                       EventField{"duration", &Kernel::end, Role::End},
                                       EventField{"stream", &Kernel::stream},
                                       EventField{"launch", &Kernel::launch},
                                       EventField{"correlation", &Kernel::correlation},
                                       EventField{"channel", &Kernel::channel, Role::Optional}};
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

template <>
inline constexpr std::array kNames<TransferKind>{"unknown",
                                                 "host_to_device",
                                                 "device_to_host",
                                                 "host_to_array",
                                                 "array_to_host",
                                                 "array_to_array",
                                                 "array_to_device",
                                                 "device_to_array",
                                                 "device_to_device",
                                                 "host_to_host",
                                                 "peer_to_peer",
                                                 "",
                                                 "",
                                                 "",
                                                 "memset"};

inline bool isUpload(TransferKind kind) {
    return kind == TransferKind::HostToDevice || kind == TransferKind::HostToArray;
}

inline bool isDownload(TransferKind kind) {
    return kind == TransferKind::DeviceToHost || kind == TransferKind::ArrayToHost;
}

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

template <>
inline constexpr std::array kNames<MemoryKind>{"unknown", "pageable", "pinned",        "device",
                                               "array",   "managed",  "device_static", "managed_static"};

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

template <>
struct Descriptor<Transfer> {
    static constexpr EventTraits traits{"transfer_events", "Reading copies", 1,
                                        Home::Gpu,         /*isWork=*/true,  /*boundsTrace=*/true};
    static constexpr auto owner = &Transfer::stream;
    static constexpr std::tuple fields{EventField{"start", &Transfer::start, Role::Start},
                                       EventField{"duration", &Transfer::end, Role::End},
                                       EventField{"stream", &Transfer::stream},
                                       EventField{"correlation", &Transfer::correlation},
                                       EventField{"channel", &Transfer::channel, Role::Optional},
                                       EventField{"bytes", &Transfer::bytes, Role::Amount},
                                       EventField{"kind", &Transfer::kind},
                                       EventField{"from_memory", &Transfer::from},
                                       EventField{"to_memory", &Transfer::to},
                                       EventField{"graph_node", &Transfer::graphNode}};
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

template <>
struct Descriptor<Call> {
    static constexpr EventTraits traits{"call_events", "Reading calls", 1,
                                        Home::Host,    /*isWork=*/true, /*boundsTrace=*/true};
    static constexpr auto owner = &Call::thread;
    static constexpr std::tuple fields{EventField{"start", &Call::start, Role::Start},
                                       EventField{"duration", &Call::end, Role::End},
                                       EventField{"thread", &Call::thread},
                                       EventField{"function", &Call::function},
                                       EventField{"correlation", &Call::correlation},
                                       EventField{"result", &Call::result}};
};

/// A stretch that the program has named, or a mark, whose end is its start.
struct Range {
    enum class Kind : std::uint8_t {
        Nvtx = 0,
        /// From PyTorch's `record_function`.
        Annotation = 1,
    };

    Nanos start = 0;
    Nanos end = 0;
    ThreadId thread = 0;
    StringId name = 0;
    StringId domain = 0;
    bool isMark = false;
    Kind kind = Kind::Nvtx;
};

template <>
inline constexpr std::array kNames<Range::Kind>{"nvtx", "annotation"};

template <>
struct Descriptor<Range> {
    static constexpr EventTraits traits{"range_events", "Reading ranges", 1,
                                        Home::Host,     /*isWork=*/true,  /*boundsTrace=*/true};
    static constexpr auto owner = &Range::thread;
    static constexpr std::tuple fields{EventField{"start", &Range::start, Role::Start},
                                       EventField{"duration", &Range::end, Role::End},
                                       EventField{"thread", &Range::thread},
                                       EventField{"name", &Range::name},
                                       EventField{"domain", &Range::domain},
                                       EventField{"is_mark", &Range::isMark},
                                       EventField{"kind", &Range::kind, Role::Value, 3}};
};

/// What a framework did on the CPU, as its own profiler saw it.
struct Operator {
    enum class Kind : std::uint8_t { Operator = 0, PythonFunction = 1 };

    Nanos start = 0;
    Nanos end = 0;
    ThreadId thread = 0;
    StringId name = 0;
    /// Of its inputs, such as `[[32, 3], []]`; empty if they were not recorded.
    StringId shapes = 0;
    Kind kind = Kind::Operator;
};

template <>
inline constexpr std::array kNames<Operator::Kind>{"operator", "function"};

template <>
struct Descriptor<Operator> {
    static constexpr EventTraits traits{"operator_events", "Reading operators", 3,
                                        Home::Host,        /*isWork=*/true,     /*boundsTrace=*/false};
    static constexpr auto owner = &Operator::thread;
    static constexpr std::tuple fields{EventField{"start", &Operator::start, Role::Start},
                                       EventField{"duration", &Operator::end, Role::End},
                                       EventField{"thread", &Operator::thread},
                                       EventField{"name", &Operator::name},
                                       EventField{"shapes", &Operator::shapes},
                                       EventField{"kind", &Operator::kind}};
};

/// A thread made a node of a graph, by capturing a launch or by copying another node. Work names the copy
/// that instantiation made.
struct GraphNode {
    Nanos time = 0;
    std::int64_t node = 0;
    /// 0 unless it is a copy.
    std::int64_t original = 0;
    ThreadId thread = 0;
};

template <>
struct Descriptor<GraphNode> {
    static constexpr EventTraits traits{"node_events",    "Reading graphs",     3, Home::Host,
                                        /*isWork=*/false, /*boundsTrace=*/false};
    static constexpr auto owner = &GraphNode::thread;
    static constexpr std::tuple fields{
        EventField{"time", &GraphNode::time, Role::Start}, EventField{"thread", &GraphNode::thread},
        EventField{"node", &GraphNode::node}, EventField{"original", &GraphNode::original}};
};

/// A change in what a process holds of a GPU's memory.
struct DeviceMemory {
    enum class Kind : std::uint8_t {
        Unknown = 0,
        Allocation = 1,
        /// One that is older than the recording. With no address, `bytes` is all that is live of its type.
        EarlierAllocation = 2,
        Release = 3,
        /// The pool at `address` now holds `bytes`, used or not.
        PoolSize = 4,
    };
    /// Pooled memory is a part of a pool: CUDA's stream-ordered one, or a framework's cache.
    enum class Type : std::uint8_t { Plain = 0, Pooled = 1, Managed = 2, Array = 3 };

    Nanos time = 0;
    /// 0 if unknown. An array has its handle here.
    std::uint64_t address = 0;
    std::int64_t bytes = 0;
    ProcessId process = 0;
    GpuId gpu = kNone;
    ThreadId thread = kNone;
    std::uint32_t correlation = 0;
    /// The function that asked CUDA for it, and the file that holds that function.
    StringId site = 0;
    StringId library = 0;
    Kind kind = Kind::Unknown;
    Type type = Type::Plain;
};

template <>
inline constexpr std::array kNames<DeviceMemory::Kind>{"unknown", "allocation", "earlier_allocation",
                                                       "release", "pool_size"};
template <>
inline constexpr std::array kNames<DeviceMemory::Type>{"plain", "pooled", "managed", "array"};

template <>
struct Descriptor<DeviceMemory> {
    static constexpr EventTraits traits{"device_memory_events", "Reading allocations", 3, Home::Host,
                                        /*isWork=*/false,
                                        /*boundsTrace=*/false,
                                        /*keepsOrder=*/true};
    static constexpr auto owner = &DeviceMemory::process;
    static constexpr std::tuple fields{EventField{"time", &DeviceMemory::time, Role::Start},
                                       EventField{"process", &DeviceMemory::process},
                                       EventField{"gpu", &DeviceMemory::gpu, Role::Optional},
                                       EventField{"thread", &DeviceMemory::thread, Role::Optional},
                                       EventField{"kind", &DeviceMemory::kind},
                                       EventField{"type", &DeviceMemory::type},
                                       EventField{"address", &DeviceMemory::address},
                                       EventField{"bytes", &DeviceMemory::bytes, Role::Amount},
                                       EventField{"correlation", &DeviceMemory::correlation},
                                       EventField{"site", &DeviceMemory::site},
                                       EventField{"library", &DeviceMemory::library}};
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

template <>
struct Descriptor<Sync> {
    static constexpr EventTraits traits{"sync_events", "Reading syncs", 1,
                                        Home::Host,    /*isWork=*/true, /*boundsTrace=*/false};
    static constexpr auto owner = &Sync::context;
    static constexpr std::tuple fields{
        EventField{"start", &Sync::start, Role::Start}, EventField{"duration", &Sync::end, Role::End},
        EventField{"context", &Sync::context},          EventField{"stream", &Sync::stream, Role::Optional},
        EventField{"correlation", &Sync::correlation},  EventField{"event", &Sync::event, Role::Optional},
        EventField{"recording", &Sync::recording}};
};

/// A CUDA event was put into a stream, at the time of the correlated call.
struct EventRecord {
    StreamId stream = 0;
    std::uint32_t correlation = 0;
    std::uint32_t event = 0;
    std::int64_t recording = 0;
};

template <>
struct Descriptor<EventRecord> {
    static constexpr EventTraits traits{"record_events", "Reading events", 1,
                                        Home::Host,      /*isWork=*/true,  /*boundsTrace=*/false};
    static constexpr auto owner = &EventRecord::stream;
    static constexpr std::tuple fields{
        EventField{"stream", &EventRecord::stream}, EventField{"correlation", &EventRecord::correlation},
        EventField{"event", &EventRecord::event}, EventField{"recording", &EventRecord::recording}};
};

/// Time that the driver or the profiler took for itself, such as loading a module.
struct Overhead {
    Nanos start = 0;
    Nanos end = 0;
    ThreadId thread = 0;
    StringId name = 0;
};

template <>
struct Descriptor<Overhead> {
    static constexpr EventTraits traits{"overhead_events", "Reading overheads", 1,
                                        Home::Host,        /*isWork=*/true,     /*boundsTrace=*/false};
    static constexpr auto owner = &Overhead::thread;
    static constexpr std::tuple fields{
        EventField{"start", &Overhead::start, Role::Start}, EventField{"duration", &Overhead::end, Role::End},
        EventField{"thread", &Overhead::thread}, EventField{"name", &Overhead::name}};
};

/// The name of an Overhead during which the program had turned the recording off.
inline constexpr const char* kPausedName = "Recording paused";

/// The GPU began to restore a context, or finished saving it.
struct ContextSwitch {
    Nanos time = 0;
    ContextId context = 0;
    bool entered = false;
};

template <>
struct Descriptor<ContextSwitch> {
    static constexpr EventTraits traits{"switch_events", "Reading switches", 1,
                                        Home::Gpu,       /*isWork=*/false,   /*boundsTrace=*/false};
    static constexpr auto owner = &ContextSwitch::context;
    static constexpr std::tuple fields{EventField{"time", &ContextSwitch::time, Role::Start},
                                       EventField{"context", &ContextSwitch::context},
                                       EventField{"entered", &ContextSwitch::entered}};
    /// At one instant, leaving comes before entering.
    static constexpr auto tieBreak = &ContextSwitch::entered;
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

template <>
inline constexpr std::array kNames<MemoryEvent::Kind>{"unknown",
                                                      "migration_to_device",
                                                      "migration_to_host",
                                                      "migration_to_peer",
                                                      "cpu_fault",
                                                      "gpu_fault_group",
                                                      "thrashing",
                                                      "throttling",
                                                      "remote_map",
                                                      "allocation",
                                                      "earlier_allocation",
                                                      "release",
                                                      "attach",
                                                      "prefetch",
                                                      "advice",
                                                      "use",
                                                      "opaque_launch",
                                                      "sampled_fault",
                                                      "fault_count"};
template <>
inline constexpr std::array kNames<MemoryEvent::Detail>{"",
                                                        "user",
                                                        "coherence",
                                                        "speculation",
                                                        "eviction",
                                                        "access_counters",
                                                        "thrashing",
                                                        "policy",
                                                        "out_of_memory",
                                                        "read",
                                                        "write",
                                                        "atomic",
                                                        "prefetch",
                                                        "managed",
                                                        "mapped",
                                                        "registered",
                                                        "global",
                                                        "host",
                                                        "stream",
                                                        "set_read_mostly",
                                                        "unset_read_mostly",
                                                        "set_preferred_location",
                                                        "unset_preferred_location",
                                                        "set_accessed_by",
                                                        "unset_accessed_by"};

template <>
struct Descriptor<MemoryEvent> {
    static constexpr EventTraits traits{"memory_events",    "Reading memory events", 2,
                                        Home::Host,         /*isWork=*/true,         /*boundsTrace=*/true,
                                        /*keepsOrder=*/true};
    static constexpr auto owner = &MemoryEvent::process;
    static constexpr std::tuple fields{EventField{"start", &MemoryEvent::start, Role::Start},
                                       EventField{"duration", &MemoryEvent::end, Role::End},
                                       EventField{"process", &MemoryEvent::process},
                                       EventField{"kind", &MemoryEvent::kind},
                                       EventField{"detail", &MemoryEvent::detail},
                                       EventField{"address", &MemoryEvent::address},
                                       EventField{"amount", &MemoryEvent::amount, Role::Amount},
                                       EventField{"gpu", &MemoryEvent::gpu, Role::Optional},
                                       EventField{"thread", &MemoryEvent::thread, Role::Optional},
                                       EventField{"stream", &MemoryEvent::stream, Role::Optional},
                                       EventField{"correlation", &MemoryEvent::correlation},
                                       EventField{"site", &MemoryEvent::site}};
    /// A use names the whole allocation again at every launch, so its amount is never summed.
    static bool isSummed(const MemoryEvent& event) { return event.kind != MemoryEvent::Kind::Use; }
};

/// One reading of a Counter, in its quantity's unit. Those of one sampling instant have the same time.
struct Sample {
    Nanos time = 0;
    std::int64_t value = 0;
    CounterId counter = 0;
};

template <>
struct Descriptor<Sample> {
    static constexpr EventTraits traits{"sample_events",    "Reading samples", 2,
                                        Home::Counter,      /*isWork=*/false,  /*boundsTrace=*/true,
                                        /*keepsOrder=*/true};
    static constexpr auto owner = &Sample::counter;
    static constexpr std::tuple fields{EventField{"time", &Sample::time, Role::Start},
                                       EventField{"counter", &Sample::counter},
                                       EventField{"value", &Sample::value, Role::Reading}};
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

template <>
inline constexpr std::array kNames<Job::Kind>{"unknown", "dla", "enqueue", "upload", "compute", "download"};

template <>
struct Descriptor<Job> {
    static constexpr EventTraits traits{"job_events", "Reading jobs",   2,
                                        Home::Trace,  /*isWork=*/false, /*boundsTrace=*/true};
    static constexpr auto owner = &Job::process;
    static constexpr std::tuple fields{EventField{"start", &Job::start, Role::Start},
                                       EventField{"duration", &Job::end, Role::End},
                                       EventField{"submitted", &Job::submitted, Role::Time},
                                       EventField{"process", &Job::process, Role::Optional},
                                       EventField{"kind", &Job::kind},
                                       EventField{"engine", &Job::engine},
                                       EventField{"sequence", &Job::sequence}};
};

using EventKinds =
    KindList<Kernel, Transfer, ContextSwitch, Call, Range, Sync, EventRecord, Overhead, MemoryEvent, Sample,
             Job, Operator, GraphNode, DeviceMemory, ThreadSpan, StackSample, OsCall>;

template <class Event>
concept EventKind = EventKinds::kHas<Event>;

}  // namespace slicescope
