#include "collector/store/store_reader.h"

#include "collector/base/error.h"
#include "collector/events/known_values.h"
#include "collector/sqlite/integer_scan.h"
#include "collector/store/catalog_reader.h"
#include "collector/store/schema.h"

namespace slicescope {
namespace {

using sqlite::IntegerRow;
using std::uint32_t;

class EventReader {
public:
    EventReader(const sqlite::Database& database, EventSink& sink)
        : database_(database),
          sink_(sink),
          ids_(readCatalog(database, sink.catalog())),
          origin_(database.integer("SELECT origin_ns FROM trace")) {}

    void readGpuWork() {
        readSpans<Kernel>({"kernel_events", "stream, launch, correlation, channel", "Reading kernels"},
                          [&](IntegerRow row) {
                              return Kernel{.stream = ids_.streams[row.integer(2)],
                                            .launch = ids_.launches[row.integer(3)],
                                            .correlation = row.as<uint32_t>(4),
                                            .channel = row.as(5, kNone)};
                          });
        readSpans<Transfer>({"transfer_events",
                             "stream, correlation, channel, bytes, kind, from_memory, to_memory, graph_node",
                             "Reading copies"},
                            [&](IntegerRow row) {
                                return Transfer{.bytes = row.integer(5),
                                                .graphNode = row.integer(9),
                                                .stream = ids_.streams[row.integer(2)],
                                                .correlation = row.as<uint32_t>(3),
                                                .channel = row.as(4, kNone),
                                                .kind = knownUpTo(TransferKind::Memset, row.integer(6)),
                                                .from = knownUpTo(MemoryKind::ManagedStatic, row.integer(7)),
                                                .to = knownUpTo(MemoryKind::ManagedStatic, row.integer(8))};
                            });
        forEachIntegerRow(
            database_, {"switch_events", "time, context, entered", "Reading switches"}, [&](IntegerRow row) {
                sink_.add(ContextSwitch{timeOf(row), ids_.contexts[row.integer(1)], row.as<bool>(2)});
            });
    }

    void readHostWork() {
        readSpans<Call>({"call_events", "thread, function, correlation, result", "Reading calls"},
                        [&](IntegerRow row) {
                            return Call{.thread = ids_.threads[row.integer(2)],
                                        .function = ids_.functions[row.integer(3)],
                                        .correlation = row.as<uint32_t>(4),
                                        .result = row.as<uint32_t>(5)};
                        });
        readSpans<Range>({"range_events", "thread, name, domain, is_mark", "Reading ranges"},
                         [&](IntegerRow row) {
                             return Range{.thread = ids_.threads[row.integer(2)],
                                          .name = ids_.strings[row.integer(3)],
                                          .domain = ids_.strings[row.integer(4)],
                                          .isMark = row.as<bool>(5)};
                         });
        readSpans<Overhead>({"overhead_events", "thread, name", "Reading overheads"}, [&](IntegerRow row) {
            return Overhead{.thread = ids_.threads[row.integer(2)], .name = ids_.strings[row.integer(3)]};
        });
    }

    void readSynchronisation() {
        readSpans<Sync>({"sync_events", "context, stream, correlation, event, recording", "Reading syncs"},
                        [&](IntegerRow row) {
                            return Sync{.context = ids_.contexts[row.integer(2)],
                                        .stream = ids_.streams.orNone(row, 3),
                                        .correlation = row.as<uint32_t>(4),
                                        .event = row.as(5, kNone),
                                        .recording = row.integer(6)};
                        });
        forEachIntegerRow(database_,
                          {"record_events", "stream, correlation, event, recording", "Reading events"},
                          [&](IntegerRow row) {
                              sink_.add(EventRecord{ids_.streams[row.integer(0)], row.as<uint32_t>(1),
                                                    row.as<uint32_t>(2), row.integer(3)});
                          });
    }

    void readChip() {
        readSpans<MemoryEvent>(
            {"memory_events",
             "process, kind, detail, address, amount, gpu, thread, stream, correlation, site",
             "Reading memory events"},
            [&](IntegerRow row) {
                return MemoryEvent{.address = row.as<std::uint64_t>(5),
                                   .amount = row.integer(6),
                                   .process = ids_.processes[row.integer(2)],
                                   .gpu = ids_.gpus.orNone(row, 7),
                                   .thread = ids_.threads.orNone(row, 8),
                                   .stream = ids_.streams.orNone(row, 9),
                                   .correlation = row.as<uint32_t>(10),
                                   .site = ids_.strings[row.integer(11)],
                                   .kind = knownUpTo(MemoryEvent::Kind::FaultCount, row.integer(3)),
                                   .detail = knownUpTo(MemoryEvent::Detail::UnsetAccessedBy, row.integer(4))};
            });
        readSpans<Job>({"job_events", "submitted, process, kind, engine, sequence", "Reading jobs"},
                       [&](IntegerRow row) {
                           return Job{.submitted = timeOf(row, 2),
                                      .sequence = row.integer(6),
                                      .process = ids_.processes.orNone(row, 3),
                                      .engine = ids_.strings[row.integer(5)],
                                      .kind = knownUpTo(Job::Kind::Download, row.integer(4))};
                       });
        forEachIntegerRow(database_, {"sample_events", "time, counter, value", "Reading samples"},
                          [&](IntegerRow row) {
                              sink_.add(Sample{timeOf(row), row.integer(2), ids_.counters[row.integer(1)]});
                          });
    }

private:
    Nanos timeOf(IntegerRow row, int column = 0) const {
        const std::int64_t offset = row.integer(column);
        return offset == 0 && row.isNull(column) ? 0 : schema::sum(origin_, offset);
    }

    template <class Event, class Decode>
    void readSpans(sqlite::IntegerScan scan, Decode decode) {
        scan.columns = "start, duration, " + scan.columns;
        forEachIntegerRow(database_, scan, [&](IntegerRow row) {
            Event event = decode(row);
            event.start = timeOf(row);
            event.end = schema::sum(event.start, row.integer(1));
            sink_.add(event);
        });
    }

    const sqlite::Database& database_;
    EventSink& sink_;
    StoredIds ids_;
    Nanos origin_;
};

}  // namespace

bool isTraceStore(const sqlite::Database& database) {
    return database.integer("PRAGMA application_id") == schema::kApplicationId;
}

void readTraceStore(const sqlite::Database& database, EventSink& sink) {
    if (const auto version = database.integer("PRAGMA user_version"); version > schema::kVersion) {
        throw Error(database.path().string() + " is from a newer Slicescope: its format is version " +
                    std::to_string(version) + ", and this one reads up to " +
                    std::to_string(schema::kVersion) + ". Update Slicescope.");
    }
    EventReader reader(database, sink);
    reader.readGpuWork();
    reader.readHostWork();
    reader.readSynchronisation();
    if (hasChipTables(database)) {
        reader.readChip();
    }
}

}  // namespace slicescope
