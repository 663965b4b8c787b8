#include "analysis/io/import/nsys/nsys_threads.h"

#include "analysis/io/import/foreign_table.h"
#include "collector/base/function_name.h"
#include "collector/events/limits.h"
#include "collector/events/wait_objects.h"

namespace slicescope {
namespace {

/// The profiler's own frames lie on top of each call that it intercepts.
bool isOfProfiler(std::string_view module) {
    module.remove_prefix(module.rfind('/') + 1);
    return module.starts_with("libToolsInjection") || module.starts_with("libcupti");
}

/// An OS call has no arguments in the file, so only its name tells what it waited for.
std::string_view objectOfOsCall(std::string_view name) {
    if (name.ends_with("sleep")) {
        return waits::kTimer;
    }
    if (name.starts_with("pthread_") || name.starts_with("sem_") || name == "futex") {
        return waits::kLock;
    }
    return name.starts_with("recv") || name.starts_with("accept") ? waits::kSocket : "";
}

ThreadState stateOffCpu(std::int64_t state) {
    enum NsysState { Running = 1, Interruptible = 2, Uninterruptible = 3, Terminated = 5, Waiting = 7 };
    switch (state) {
        case Running: return ThreadState::Runnable;
        case Interruptible:
        case Uninterruptible:
        case Waiting: return ThreadState::Asleep;
        case Terminated: return ThreadState::Unknown;
        default: return ThreadState::OffCpu;
    }
}

class NsysThreadReader {
public:
    NsysThreadReader(const sqlite::Database& database, EventSink& sink, NsysIdentities& ids)
        : database_(database), sink_(sink), catalog_(sink.catalog()), ids_(ids) {}

    void readSchedule() {
        std::map<ThreadId, std::vector<ThreadSpan>> changes;
        forEachIntegerRow(database_, "Reading threads", "SCHED_EVENTS",
                          {"start", "globalTid", "isSchedIn", "cpu", "threadState"},
                          [&](sqlite::IntegerRow row) {
                              if (const ThreadId thread = threadOf(row.integer(1)); thread != kNone) {
                                  const bool isIn = row.integer(2) != 0;
                                  changes[thread].push_back(
                                      {.start = row.integer(0),
                                       .thread = thread,
                                       .cpu = isIn ? row.as<std::uint32_t>(3) : kNone,
                                       .state = isIn ? ThreadState::Running : stateOffCpu(row.integer(4))});
                              }
                          });
        for (auto& [thread, spans] : changes) {
            std::ranges::stable_sort(spans, {}, &ThreadSpan::start);
            for (std::size_t next = 1; next < spans.size(); ++next) {
                ThreadSpan& span = spans[next - 1];
                span.end = spans[next].start;
                // Two switches in the same direction mean that one between them was lost.
                const bool alternates =
                    (span.state == ThreadState::Running) != (spans[next].state == ThreadState::Running);
                if (alternates && span.state != ThreadState::Unknown && span.start > 0 &&
                    span.end > span.start) {
                    sink_.add(span);
                }
            }
        }
    }

    void readSamples() {
        const NsysCallChains chains(database_, "SAMPLING_CALLCHAINS", catalog_, ids_);
        forEachIntegerRow(
            database_, "Reading stacks", "COMPOSITE_EVENTS", {"start", "globalTid", "id", "cpuCycles"},
            [&](sqlite::IntegerRow row) {
                // One that counts no cycles was taken as its thread left the CPU.
                if (const ThreadId thread = threadOf(row.integer(1)); thread != kNone && row.integer(0) > 0) {
                    sink_.add(StackSample{
                        row.integer(0), thread, chains[row.integer(2)],
                        row.isNull(3) || row.integer(3) != 0 ? ThreadState::Running : ThreadState::OffCpu});
                }
            });
    }

