#include "analysis/io/import/foreign_table.h"
#include "analysis/io/import/importers.h"
#include "analysis/io/import/nvprof/nvprof_identities.h"
#include "collector/events/enum_names.h"

namespace slicescope {
namespace {

using sqlite::Statement;
using std::uint32_t;
using Kind = MemoryEvent::Kind;
using Detail = MemoryEvent::Detail;

std::string_view overheadName(std::int64_t kind) {
    switch (kind) {
        case 1: return "JIT compilation";
        case 1 << 16: return "CUPTI buffer flush";
        case 2 << 16: return "CUPTI instrumentation";
        case 3 << 16: return "CUPTI resources";
        case 4 << 16: return "Module loading";
        case 5 << 16: return "Lazy function loading";
        case 6 << 16: return "Command buffer full";
        case 7 << 16: return "CUPTI buffer request";
        default: return "Unknown overhead";
    }
}

class NvprofImporter {
public:
    NvprofImporter(const sqlite::Database& database, EventSink& sink)
        : database_(database), sink_(sink), catalog_(sink.catalog()), ids_(database, catalog_) {}

    void readKernels() {
        readKernels("KERNEL");
        if (gpuRecords_ > 0) {
            catalog_.addProblem(
                {"serialised_kernels", gpuRecords_,
                 "nvprof ran these kernels one at a time, so their overlaps and gaps are not the program's. "
                 "Record again without events or metrics, and with --concurrent-kernels on."});
        }
        readKernels("CONCURRENT_KERNEL");
        readKernels("CDP_KERNEL");
    }

    void readTransfers() {
        for (const char* kind : {"MEMCPY", "MEMCPY2"}) {
            forEachRow(database_, activityTable(kind),
                       {"start", "end", "deviceId", "contextId", "streamId", "correlationId", "channelID",
                        "graphNodeId", "bytes", "dstKind", "srcKind", "copyKind"},
                       [&](const Statement& row) {
                           addTransfer(row, knownUpTo(TransferKind::PeerToPeer, row.integer(11)),
                                       known<MemoryKind>(row.integer(10)));
                       });
        }
        forEachRow(
            database_, activityTable("MEMSET"),
            {"start", "end", "deviceId", "contextId", "streamId", "correlationId", "channelID", "graphNodeId",
             "bytes", "memoryKind"},
            [&](const Statement& row) { addTransfer(row, TransferKind::Memset, MemoryKind::Unknown); });
    }

    void readCalls() {
        readCalls("RUNTIME", NvprofIdentities::Api::Runtime);
        readCalls("DRIVER", NvprofIdentities::Api::Driver);
        forEachRow(database_, activityTable("OVERHEAD"),
                   {"start", "end", "objectKind", "objectId", "overheadKind"}, [&](const Statement& row) {
                       sink_.add(Overhead{row.integer(0), row.integer(1), ids_.threadAt(row, 2),
                                          catalog_.intern(overheadName(row.integer(4)))});
                   });
    }

    void readSynchronisation() {
        const auto recordingAt = [](const Statement& row, int column) {
            return row.as<std::uint32_t>(column, kNone) == kNone ? 0 : row.integer(column);
        };
        forEachRow(
            database_, activityTable("SYNCHRONIZATION"),
            {"start", "end", "contextId", "streamId", "correlationId", "cudaEventId", "cudaEventSyncId"},
            [&](const Statement& row) {
                const ContextId context = ids_.context(row.integer(2));
                sink_.add(Sync{
                    row.integer(0), row.integer(1), context,
                    row.as<std::uint32_t>(3, kNone) == kNone ? kNone : ids_.stream(context, row.integer(3)),
                    row.as<uint32_t>(4), row.as<std::uint32_t>(5, kNone), recordingAt(row, 6)});
            });
        forEachRow(database_, activityTable("CUDA_EVENT"),
                   {"contextId", "streamId", "correlationId", "eventId", "cudaEventSyncId"},
                   [&](const Statement& row) {
                       sink_.add(EventRecord{ids_.stream(ids_.context(row.integer(0)), row.integer(1)),
                                             row.as<uint32_t>(2), row.as<uint32_t>(3), recordingAt(row, 4)});
                   });
    }

