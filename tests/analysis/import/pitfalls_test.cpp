// Faults that users of other trace tools met, by their numbers in docs/reference/limits.md, and files as
// people have them.

#include <rapidjson/document.h>
#include <unistd.h>

#include <clocale>
#include <numeric>

#include "analysis/features/frames/work.h"
#include "analysis/features/registry.h"
#include "collector/base/progress.h"
#include "tests/analysis/import/input_files.h"
#include "tests/support/french_locale.h"
#include "tests/support/writable_database.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr Nanos kEpoch = 1'712'345'678'901'234'567;
constexpr const char* kManyKernels =
    "INSERT INTO kernel (start, end) SELECT 1000 + 100 * i, 1050 + 100 * i FROM n WHERE i < 600";

bool isValidJson(const std::string& text) {
    return !rapidjson::Document().Parse<rapidjson::kParseValidateEncodingFlag>(text.c_str()).HasParseError();
}

class Files : public testing::Test {
protected:
    Report reportOnText(std::string_view text) {
        writeFile(path, std::string(text));
        return reportOn(path);
    }

    TempDir folder;
    fs::path path = folder / "run";
};

class Databases : public Files, public testing::WithParamInterface<Format> {
protected:
    Report reportOnRun(const std::string& run, const std::string& afterwards = "") {
        writeRun(path, GetParam(), run, afterwards);
        return reportOn(path);
    }
};
INSTANTIATE_TEST_SUITE_P(Of, Databases, kEveryDatabase, formatName);

TEST_P(Databases, Pitfall01KernelsWithoutATimeAreCountedAndLeftOut) {
    const Report report = reportOnRun(
        fmt::format("INSERT INTO kernel (start, end) VALUES ({0}, {0} + 100), (0, 0), ({0}, 0), (5, {0}), "
                    "({0} + 1, {0} + 2), (5, 9), (2 * {0}, 2 * {0})",
                    kEpoch));
    EXPECT_THAT(problemsOf(report), ElementsAre("invalid_timestamps 5"));
    EXPECT_EQ(report.traceSpan, (Span{kEpoch, kEpoch + 100}));
}

TEST_P(Databases, Pitfall02SkewIsFlaggedAndNoWaitIsNegative) {
    const Report report = reportOnRun(
        "INSERT INTO call (start, end, correlation) VALUES (100000, 104000, 1), (200000, 204000, 2);"
        "INSERT INTO kernel (start, end, correlation) VALUES (98000, 150000, 1), (210000, 250000, 2)");
    ASSERT_THAT(problemsOf(report), ElementsAre("clock_skew 1"));
    EXPECT_THAT(report.problems[0].message, HasSubstr("up to 2"));
    EXPECT_THAT(jsonOf(report), Not(testing::ContainsRegex("_ns\": *-")));
    const Analysis analysis = analyse(loadTrace(path));
    const frames::Work early = frames::workOf(analysis.trace, analysis.trace.gpuProcess(0), 0);
    ASSERT_NE(early.call, nullptr);
    EXPECT_EQ(early.launched(), early.span.start);
    EXPECT_THAT(buildReport(analysis, {190'000, 300'000}).problems, IsEmpty());
}

TEST_P(Databases, Pitfall03NineteenDigitsStayExact) {
    const Report report = reportOnRun(fmt::format(
        "INSERT INTO kernel (start, end, stream) VALUES ({0}, {0} + 101, 7), ({0} + 101, {0} + 202, 8)",
        kEpoch));
    EXPECT_EQ(report.traceSpan, (Span{kEpoch, kEpoch + 202}));
    EXPECT_THAT(report.table("overlaps")->rows, IsEmpty());
    EXPECT_THAT(jsonOf(report), HasSubstr(std::to_string(kEpoch)));
}

TEST_F(Files, Pitfall04FilesOnUnrelatedClocksShareNoGpuAndNoLaunch) {
    const std::string run =
        "INSERT INTO call (start, end, correlation) VALUES ({0}, {0} + 5, 7);"
        "INSERT INTO kernel (start, end, correlation) VALUES ({0} + 10, 9000, 7)";
    writeRun(folder / "a", Format::Nsys, fmt::format(fmt::runtime(run), 100));
    writeRun(folder / "b", Format::Nsys, fmt::format(fmt::runtime(run), 200));
    const Analysis analysis = analyse(loadTrace(std::vector<TraceSource>{{folder / "a"}, {folder / "b"}}));
    ASSERT_EQ(analysis.trace.gpuProcesses().size(), 2U);
    for (const GpuProcess& gpuProcess : analysis.trace.gpuProcesses()) {
        EXPECT_EQ(gpuProcess.kernels()[0].start - gpuProcess.callOf(gpuProcess.kernels()[0])->start, 10);
    }
    const Report report = buildReport(analysis, kAllTime, allTableNames());
    EXPECT_THAT(report.table("overlaps")->rows, IsEmpty());
    EXPECT_THAT(problemsOf(report), testing::Contains(HasSubstr("not_aligned")));
}

