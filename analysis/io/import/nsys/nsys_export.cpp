#include "analysis/io/import/foreign_table.h"
#include "analysis/io/import/importers.h"
#include "analysis/io/import/nsys/nsys_identities.h"
#include "analysis/io/import/nsys/nsys_threads.h"
#include "analysis/io/import/tool_warnings.h"
#include "collector/events/enum_names.h"

namespace slicescope {
namespace {

using sqlite::IntegerRow;
using sqlite::Statement;
using std::uint32_t;

// Nsight keeps migrations among the copies: to the device, to the host, and to a peer.
constexpr std::uint64_t kFirstMigration = 11;
constexpr std::uint64_t kLastMigration = 13;

MemoryKind memoryKindAt(IntegerRow row, int column) {
    // Nsight counts from pageable, where CUPTI counts from unknown.
    const auto kind = row.as<std::uint64_t>(column, kNone);
    return kind < static_cast<std::uint64_t>(MemoryKind::ManagedStatic) ? static_cast<MemoryKind>(kind + 1)
                                                                        : MemoryKind::Unknown;
}

class NsysImporter {
public:
    NsysImporter(const sqlite::Database& database, EventSink& sink)
        : database_(database), sink_(sink), catalog_(sink.catalog()), ids_(database, catalog_) {}

    void readKernels() {
        forEachIntegerRow(
            database_, "Reading kernels", "CUPTI_ACTIVITY_KIND_KERNEL",
            {"start", "end", "globalPid", "deviceId", "contextId", "streamId", "correlationId",
             "demangledName|shortName", "mangledName", "gridX", "gridY", "gridZ", "blockX", "blockY",
             "blockZ", "registersPerThread", "staticSharedMemory", "dynamicSharedMemory", "graphNodeId"},
            [&](IntegerRow row) {
                const StringId name = ids_.string(row.integer(7));
                const Launch launch =
                    launchIn(row, name, ids_.string(row.as<std::int64_t>(8, -1)), row.integer(18));
                sink_.add(Kernel{row.integer(0), row.integer(1), streamOf(row), catalog_.intern(launch),
                                 row.as<uint32_t>(6)});
            });
    }

    /// Unless it is told otherwise, Nsight gives a graph's launch one record, and none to its nodes.
    void readWholeGraphs() {
        std::int64_t graphs = 0;
        forEachRow(
            database_, "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
            {"start", "end", "globalPid", "deviceId", "contextId", "streamId", "correlationId", "graphId"},
            [&](const Statement& row) {
                const Launch launch{.name = catalog_.intern("CUDA graph " + std::to_string(row.integer(7))),
                                    .graphNode = Launch::kWholeGraph};
                sink_.add(Kernel{row.integer(0), row.integer(1), streamOf(row), catalog_.intern(launch),
                                 row.as<uint32_t>(6)});
                ++graphs;
            });
        if (graphs > 0) {
            catalog_.addProblem(
                {"graphs_without_kernels", graphs,
                 "CUDA graphs were traced as wholes, so each launch counts as one kernel, with any "
                 "idle time and copies inside it. To see their kernels, record with nsys profile "
                 "--cuda-graph-trace=node."});
        }
    }

    void readTransfers() {
        forEachIntegerRow(
            database_, "Reading copies", "CUPTI_ACTIVITY_KIND_MEMCPY",
            {"start", "end", "globalPid", "deviceId", "contextId", "streamId", "correlationId", "bytes",
             "graphNodeId", "dstKind", "srcKind", "copyKind", "virtualAddress", "migrationCause"},
            [&](IntegerRow row) {
                const auto kind = row.as<std::uint64_t>(11);
                if (kind >= kFirstMigration && kind <= kLastMigration) {
                    addMigration(row, kind);
                    return;
                }
                const bool known = kind <= static_cast<std::uint64_t>(TransferKind::PeerToPeer);
                addTransfer(row, known ? static_cast<TransferKind>(kind) : TransferKind::Unknown,
                            memoryKindAt(row, 10));
            });
        forEachIntegerRow(
            database_, "Reading memsets", "CUPTI_ACTIVITY_KIND_MEMSET",
            {"start", "end", "globalPid", "deviceId", "contextId", "streamId", "correlationId", "bytes",
             "graphNodeId", "memKind"},
            [&](IntegerRow row) { addTransfer(row, TransferKind::Memset, MemoryKind::Unknown); });
    }