    void readMarkers() {
        enum Flag { Instant = 1, Opens = 2, Closes = 4 };
        // Threads deliver their records apart, so a range's end may come before its start.
        std::map<std::int64_t, Range> starts;
        std::map<std::int64_t, Nanos> ends;
        forEachRow(database_, activityTable("MARKER"),
                   {"timestamp", "flags", "id", "objectKind", "objectId", "name", "domain"},
                   [&](const Statement& row) {
                       const Nanos time = row.integer(0);
                       const auto flags = row.integer(1);
                       const Range range{time,
                                         time,
                                         ids_.threadAt(row, 3),
                                         ids_.string(row.integer(5)),
                                         ids_.string(row.integer(6)),
                                         (flags & Instant) != 0};
                       if (range.isMark) {
                           sink_.add(range);
                       } else if ((flags & Opens) != 0) {
                           starts[row.integer(2)] = range;
                       } else if ((flags & Closes) != 0) {
                           ends[row.integer(2)] = time;
                       }
                   });
        for (auto& [id, range] : starts) {
            if (const auto end = ends.find(id); end != ends.end()) {
                range.end = end->second;
                sink_.add(range);
            } else {
                catalog_.addProblem({"unfinished_ranges", 1, kUnfinishedRanges});
            }
        }
    }

    void readUnifiedMemory() {
        const std::int64_t before = gpuRecords_;
        forEachRow(database_, activityTable("UNIFIED_MEMORY_COUNTER"),
                   {"start", "end", "address", "value", "counterKind", "flags", "srcId", "dstId"},
                   [&](const Statement& row) { addCounter(row); });
        if (gpuRecords_ > before) {
            catalog_.setFact(ids_.process(), facts::kMemoryMode, MemoryMode::Native);
        }
    }

    void readCircumstances() {
        catalog_.setFact(facts::kImportedFrom, ImportSource::Nvprof);
        catalog_.setFact(facts::kClock, TraceClock::Wall);
        catalog_.setFact(facts::kWallClockOffset, 0);
        forEachRow(database_, "Version", {"version"}, [&](const Statement& row) {
            constexpr std::int64_t kOldest = 8;
            constexpr std::int64_t kNewest = 26;
            if (const std::int64_t version = row.integer(0); version < kOldest || version > kNewest) {
                catalog_.addProblem(
                    {"unknown_version", 1,
                     "This nvprof database has version " + std::to_string(version) +
                         ", and only 8 to 26 are known. What it names differently is missing."});
            } else if (gpuRecords_ > 0) {
                catalog_.setFact(ids_.process(), facts::kCuptiVersion, version);
            }
        });
        if (gpuRecords_ == 0 && !database_.isCut()) {
            catalog_.addProblem({"no_gpu_activity", 1,
                                 "nvprof stored no kernel, copy or memset. Either the program gave the GPU "
                                 "no work while profiling was on, or it ended before nvprof could flush. "
                                 "Call cudaProfilerStop() before it exits, or use nvprof --timeout."});
        }
        catalog_.setComplete(gpuRecords_ > 0);
    }

private:
    /// Every table of GPU work is selected with its device, context and stream as columns 2 to 4.
    StreamId streamOf(const Statement& row) {
        return ids_.stream(ids_.context(row.integer(3), row.integer(2)), row.integer(4));
    }

    void readKernels(const std::string& kind) {
        forEachRow(
            database_, activityTable(kind),
            {"start", "end", "deviceId", "contextId", "streamId", "correlationId", "channelID", "graphNodeId",
             "name", "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ", "registersPerThread",
             "staticSharedMemory", "dynamicSharedMemory"},
            [&](const Statement& row) {
                const StringId name = ids_.kernelName(row.integer(8));
                const Launch launch = launchIn(row, name, ids_.string(row.integer(8)), row.integer(7));
                sink_.add(Kernel{row.integer(0), row.integer(1), streamOf(row), catalog_.intern(launch),
                                 row.as<uint32_t>(5), row.as<std::uint32_t>(6, kNone)});
                ++gpuRecords_;
            });
    }

