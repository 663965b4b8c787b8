#include <gmock/gmock.h>

#include "analysis/features/registry.h"
#include "analysis/io/load/load_trace.h"
#include "analysis/render/writers.h"
#include "tests/analysis/import/problems.h"
#include "tests/support/files.h"
#include "tests/support/writable_database.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using Kind = MemoryEvent::Kind;
using Detail = MemoryEvent::Detail;
using test::problemsOf;
using testing::HasSubstr;

/// `$` stands for the prefix of an activity table. The process is 5, and its thread 9.
Trace import(std::string sql, int version = 12) {
    sql = R"sql(
        CREATE TABLE StringTable (_id_, value);
        INSERT INTO StringTable VALUES (0, '-- null --'), (1, '/bin/app -v'), (2, '_Z3addi'), (3, '_Zbroken'), (4, 'step');
        CREATE TABLE $NAME (objectKind, objectId, name);
        INSERT INTO $NAME VALUES (1, x'050000000000000000000000', 1), (2, x'050000000900000000000000', 4);
        CREATE TABLE Version (version);
        INSERT INTO Version VALUES ()sql" +
          std::to_string(version) + ");" + sql;
    for (auto at = sql.find('$'); at != std::string::npos; at = sql.find('$')) {
        sql.replace(at, 1, "CUPTI_ACTIVITY_KIND_");
    }
    const test::TempDir folder;
    test::writableDatabase(folder / "profile").execute(sql);
    return loadTrace(folder / "profile");
}

std::string kernelsIn(const std::string& table) {
    return "CREATE TABLE $" + table +
           " (start, end, deviceId, contextId, streamId, correlationId, name, gridX);" + "INSERT INTO $" +
           table + " VALUES (100, 200, 1, 1, 7, 3, 2, 64), (300, 400, 1, 1, 8, 4, 3, 1);";
}

TEST(NvprofDatabase, ReadsKernelsWithTheirCallsStreamsAndDevice) {
    const Trace trace = import(kernelsIn("CONCURRENT_KERNEL") + R"sql(
        CREATE TABLE $RUNTIME (cbid, start, end, threadId, correlationId);
        INSERT INTO $RUNTIME VALUES (211, 50, 60, 9, 3), (99999, 70, 80, -2, 0);
        CREATE TABLE $DRIVER (cbid, start, end, threadId, correlationId);
        INSERT INTO $DRIVER VALUES (307, 250, 260, 9, 4);
        CREATE TABLE $DEVICE (id, name, uuid, computeCapabilityMajor, computeCapabilityMinor);
        INSERT INTO $DEVICE VALUES (0, 4, '0000000000000000', 6, 1), (1, 4, '0000000000000001', 7, 2);
        CREATE TABLE $CONTEXT (contextId, deviceId, nullStreamId);
        INSERT INTO $CONTEXT VALUES (1, 1, 7);
        CREATE TABLE $STREAM (contextId, streamId, priority, flag);
        INSERT INTO $STREAM VALUES (1, 8, -1, 2);
        CREATE TABLE $SYNCHRONIZATION (start, end, contextId, streamId, correlationId, cudaEventId);
        INSERT INTO $SYNCHRONIZATION VALUES (410, 420, 1, -1, 5, -1);)sql");
    const Catalog& catalog = trace.catalog();
    const GpuProcess& gpuProcess = trace.gpuProcess(0);
    const auto describe = [&](const Kernel& kernel) {
        return std::tuple(catalog.text(trace.launchOf(kernel).name),
                          catalog.functionName(gpuProcess.callOf(kernel)->function),
                          catalog.streams()[kernel.stream].kind);
    };
    ASSERT_EQ(gpuProcess.kernels().size(), 2U);
    EXPECT_THAT(describe(gpuProcess.kernels()[0]),
                testing::FieldsAre("add(int)", "cudaLaunchKernel", StreamKind::Null));
    EXPECT_THAT(describe(gpuProcess.kernels()[1]),
                testing::FieldsAre("_Zbroken", "cuLaunchKernel", StreamKind::NonBlocking));
    const Call& unknown = trace.host(0).calls()[1];
    EXPECT_EQ(catalog.functionName(unknown.function), "runtime call 99999");
    EXPECT_EQ(catalog.threads()[unknown.thread].tid, 0xFFFFFFFE);
    EXPECT_EQ(catalog.threads()[trace.host(0).calls()[0].thread].name, "step");
    EXPECT_EQ(trace.processLabel(0), "app 5");
    ASSERT_EQ(catalog.gpus().size(), 1U);
    EXPECT_EQ(catalog.gpus()[0].integrated, true);
    EXPECT_EQ(catalog.gpus()[0].uuid, "");
    EXPECT_EQ(trace.host(0).syncs()[0].stream, kNone);
    EXPECT_THAT(problemsOf(trace), testing::IsEmpty());
}

TEST(NvprofDatabase, ExplainsSerialisedKernelsNoKernelsAndOtherVersions) {
    const Trace serial = import(kernelsIn("KERNEL"), 8);
    EXPECT_EQ(serial.gpuProcess(0).kernels().size(), 2U);
    EXPECT_THAT(problemsOf(serial), testing::ElementsAre("serialised_kernels 2"));
    EXPECT_THAT(problemsOf(import("", 27)), testing::ElementsAre("unknown_version 1", "no_gpu_activity 1"));
}

