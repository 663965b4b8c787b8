#include "analysis/io/query/event_views.h"

#include "collector/sqlite/array_table.h"

namespace slicescope {
namespace {

using sqlite::ArrayTable;
using sqlite::Value;
using ColumnType = ArrayTable::Column::Type;
using ColumnUse = ArrayTable::Column::Use;

Value numberOrNull(std::int64_t number, std::int64_t absent) { return number == absent ? Value() : number; }
Value textOrNull(std::string_view text) { return text.empty() ? Value() : text; }

/// What tells where and when an event was, whatever its kind. An id is kNone if it has none.
struct Place {
    Span span;
    ProcessId process = kNone;
    GpuId gpu = kNone;
    ContextId context = kNone;
    StreamId stream = kNone;
    ThreadId thread = kNone;
};

template <class Event>
Place placeOf(const Catalog& catalog, const Event& event) {
    Place place{spanOf(event), catalog.processOf(event)};
    if constexpr (requires { event.gpu; }) {
        place.gpu = event.gpu;
    }
    if constexpr (requires { event.thread; }) {
        place.thread = event.thread;
    }
    if constexpr (requires { event.stream; }) {
        place.stream = event.stream;
    }
    if constexpr (std::is_same_v<Event, ContextSwitch>) {
        place.context = event.context;
    } else if constexpr (LivesIn<Event, Home::Gpu>) {
        place.context = catalog.streams()[event.stream].context;
    } else if constexpr (std::is_same_v<Event, Sample>) {
        place.gpu = catalog.counters()[event.counter].gpu;
    }
    place.gpu = place.context != kNone ? catalog.contexts()[place.context].gpu : place.gpu;
    return place;
}

/// A column that many views have.
ArrayTable::Column commonColumn(std::string_view name, const Catalog& catalog,
                                Place (*place)(const Catalog&, const void*)) {
    const auto column = [&](auto read, ColumnUse use = ColumnUse::Plain) {
        return ArrayTable::Column{
            std::string(name), ColumnType::Integer,
            [&catalog, place, read](const void* row) { return Value(read(place(catalog, row))); }, use};
    };
    const auto numberOf = [](const auto& all, std::uint32_t id, auto number) {
        return id == kNone ? Value() : all[id].*number;
    };
    constexpr std::int64_t kNoId = std::uint32_t{kNone};
    if (name == "start_ns" || name == "time_ns") {
        return column([](const Place& at) { return at.span.start; }, ColumnUse::Start);
    }
    if (name == "end_ns") {
        return column([](const Place& at) { return at.span.end; }, ColumnUse::End);
    }
    if (name == "duration_ns") {
        return column([](const Place& at) { return at.span.length(); });
    }
    if (name == "process") {
        return column([](const Place& at) { return numberOrNull(at.process, kNoId); });
    }
    if (name == "gpu") {
        return column([](const Place& at) { return numberOrNull(at.gpu, kNoId); });
    }
    if (name == "pid") {
        return column([&catalog, numberOf](const Place& at) {
            return numberOf(catalog.processes(), at.process, &Process::pid);
        });
    }
    if (name == "context") {
        return column([&catalog, numberOf](const Place& at) {
            return numberOf(catalog.contexts(), at.context, &Context::number);
        });
    }
    if (name == "stream") {
        return column([&catalog, numberOf](const Place& at) {
            return numberOf(catalog.streams(), at.stream, &Stream::number);
        });
    }
    return column([&catalog, numberOf](const Place& at) {
        return numberOf(catalog.threads(), at.thread, &Thread::tid);
    });
}

template <class Result>
Value valueOf(const Catalog& catalog, const Result& value) {
    if constexpr (std::is_same_v<Result, StringId>) {
        return std::string_view(catalog.text(value));
    } else if constexpr (std::is_enum_v<Result>) {
        return nameOf(value);
    } else if constexpr (std::is_integral_v<Result>) {
        return static_cast<std::int64_t>(value);
    } else {
        return value;
    }
}

/// A trace holds no Sample to point to, so they are spelt out when a query first reads them.
void listSamples(const Trace& trace, ArrayTable& table) {
    const std::vector<CounterId> counters = allIds<CounterId>(trace.catalog().counters().size());
    for (const CounterId counter : counters) {
        table.size += trace.samples(counter).size();
    }
    table.list = [&trace, counters,
                  samples = std::make_shared<std::vector<Sample>>()](std::vector<const void*>& rows) {
        for (const CounterId counter : samples->empty() ? counters : std::vector<CounterId>()) {
            std::ranges::copy(trace.samples(counter), std::back_inserter(*samples));
        }
        for (const Sample& sample : *samples) {
            rows.push_back(&sample);
        }
    };
}

template <class Event>
class View {
public:
    View(const sqlite::Database& database, const Trace& trace, std::string name,
         bool (Event::*isShown)() const = nullptr)
        : database_(database), catalog_(trace.catalog()), table_{std::move(name)} {
        if constexpr (std::is_same_v<Event, Sample>) {
            listSamples(trace, table_);
            return;
        }
        std::vector<std::span<const Event>> arrays;
        trace.forEachArray([&]<class Kind>(std::span<const Kind> events) {
            if constexpr (std::is_same_v<Kind, Event>) {
                arrays.push_back(events);
                table_.size += events.size();
            }
        });
        table_.list = [arrays, isShown](std::vector<const void*>& rows) {
            for (const std::span<const Event> events : arrays) {
                for (const Event& event : events) {
                    if (isShown == nullptr || (event.*isShown)()) {
                        rows.push_back(&event);
                    }
                }
            }
        };
    }

