#pragma once

#include <array>
#include <cstdint>

#include "collector/events/events.h"

// What an agent tells its recorder. A message is one of these structs followed by text. Numbers are
// CUDA's and the system's own, and times are on the monotonic clock, or 0 where CUPTI had none.
namespace slicescope::wire {

/// Raise it with any change to this file or to the ring's layout.
inline constexpr std::uint32_t kProtocolVersion = 6;

using Uuid = std::array<std::uint8_t, 16>;

enum class Type : std::uint32_t {
    CommandLine,
    Fact,
    Failure,
    Notice,
    KernelName,
    FunctionName,
    ThreadName,
    Device,
    Context,
    ContextFlags,
    Stream,
    PythonFunction,
    Place,
    // Events follow. A nearly full ring drops them first, as many of them depend on one description.
    Kernel,
    Transfer,
    Call,
    Marker,
    Sync,
    EventRecord,
    Overhead,
    Switch,
    Memory,
    DeviceMemory,
    GraphNode,
};

constexpr bool isEvent(Type type) { return type >= Type::Kernel; }

/// Text: the arguments, each ended by a NUL.
struct CommandLine {
    static constexpr Type kType = Type::CommandLine;
};

/// Text: the key, a NUL, the value.
struct Fact {
    static constexpr Type kType = Type::Fact;
};

/// Text: the cause and its remedy.
struct Failure {
    static constexpr Type kType = Type::Failure;
    /// From Unhooked on they are doubts, which do not make a trace incomplete.
    enum class Kind : std::uint32_t {
        NoCupti,
        Cupti,
        Agent,
        Privileges,
        Unhooked,
        SharedQueues,
        MissedStart
    };
    Kind kind = Kind::Agent;
};

/// Text: something that the user should know, which costs the trace nothing.
struct Notice {
    static constexpr Type kType = Type::Notice;
};

/// Text: the mangled name.
struct KernelName {
    static constexpr Type kType = Type::KernelName;
    std::uint32_t id = 0;
    /// If not 0, the name is of the function that launched it, and this tells its kernels apart, from 1 on.
    std::uint32_t ofCaller = 0;
};

/// Text: the plain name.
struct FunctionName {
    static constexpr Type kType = Type::FunctionName;
    std::uint32_t id = 0;
};

/// Text: the name.
struct ThreadName {
    static constexpr Type kType = Type::ThreadName;
    std::uint32_t tid = 0;
    /// A name given through NVTX outranks the system's.
    std::uint32_t fromNvtx = 0;
};

/// Text: the name.
struct Device {
    static constexpr Type kType = Type::Device;
    std::int64_t memoryBytes = 0;
    Uuid uuid{};
    std::uint32_t device = 0;
    /// Negative if unknown.
    std::int32_t integrated = -1;
    std::int32_t computeMajor = 0;
    std::int32_t computeMinor = 0;
    std::int32_t smCount = 0;
    std::int32_t maxWarpsPerSm = 0;
    std::int32_t maxBlocksPerSm = 0;
    std::int32_t registersPerSm = 0;
    std::int32_t sharedBytesPerSm = 0;
    std::int32_t copyEngines = 0;
    /// Negative if unknown.
    std::int32_t concurrentManagedAccess = -1;
};

struct Context {
    static constexpr Type kType = Type::Context;
    std::uint32_t context = 0;
    std::uint32_t device = 0;
    std::uint32_t nullStream = kNone;
};

struct ContextFlags {
    static constexpr Type kType = Type::ContextFlags;
    std::uint32_t context = 0;
    /// A slicescope::Scheduling.
    std::uint32_t scheduling = 0;
};

struct Stream {
    static constexpr Type kType = Type::Stream;
    std::uint32_t context = 0;
    std::uint32_t stream = 0;
    /// A slicescope::StreamKind.
    std::uint32_t kind = 0;
    std::int32_t priority = 0;
};

/// Text: the name, a NUL, the file. Ids count up from 0.
struct PythonFunction {
    static constexpr Type kType = Type::PythonFunction;
    std::uint32_t id = 0;
};

/// A stack from which CUDA is called. Text: the native return addresses, the innermost first, and then the
/// Python frames, the outermost first. Ids count up from 1.
struct Place {
    static constexpr Type kType = Type::Place;
    struct PythonFrame {
        std::uint32_t function = 0;
        std::int32_t line = 0;
    };
    std::uint32_t id = 0;
    std::uint32_t tid = 0;
    std::uint32_t addresses = 0;
};

/// What kernels and transfers have in common.
struct GpuWork {
    Nanos start = 0;
    Nanos end = 0;
    std::int64_t graphNode = 0;
    std::uint32_t context = 0;
    std::uint32_t stream = 0;
    std::uint32_t correlation = 0;
    std::uint32_t channel = kNone;
};

struct Kernel {
    static constexpr Type kType = Type::Kernel;
    GpuWork work;
    std::uint32_t name = 0;
    std::array<std::int32_t, 3> grid{};
    std::array<std::int32_t, 3> block{};
    std::int32_t registersPerThread = 0;
    std::int32_t staticSharedBytes = 0;
    std::int32_t dynamicSharedBytes = 0;
};

struct Transfer {
    static constexpr Type kType = Type::Transfer;
    GpuWork work;
    std::int64_t bytes = 0;
    TransferKind kind = TransferKind::Unknown;
    MemoryKind from = MemoryKind::Unknown;
    MemoryKind to = MemoryKind::Unknown;
};

struct Call {
    static constexpr Type kType = Type::Call;
    Nanos start = 0;
    Nanos end = 0;
    std::uint32_t tid = 0;
    std::uint32_t function = 0;
    std::uint32_t correlation = 0;
    std::uint32_t result = 0;
    /// 0 if unknown.
    std::uint32_t place = 0;
};

/// Text: the name, a NUL, the domain.
struct Marker {
    static constexpr Type kType = Type::Marker;
    enum class Edge : std::uint32_t { Instant, Start, End };
    Nanos time = 0;
    /// Shared by the two edges of a range.
    std::uint32_t id = 0;
    std::uint32_t tid = 0;
    Edge edge = Edge::Instant;
};

struct Sync {
    static constexpr Type kType = Type::Sync;
    Nanos start = 0;
    Nanos end = 0;
    std::uint32_t context = 0;
    std::uint32_t stream = kNone;
    std::uint32_t correlation = 0;
    std::uint32_t event = kNone;
};

struct EventRecord {
    static constexpr Type kType = Type::EventRecord;
    std::uint32_t context = 0;
    std::uint32_t stream = 0;
    std::uint32_t correlation = 0;
    std::uint32_t event = 0;
};

/// Text: what the time was spent on.
struct Overhead {
    static constexpr Type kType = Type::Overhead;
    Nanos start = 0;
    Nanos end = 0;
    std::uint32_t tid = 0;
};

struct Switch {
    static constexpr Type kType = Type::Switch;
    Nanos time = 0;
    std::uint32_t context = 0;
    std::uint32_t entered = 0;
};

/// Text: the call site of an allocation, mangled.
struct Memory {
    static constexpr Type kType = Type::Memory;
    Nanos start = 0;
    Nanos end = 0;
    std::uint64_t address = 0;
    std::int64_t amount = 0;
    std::uint32_t device = kNone;
    std::uint32_t tid = kNone;
    /// That of the stream.
    std::uint32_t context = 0;
    std::uint32_t stream = kNone;
    std::uint32_t correlation = 0;
    MemoryEvent::Kind kind = MemoryEvent::Kind::Unknown;
    MemoryEvent::Detail detail = MemoryEvent::Detail::Unknown;
};

/// Text: the call site of an allocation, mangled, a NUL, and its library.
struct DeviceMemory {
    static constexpr Type kType = Type::DeviceMemory;
    Nanos time = 0;
    std::uint64_t address = 0;
    std::int64_t bytes = 0;
    std::uint32_t device = kNone;
    std::uint32_t tid = kNone;
    std::uint32_t correlation = 0;
    slicescope::DeviceMemory::Kind kind{};
    slicescope::DeviceMemory::Type type{};
};

struct GraphNode {
    static constexpr Type kType = Type::GraphNode;
    Nanos time = 0;
    std::int64_t node = 0;
    std::int64_t original = 0;
    std::uint32_t tid = 0;
};

}  // namespace slicescope::wire
