#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "collector/events/events.h"
#include "collector/events/facts.h"
#include "collector/events/stack_table.h"

namespace slicescope {

/// Limits are 0 where the source did not give them.
struct Gpu {
    /// Lower-case hexadecimal in groups of 8-4-4-4-12, or empty.
    std::string uuid;
    std::string name;
    std::optional<bool> integrated;
    int computeMajor = 0;
    int computeMinor = 0;
    int smCount = 0;
    int maxWarpsPerSm = 0;
    int maxBlocksPerSm = 0;
    int registersPerSm = 0;
    int sharedBytesPerSm = 0;
    int copyEngines = 0;
    std::int64_t memoryBytes = 0;
    /// Whether CPU and GPU may touch managed memory at once. Without it nothing migrates or is prefetched.
    std::optional<bool> concurrentManagedAccess;
};

struct Process {
    std::int64_t pid = 0;
    /// What a user would call it: `train.py` rather than `python3`.
    std::string name;
    std::string command;
};

struct Thread {
    ProcessId process = 0;
    std::int64_t tid = 0;
    std::string name;
};

/// How a thread waits for the GPU.
enum class Scheduling : std::uint8_t { Unknown = 0, Auto = 1, Spin = 2, Yield = 3, Blocking = 4 };

struct Context {
    ProcessId process = 0;
    /// CUPTI's id. Importers use negative numbers for contexts that have none.
    std::int64_t number = 0;
    GpuId gpu = kNone;
    Scheduling scheduling = Scheduling::Unknown;
};

/// The values are CUPTI's. A Blocking stream synchronises with the Null stream.
enum class StreamKind : std::uint8_t { Unknown = 0, Blocking = 1, NonBlocking = 2, Null = 3 };
template <>
inline constexpr std::array kNames<StreamKind>{"unknown", "blocking", "non_blocking", "default"};

struct Stream {
    ContextId context = 0;
    std::int64_t number = 0;
    StreamKind kind = StreamKind::Unknown;
    /// Lower is more urgent.
    std::optional<int> priority;
};

/// What many kernel events share: the function and the shape it was launched with.
struct Launch {
    /// Demangled.
    StringId name = 0;
    /// As the linker knows it.
    StringId symbol = 0;
    std::array<std::int32_t, 3> grid{};
    std::array<std::int32_t, 3> block{};
    std::int32_t registersPerThread = 0;
    std::int32_t staticSharedBytes = 0;
    std::int32_t dynamicSharedBytes = 0;
    /// 0 outside a graph, and kWholeGraph for one that was traced as a single piece of work.
    std::int64_t graphNode = 0;

    static constexpr std::int64_t kWholeGraph = -1;

    bool isWholeGraph() const { return graphNode == kWholeGraph; }

    bool operator==(const Launch&) const = default;
};

/// DlaPowered is 0 or 1, and a DLA that is powered need not be busy.
enum class Quantity : std::uint8_t {
    Unknown = 0,
    GpuLoad = 1,
    GpuClock = 2,
    EmcLoad = 3,
    EmcClock = 4,
    DlaPowered = 5,
    DlaLoad = 6,
    DlaClock = 7,
    CpuLoad = 8,
    CpuClock = 9,
    /// Of one rail.
    Power = 10,
    /// Of a rail that feeds the others.
    TotalPower = 11,
    Temperature = 12,
    MemoryUsed = 13,
};

template <>
inline constexpr std::array kNames<Quantity>{
    "unknown",   "gpu_load", "gpu_clock", "emc_load", "emc_clock",   "dla_powered", "dla_load",
    "dla_clock", "cpu_load", "cpu_clock", "power",    "total_power", "temperature", "memory_used"};

/// A Sample's value is a whole number, of which `scale` make one of this unit.
struct CounterUnit {
    const char* symbol;
    double scale;
};

constexpr CounterUnit unitOf(Quantity quantity) {
    using enum Quantity;
    switch (quantity) {
        case GpuLoad:
        case EmcLoad:
        case DlaLoad:
        case CpuLoad: return {"%", 1e4};
        case GpuClock:
        case EmcClock:
        case DlaClock:
        case CpuClock: return {"MHz", 1e6};
        case Power:
        case TotalPower: return {"W", 1e6};
        case Temperature: return {"C", 1e3};
        case MemoryUsed: return {"B", 1};
        case DlaPowered:
        case Unknown: break;
    }
    return {"", 1};
}

/// Something that is sampled, or could not be.
struct Counter {
    Quantity quantity = Quantity::Unknown;
    /// Which one, such as `VDD_IN`, `DLA 0` or `GPU 0`; empty if there can be only one.
    std::string name;
    /// Such as `sysfs`, `NVML` or `tegrastats`.
    std::string source;
    /// Empty unless it has no samples: the cause and the remedy.
    std::string whyUnavailable;
    /// Whose it is. With neither, it is the whole machine's, which includes a GPU that is integrated.
    GpuId gpu = kNone;
    ProcessId process = kNone;

