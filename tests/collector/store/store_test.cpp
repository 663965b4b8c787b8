#include <gmock/gmock.h>

#include <random>

#include "collector/base/error.h"
#include "collector/base/progress.h"
#include "collector/sqlite/integer_scan.h"
#include "collector/store/store_reader.h"
#include "collector/store/store_writer.h"
#include "tests/support/collecting_sink.h"
#include "tests/support/files.h"
#include "tests/support/query.h"
#include "tests/support/writable_database.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Nanos kBoot = 9'000'000'000'000'000;

void addOneOfEach(EventSink& sink) {
    Catalog& catalog = sink.catalog();
    const ProcessId process = catalog.addProcess({42, "train.py", "python train.py"});
    const ContextId context = catalog.contextOf(process, 1);
    catalog.editContext(context).gpu = catalog.addGpu({"uuid", "Orin", true, 8, 7, 16});
    catalog.editContext(context).scheduling = Scheduling::Blocking;
    const StreamId stream = catalog.streamOf(context, 13);
    catalog.editStream(stream).kind = StreamKind::NonBlocking;
    catalog.editStream(stream).priority = -2;
    const ThreadId thread = catalog.threadOf(process, 43);
    catalog.editThread(thread).name = "worker";
    catalog.setFactText(process, "cupti_version", "24");
    catalog.addProblem({"dropped", 3, "the ring was full"});
    const LaunchId launch = catalog.intern(
        Launch{catalog.intern("add(int)"), catalog.intern("_Z3addi"), {4, 2, 1}, {128, 1, 1}, 32, 16, 8, 5});
    sink.add(Kernel{kBoot + 100, kBoot + 300, stream, launch, 7, 2});
    sink.add(Transfer{kBoot + 10, kBoot + 20, 4096, 0, stream, 6, kNone, TransferKind::HostToDevice,
                      MemoryKind::Pageable, MemoryKind::Device});
    sink.add(Transfer{kBoot + 30, kBoot + 40, 64, 0, stream, 5, kNone, TransferKind::Memset});
    sink.add(Call{kBoot + 50, kBoot + 60, thread, catalog.internFunction("cudaLaunchKernel"), 7, 600});
    sink.add(Range{kBoot, kBoot + 400, thread, catalog.intern("step"), catalog.intern("app")});
    sink.add(Sync{kBoot + 70, kBoot + 310, context, kNone, 8, 3, 9});
    sink.add(EventRecord{stream, 4, 3, 9});
    sink.add(Overhead{kBoot + 1, kBoot + 2, thread, catalog.intern("module loading")});
    sink.add(ContextSwitch{kBoot + 90, context, true});
}

/// What format 2 added.
void addChipEvents(EventSink& sink) {
    Catalog& catalog = sink.catalog();
    catalog.addGpu({.uuid = "other", .name = "Thor", .concurrentManagedAccess = true});
    sink.add(MemoryEvent{kBoot + 5, kBoot + 6, 0xFFFF'8000'0000'1000, 4096, 0, 1, 0, 0, 7,
                         catalog.intern("main"), MemoryEvent::Kind::Attach,
                         MemoryEvent::Detail::AttachStream});
    catalog.addCounter({Quantity::EmcLoad, "", "sysfs", "it takes root"});
    sink.add(Sample{kBoot + 8, 2'500'000, catalog.addCounter({Quantity::TotalPower, "VDD_IN", "sysfs"})});
    sink.add(Job{kBoot + 20, kBoot + 50, kBoot + 15, 3, kNone, catalog.intern("DLA 0"), Job::Kind::Dla});
    catalog.addLayer({0, "conv1", 10, 900, 85, true});
}

class Store : public testing::Test {
protected:
    void writeOneOfEach() {
        StoreWriter writer(path);
        addOneOfEach(writer);
        writer.catalog().setComplete(true);
        writer.finish();
    }
    void readBack() { readTraceStore(sqlite::Database(path), read); }
    void change(const std::string& sql) { test::writableDatabase(path).execute(sql); }
    std::string select(const std::string& sql) const { return test::query(path, sql); }

    test::TempDir folder;
    std::filesystem::path path = folder / "a trace? 100% é#.sscope";
    test::CollectingSink read;
};

TEST_F(Store, EventsComeBackAsWritten) {
    writeOneOfEach();
    readBack();
    const Kernel& kernel = read.kernels.at(0);
    EXPECT_EQ(std::tie(kernel.start, kernel.end, kernel.correlation, kernel.channel),
              std::tuple(kBoot + 100, kBoot + 300, 7U, 2U));
    const Transfer& copy = read.transfers.at(0);
    EXPECT_EQ(std::tie(copy.start, copy.bytes, copy.channel, copy.kind, copy.from),
              std::tuple(kBoot + 10, 4096, kNone, TransferKind::HostToDevice, MemoryKind::Pageable));
    EXPECT_EQ(read.calls.at(0).result, 600U);
    EXPECT_EQ(read.catalog().text(read.ranges.at(0).domain), "app");
    EXPECT_EQ(read.syncs.at(0).stream, kNone);
    EXPECT_EQ(read.syncs.at(0).recording, read.records.at(0).recording);
    EXPECT_EQ(read.catalog().text(read.overheads.at(0).name), "module loading");
    EXPECT_EQ(read.switches.at(0).time, kBoot + 90);
}