    void readCalls(const std::string& kind, NvprofIdentities::Api api) {
        forEachRow(
            database_, activityTable(kind),
            {"start", "end", "threadId", "cbid", "correlationId", "returnValue"}, [&](const Statement& row) {
                sink_.add(Call{row.integer(0), row.integer(1), ids_.thread(row.as<uint32_t>(2)),
                               ids_.function(api, row.integer(3)), row.as<uint32_t>(4), row.as<uint32_t>(5)});
            });
    }

    void addTransfer(const Statement& row, TransferKind kind, MemoryKind from) {
        sink_.add(Transfer{row.integer(0), row.integer(1), row.integer(8), row.integer(7), streamOf(row),
                           row.as<uint32_t>(5), row.as<std::uint32_t>(6, kNone), kind, from,
                           known<MemoryKind>(row.integer(9))});
        ++gpuRecords_;
    }

    void addCounter(const Statement& row) {
        const Kind kind =
            listedAt(row, 4,
                     {Kind::MigrationToDevice, Kind::MigrationToHost, Kind::CpuFault, Kind::GpuFaultGroup,
                      Kind::Thrashing, Kind::Throttling, Kind::RemoteMap, Kind::MigrationToPeer});
        // An instant has no end.
        MemoryEvent event{.start = row.integer(0),
                          .end = row.integer(0),
                          .address = row.as<std::uint64_t>(2),
                          .amount = row.integer(3),
                          .process = ids_.process(),
                          .kind = kind};
        switch (kind) {
            case Kind::MigrationToDevice:
            case Kind::MigrationToHost:
            case Kind::MigrationToPeer:
                event.end = row.integer(1);
                event.gpu = ids_.gpu(row.integer(kind == Kind::MigrationToHost ? 6 : 7));
                event.detail = knownUpTo(Detail::AccessCounters, row.integer(5));
                break;
            case Kind::GpuFaultGroup:
                event.end = row.integer(1);
                event.gpu = ids_.gpu(row.integer(6));
                [[fallthrough]];
            case Kind::CpuFault:
                // Their value is the number of faults in the group, or the CPU's program counter.
                event.amount = 1;
                event.detail =
                    listedAt(row, 5, {Detail::Read, Detail::Write, Detail::Atomic, Detail::PrefetchAccess});
                break;
            case Kind::Throttling: event.end = row.integer(1); break;
            case Kind::RemoteMap:
                event.detail = listedAt(row, 5,
                                        {Detail::Coherence, Detail::Thrashing, Detail::Policy,
                                         Detail::OutOfMemory, Detail::Eviction});
                break;
            case Kind::Thrashing: break;
            default: return;
        }
        sink_.add(event);
        ++gpuRecords_;
    }

    const sqlite::Database& database_;
    EventSink& sink_;
    Catalog& catalog_;
    NvprofIdentities ids_;
    std::int64_t gpuRecords_ = 0;
};

}  // namespace

bool isNvprofDatabase(const sqlite::Database& database) { return database.hasTable("StringTable"); }

void importNvprofDatabase(const sqlite::Database& database, EventSink& sink) {
    NvprofImporter importer(database, sink);
    importer.readKernels();
    importer.readTransfers();
    importer.readCalls();
    importer.readSynchronisation();
    importer.readMarkers();
    importer.readUnifiedMemory();
    importer.readCircumstances();
    noteUnreadTables(
        database,
        {"CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL", "CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_MEMCPY",
         "CUPTI_ACTIVITY_KIND_MEMSET", "CUPTI_ACTIVITY_KIND_RUNTIME", "CUPTI_ACTIVITY_KIND_DRIVER",
         "CUPTI_ACTIVITY_KIND_OVERHEAD", "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
         "CUPTI_ACTIVITY_KIND_CUDA_EVENT", "CUPTI_ACTIVITY_KIND_MARKER",
         "CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER",
         // These only describe the recording and its events.
         "CUPTI_ACTIVITY_KIND_CONTEXT", "CUPTI_ACTIVITY_KIND_DEVICE", "CUPTI_ACTIVITY_KIND_NAME",
         "CUPTI_ACTIVITY_KIND_STREAM", "CUPTI_ACTIVITY_KIND_PCIE", "CUPTI_ACTIVITY_KIND_NVLINK",
         "StringTable", "Version", "sqlite_"},
        sink.catalog());
}

}  // namespace slicescope