TEST(NvprofDatabase, ReadsCopiesAndMemsetsAlone) {
    const Trace trace = import(R"sql(
        CREATE TABLE $MEMCPY (start, end, contextId, bytes, copyKind, srcKind, dstKind);
        INSERT INTO $MEMCPY VALUES (1, 2, 1, 8, 1, 1, 3);
        CREATE TABLE $MEMCPY2 (start, end, contextId, bytes, copyKind);
        INSERT INTO $MEMCPY2 VALUES (3, 4, 1, 8, 10);
        CREATE TABLE $MEMSET (start, end, contextId, bytes);
        INSERT INTO $MEMSET VALUES (5, 6, 1, 16);)sql");
    const auto transfers = trace.gpuProcess(0).transfers();
    ASSERT_EQ(transfers.size(), 3U);
    EXPECT_EQ(std::tuple(transfers[0].kind, transfers[0].from, transfers[0].to),
              std::tuple(TransferKind::HostToDevice, MemoryKind::Pageable, MemoryKind::Device));
    EXPECT_EQ(transfers[1].kind, TransferKind::PeerToPeer);
    EXPECT_TRUE(transfers[2].isMemset());
}

TEST(NvprofDatabase, PairsMarkersInAnyOrder) {
    const Trace trace = import(R"sql(
        CREATE TABLE $MARKER (flags, timestamp, id, objectKind, objectId, name, domain);
        INSERT INTO $MARKER VALUES (4, 20, 1, 2, x'050000000A00000000000000', 0, 0),
            (2, 10, 1, 2, x'050000000900000000000000', 4, 0), (1, 15, 2, 2, x'05', 2, 4), (2, 30, 3, 1, NULL, 4, 0);)sql");
    const auto ranges = trace.host(0).ranges();
    ASSERT_EQ(ranges.size(), 2U);
    EXPECT_EQ(spanOf(ranges[0]), (Span{10, 20}));
    EXPECT_EQ(trace.catalog().text(ranges[0].name) + trace.catalog().text(ranges[0].domain), "step");
    EXPECT_EQ(trace.catalog().threads()[ranges[0].thread].tid, 9);
    EXPECT_TRUE(ranges[1].isMark);
    EXPECT_THAT(problemsOf(trace), testing::Contains("unfinished_ranges 1"));
}

TEST(NvprofDatabase, CountsUnifiedMemoryAsNvprofDoes) {
    const Analysis analysis = analyse(import(kernelsIn("CONCURRENT_KERNEL") + R"sql(
        CREATE TABLE $UNIFIED_MEMORY_COUNTER (counterKind, value, start, end, address, srcId, dstId, flags);
        INSERT INTO $UNIFIED_MEMORY_COUNTER VALUES (3, 93909152374960, 10, 0, 4096, 0, 0, 2),
            (4, 153, 20, 1234587, 4096, 1, 0, 1), (1, 4096, 30, 1030, 4096, 0, 1, 2),
            (1, 1048576, 40, 2000041, 8192, 0, 1, 3), (2, 8192, 50, 60, 4096, 1, 0, 4),
            (5, 4096, 60, 0, 4096, 3, 0, 0), (6, 0, 70, 90, 4096, 1, 0, 0), (7, 4096, 80, 0, 4096, 0, 1, 2),
            (99, 1, 90, 91, 0, 0, 0, 0);)sql"));
    std::vector<std::pair<Kind, Detail>> events;
    for (const MemoryEvent& event : analysis.trace.host(0).memoryEvents()) {
        events.emplace_back(event.kind, event.detail);
    }
    EXPECT_EQ(events, (decltype(events){{Kind::CpuFault, Detail::Write},
                                        {Kind::GpuFaultGroup, Detail::Read},
                                        {Kind::MigrationToDevice, Detail::Coherence},
                                        {Kind::MigrationToDevice, Detail::Speculation},
                                        {Kind::MigrationToHost, Detail::Eviction},
                                        {Kind::Thrashing, Detail::Unknown},
                                        {Kind::Throttling, Detail::Unknown},
                                        {Kind::RemoteMap, Detail::Thrashing}}));
    const Report report = buildReport(analysis);
    EXPECT_EQ(textOf(*report.table("migrations"), 0), R"(Migrations and faults
Kind             Count       Avg       Min       Max    Total size   Total time
PID 5, GPU 0:
host_to_device       2   514 KiB  4.00 KiB  1.00 MiB  1.003906 MiB  2.001001 ms
device_to_host       1  8.00 KiB  8.00 KiB  8.00 KiB         8 KiB        10 ns
cpu_fault            1         -         -         -             -            -
gpu_fault_group      1         -         -         -             -  1.234567 ms
thrashing            1  4.00 KiB  4.00 KiB  4.00 KiB         4 KiB            -
throttling           1         -         -         -             -        20 ns
remote_map           1  4.00 KiB  4.00 KiB  4.00 KiB         4 KiB            -
)");
    EXPECT_THAT(report.summary.back(),
                HasSubstr("3 migrations (1.01 MiB in 2.00 ms), 1 group of GPU faults"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