    /// Only with --cuda-memory-usage=true.
    void readDeviceMemory() {
        using enum DeviceMemory::Kind;
        using Type = DeviceMemory::Type;
        const auto eventOf = [&](IntegerRow row, std::uint64_t address, std::int64_t bytes,
                                 DeviceMemory::Kind kind, Type type) {
            return DeviceMemory{.time = row.integer(0),
                                .address = address,
                                .bytes = bytes,
                                .process = ids_.process(row.integer(1)),
                                .gpu = ids_.gpuOf(row.integer(1), row.integer(2)),
                                .correlation = row.as<uint32_t>(3),
                                .kind = kind,
                                .type = type};
        };
        forEachIntegerRow(
            database_, "Reading allocations", "CUDA_GPU_MEMORY_USAGE_EVENTS",
            {"start", "globalPid", "deviceId", "correlationId", "address", "bytes", "memKind",
             "memoryOperationType", "localMemoryPoolAddress", "localMemoryPoolSize"},
            [&](IntegerRow row) {
                const MemoryKind memory = memoryKindAt(row, 6);
                if (memory < MemoryKind::Device) {
                    return;
                }
                const bool isPooled = row.integer(8) != 0;
                const bool isManaged = memory == MemoryKind::Managed || memory == MemoryKind::ManagedStatic;
                const Type type = isPooled                      ? Type::Pooled
                                  : isManaged                   ? Type::Managed
                                  : memory == MemoryKind::Array ? Type::Array
                                                                : Type::Plain;
                if (isPooled) {
                    sink_.add(eventOf(row, row.as<std::uint64_t>(8), row.integer(9), PoolSize, type));
                }
                sink_.add(eventOf(row, row.as<std::uint64_t>(4), row.integer(5),
                                  row.integer(7) == 0 ? Allocation : Release, type));
            });
        constexpr std::int64_t kDestroyed = 2;
        forEachIntegerRow(
            database_, "Reading allocations", "CUDA_GPU_MEMORY_POOL_EVENTS",
            {"start", "globalPid", "deviceId", "correlationId", "address", "localMemoryPoolSize",
             "operationType"},
            [&](IntegerRow row) {
                sink_.add(eventOf(row, row.as<std::uint64_t>(4),
                                  row.integer(6) == kDestroyed ? 0 : row.integer(5), PoolSize, Type::Pooled));
            });
    }

    void readPageFaults() {
        using Detail = MemoryEvent::Detail;
        forEachRow(database_, "CUDA_UM_CPU_PAGE_FAULT_EVENTS", {"start", "globalPid", "address"},
                   [&](const Statement& row) {
                       sink_.add(MemoryEvent{.start = row.integer(0),
                                             .end = row.integer(0),
                                             .address = row.as<std::uint64_t>(2),
                                             .amount = 1,
                                             .process = ids_.process(row.integer(1)),
                                             .kind = MemoryEvent::Kind::CpuFault});
                   });
        forEachRow(database_, "CUDA_UM_GPU_PAGE_FAULT_EVENTS",
                   {"start", "end", "globalPid", "deviceId", "address", "faultAccessType"},
                   [&](const Statement& row) {
                       sink_.add(MemoryEvent{.start = row.integer(0),
                                             .end = row.integer(1),
                                             .address = row.as<std::uint64_t>(4),
                                             .amount = 1,
                                             .process = ids_.process(row.integer(2)),
                                             .gpu = ids_.gpuOf(row.integer(2), row.integer(3)),
                                             .kind = MemoryEvent::Kind::GpuFaultGroup,
                                             .detail = listedAt(row, 5,
                                                                {Detail::Read, Detail::Write, Detail::Atomic,
                                                                 Detail::PrefetchAccess})});
                   });
    }

