#pragma once

#include <optional>
#include <vector>

#include "analysis/model/span.h"

namespace slicescope {

/// An index into ProcessMemory::allocations.
using AllocationId = std::uint32_t;

struct AttachState {
    Nanos since = 0;
    /// AttachGlobal, AttachHost or AttachStream.
    MemoryEvent::Detail state = MemoryEvent::Detail::Unknown;
    StreamId stream = kNone;
};

struct Allocation {
    /// From when it was first seen to its release, or to the trace's end.
    Nanos start = 0;
    Nanos end = 0;
    /// False if it is older than the recording.
    bool startSeen = false;
    bool endSeen = false;
    std::uint64_t address = 0;
    std::int64_t bytes = 0;
    /// Managed, Mapped or Registered.
    MemoryEvent::Detail kind = MemoryEvent::Detail::Unknown;
    StringId site = 0;
    /// In order of time. Only managed memory has any.
    std::vector<AttachState> attachStates;
    /// Each piece that was given, once.
    std::vector<MemoryEvent::Detail> advice;
    std::int64_t prefetches = 0;
    /// Launches with an argument that points into it.
    std::int64_t launches = 0;
    /// Launches with unreadable arguments that its attach state let reach it.
    std::int64_t possibleLaunches = 0;
    /// All launches that it was globally attached for, whether they used it or not.
    std::int64_t launchesWhileGlobal = 0;

    bool isManaged() const { return kind == MemoryEvent::Detail::Managed; }
};

/// A managed allocation passed from one side to the other.
struct HandOver {
    enum class Direction : std::uint8_t { ToGpu, ToCpu };
    enum class Evidence : std::uint8_t { Arguments, AttachState, Faults, FaultCount };

    /// To the GPU, the launch call. To the CPU, from the end of the GPU's work to the last fault.
    Nanos start = 0;
    Nanos end = 0;
    /// kNone where faults were only counted, and several allocations could have had them.
    AllocationId allocation = kNone;
    Direction direction = Direction::ToGpu;
    Evidence evidence = Evidence::Arguments;
    /// An upper bound on what needed cache maintenance. Empty on a GPU that needs none.
    std::optional<std::int64_t> bytes;
    /// The CPU's faults until the GPU took it back. Empty towards the GPU, and where none were watched.
    std::optional<std::int64_t> faultedPages;
    /// Its share of the extra time in the launch or sync call; an estimate.
    std::optional<Nanos> extra;
    /// An index into ProcessMemory::calls, or kNone.
    std::uint32_t call = kNone;
};

/// A launch or a sync, with the managed memory that the driver may have had to keep coherent in it.
struct CoherencyCall {
    /// Of a sync, only the part after the GPU's work had ended.
    Nanos start = 0;
    Nanos end = 0;
    /// All that was attached; an upper bound.
    std::int64_t bytes = 0;
    /// The part that changed sides.
    std::int64_t handedBytes = 0;
    /// The part that was there only because it is attached globally.
    std::int64_t idleBytes = 0;
    std::optional<Nanos> extra;
    /// The share of `extra` that `idleBytes` caused.
    Nanos idleExtra = 0;
    /// kNone if the call was not recorded.
    FunctionId function = kNone;
    bool isSync = false;
};

/// Where the extra times come from.
enum class CostSource : std::uint8_t {
    Unknown,
    /// A time per MiB from the user, or from `probe --memory`.
    Calibration,
    /// Calls of the same process to which no managed memory was attached.
    PlainCalls,
    /// Launches that handed nothing over. What every launch and sync pays stays hidden.
    QuietLaunches,
};

/// What a process did with managed and mapped memory. Each list is sorted by start.
struct ProcessMemory {
    std::vector<Allocation> allocations;
    std::vector<HandOver> handOvers;
    /// Empty where `needsMaintenance` is false.
    std::vector<CoherencyCall> calls;
    /// False on a GPU with concurrent managed access, and where CUPTI's counters tell the cost.
    bool needsMaintenance = false;
    /// Whether any launch was seen to have an allocation among its arguments.
    bool argumentsRead = false;
    CostSource costSource = CostSource::Unknown;
};

}  // namespace slicescope
