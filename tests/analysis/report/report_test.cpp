#include <gmock/gmock.h>

#include <atomic>
#include <sstream>

#include "analysis/features/registry.h"
#include "analysis/features/sharing/live_table.h"
#include "analysis/model/parallel.h"
#include "analysis/render/writers.h"
#include "analysis/table/format.h"
#include "collector/base/progress.h"
#include "tests/support/scene.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::Scene;
using testing::HasSubstr;
using testing::Not;

TEST(Format, RoundsToThreeDigits) {
    EXPECT_EQ(formatDuration(999), "999 ns");
    EXPECT_EQ(formatDuration(79'008), "79.0 µs");
    EXPECT_EQ(formatDuration(999'700), "1.00 ms");
    EXPECT_EQ(formatDuration(3'600'000'000'000), "3600 s");
    EXPECT_EQ(formatBytes(4096), "4.00 KiB");
    EXPECT_EQ(formatCount(-123'456), "-123,456");
    EXPECT_EQ(listed({"a", "b", "c"}), "a, b and c");
    EXPECT_EQ(formatCell(Cell(), Unit::Duration, 0), "unknown");
}

TEST(Characters, AreNeverCutInTwo) {
    EXPECT_EQ(elided("é€𝄞abc", 3), "é€…");
    EXPECT_EQ(elided("é€𝄞", 3), "é€𝄞");
}

TEST(TextReport, WrapsWithoutPartingAFigureFromItsUnit) {
    EXPECT_EQ(wrapped(std::string(74, 'x') + " 2.17 ms, then", "- "),
              "- " + std::string(74, 'x') + "\n  2.17 ms, then\n");
}

TEST(TextReport, FitsEightyColumnsWhateverTheNames) {
    Scene scene;
    const std::string name = std::string(20'000, 'k') + "\x1B[31m\xFF";
    scene.kernel(4'000'000, kMs, 900'000 * kMs, {.name = name}).kernel(2, 2 * kMs, 3 * kMs, {.name = "é"});
    scene.sink().catalog().editProcess(0).name = std::string(200, 'p') + "\x1B";
    const std::string text = textOf(buildReport(analyse(scene.finish()), kAllTime, allTableNames()));
    EXPECT_THAT(text, Not(HasSubstr("\x1B")));
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        EXPECT_LE(std::ranges::count_if(line, [](char byte) { return (byte & 0xC0) != 0x80; }), 80) << line;
    }
}

TEST(TextReport, TellsApartKernelsOfOneShortName) {
    const std::string stem(60, 'k');
    Scene scene;
    for (Nanos start = 0;
         const char* arguments : {"<4, a::Add>", "<4, b::Clamp>", "<int, long>", "<long, int>"}) {
        start += kMs;
        scene.kernel(1, start, start + 9, {.name = "void " + stem + arguments + "(int)"});
    }
    scene.kernel(1, 8 * kMs, 9 * kMs, {.name = "void alone<4>(int)"});
    const Table kernels = buildReport(analyse(scene.finish()), kAllTime, {"kernels"}).tables.at(0);
    EXPECT_THAT(textOf(kernels, 0),
                testing::AllOf(HasSubstr("k… [Add] "), HasSubstr("k… [Clamp] "), HasSubstr("k… [long] "),
                               HasSubstr("k… [long#2] "), HasSubstr("alone  "), HasSubstr("Brackets tell")));
    EXPECT_EQ(kernels.cell(kernels.rows.back(), "short_name"), Cell(stem));
}

TEST(TextReport, ShowsPowerInWattsWhereJsonKeepsMilliwatts) {
    Scene scene;
    for (const std::int64_t microwatts : {125'769'600, 712'000}) {
        scene.sink().add(
            Sample{kMs, microwatts,
                   scene.sink().catalog().addCounter({Quantity::Power, std::to_string(microwatts), "test"})});
    }
    const Table counters = buildReport(analyse(scene.finish()), kAllTime, {"counters"}).tables.at(0);
    EXPECT_THAT(textOf(counters, 0), testing::AllOf(HasSubstr(" 125.8  W "), HasSubstr(" 0.712  W ")));
    EXPECT_THAT(jsonOf(counters), testing::AllOf(HasSubstr("125769.6"), HasSubstr("\"mW\"")));
}

TEST(TextReport, ExplainsATraceWithNoKernels) {
    EXPECT_THAT(textOf(buildReport(analyse(Scene().copy(1, 1, 2).finish()))), HasSubstr("holds no kernel"));
}

TEST(Report, FollowsTheRange) {
    Scene scene;
    scene.kernel(1, kMs, 2 * kMs).kernel(1, 3 * kMs, 6 * kMs).copy(1, 7 * kMs, 8 * kMs);
    const Report report = buildReport(analyse(scene.finish()), {2 * kMs, 5 * kMs});
    const Table& kernels = *report.table("kernels");
    const Table& processes = *report.table("processes");
    EXPECT_EQ(kernels.cell(kernels.rows.at(0), "total_ns"), Cell(3 * kMs));
    EXPECT_EQ(processes.cell(processes.rows.at(0), "kernel_wall_ns"), Cell(2 * kMs));
    EXPECT_EQ(report.counts.copies, 0);
}

TEST(Report, AProcessSeenOnlyInSwitchRecordsHasUnknownKernels) {
    const Report report =
        buildReport(analyse(Scene().kernel(1, kMs, 2 * kMs).stay(2, 3 * kMs, 4 * kMs).finish()));
    const Table& processes = *report.table("processes");
    EXPECT_EQ(processes.cell(processes.rows.at(1), "kernels"), Cell());
    EXPECT_EQ(processes.cell(processes.rows.at(1), "held_ns"), Cell(kMs));
}

TEST(Report, AddsUpWhatUnrecordedRivalsTookOnEachGpu) {
    Scene scene;
    for (const int gpu : {0, 1}) {
        scene.kernel(1, kMs, 7 * kMs, {.gpu = gpu}).stay(1, kMs, 2 * kMs, gpu).stay(1, 6 * kMs, 7 * kMs, gpu);
    }
    const Report report = buildReport(analyse(scene.finish()));
    const Table& processes = *report.table("processes");
    EXPECT_EQ(processes.cell(processes.rows.at(0), "lost_ns"), Cell(8 * kMs));
}

TEST(Report, WarnsOfKernelsThatTheSwitchRecordsMiss) {
    const Report report =
        buildReport(analyse(Scene().stay(1, kMs, 2 * kMs).kernel(1, 5 * kMs, 6 * kMs).finish()));
    EXPECT_EQ(report.problems.at(0).kind, "missing_switches");
    EXPECT_THAT(report.problems.at(0).message, HasSubstr("inferred instead"));
}

TEST(Report, AListKeepsItsLongestRowsAndSaysSo) {
    Scene scene;
    // The overlaps last from 1 to 12,000 ns, in a scrambled order, and a gap follows all but the last.
    for (Nanos pair = 1; pair <= 12'000; ++pair) {
        const Nanos start = pair * kMs;
        const Nanos end = start + pair * 7 % 12'000 + 1;
        scene.kernel(1, start, end).kernel(1, start, end, {.stream = 8});
    }
    const Analysis analysis = analyse(scene.finish());
    const Report report = buildReport(analysis, kAllTime, {"overlaps", "gap_list"});
    const Table& overlaps = *report.table("overlaps");
    ASSERT_EQ(overlaps.rows.size(), 5000U);
    EXPECT_EQ(overlaps.cell(overlaps.rows.back(), "duration_ns"), Cell(Nanos{7001}));
    EXPECT_EQ(overlaps.note,
              "These are the 5,000 longest of 12,000 overlaps; a narrower range shows the others.");
    const Table& gaps = *report.table("gap_list");
    ASSERT_EQ(gaps.rows.size(), 5000U);
    EXPECT_EQ(gaps.cell(gaps.rows.back(), "duration_ns"), Cell(kMs - 5001));
    EXPECT_THAT(gaps.note, HasSubstr("the 5,000 longest of 11,999 gaps"));

    const Report narrower = buildReport(analysis, {kMs, 5001 * kMs}, {"overlaps"});
    EXPECT_EQ(narrower.tables.at(0).rows.size(), 5000U);
    EXPECT_EQ(narrower.tables.at(0).note, "");
}

TEST(Report, ShowsAnOverlapForEitherOfItsProcesses) {
    Scene scene;
    scene.kernel(1, kMs, 3 * kMs).kernel(2, 2 * kMs, 4 * kMs).kernel(3, 8 * kMs, 9 * kMs);
    const Analysis analysis = analyse(scene.finish());
    const auto overlapsOf = [&](ProcessId process) {
        return buildReport(analysis, kAllTime, {"overlaps"}, std::array{process}).tables.at(0);
    };
    EXPECT_EQ(overlapsOf(0).rows.size(), 1U);
    EXPECT_EQ(overlapsOf(1).rows.size(), 1U);
    EXPECT_THAT(textOf(overlapsOf(2), 0), HasSubstr("Only processes that --pid leaves out have any."));
}

TEST(Report, TellsOnlyTheShownProcessesUnifiedMemory) {
    Scene scene;
    for (const int pid : {1, 2}) {
        scene.kernel(pid, pid * kMs, (pid + 1) * kMs);
        scene.sink().add(MemoryEvent{.start = 5 * kMs,
                                     .end = 6 * kMs,
                                     .amount = 4096,
                                     .process = scene.process(pid),
                                     .gpu = 0,
                                     .kind = MemoryEvent::Kind::MigrationToHost});
    }
    const Report report = buildReport(analyse(scene.finish()), kAllTime, {}, std::array{ProcessId{1}});
    EXPECT_THAT(report.summary.back(), testing::StartsWith("app 2 paid for unified memory"));
}

TEST(Report, TellsOverlapsWithinAStreamFromThoseBetweenStreams) {
    const auto verdictWith = [](int stream) {
        Scene scene;
        scene.kernel(1, kMs, 2 * kMs).kernel(1, 2 * kMs - 288, 3 * kMs);
        scene.kernel(1, 4 * kMs, 5 * kMs).kernel(1, 5 * kMs - 96, 6 * kMs, {.stream = stream});
        return buildReport(analyse(scene.finish())).summary.at(0);
    };
    EXPECT_THAT(verdictWith(7), testing::EndsWith("only process seen to run kernels on GPU 0 (Test GPU)."));
    EXPECT_THAT(verdictWith(8), HasSubstr("4 kernels really ran beside another"));
}

TEST(Report, AnswersOnlyForTheShownProcesses) {
    Scene scene;
    scene.kernel(1, kMs, 2 * kMs).kernel(2, 4 * kMs, 5 * kMs, {.launchedAt = 3 * kMs});
    for (const Job::Kind kind : {Job::Kind::Compute, Job::Kind::Dla}) {
        scene.sink().add(Job{kMs, 2 * kMs, 0, 0, scene.process(1), 0, kind});
    }
    scene.sink().catalog().addLayer({scene.process(1), "conv", 1, kMs});
    const Analysis analysis = analyse(scene.finish());
    const auto summaryFor = [&](ProcessId process) {
        return buildReport(analysis, kAllTime, {}, std::array{process}).summary;
    };
    for (const char* words : {"1 inference", "1 layer", "1 job", "no API calls"}) {
        EXPECT_THAT(summaryFor(0), testing::Contains(HasSubstr(words)));
        EXPECT_THAT(summaryFor(1), Not(testing::Contains(HasSubstr(words))));
    }
}

TEST(Report, PointsFromUnifiedMemoryToMappedBuffers) {
    Scene scene;
    scene.kernel(1, 2 * kMs, 3 * kMs).kernel(2, 4 * kMs, 5 * kMs);
    scene.sink().add(MemoryEvent{.start = kMs,
                                 .end = kMs,
                                 .address = 4096,
                                 .amount = 4096,
                                 .process = scene.process(1),
                                 .kind = MemoryEvent::Kind::Allocation,
                                 .detail = MemoryEvent::Detail::Mapped});
    const Analysis analysis = analyse(scene.finish());
    const auto textFor = [&](ProcessId process) {
        return buildReport(analysis, kAllTime, {"unified_memory"}, std::array{process}).tables.at(0).whyEmpty;
    };
    EXPECT_THAT(textFor(0), HasSubstr("The table allocations lists 1 buffer"));
    EXPECT_THAT(textFor(1), Not(HasSubstr("allocations")));
}

TEST(JsonReport, NestsDottedKeysAndWritesUnknownAsNull) {
    const Table table{.columns = {{"a"}, {"b.c"}, {"b.d"}, {"e"}}, .rows = {{{1, Cell(), "\"", 0.5}}}};
    std::string json = jsonOf(table);
    std::erase_if(json, [](char letter) { return letter == ' ' || letter == '\n'; });
    EXPECT_EQ(json, R"([{"a":1,"b":{"c":null,"d":"\""},"e":0.5}])");
}

TEST(LiveTable, GivesTheLatestSecondThatHasArrivedWhole) {
    Scene scene;
    for (Nanos turn = 1000 * kMs; turn < 5000 * kMs; turn += 10 * kMs) {
        // Two take turns, 3 to 1. The second's events of the last second are still with CUPTI.
        scene.kernel(1, turn, turn + 6 * kMs).stay(1, turn, turn + 6 * kMs).copy(1, turn, turn + kMs);
        if (turn < 4000 * kMs) {
            scene.kernel(2, turn + 6 * kMs, turn + 8 * kMs, {.launchedAt = turn});
            scene.stay(2, turn + 6 * kMs, turn + 8 * kMs);
        }
    }
    const std::vector<Watched> watched{{scene.process(4), 0, 100 * kMs},
                                       {scene.process(3)},
                                       {scene.process(2), 0, 3500 * kMs},
                                       {scene.process(1)}};
    const Table table = liveTable(scene.finish(), watched, 5000 * kMs);
    std::vector<std::string> lines;
    for (const Row& row : table.rows) {
        std::string& line = lines.emplace_back();
        for (const char* key : {"pid", "on_gpu_share", "waiting_ns", "kernels", "copied_bytes", "source"}) {
            line += formatCell(table.cell(row, key),
                               std::ranges::find(table.columns, key, &Column::key)->unit, 0) +
                    "|";
        }
    }
    EXPECT_THAT(lines, testing::ElementsAre("1|60%|0 ns|100|100 KiB|measured|",
                                            "2|20%|600 ms|100|0 B|measured|", "3|0%|0 ns|0|0 B|measured|",
                                            "4|unknown|unknown|unknown|unknown|pending|"));
}

TEST(Registry, ComputesOnlyWhatIsAskedForAndThatOnce) {
    const Analysis analysis = analyse(Scene().copy(1, 1, 2).finish());
    static std::atomic<int> runs;
    runs = 0;
    constexpr auto kCompute = +[](const Analysis& /*whole*/) { return ++runs; };
    buildReport(analysis);
    EXPECT_EQ(runs, 0);
    forEachInParallel(100, [&](std::size_t) { EXPECT_EQ(analysis.once(kCompute), 1); });
    EXPECT_THAT(buildReport(analysis, kAllTime, {"copies"}).summary, testing::IsEmpty());
}

TEST(Registry, AResultThatFailedIsTriedAgain) {
    const Analysis analysis = analyse(Scene().finish());
    static bool fails;
    constexpr auto kCompute =
        +[](const Analysis& /*whole*/) { return std::exchange(fails, false) ? throw Cancelled() : 7; };
    fails = true;
    EXPECT_THROW(analysis.once(kCompute), Cancelled);
    EXPECT_EQ(analysis.once(kCompute), 7);
}

TEST(Registry, EveryUsualTableIsOnThePageAndEveryPlacedOneIsRegistered) {
    std::set<const TableSpec*> onPage;
    for (const Section* section : allParts(&Feature::sections)) {
        onPage.insert(section->tables.begin(), section->tables.end());
        EXPECT_THAT(section->tables, testing::IsSubsetOf(allTables())) << section->title;
    }
    for (const Tab* tab : allParts(&Feature::tabs)) {
        for (const Tab::Pane& pane : tab->panes) {
            EXPECT_THAT(allTables(), testing::Contains(pane.table)) << tab->title;
        }
    }
    for (const TableSpec* table : allTables()) {
        EXPECT_EQ(onPage.contains(table),
                  table->isUsual && table->layout != Layout::Findings && table->layout != Layout::Summary)
            << table->name;
        EXPECT_THAT(allTableNames(), testing::Contains(table->name).Times(1));
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