TEST_F(Store, DescriptionsComeBackAsWritten) {
    writeOneOfEach();
    readBack();
    const Catalog& catalog = read.catalog();
    EXPECT_EQ(catalog.launches().at(0).grid, (std::array{4, 2, 1}));
    EXPECT_EQ(catalog.launches().at(0).graphNode, 5);
    EXPECT_EQ(catalog.gpus().at(0).integrated, true);
    EXPECT_EQ(catalog.contexts().at(0).scheduling, Scheduling::Blocking);
    EXPECT_EQ(catalog.streams().at(0).priority, -2);
    EXPECT_EQ(catalog.threads().at(0).name, "worker");
    EXPECT_EQ(catalog.factText(0, "cupti_version"), "24");
    EXPECT_EQ(catalog.problems().at(0).count, 3);
    EXPECT_TRUE(catalog.complete());
}

TEST_F(Store, TheSampleOfFormatOneOpensWhole) {
    writeOneOfEach();
    const std::filesystem::path fresh = std::exchange(path, folder / "converted");
    StoreWriter converted(path);
    readTraceStore(sqlite::Database(test::sourcePath("tests/data/format-1.sscope")), converted);
    converted.finish();
    for (const char* view :
         {"kernels", "copies", "memsets", "calls", "ranges", "switches", "gpus", "processes", "threads",
          "contexts", "streams", "facts", "problems", "record_events"}) {
        const std::string all = std::string("SELECT * FROM ") + view;
        EXPECT_NE(test::query(path, all), "") << view;
        EXPECT_EQ(test::query(path, all), test::query(fresh, all)) << view;
    }
    EXPECT_EQ(select("SELECT (SELECT count(*) FROM sync_events) + (SELECT count(*) FROM overhead_events)"),
              "2");
}

TEST_F(Store, TheSampleOfFormatTwoOpensWhole) {
    const std::filesystem::path fresh = folder / "fresh";
    StoreWriter writer(fresh);
    addOneOfEach(writer);
    addChipEvents(writer);
    writer.finish();
    StoreWriter converted(path);
    readTraceStore(sqlite::Database(test::sourcePath("tests/data/format-2.sscope")), converted);
    converted.finish();
    for (const char* view : {"kernels", "gpus", "unified_memory", "counters", "samples", "jobs", "layers"}) {
        const std::string all = std::string("SELECT * FROM ") + view;
        EXPECT_EQ(select(all), test::query(fresh, all)) << view;
    }
    EXPECT_EQ(
        select("SELECT kind, detail, tid, stream, gpu, printf('%x', address), site FROM unified_memory"),
        "attach|stream|43|13|1|ffff800000001000|main");
    EXPECT_EQ(select("SELECT quantity, name, value, unit FROM samples"), "total_power|VDD_IN|2.5|W");
    EXPECT_EQ(select("SELECT kind, engine, pid, start_ns - submitted_ns FROM jobs"), "dla|DLA 0||5");
    EXPECT_EQ(select("SELECT * FROM layers"), "0|conv1|10|900|85|1");
}

TEST_F(Store, TheSampleOfFormatThreeOpensWhole) {
    StoreWriter converted(path);
    const std::filesystem::path sample = test::sourcePath("tests/data/format-3.sscope");
    readTraceStore(sqlite::Database(sample), converted);
    converted.finish();
    EXPECT_EQ(test::query(sample, "PRAGMA user_version"), "3");
    for (const char* view : {"kernels", "copies", "calls", "ranges", "switches", "facts", "unified_memory",
                             "samples", "jobs", "operators", "graph_nodes", "device_memory", "stack_frames",
                             "thread_states", "stack_samples", "os_calls"}) {
        const std::string all = std::string("SELECT * FROM ") + view;
        EXPECT_EQ(select(all), test::query(sample, all)) << view;
    }
    EXPECT_EQ(select("SELECT name FROM kernels WHERE graph_node = -1"), "CUDA graph 1");
    EXPECT_EQ(select("SELECT count(*) FROM calls WHERE name LIKE 'cudaStream%Capture'"), "2");
}

TEST_F(Store, ViewsAreReadable) {
    writeOneOfEach();
    EXPECT_EQ(select("SELECT printf('%s %d %d %d', name, pid, stream, end_ns) FROM kernels"),
              "add(int) 42 13 " + std::to_string(kBoot + 300));
    EXPECT_EQ(select("SELECT group_concat(direction || ' ' || from_memory) FROM copies"),
              "host_to_device pageable");
    EXPECT_EQ(select("SELECT sum(bytes) FROM memsets"), "64");
    EXPECT_EQ(select("SELECT name || tid FROM calls"), "cudaLaunchKernel43");
    EXPECT_EQ(select("SELECT name FROM ranges"), "step");
    EXPECT_EQ(select("SELECT pid FROM switches"), "42");
}