    View& common(std::initializer_list<std::string_view> names) {
        for (const std::string_view name : names) {
            table_.columns.push_back(
                commonColumn(name, catalog_, [](const Catalog& catalog, const void* row) {
                    return placeOf(catalog, *static_cast<const Event*>(row));
                }));
        }
        return *this;
    }
    View& lasting() { return common({"start_ns", "end_ns", "duration_ns", "process", "pid"}); }

    /// Takes a member or a function. An id of a string gives the string, and an enumerator its name.
    template <class Read>
    View& with(const std::string& name, const Read& read, std::optional<ColumnType> type = std::nullopt) {
        using Result = std::remove_cvref_t<std::invoke_result_t<Read, const Event&>>;
        constexpr bool kIsText = std::is_same_v<Result, StringId> || std::is_enum_v<Result> ||
                                 std::is_same_v<Result, std::string_view>;
        const bool isKey =
            name == "correlation" || name == "address" || name == "node" || name == "graph_node";
        table_.columns.push_back({name, type.value_or(kIsText ? ColumnType::Text : ColumnType::Integer),
                                  [&catalog = catalog_, read](const void* row) -> Value {
                                      return valueOf(catalog,
                                                     std::invoke(read, *static_cast<const Event*>(row)));
                                  },
                                  isKey ? ColumnUse::NearlyUnique : ColumnUse::Plain});
        return *this;
    }
    /// NULL in place of the empty string.
    View& withOptional(const std::string& name, StringId Event::*text) {
        return with(
            name,
            [&catalog = catalog_, text](const Event& event) { return textOrNull(catalog.text(event.*text)); },
            ColumnType::Text);
    }
    template <class Number>
    View& withOptional(const std::string& name, Number Event::*number, std::int64_t absent) {
        return with(name, [=](const Event& event) { return numberOrNull(event.*number, absent); });
    }