    void belongTo(GpuId owner) {
        gpu = owner;
        name = "GPU " + std::to_string(owner);
    }
};

/// A layer of a TensorRT engine, with its times summed over a run.
struct Layer {
    ProcessId process = 0;
    std::string name;
    std::int64_t runs = 0;
    Nanos total = 0;
    std::optional<Nanos> median;
    /// Empty where the file does not show it.
    std::optional<bool> onDla;
};

/// Data that is lost, invalid or cut short.
struct Problem {
    std::string kind;
    std::int64_t count = 0;
    std::string message;
    // These tell a recorder which stretches it concerns. No file has them.
    /// kNone if it is not one process's.
    ProcessId process = kNone;
    /// It makes the trace incomplete.
    bool isLoss = false;
    /// It is over as soon as it is counted, as with records that are dropped.
    bool isPassing = false;
};

/// How the trace was taken: versions, clocks, capabilities. The process is kNone for the whole trace.
using Facts = std::map<std::pair<ProcessId, std::string>, std::string>;

/// The things that events refer to. Each is created at its first mention and may be described
/// later, because CUPTI delivers descriptions in no fixed order.
class Catalog {
public:
    Catalog();
    Catalog(const Catalog&) = delete;
    Catalog& operator=(const Catalog&) = delete;
    Catalog(Catalog&&) = default;
    Catalog& operator=(Catalog&&) = default;
    ~Catalog() = default;

    /// A copy for another thread to read. It lacks the indexes, which only adding to it would need.
    std::shared_ptr<const Catalog> frozen() const;
    /// About how much memory it takes.
    std::size_t bytes() const;

    /// Id 0 is the empty string.
    StringId intern(std::string_view text);
    LaunchId intern(const Launch& launch) { return LaunchId(indexOf(launch)); }
    /// Takes the name of an API function, without a version suffix. Calls from one place share an id, which
    /// is how each has a stack without growing.
    FunctionId internFunction(std::string_view name, StackId calledFrom = 0);
    LocationId intern(const Location& location) { return stacks_.intern(location); }
    StackId intern(Stack stack) { return stacks_.intern(stack); }

    /// Returns the earlier GPU if one has the same UUID.
    GpuId addGpu(const Gpu& gpu);
    /// Always a new process, since pids repeat.
    ProcessId addProcess(Process process);
    ThreadId threadOf(ProcessId process, std::int64_t tid) {
        return findOrAdd(threads_, threadIndex_, process, tid);
    }
    ContextId contextOf(ProcessId process, std::int64_t number) {
        return findOrAdd(contexts_, contextIndex_, process, number);
    }
    StreamId streamOf(ContextId context, std::int64_t number) {
        return findOrAdd(streams_, streamIndex_, context, number);
    }

    CounterId addCounter(Counter counter);
    void addLayer(Layer layer);

    Counter& editCounter(CounterId id) { return edit(counters_, id); }
    Process& editProcess(ProcessId id) { return edit(processes_, id); }
    Thread& editThread(ThreadId id) { return edit(threads_, id); }
    Context& editContext(ContextId id) { return edit(contexts_, id); }
    Stream& editStream(StreamId id) { return edit(streams_, id); }

    /// In the processes' names and command lines, and in the problems, which may quote those.
    void removeSecrets();

    /// Adds to the count of an earlier problem with the same kind and message.
    void addProblem(const Problem& problem);
    template <class Value>
    void setFact(TraceFact<Value> fact, const std::type_identity_t<Value>& value) {
        setFactText(kNone, fact.key, facts::toText(value));
    }
    template <class Value>
    void setFact(ProcessId process, ProcessFact<Value> fact, const std::type_identity_t<Value>& value) {
        setFactText(process, fact.key, facts::toText(value));
    }
    /// For a fact that is only passed on, from an agent or a file.
    void setFactText(ProcessId process, std::string_view key, const std::string& value);
    /// Whether every source of events ended in good order, with nothing lost.
    void setComplete(bool complete);