TEST_P(Databases, Pitfall05AStreamMayOverlapItself) {
    const Report report = reportOnRun("INSERT INTO kernel (start, end) VALUES (100, 110), (108, 120)");
    EXPECT_THAT(numbersIn(report, "streams", "kernels"), ElementsAre(2));
    EXPECT_THAT(numbersIn(report, "streams", "busy_ns"), ElementsAre(20));
    EXPECT_THAT(numbersIn(report, "gpus", "busy_ns"), ElementsAre(20));
}

TEST_P(Databases, Pitfall06AKernelOfNoLengthOverlapsNothing) {
    const Report report =
        reportOnRun("INSERT INTO kernel (start, end) VALUES (100, 105), (105, 105), (105, 109)");
    EXPECT_THAT(numbersIn(report, "streams", "kernels"), ElementsAre(3));
    EXPECT_THAT(report.table("overlaps")->rows, IsEmpty());
}

TEST_F(Files, Pitfall07AnUnescapedLayerNameLosesNothing) {
    const Report report = reportOnText(R"([{"name" : "a", "timeMs" : 3, "averageMs" : 1},
        {"name" : "C:\x\"y" z", "timeMs" : 2, "averageMs" : 1}, {"name" : "b", "timeMs" : 1, "averageMs" : 1}])");
    EXPECT_EQ(report.counts.layers, 3);
    EXPECT_THAT(jsonOf(report), AllOf(HasSubstr(R"("C:\\x\\\"y\" z")"), testing::Truly(isValidJson)));
}

TEST_P(Databases, Pitfall07And08AnyBytesInANameGiveValidOutput) {
    const Report report =
        reportOnRun(R"(INSERT INTO name VALUES (3, CAST(x'61FF01001B62' AS TEXT)), (4, 'q"\z');)"
                    "INSERT INTO kernel (start, end, name) VALUES (100, 200, 3), (300, 400, 4)");
    EXPECT_THAT(jsonOf(report), AllOf(HasSubstr(R"(q\"\\z)"), testing::Truly(isValidJson)));
    EXPECT_THAT(textOf(report), HasSubstr("a\uFFFD\uFFFD\uFFFD\uFFFDb"));
}

TEST_F(Files, Pitfall08AnyBytesInALogsNamesGiveValidOutput) {
    for (const char* log :
         {"RAM 1/9MB z\xFF\x01@40C\n", "[{\"name\":\"z\xFF\x01\",\"timeMs\":1,\"averageMs\":1}]"}) {
        EXPECT_THAT(jsonOf(reportOnText(log)),
                    AllOf(HasSubstr("z\uFFFD\uFFFD"), testing::Truly(isValidJson)));
    }
}

TEST_F(Files, Pitfall09AFrenchLocaleChangesNoImportAndNoOutput) {
    writeFile(folder / "tegrastats", std::string(kTegrastatsLog));
    writeFile(folder / "trtexec", std::string(kTrtexecLog));
    for (const Format format : {Format::Nsys, Format::Nvprof, Format::Sscope}) {
        writeRun(folder / nameOf(format), format, kManyKernels);
    }
    const auto outputs = [&] {
        std::string all;
        for (const char* name : {"tegrastats", "trtexec", "Nsys", "Nvprof", "Sscope"}) {
            const Report report = buildReport(analyse(loadTrace(folder / name)));
            all += textOf(report) + jsonOf(report);
        }
        return all;
    };
    const std::string plain = outputs();
    const FrenchLocale french;
    setenv("LOCPATH", french.folder().c_str(), 1);
    ASSERT_NE(std::setlocale(LC_ALL, FrenchLocale::kName), nullptr);
    EXPECT_STREQ(std::localeconv()->decimal_point, ",");
    EXPECT_EQ(outputs(), plain);
    std::setlocale(LC_ALL, "C");
    unsetenv("LOCPATH");
}

TEST_F(Files, Pitfall09ADecimalCommaIsNotTakenForAnotherNumber) {
    std::string log(kTrtexecLog);
    log.replace(log.find("7.757576"), 2, "7,");
    const Report report = reportOnText(log);
    EXPECT_EQ(report.counts.inferences, 1);
    EXPECT_THAT(problemsOf(report), testing::Contains("skipped_lines 1"));
}

TEST_P(Databases, Pitfall10PagesBeyondTwoGibibytesAreRead) {
    // The header is told of a hole, so that new pages go behind it.
    writeRun(path, GetParam(), kManyKernels);
    std::string bytes = readFile(path);
    bytes.replace(28, 4, "\x00\x28\x00\x00", 4);
    writeFile(path, bytes);
    fs::resize_file(path, std::uintmax_t{0x280000} * 1024);
    execute(path, fmt::format("INSERT INTO {0} SELECT * FROM {0}", kernelTableOf(GetParam())));
    ASSERT_GT(fs::file_size(path), std::uintmax_t{0x280000} * 1024);
    EXPECT_EQ(loadTrace(path).gpuProcess(0).kernels().size(), 1200U);
}

TEST_F(Files, Pitfall10LogsCanBeCancelledAndAHugeOneIsRefusedAloud) {
    for (const std::string_view log : {kTegrastatsLog, kTrtexecLog}) {
        writeFile(path, std::string(log));
        Progress progress;
        progress.isCancelled = true;
        const ProgressScope scope(&progress);
        EXPECT_THROW(loadTrace(path), Cancelled);
        progress.isCancelled = false;
        fs::resize_file(path, std::uintmax_t{5} << 30U);
        EXPECT_THAT([&] { loadTrace(path); }, testing::ThrowsMessage<Error>(HasSubstr("bytes of log")));
    }
}

TEST_P(Databases, Pitfall11NumbersMayBeTextOrReal) {
    const std::string stream = GetParam() == Format::Sscope ? "stream" : "streamId";
    const Report report = reportOnRun(
        fmt::format("INSERT INTO kernel (start, end) SELECT {0} + 10 * i, {0} + 10 * i + 5 FROM n LIMIT 3",
                    kEpoch),
        fmt::format(
            "PRAGMA legacy_alter_table = ON; "
            "CREATE TABLE drifted AS SELECT {0} FROM {1}; DROP TABLE {1}; ALTER TABLE drifted RENAME TO {1}",
            fmt::format("CAST(start AS TEXT) AS Start, {0}, CASE rowid WHEN 1 THEN {1} WHEN 2 THEN {1} || '' "
                        "ELSE {1} * 1.0 END AS {1}",
                        GetParam() == Format::Sscope ? "duration, launch, correlation, channel" : "end",
                        stream),
            kernelTableOf(GetParam())));
    EXPECT_THAT(numbersIn(report, "streams", "stream"), ElementsAre(7));
    EXPECT_EQ(report.traceSpan, (Span{kEpoch, kEpoch + 25}));
}

TEST_F(Files, Pitfall11TrtexecsNumbersMayBeText) {
    const Report report = reportOnText(R"([{"startComputeMs": "1", "endComputeMs": "2.5e0"}])");
    EXPECT_EQ(report.traceSpan.length(), 1'500'000);
}

TEST_F(Files, Pitfall12TablesMayBeMissingOrHaveAVersion) {
    const std::string run =
        "INSERT INTO kernel (start, end) VALUES (1, 2); INSERT INTO copy (start, end) VALUES (3, 4)";
    for (const Format format : {Format::Nsys, Format::Nvprof}) {
        const auto countsAfter = [&](const char* change) {
            writeRun(path, format, run,
                     fmt::format(fmt::runtime(change), kernelTableOf(format), "CUPTI_ACTIVITY_KIND_MEMCPY"));
            const EventCounts counts = reportOn(path).counts;
            return std::pair<int, int>(counts.kernels, counts.copies);
        };
        EXPECT_EQ(countsAfter("DROP TABLE {0}; DROP TABLE CUPTI_ACTIVITY_KIND_RUNTIME"), std::pair(0, 1));
        EXPECT_EQ(countsAfter("DROP TABLE {1}"), std::pair(1, 0));
        EXPECT_EQ(countsAfter("ALTER TABLE {0} RENAME TO {0}_V2; ALTER TABLE {1} RENAME TO {1}_v13"),
                  std::pair(1, 1));
        EXPECT_EQ(countsAfter("CREATE TABLE {0}_V3 AS SELECT * FROM {0}; DELETE FROM {0}"), std::pair(1, 1));
        EXPECT_EQ(countsAfter("CREATE TABLE {0}_VIEW2 AS SELECT * FROM {0}"), std::pair(1, 1));
    }
}

TEST_F(Files, Pitfall13NvprofFillsEitherTableOfKernels) {
    writeRun(path, Format::Nvprof, kManyKernels);
    EXPECT_EQ(reportOn(path).counts.kernels, 600);
    execute(path, "ALTER TABLE CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL RENAME TO CUPTI_ACTIVITY_KIND_KERNEL");
    EXPECT_THAT(problemsOf(reportOn(path)), ElementsAre("serialised_kernels 600"));
}

TEST_P(Databases, Pitfall13AnEmptyResultIsExplained) {
    const Report report = reportOnRun("");
    EXPECT_THAT(textOf(report), HasSubstr("holds no kernel"));
    if (GetParam() != Format::Sscope) {
        EXPECT_THAT(problemsOf(report), ElementsAre("no_gpu_activity 1"));
    }
}

TEST_P(Databases, Pitfall14BrokenEmptyAndLongNamesAllShow) {
    const Report report = reportOnRun(
        "INSERT INTO name VALUES (3, '_Zbroken'), (4, '_Z20000' || printf('%.20000c', 'k') || 'v');"
        "INSERT INTO kernel (start, end, name) VALUES (1, 2, 3), (3, 4, 0), (5, 6, 4)");
    EXPECT_EQ(report.table("kernels")->rows.size(), 3U);
    EXPECT_THAT(textOf(report), AllOf(HasSubstr("_Zbroken"), HasSubstr("(unnamed)"), HasSubstr("kkkk")));
    EXPECT_LT(textOf(report).size(), 10'000U);
    EXPECT_THAT(jsonOf(report), HasSubstr(std::string(20'000, 'k')));
}

TEST_P(Databases, Pitfall15AStreamsNumberIsItsOwnOnEachDeviceAndInEachProcess) {
    const bool hasOneProcess = GetParam() == Format::Nvprof;
    const Report report = reportOnRun(
        "INSERT INTO kernel (start, end, pid, gpu, stream) VALUES (100, 200, 1, 0, 17), (100, 200, 1, 1, "
        "17)" +
            std::string(hasOneProcess ? "" : ", (200, 300, 2, 0, 17)"),
        hasOneProcess ? "UPDATE CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL SET contextId = NULL" : "");
    EXPECT_THAT(numbersIn(report, "streams", "busy_ns"),
                AllOf(testing::SizeIs(hasOneProcess ? 2 : 3), Each(100)));
    EXPECT_THAT(report.table("overlaps")->rows, IsEmpty());
}

TEST_P(Databases, Pitfall16PidOneInTwoFilesIsTwoProcesses) {
    const std::string run =
        "INSERT INTO call (start, end, correlation) VALUES (1, 2, 1);"
        "INSERT INTO kernel (start, end, gpu) VALUES (3, 4, 0), (3, 4, 1)";
    writeRun(folder / "a", GetParam(), run);
    writeRun(folder / "b", GetParam(), run);
    const Trace trace = loadTrace(std::vector<TraceSource>{{folder / "a"}, {folder / "b"}});
    EXPECT_THAT(trace.catalog().processes(),
                AllOf(testing::SizeIs(2), Each(testing::Field(&Process::pid, 1))));
    EXPECT_EQ(trace.gpuProcesses().size(), 4U);
}

TEST_P(Databases, Pitfall17GraphNodesShareTheirLaunch) {
    writeRun(path, GetParam(),
             "INSERT INTO name VALUES (3, 'cudaGraphLaunch');"
             "INSERT INTO call SELECT 100 + 1000 * i, 110 + 1000 * i, i + 1, 3, 1, 311 FROM n LIMIT 2;"
             "INSERT INTO kernel (start, end, correlation, node) SELECT 200 + i / 3 * 1000 + i % 3 * 20,"
             "  210 + i / 3 * 1000 + i % 3 * 20, i / 3 + 1, i % 3 + 1 FROM n LIMIT 6");
    const Trace trace = loadTrace(path);
    std::vector<Nanos> launches;
    for (const Kernel& kernel : trace.gpuProcess(0).kernels()) {
        launches.push_back(trace.gpuProcess(0).callOf(kernel)->start);
    }
    EXPECT_THAT(launches, ElementsAre(100, 100, 100, 1100, 1100, 1100));
}

TEST_P(Databases, Pitfall18AnUnfamiliarLaunchStillLinks) {
    writeRun(path, GetParam(),
             "INSERT INTO name VALUES (3, 'cuStartSomethingNew'); INSERT INTO call VALUES (100, 110, 9, 3, "
             "1, 99999);"
             "INSERT INTO kernel (start, end, correlation) VALUES (120, 130, 9)");
    const Trace trace = loadTrace(path);
    EXPECT_EQ(trace.gpuProcess(0).callOf(trace.gpuProcess(0).kernels()[0]), trace.host(0).calls().data());
}

TEST_P(Databases, Pitfall19HolesDespiteQueuedLaunchesAreNotIdleness) {
    // All is launched at once. After every ten kernels comes a hole of 1.99 ms.
    const Report report = reportOnRun(
        "INSERT INTO call (start, end, correlation) SELECT 1000 + 4000 * i, 4000 + 4000 * i, i + 1 FROM n "
        "LIMIT 400;"
        "INSERT INTO kernel (start, end, correlation) SELECT 10000 + 201000 * i + i / 10 * 1990000,"
        "  210000 + 201000 * i + i / 10 * 1990000, i + 1 FROM n LIMIT 400");
    const Table& gaps = *report.table("gaps");
    EXPECT_EQ(gaps.cell(gaps.rows.at(0), "cause"), Cell("untraced_tenant"));
    EXPECT_GT(numbersIn(report, "gaps", "total_ns").at(0), 39 * 1'800'000);
    EXPECT_THAT(jsonOf(*report.table("findings")),
                AllOf(HasSubstr("untraced_tenant"), HasSubstr("seems to be")));
}

TEST_P(Databases, OpenUnderAnyName) {
    const std::string usual = jsonOf(reportOnRun(kManyKernels));
    fs::create_directory(folder / "mes données #1");
    for (const char* name : {"été 100%41?mode=rw&vfs=x#.json", "file:a'b\".txt", ":memory:", "\xE9.gz"}) {
        fs::copy_file(path, folder / "mes données #1" / name);
        EXPECT_EQ(jsonOf(reportOn(folder / "mes données #1" / name)), usual) << name;
    }
}

TEST_F(Files, LogsMayHaveAByteOrderMarkWindowsLineEndsAndAnyName) {
    path = folder / "été 100%?#.sqlite";
    for (const std::string_view log : {kTegrastatsLog, kTrtexecLog}) {
        std::string windows = "\xEF\xBB\xBF";
        for (const char letter : log) {
            windows += letter == '\n' ? "\r\n" : std::string(1, letter);
        }
        EXPECT_EQ(jsonOf(reportOnText(windows)), jsonOf(reportOnText(log)));
    }
}

TEST_F(Files, ALogThatIsCutOrHasZerosKeepsItsWholeLines) {
    const std::string log(kTegrastatsLog);
    const Report cut = reportOnText(log.substr(0, log.size() - 40));
    EXPECT_EQ(std::pair(cut.counts.samples, cut.complete), std::pair(std::int64_t{2}, false));
    EXPECT_TRUE(reportOnText(log.substr(0, log.size() - 1)).complete);
    const std::size_t second = log.find('\n') + 1;
    EXPECT_EQ(
        reportOnText(log.substr(0, second) + std::string(50'000, '\0') + log.substr(second)).counts.samples,
        3);
}

TEST_P(Databases, CutAnywhereKeepOnlyWholeRows) {
    writeRun(path, GetParam(), kManyKernels);
    const std::string whole = readFile(path);
    std::size_t kept = 0;
    for (std::size_t length = whole.size() - 6000; length < whole.size(); length += 333) {
        writeFile(path, whole.substr(0, length));
        const Trace trace = loadTrace(path);
        EXPECT_FALSE(trace.catalog().complete());
        EXPECT_THAT(trace.catalog().problems(), ElementsAre(testing::Field(&Problem::kind, "truncated")));
        const auto kernels = trace.gpuProcess(0).kernels();
        EXPECT_GE(kernels.size(), kept);
        kept = kernels.size();
        EXPECT_EQ(spanOf(kernels.back()),
                  (Span{900 + 100 * std::ssize(kernels), 950 + 100 * std::ssize(kernels)}));
    }
    EXPECT_THAT(kept, AllOf(testing::Gt(500U), testing::Lt(600U)));
}

TEST_F(Files, ARecordingThatLostItsNamesKeepsItsKernels) {
    writeRun(path, Format::Sscope, kManyKernels,
             "UPDATE strings SET text = printf('%.9000c', 'k') WHERE id = 1");
    fs::resize_file(path, fs::file_size(path) - 3000);
    const Report report = reportOn(path);
    EXPECT_EQ(report.counts.kernels, 600);
    EXPECT_THAT(textOf(report), HasSubstr("(unnamed)"));
}

/// Copies of a database that a writer was still using, in a folder that the reader cannot change.
class LeftBehind : public Databases {
protected:
    void copyWhile(const std::string& sql, std::initializer_list<const char*> suffixes) {
        writeRun(path, GetParam(), kManyKernels);
        const sqlite::Database writer = writableDatabase(path);
        writer.execute(fmt::format(fmt::runtime(sql), kernelTableOf(GetParam())));
        fs::create_directory(shelf);
        for (const char* suffix : suffixes) {
            fs::copy_file(path.string() + suffix, copy.string() + suffix);
        }
    }

    Trace loadWithoutRights() {
        constexpr uid_t kNobody = 65534;
        const auto readOnly = static_cast<fs::perms>(0555);
        std::map<fs::path, std::string> before;
        for (const fs::path& file : fs::directory_iterator(shelf)) {
            before[file] = readFile(file);
            fs::permissions(file, readOnly);
        }
        fs::permissions(shelf, readOnly);
        fs::permissions(folder.path(), static_cast<fs::perms>(0755));
        // Root may write anywhere.
        const bool wasRoot = geteuid() == 0 && seteuid(kNobody) == 0;
        std::optional<Trace> trace;
        EXPECT_NO_THROW(trace = loadTrace(copy));
        EXPECT_TRUE(!wasRoot || seteuid(0) == 0);
        fs::permissions(shelf, fs::perms::owner_all);
        for (const fs::path& file : fs::directory_iterator(shelf)) {
            EXPECT_TRUE(readFile(file) == before.at(file)) << file;
        }
        return std::move(trace).value();
    }

    static constexpr const char* kMidWrite = "PRAGMA cache_size = 2; BEGIN; UPDATE {0} SET start = 0";
    fs::path shelf = folder / "shelf";
    fs::path copy = shelf / "copy";
};
INSTANTIATE_TEST_SUITE_P(Of, LeftBehind, kEveryDatabase, formatName);

TEST_P(LeftBehind, InWalMode) {
    copyWhile("PRAGMA journal_mode = WAL", {""});
    EXPECT_EQ(loadWithoutRights().gpuProcess(0).kernels().size(), 600U);
}

TEST_P(LeftBehind, WithRowsThatAreOnlyInTheLog) {
    copyWhile("PRAGMA journal_mode = WAL; INSERT INTO {0} SELECT * FROM {0}", {"", "-wal"});
    EXPECT_EQ(loadWithoutRights().gpuProcess(0).kernels().size(), 1200U);
}

TEST_P(LeftBehind, WithAJournalToRollBack) {
    copyWhile(kMidWrite, {"", "-journal"});
    const Trace trace = loadWithoutRights();
    EXPECT_EQ(trace.gpuProcess(0).kernels().size(), 600U);
    EXPECT_FALSE(trace.catalog().complete());
}

TEST_P(LeftBehind, WithAJournalThatNamesAnotherFileDeletesNothing) {
    copyWhile(kMidWrite, {"", "-journal"});
    const std::string other = folder / "other";
    writeFile(other, "precious");
    const auto word = [](std::size_t value) {
        return std::string{0, 0, static_cast<char>(value >> 8U), static_cast<char>(value)};
    };
    const std::string journal = readFile(copy.string() + "-journal");
    writeFile(copy.string() + "-journal", journal + word(0) + other + word(other.size()) +
                                              word(std::accumulate(other.begin(), other.end(), 0)) +
                                              journal.substr(0, 8));
    EXPECT_EQ(loadTrace(copy).gpuProcess(0).kernels().size(), 600U);
    EXPECT_EQ(readFile(other), "precious");
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