    void readCalls() {
        // From here on, records that are no work name contexts too.
        hasWork_ = !catalog_.contexts().empty();
        const NsysCallChains chains(database_, "CUDA_CALLCHAINS", catalog_, ids_);
        forEachIntegerRow(
            database_, "Reading calls", "CUPTI_ACTIVITY_KIND_RUNTIME",
            {"start", "end", "globalTid", "nameId", "correlationId", "returnValue", "callchainId"},
            [&](IntegerRow row) {
                FunctionId function = ids_.function(row.integer(3));
                if (!row.isNull(6)) {
                    function =
                        catalog_.internFunction(catalog_.functionName(function), chains[row.integer(6)]);
                }
                sink_.add(Call{row.integer(0), row.integer(1), ids_.thread(row.integer(2)), function,
                               row.as<uint32_t>(4), row.as<uint32_t>(5)});
            });
        for (const char* table : {"PROFILER_OVERHEAD", "CUPTI_ACTIVITY_KIND_OVERHEAD"}) {
            forEachRow(database_, table, {"start", "end", "globalTid", "nameId"}, [&](const Statement& row) {
                // The profiler also notes its overhead in processes that never used the GPU.
                if (ids_.knowsProcess(row.integer(2))) {
                    sink_.add(Overhead{row.integer(0), row.integer(1), ids_.thread(row.integer(2)),
                                       ids_.string(row.integer(3))});
                }
            });
        }
    }

    void readSynchronisation() {
        const auto recordingAt = [](IntegerRow row, int column) {
            return row.integer(column) == kNone ? 0 : row.integer(column);
        };
        forEachIntegerRow(
            database_, "Reading syncs", "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
            {"start", "end", "globalPid", "deviceId", "contextId", "streamId", "correlationId", "eventId",
             "eventSyncId"},
            [&](IntegerRow row) {
                sink_.add(Sync{row.integer(0), row.integer(1),
                               ids_.context(row.integer(2), row.integer(3), row.integer(4)),
                               row.as<std::uint32_t>(5, kNone) == kNone ? kNone : streamOf(row),
                               row.as<uint32_t>(6), row.as<std::uint32_t>(7, kNone), recordingAt(row, 8)});
            });
        forEachIntegerRow(
            database_, "Reading events", "CUPTI_ACTIVITY_KIND_CUDA_EVENT",
            {"eventId", "eventSyncId", "globalPid", "deviceId", "contextId", "streamId", "correlationId"},
            [&](IntegerRow row) {
                sink_.add(EventRecord{streamOf(row), row.as<uint32_t>(6), row.as<uint32_t>(0),
                                      recordingAt(row, 1)});
            });
    }

    void readNvtx() {
        enum EventType { Mark = 34, PushPop = 59, StartEnd = 60, DomainCreated = 75 };
        std::map<std::pair<ProcessId, std::int64_t>, StringId> domains;
        std::int64_t unfinished = 0;
        forEachRow(database_, "NVTX_EVENTS",
                   {"start", "end", "eventType", "globalTid", "text", "textId", "domainId"},
                   [&](const Statement& row) {
                       const auto type = row.integer(2);
                       if (type != Mark && type != PushPop && type != StartEnd && type != DomainCreated) {
                           return;
                       }
                       const StringId name = row.isNull(4) ? ids_.string(row.as<std::int64_t>(5, -1))
                                                           : catalog_.intern(row.text(4));
                       StringId& domain = domains[{ids_.process(row.integer(3)), row.integer(6)}];
                       if (type == DomainCreated) {
                           domain = name;
                       } else if (type != Mark && row.isNull(1)) {
                           ++unfinished;
                       } else {
                           sink_.add(Range{row.integer(0), row.integer(type == Mark ? 0 : 1),
                                           ids_.thread(row.integer(3)), name, domain, type == Mark});
                       }
                   });
        if (unfinished > 0) {
            catalog_.addProblem({"unfinished_ranges", unfinished, kUnfinishedRanges});
        }
    }