    void readOsCalls() {
        const NsysCallChains chains(database_, "OSRT_CALLCHAINS", catalog_, ids_);
        forEachIntegerRow(
            database_, "Reading OS calls", "OSRT_API", {"start", "end", "globalTid", "nameId", "callchainId"},
            [&](sqlite::IntegerRow row) {
                if (const ThreadId thread = threadOf(row.integer(2));
                    thread != kNone && row.integer(0) > 0 && row.integer(1) >= row.integer(0)) {
                    const StringId name = ids_.string(row.integer(3));
                    const Location leaf{name, catalog_.intern(objectOfOsCall(catalog_.text(name))), 0, 0,
                                        Location::Kind::System};
                    sink_.add(OsCall{
                        row.integer(0), row.integer(1), thread, name,
                        catalog_.intern(Stack{chains[row.as<std::int64_t>(4, -1)], catalog_.intern(leaf)})});
                }
            });
    }

    std::int64_t leftOut() const { return leftOut_; }

private:
    /// An export may follow every process of the machine.
    ThreadId threadOf(std::int64_t globalTid) {
        if (ids_.knowsProcess(globalTid)) {
            return ids_.thread(globalTid);
        }
        ++leftOut_;
        return kNone;
    }

    const sqlite::Database& database_;
    EventSink& sink_;
    Catalog& catalog_;
    NsysIdentities& ids_;
    std::int64_t leftOut_ = 0;
};

}  // namespace

NsysCallChains::NsysCallChains(const sqlite::Database& database, const std::string& table, Catalog& catalog,
                               NsysIdentities& ids) {
    struct Entry {
        std::int64_t chain;
        std::int64_t depth;
        LocationId location;
    };
    std::vector<Entry> entries;
    std::map<std::pair<std::int64_t, std::int64_t>, LocationId> locations;
    forEachIntegerRow(
        database, "Reading stacks", table,
        {"id", "stackDepth", "symbol", "module", "unresolved", "specialEntry"}, [&](sqlite::IntegerRow row) {
            // The name of an unresolved frame is its address.
            const std::int64_t symbol = row.integer(4) != 0 ? -1 : row.integer(2);
            entries.push_back(
                {row.integer(0), row.integer(1), remembered(locations, {symbol, row.integer(3)}, [&] {
                     const std::string& name = ids.text(symbol);
                     const bool isRemark = row.integer(5) != 0 || name.starts_with('[');
                     return catalog.intern(
                         Location{catalog.intern(isRemark ? name : briefFunctionName(name)),
                                  isRemark ? StringId() : ids.string(row.integer(3)), 0, 0,
                                  isRemark ? Location::Kind::Missing : Location::Kind::Native});
                 })});
        });
    std::ranges::stable_sort(entries, {},
                             [](const Entry& entry) { return std::pair(entry.chain, ~entry.depth); });
    const bool isOfCalls = table != "SAMPLING_CALLCHAINS";
    std::uint64_t depth = 0;
    for (const Entry& entry : entries) {
        const auto [stack, isNew] = stacks_.try_emplace(entry.chain);
        const Location at = catalog.stacks().locations()[entry.location];
        depth = isNew ? 1 : depth + 1;
        const bool isInProfiler = isOfCalls && !isNew && isOfProfiler(catalog.text(at.module));
        const bool repeats =
            at.function == 0 && catalog.stacks().all()[stack->second].location == entry.location;
        if (!isInProfiler && !repeats && depth < limits::kStackDepth.most) {
            stack->second = catalog.intern(Stack{stack->second, entry.location});
        }
    }
}

StackId NsysCallChains::operator[](std::int64_t id) const {
    const auto found = stacks_.find(id);
    return found != stacks_.end() ? found->second : StackId();
}

std::int64_t readNsysThreads(const sqlite::Database& database, EventSink& sink, NsysIdentities& ids) {
    NsysThreadReader reader(database, sink, ids);
    reader.readSchedule();
    reader.readSamples();
    reader.readOsCalls();
    return reader.leftOut();
}

}  // namespace slicescope