    void add() { sqlite::addArrayTable(database_, std::move(table_)); }

private:
    const sqlite::Database& database_;
    const Catalog& catalog_;
    ArrayTable table_;
};

/// As a trace file stores it.
template <class Event>
void addStoredTable(const sqlite::Database& database, const Trace& trace) {
    View<Event> view(database, trace, Descriptor<Event>::traits.table);
    forEachField<Event>([&](const auto& field) {
        // Through one type of function, or each field would be compiled for itself.
        view.with(field.column, std::function<Value(const Event&)>([field](const Event& event) -> Value {
                      const auto value = static_cast<std::int64_t>(event.*field.member);
                      if constexpr (Lasting<Event>) {
                          if (field.role == Role::End) {
                              return value - startOf(event);
                          }
                      }
                      return field.role == Role::Optional ? numberOrNull(value, std::uint32_t{kNone})
                             : field.role == Role::Time   ? numberOrNull(value, 0)
                                                          : value;
                  }));
    });
    view.add();
}

void addWorkViews(const sqlite::Database& database, const Trace& trace) {
    constexpr std::int64_t kNoChannel = std::uint32_t{kNone};
    const auto launched = [&trace](auto member) {
        return [&trace, member](const Kernel& kernel) { return trace.launchOf(kernel).*member; };
    };
    View<Kernel> kernels(database, trace, "kernels");
    kernels.lasting()
        .common({"gpu", "context", "stream"})
        .with("name", launched(&Launch::name))
        .with("symbol", launched(&Launch::symbol));
    for (const auto& [name, shape] :
         {std::pair("grid_", &Launch::grid), std::pair("block_", &Launch::block)}) {
        for (const int axis : {0, 1, 2}) {
            kernels.with(std::string(name) + "xyz"[axis],
                         [&trace, member = shape, axis](const Kernel& kernel) {
                             return (trace.launchOf(kernel).*member)[axis];
                         });
        }
    }
    kernels.with("registers_per_thread", launched(&Launch::registersPerThread))
        .with("static_shared_bytes", launched(&Launch::staticSharedBytes))
        .with("dynamic_shared_bytes", launched(&Launch::dynamicSharedBytes))
        .with("correlation", &Kernel::correlation)
        .withOptional("channel", &Kernel::channel, kNoChannel)
        .with("graph_node",
              [&trace](const Kernel& kernel) { return numberOrNull(trace.launchOf(kernel).graphNode, 0); })
        .add();
    for (const bool isCopy : {true, false}) {
        View<Transfer> view(database, trace, isCopy ? "copies" : "memsets",
                            isCopy ? &Transfer::isCopy : &Transfer::isMemset);
        view.lasting().common({"gpu", "context", "stream"});
        if (isCopy) {
            view.with("direction", &Transfer::kind);
        }
        view.with("bytes", &Transfer::bytes);
        if (isCopy) {
            view.with("from_memory", &Transfer::from).with("to_memory", &Transfer::to);
        }
        view.with("correlation", &Transfer::correlation)
            .withOptional("channel", &Transfer::channel, kNoChannel)
            .withOptional("graph_node", &Transfer::graphNode, 0)
            .add();
    }
    View<ContextSwitch>(database, trace, "switches")
        .common({"time_ns", "process", "pid", "gpu", "context"})
        .with("entered", &ContextSwitch::entered)
        .add();
}

void addHostViews(const sqlite::Database& database, const Trace& trace) {
    View<Call>(database, trace, "calls")
        .lasting()
        .common({"tid"})
        .with("name", [&trace](const Call& call) { return trace.catalog().functions()[call.function]; })
        .with("correlation", &Call::correlation)
        .with("result", &Call::result)
        .with("stack",
              [&trace](const Call& call) { return numberOrNull(trace.catalog().stackOf(call.function), 0); })
        .add();
    View<Range>(database, trace, "ranges")
        .lasting()
        .common({"tid"})
        .with("name", &Range::name)
        .with("domain", &Range::domain)
        .with("is_mark", &Range::isMark)
        .with("kind", &Range::kind)
        .add();
    View<Operator>(database, trace, "operators")
        .lasting()
        .common({"tid"})
        .with("name", &Operator::name)
        .withOptional("shapes", &Operator::shapes)
        .with("kind", &Operator::kind)
        .add();
    View<GraphNode>(database, trace, "graph_nodes")
        .common({"time_ns", "process", "pid", "tid"})
        .with("node", &GraphNode::node)
        .withOptional("original", &GraphNode::original, 0)
        .add();
}

void addThreadViews(const sqlite::Database& database, const Trace& trace) {
    View<ThreadSpan>(database, trace, "thread_states")
        .lasting()
        .common({"tid"})
        .with("state", &ThreadSpan::state)
        .withOptional("cpu", &ThreadSpan::cpu, std::uint32_t{kNone})
        .withOptional("rival_pid", &ThreadSpan::rivalPid, 0)
        .withOptional("rival_tid", &ThreadSpan::rivalTid, 0)
        .withOptional("rival_name", &ThreadSpan::rivalName)
        .add();
    View<StackSample>(database, trace, "stack_samples")
        .common({"time_ns", "process", "pid", "tid"})
        .with("state", &StackSample::state)
        .withOptional("stack", &StackSample::stack, 0)
        .add();
    View<OsCall>(database, trace, "os_calls")
        .lasting()
        .common({"tid"})
        .with("name", &OsCall::name)
        .withOptional("stack", &OsCall::stack, 0)
        .add();
}

void addMemoryViews(const sqlite::Database& database, const Trace& trace) {
    View<MemoryEvent>(database, trace, "unified_memory")
        .lasting()
        .common({"gpu", "tid", "stream"})
        .with("kind", &MemoryEvent::kind)
        .with("detail", &MemoryEvent::detail)
        .with("address", &MemoryEvent::address)
        .with("amount", &MemoryEvent::amount)
        .with("correlation", &MemoryEvent::correlation)
        .withOptional("site", &MemoryEvent::site)
        .add();
    View<DeviceMemory>(database, trace, "device_memory")
        .common({"time_ns", "process", "pid", "gpu", "tid"})
        .with("kind", &DeviceMemory::kind)
        .with("type", &DeviceMemory::type)
        .with("address", &DeviceMemory::address)
        .with("bytes", &DeviceMemory::bytes)
        .with("correlation", &DeviceMemory::correlation)
        .withOptional("site", &DeviceMemory::site)
        .withOptional("library", &DeviceMemory::library)
        .add();
}

void addChipViews(const sqlite::Database& database, const Trace& trace) {
    const std::vector<Counter>& counters = trace.catalog().counters();
    View<Sample>(database, trace, "samples")
        .common({"time_ns"})
        .with("quantity", [&](const Sample& sample) { return counters[sample.counter].quantity; })
        .with("name", [&](const Sample& sample) { return std::string_view(counters[sample.counter].name); })
        .with(
            "value",
            [&](const Sample& sample) {
                const double scale = unitOf(counters[sample.counter].quantity).scale;
                return scale > 1 ? Value(static_cast<double>(sample.value) / scale) : sample.value;
            },
            ColumnType::Number)
        .with("unit",
              [&](const Sample& sample) {
                  return std::string_view(unitOf(counters[sample.counter].quantity).symbol);
              })
        .with("source",
              [&](const Sample& sample) { return std::string_view(counters[sample.counter].source); })
        .common({"gpu", "process"})
        .add();
    View<Job>(database, trace, "jobs")
        .lasting()
        .withOptional("submitted_ns", &Job::submitted, 0)
        .with("kind", &Job::kind)
        .with("engine", &Job::engine)
        .with("sequence", &Job::sequence)
        .add();
}

}  // namespace

void addEventViews(const sqlite::Database& database, const Trace& trace) {
    addWorkViews(database, trace);
    addHostViews(database, trace);
    addThreadViews(database, trace);
    addMemoryViews(database, trace);
    addChipViews(database, trace);
    EventKinds::forEach([&]<class Event>() { addStoredTable<Event>(database, trace); });
}

}  // namespace slicescope