    /// Only with --cuda-graph-trace=node.
    void readGraphNodes() {
        forEachIntegerRow(database_, "Reading graphs", "CUDA_GRAPH_NODE_EVENTS",
                          {"start", "graphNodeId", "originalGraphNodeId", "globalTid"}, [&](IntegerRow row) {
                              if (!row.isNull(3)) {
                                  sink_.add(GraphNode{row.integer(0), row.integer(1), row.integer(2),
                                                      ids_.thread(row.integer(3))});
                              }
                          });
    }

    void readSwitches() {
        enum Tag { SaveEnd = 7, RestoreStart = 8 };
        forEachIntegerRow(
            database_, "Reading switches", "GPU_CONTEXT_SWITCH_EVENTS",
            {"timestamp", "tag", "globalPid", "gpuId", "contextId"}, [&](IntegerRow row) {
                if (const auto tag = row.integer(1); tag == SaveEnd || tag == RestoreStart) {
                    sink_.add(ContextSwitch{
                        row.integer(0), ids_.hardwareContext(row.integer(2), row.integer(3), row.integer(4)),
                        tag == RestoreStart});
                }
            });
    }

    std::int64_t readThreads() { return readNsysThreads(database_, sink_, ids_); }

    void noteVersion(std::string_view name, const std::string& value) {
        if (name == "L4TVersion" && !value.empty()) {
            catalog_.setFact(facts::kJetpack, "L4T " + value);
        } else if (const auto driver = facts::fromText<std::int64_t>(value);
                   name == "CudaDriverVersion" && driver > 0) {
            for (ProcessId process = 0; process < catalog_.processes().size(); ++process) {
                catalog_.setFact(process, facts::kDriverVersion, *driver);
            }
        }
    }

    void readCircumstances() {
        catalog_.setFact(facts::kImportedFrom, ImportSource::NsightSystems);
        catalog_.setFact(facts::kClock, TraceClock::Session);
        forEachRow(database_, "TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"},
                   [&](const Statement& row) { catalog_.setFact(facts::kWallClockOffset, row.integer(0)); });
        forEachRow(database_, "TARGET_INFO_SYSTEM_ENV", {"name", "value"},
                   [&](const Statement& row) { noteVersion(row.text(0), std::string(row.text(1))); });
        if (!hasWork_ && !database_.isCut()) {
            catalog_.addProblem(
                {"no_gpu_activity", 1,
                 "Nsight Systems stored no kernel, copy or memset. Either the program gave the GPU "
                 "no work while it was traced, or it ended before its records were flushed. "
                 "Record again with nsys profile --trace=cuda, and let it exit normally."});
        }
        catalog_.setComplete(true);
    }

    /// Most of Nsight's warnings are about other things than the GPU, such as CPU samples or OpenGL.
    void readWarnings() {
        enum Severity { Warning = 2, Failure = 3 };
        ToolWarnings warnings("Nsight Systems", catalog_);
        forEachRow(
            database_, "DIAGNOSTIC_EVENT", {"severity", "text", "globalPid"}, [&](const Statement& row) {
                const std::string text(row.text(1));
                const auto has = [&](const char* part) { return text.find(part) != std::string::npos; };
                // It also warns of every helper process that made no use of CUDA or NVTX.
                const bool isOfOurs = row.isNull(2) || ids_.knowsProcess(row.integer(2)) || !hasWork_;
                const bool bearsOnGpu =
                    has("CUDA") || has("CUPTI") || has("GPU") || (has("NVTX") && !has("No NVTX events"));
                if (isOfOurs && (row.integer(0) == Failure || (row.integer(0) == Warning && bearsOnGpu))) {
                    warnings.add(text);
                }
            });
    }

private:
    /// Every table of GPU work is selected with its process, device, context and stream as columns 2 to 5.
    template <class Row>
    StreamId streamOf(const Row& row) {
        return ids_.stream(row.integer(2), row.integer(3), row.integer(4), row.integer(5));
    }