    const std::deque<std::string>& strings() const { return strings_; }
    const std::vector<Launch>& launches() const { return launches_; }
    const std::vector<StringId>& functions() const { return functions_; }
    const StackTable& stacks() const { return stacks_; }
    const std::vector<Gpu>& gpus() const { return gpus_; }
    const std::vector<Process>& processes() const { return processes_; }
    const std::vector<Thread>& threads() const { return threads_; }
    const std::vector<Context>& contexts() const { return contexts_; }
    const std::vector<Stream>& streams() const { return streams_; }
    const std::vector<Counter>& counters() const { return counters_; }
    const std::vector<Layer>& layers() const { return layers_; }
    const std::vector<Problem>& problems() const { return problems_; }
    const Facts& allFacts() const { return facts_; }
    bool complete() const { return complete_; }

    const std::string& text(StringId id) const { return strings_[id]; }
    const std::string& functionName(FunctionId id) const { return text(functions_[id]); }
    StackId stackOf(FunctionId id) const { return origins_[id].stack; }
    /// The first id with the same name, by which calls from all places are summed.
    FunctionId namesakeOf(FunctionId id) const { return origins_[id].namesake; }
    template <class Value>
    auto fact(TraceFact<Value> fact) const {
        return facts::fromText<Value>(factText(kNone, fact.key));
    }
    template <class Value>
    auto fact(ProcessId process, ProcessFact<Value> fact) const {
        return facts::fromText<Value>(factText(process, fact.key));
    }
    /// Hooks recorded it, so the times of its work on the GPU are estimates, and its hardware queues unknown.
    bool hasEstimatedTimes(ProcessId process) const {
        return fact(process, facts::kTracer) == TracerKind::Hooks;
    }
    /// Empty if the fact was not recorded.
    std::string factText(ProcessId process, std::string_view key) const;

    /// The process that a thing, or an event, belongs to. It may be kNone.
    static ProcessId processOf(ProcessId process) { return process; }
    ProcessId processOf(ThreadId thread) const { return threads_[thread].process; }
    ProcessId processOf(ContextId context) const { return contexts_[context].process; }
    ProcessId processOf(StreamId stream) const { return processOf(streams_[stream].context); }
    ProcessId processOf(CounterId counter) const { return counters_[counter].process; }
    template <EventKind Event>
    ProcessId processOf(const Event& event) const {
        return processOf(event.*Descriptor<Event>::owner);
    }

    /// Grows with every change to anything but strings, launches, functions and stacks, which only grow.
    std::uint64_t revision() const { return revision_; }

private:
    struct LaunchHash {
        std::size_t operator()(const Launch& launch) const;
    };
    struct Origin {
        StackId stack;
        FunctionId namesake;
    };
    using OwnedNumber = std::pair<std::uint32_t, std::int64_t>;
    struct NumberHash {
        std::size_t operator()(const OwnedNumber& key) const noexcept {
            return (std::size_t{key.first} << 32U) + static_cast<std::size_t>(key.second);
        }
    };
    using NumberIndex = std::unordered_map<OwnedNumber, std::uint32_t, NumberHash>;

    template <class Row>
    Row& edit(std::vector<Row>& rows, std::uint32_t id) {
        ++revision_;
        return rows.at(id);
    }
    template <class Row, class Owner>
    StrongId<Row> findOrAdd(std::vector<Row>& rows, NumberIndex& index, StrongId<Owner> owner,
                            std::int64_t number) {
        const auto known = index.find({owner, number});
        if (known != index.end()) {
            return StrongId<Row>(known->second);
        }
        ++revision_;
        rows.push_back({owner, number});
        return StrongId<Row>(index[{owner, number}] = static_cast<std::uint32_t>(rows.size() - 1));
    }
    std::uint32_t indexOf(const Launch& launch);

    std::deque<std::string> strings_;
    std::vector<Launch> launches_;
    std::vector<StringId> functions_;
    std::vector<Origin> origins_;
    StackTable stacks_;
    std::vector<Gpu> gpus_;
    std::vector<Process> processes_;
    std::vector<Thread> threads_;
    std::vector<Context> contexts_;
    std::vector<Stream> streams_;
    std::vector<Counter> counters_;
    std::vector<Layer> layers_;
    std::vector<Problem> problems_;
    Facts facts_;
    bool complete_ = false;
    std::uint64_t revision_ = 1;
    std::size_t textBytes_ = 0;

    std::unordered_map<std::string_view, StringId> stringIndex_;
    std::unordered_map<Launch, LaunchId, LaunchHash> launchIndex_;
    NumberIndex functionIndex_;
    std::unordered_map<StringId, FunctionId> namesakes_;
    NumberIndex threadIndex_;
    NumberIndex contextIndex_;
    NumberIndex streamIndex_;
};

}  // namespace slicescope
