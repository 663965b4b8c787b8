#include "analysis/io/load/partial_trace.h"

#include "analysis/io/import/importers.h"
#include "analysis/io/load/trace_limits.h"
#include "analysis/model/trace_builder.h"
#include "collector/events/limits.h"
#include "collector/sqlite/unfinished_database.h"
#include "collector/store/store_reader.h"

namespace slicescope {
namespace {

using Block = EventBlocks::Block;

/// An open trace file that has an index.
struct IndexedFile {
    explicit IndexedFile(const std::filesystem::path& path) {
        if (detectFormat(path) == FileFormat::Sqlite && sqlite::logStateOf(path) == sqlite::LogState::None &&
            isTraceStore(database.emplace(path))) {
            blocks = EventBlocks::read(*database);
        }
    }

    /// `choose` takes the kind of event, and a block.
    template <class Choose>
    ChosenRows rowsOf(Choose choose) const {
        ChosenRows chosen;
        forEachEventTable([&]<class Event>(std::size_t table) {
            std::vector<EventBlocks::Rows>& runs = chosen[table];
            for (const Block& block : blocks->of(table)) {
                if (!choose(std::type_identity<Event>(), block)) {
                    continue;
                }
                if (runs.empty() || runs.back().last + 1 != block.rows.first) {
                    runs.push_back(block.rows);
                }
                runs.back().last = block.rows.last;
            }
        });
        return chosen;
    }

    template <class Kind>
    bool has() const {
        bool hasRows = false;
        forEachEventTable([&]<class Event>(std::size_t table) {
            hasRows |= std::is_same_v<Event, Kind> && !blocks->of(table).empty();
        });
        return hasRows;
    }

    /// Of the events that bound a trace. Empty if any time is absurd.
    Span span() const {
        Span all{std::numeric_limits<Nanos>::max(), std::numeric_limits<Nanos>::min()};
        forEachEventTable([&]<class Event>(std::size_t table) {
            for (const Block& block : blocks->of(table)) {
                all = Descriptor<Event>::traits.boundsTrace ? all.hullWith({block.start, block.end}) : all;
            }
        });
        return kAllTime.contains(all.start) && kAllTime.contains(all.end) &&
                       all.length() < limits::kLongestEvent
                   ? all
                   : Span{};
    }

    /// The sink leads to the builder.
    Trace read(const ChosenRows& rows, EventSink& sink, TraceBuilder& builder) const {
        readTraceStore(*database, sink, &rows);
        checkCounts(builder.catalog(), database->path());
        builder.catalog().removeSecrets();
        Trace trace = builder.finish();
        checkTotals(trace, database->path());
        return trace;
    }

    std::optional<sqlite::Database> database;
    std::optional<EventBlocks> blocks;
};

/// Passes on the events that begin before a time.
class EarlyFilter final : public EventSink {
public:
    EarlyFilter(Nanos until, EventSink& next) : until_(until), next_(next) { shareCatalog(next, *this); }

    void take(AnyEvent event) override {
        std::visit(
            [&]<class Event>(const Event* one) {
                if constexpr (Timed<Event>) {
                    if (startOf(*one) >= until_) {
                        return;
                    }
                }
                next_.take(event);
            },
            event);
    }

private:
    Nanos until_;
    EventSink& next_;
};

/// Whether the work in the range has its calls, and the launches in it have their work.
bool holdsBothEnds(const Trace& trace, Span range) {
    std::vector<std::vector<bool>> hasWork(trace.catalog().processes().size());
    bool hasCalls = true;
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        const std::span<const Call> calls = trace.host(gpuProcess.process()).calls();
        hasWork[gpuProcess.process()].resize(calls.size());
        const auto follow = [&](auto all) {
            for (const auto& work : all) {
                if (const Call* const call = gpuProcess.callOf(work)) {
                    hasWork[gpuProcess.process()][call - calls.data()] = true;
                } else if (work.start < range.end && work.end >= range.start && work.correlation != 0) {
                    hasCalls = false;
                }
            }
        };
        follow(gpuProcess.kernels());
        follow(gpuProcess.transfers());
    }
    for (const ProcessId process : allIds<ProcessId>(hasWork.size())) {
        const std::span<const Call> calls = trace.host(process).calls();
        hasWork[process].resize(calls.size());
        for (const Call& call : startingIn(calls, range)) {
            const bool isLaunch =
                trace.kindOf(call) == CallKind::Launch || trace.kindOf(call) == CallKind::GraphLaunch;
            if (isLaunch && !hasWork[process][&call - calls.data()]) {
                return false;
            }
        }
    }
    return hasCalls;
}

/// Whether every context has a switch record on either side of the work in the range, so that it is known
/// whether it held the GPU there. All the records in `read` are in the trace.
bool holdsSwitchesAround(const Trace& trace, Span range, Span read) {
    std::map<ContextId, Span> recorded;
    Span reach = range;
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        const auto follow = [&](auto all) {
            for (const auto& work : all) {
                if (work.start < range.end && work.end >= range.start) {
                    reach = reach.hullWith(spanOf(work));
                    recorded.try_emplace(trace.catalog().streams()[work.stream].context,
                                         Span{read.end, read.start});
                }
            }
        };
        follow(gpuProcess.kernels());
        follow(gpuProcess.transfers());
        for (const ContextSwitch& record : gpuProcess.switches()) {
            Span& own = recorded.try_emplace(record.context, Span{read.end, read.start}).first->second;
            own = read.contains(record.time) ? own.hullWith({record.time, record.time}) : own;
        }
    }
    return std::ranges::all_of(recorded, [&](const auto& entry) {
        return entry.second.start < reach.start && entry.second.end >= reach.end;
    });
}