    void addTransfer(IntegerRow row, TransferKind kind, MemoryKind from) {
        sink_.add(Transfer{row.integer(0), row.integer(1), row.integer(7), row.integer(8), streamOf(row),
                           row.as<uint32_t>(6), kNone, kind, from, memoryKindAt(row, 9)});
    }

    void addMigration(IntegerRow row, std::uint64_t copyKind) {
        constexpr std::array kKinds{MemoryEvent::Kind::MigrationToDevice, MemoryEvent::Kind::MigrationToHost,
                                    MemoryEvent::Kind::MigrationToPeer};
        sink_.add(MemoryEvent{.start = row.integer(0),
                              .end = row.integer(1),
                              .address = row.as<std::uint64_t>(12),
                              .amount = row.integer(7),
                              .process = ids_.process(row.integer(2)),
                              .gpu = ids_.gpuOf(row.integer(2), row.integer(3)),
                              .kind = kKinds.at(copyKind - kFirstMigration),
                              .detail = knownUpTo(MemoryEvent::Detail::AccessCounters, row.integer(13))});
    }

    const sqlite::Database& database_;
    EventSink& sink_;
    Catalog& catalog_;
    NsysIdentities ids_;
    bool hasWork_ = false;
};

}  // namespace

bool isNsysExport(const sqlite::Database& database) {
    // A file that is cut short may have lost its strings.
    return database.hasTable("StringIds") ||
           database.columns("CUPTI_ACTIVITY_KIND_KERNEL").contains("globalPid");
}

void importNsysExport(const sqlite::Database& database, EventSink& sink) {
    NsysImporter importer(database, sink);
    importer.readKernels();
    importer.readWholeGraphs();
    importer.readTransfers();
    importer.readPageFaults();
    importer.readCalls();
    importer.readSynchronisation();
    importer.readNvtx();
    importer.readGraphNodes();
    importer.readDeviceMemory();
    importer.readSwitches();
    const std::int64_t ofOthers = importer.readThreads();
    importer.readCircumstances();
    importer.readWarnings();
    noteUnreadTables(
        database,
        {"CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "CUPTI_ACTIVITY_KIND_MEMCPY",
         "CUPTI_ACTIVITY_KIND_MEMSET", "CUPTI_ACTIVITY_KIND_RUNTIME", "CUPTI_ACTIVITY_KIND_OVERHEAD",
         "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", "CUPTI_ACTIVITY_KIND_CUDA_EVENT", "CUDA_UM_",
         "CUDA_GPU_MEMORY_", "CUDA_GRAPH_NODE_EVENTS", "NVTX_EVENTS", "GPU_CONTEXT_SWITCH_EVENTS",
         "PROFILER_OVERHEAD", "DIAGNOSTIC_EVENT", "SCHED_EVENTS", "COMPOSITE_EVENTS", "SAMPLING_CALLCHAINS",
         "OSRT_API", "OSRT_CALLCHAINS", "CUDA_CALLCHAINS",
         // These only describe the recording and its events.
         "StringIds", "ThreadNames", "PROCESSES", "TARGET_INFO_", "ENUM_", "ANALYSIS_", "META_DATA_",
         "EXPORT_META_DATA", "UnwindMethodType", "sqlite_"},
        sink.catalog());
    if (ofOthers > 0) {
        sink.catalog().setFact(facts::kUnread, sink.catalog().fact(facts::kUnread) +
                                                   std::to_string(ofOthers) +
                                                   " records of threads in processes without CUDA\n");
    }
}

}  // namespace slicescope