TEST_F(Store, MissingTimesStayMissing) {
    StoreWriter writer(path);
    writer.add(Kernel{0, 0});
    addOneOfEach(writer);
    writer.add(Kernel{kBoot, 0});
    writer.finish();
    readBack();
    EXPECT_EQ(read.kernels.at(0).start, 0);
    EXPECT_EQ(read.kernels.at(1).start, kBoot + 100);
    EXPECT_EQ(read.kernels.at(2).end, 0);
}

TEST_F(Store, OpensAfterACheckpointAsIncomplete) {
    StoreWriter writer(path);
    writer.flush();
    addOneOfEach(writer);
    writer.flush();
    readBack();
    EXPECT_EQ(read.kernels.size(), 1U);
    EXPECT_FALSE(read.catalog().complete());
    writer.finish();
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST_F(Store, KeepsAnExistingFileUntilThereIsSomethingToReplaceItWith) {
    test::writeFile(path, "precious");
    EXPECT_THAT([&] { StoreWriter writer(path); }, ThrowsMessage<Error>(HasSubstr("--force")));
    { const StoreWriter abandoned(path, StoreWriter::Existing::Replace); }
    EXPECT_EQ(test::readFile(path), "precious");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
    StoreWriter(path, StoreWriter::Existing::Replace).finish();
    EXPECT_TRUE(isTraceStore(sqlite::Database(path)));
}

TEST_F(Store, RefusesANewerFormat) {
    writeOneOfEach();
    change("PRAGMA user_version = 99");
    EXPECT_THAT([&] { readBack(); }, ThrowsMessage<Error>(HasSubstr("newer Slicescope")));
}

TEST_F(Store, RefusesADanglingId) {
    writeOneOfEach();
    change("UPDATE kernel_events SET stream = 5");
    EXPECT_THAT([&] { readBack(); },
                ThrowsMessage<Error>(HasSubstr("is damaged: table streams has no row 5")));
}

TEST_F(Store, AKernelWithItsCallTakesAtMostSixtyBytes) {
    constexpr int kKernels = 100'000;
    StoreWriter writer(path);
    addOneOfEach(writer);
    Catalog& catalog = writer.catalog();
    std::mt19937 random(1);
    // An hour into a busy recording, where times and correlation ids have their full length.
    Nanos now = kBoot + 3'600'000'000'000;
    for (std::uint32_t correlation = 1U << 30U; correlation < (1U << 30U) + kKernels; ++correlation) {
        const LaunchId launch = catalog.intern(Launch{.grid = {static_cast<int>(random() % 500), 1, 1}});
        const Nanos duration = 1000 + static_cast<Nanos>(random() % 100'000);
        writer.add(Call{now, now + 4000, catalog.threadOf(0, 50 + correlation % 4), 0, correlation});
        writer.add(Kernel{now + 9000, now + 9000 + duration, catalog.streamOf(0, correlation % 8), launch,
                          correlation, correlation % 8});
        now += duration;
    }
    writer.finish();
    EXPECT_LE(std::filesystem::file_size(path), 60U * kKernels);
}

TEST(IntegerScan, ReadsALargeTableInPartsAsOneStatementDoes) {
    const test::TempDir folder;
    test::writableDatabase(folder / "t.db")
        .execute(
            "CREATE TABLE t (a, b); WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i "
            "< 90000) "
            "INSERT INTO t SELECT i * 2654435761 % 1000003 - 9, CASE i % 4 WHEN 0 THEN NULL WHEN 1 THEN 0 "
            "WHEN 2 THEN '7' ELSE 2.5 END FROM n;"
            "DELETE FROM t WHERE rowid BETWEEN 10000 AND 45000; CREATE TABLE keyed (a PRIMARY KEY, b) "
            "WITHOUT ROWID;"
            "INSERT INTO keyed SELECT * FROM t LIMIT 99");
    const sqlite::Database database(folder / "t.db");
    for (const std::string table : {"t", "keyed"}) {
        sqlite::Statement plain(database, "SELECT a, b FROM " + table);
        std::int64_t differing = 0;
        forEachIntegerRow(database, {table, "a, b"}, [&](sqlite::IntegerRow row) {
            differing +=
                plain.step() && row.integer(0) == plain.integer(0) && row.as(1, -1) == plain.as(1, -1) ? 0
                                                                                                       : 1;
        });
        EXPECT_EQ(differing, 0);
        EXPECT_FALSE(plain.step());
    }
    Progress progress;
    const ProgressScope scope(&progress);
    EXPECT_THROW(
        forEachIntegerRow(database, {"t", "a"}, [&](sqlite::IntegerRow) { progress.isCancelled = true; }),
        Cancelled);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