std::int64_t countOf(const ChosenRows& chosen) {
    std::int64_t count = 0;
    for (const auto& runs : chosen) {
        for (const auto [first, last] : runs) {
            count += last - first + 1;
        }
    }
    return count;
}

}  // namespace

std::optional<Trace> loadFirstPart(const std::filesystem::path& path) {
    constexpr std::int64_t kRows = 500'000;
    const IndexedFile file(path);
    if (!file.blocks || file.blocks->rows() < 8 * kRows || file.span().empty()) {
        return std::nullopt;
    }
    std::vector<Block> all;
    forEachEventTable([&]<class Event>(std::size_t table) {
        std::ranges::copy(file.blocks->of(table), std::back_inserter(all));
    });
    std::ranges::sort(all, {}, &Block::start);
    auto next = all.begin();
    for (std::int64_t rows = 0; rows < kRows; ++next) {
        rows += next->rows.last - next->rows.first + 1;
    }
    const Nanos until = next[-1].start;
    TraceBuilder builder;
    EarlyFilter filter(until, builder);
    builder.catalog().addProblem(
        {"cut", 1, "This is only the first part of the trace, until the rest has loaded."});
    return file.read(file.rowsOf([&]<class Event>(std::type_identity<Event>, const Block& block) {
        return Timed<Event> && block.start < until;
    }),
                     filter, builder);
}

std::optional<Trace> loadAround(const std::filesystem::path& path, Span fromStart) {
    const IndexedFile file(path);
    const Span whole = file.blocks ? file.span() : Span{};
    if (whole.empty() || fromStart.start >= whole.length()) {
        return std::nullopt;
    }
    const Span range{whole.start + fromStart.start,
                     whole.start + std::min(fromStart.end, whole.length() + 1)};
    bool readsAllSwitches = !file.has<ContextSwitch>();
    // No launch is known to be near its work, so the margin grows until they all are.
    for (Nanos margin = std::max<Nanos>(range.length() / 8, 1'000'000); margin < whole.length();) {
        const ChosenRows rows = file.rowsOf([&]<class Event>(std::type_identity<Event>, const Block& block) {
            // What these have set up may be in force much later.
            constexpr bool kLasts = KindList<MemoryEvent, DeviceMemory, Overhead>::kHas<Event>;
            return !Timed<Event> || (std::is_same_v<Event, ContextSwitch> && readsAllSwitches) ||
                   block.start == whole.start || block.end == whole.end ||
                   (block.start < range.end + margin && (kLasts || block.end >= range.start - margin));
        });
        if (3 * countOf(rows) > file.blocks->rows()) {
            break;
        }
        TraceBuilder builder;
        Trace trace = file.read(rows, builder, builder);
        if (trace.span().start != whole.start || findTimeWithoutStrays(trace)) {
            break;
        }
        if (file.has<Call>() && !holdsBothEnds(trace, range)) {
            margin *= 4;
        } else if (std::exchange(readsAllSwitches, true) ||
                   holdsSwitchesAround(trace, range, {range.start - margin, range.end + margin})) {
            return trace;
        }
    }
    return std::nullopt;
}

}  // namespace slicescope
