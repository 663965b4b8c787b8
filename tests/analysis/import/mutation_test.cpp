// Files that are damaged, or made to do harm. Each must give a report or an Error, and nothing else.

#include <sqlite3.h>

#include <random>

#include "collector/events/limits.h"
#include "tests/analysis/import/input_files.h"
#include "tests/support/writable_database.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

/// Two processes that take turns, in frames of a copy, four kernels and a wait.
constexpr const char* kBusyRun = R"sql(
INSERT INTO name VALUES (3, '_Z3addi'), (4, 'cudaMemcpyAsync'), (5, 'cudaStreamSynchronize'), (6, 'frame');
CREATE TEMP TABLE step AS SELECT i + 1 AS id, i % 6 AS part, i / 6 % 2 + 1 AS pid,
    1000000 + i / 12 * 9000000 + i / 6 % 2 * 700000 AS at FROM n LIMIT 72;
INSERT INTO call SELECT at + part * 9000, at + part * 9000 + iif(part = 5, 8000000, 5000), id,
    CASE part WHEN 0 THEN 4 WHEN 5 THEN 5 ELSE 2 END, pid, CASE part WHEN 0 THEN 41 WHEN 5 THEN 131 ELSE 211 END
    FROM step;
INSERT INTO copy SELECT at + 8000, at + 90000, id, 1 << 20, pid, 0, 7 FROM step WHERE part = 0;
INSERT INTO kernel SELECT at + part * 1500000, at + part * 1500000 + 1400000, id, part % 2 * 2 + 1, pid, 0,
    7 + part / 4, 0 FROM step WHERE part BETWEEN 1 AND 4
)sql";

constexpr const char* kMoreOfNsys = R"sql(
CREATE TABLE NVTX_EVENTS AS SELECT at AS start, at + 8500000 AS end, 59 AS eventType, pid << 24 | pid AS globalTid,
    'frame' AS text, 0 AS domainId FROM step WHERE part = 0;
CREATE TABLE GPU_CONTEXT_SWITCH_EVENTS AS SELECT 1000000 + (i + 1) / 2 * 2000000 + i % 2 * -80000 AS timestamp,
    8 - i % 2 AS tag, i / 2 % 2 + 1 << 24 AS globalPid, 0 AS gpuId, 1 AS contextId FROM n LIMIT 56;
CREATE TABLE TARGET_INFO_GPU AS SELECT 0 AS id, 'GPU' AS name, 0 AS isDiscrete, 8 AS computeMajor, 16 AS smCount,
    48 AS maxWarpsPerSm, 16 AS maxBlocksPerSm, 65536 AS maxRegistersPerSm, 99000 AS maxShmemPerSm, 2 AS asyncEngines;
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION AS SELECT start, end, pid << 24 AS globalPid, 1 AS contextId,
    7 AS streamId, correlation AS correlationId, 1 AS eventId FROM call WHERE name = 5;
CREATE TABLE CUDA_UM_GPU_PAGE_FAULT_EVENTS AS SELECT start, start + 90000 AS end, pid << 24 AS globalPid,
    start AS address, 1 AS faultAccessType FROM kernel LIMIT 5;
CREATE TABLE PROFILER_OVERHEAD AS SELECT start, end, pid << 24 | pid AS globalTid, 6 AS nameId FROM call LIMIT 2;
)sql";

constexpr const char* kMoreOfNvprof = R"sql(
CREATE TABLE CUPTI_ACTIVITY_KIND_MARKER AS SELECT at + part * 1700000 AS timestamp, iif(part, 4, 2) AS flags,
    at AS id, 2 AS objectKind, x'0100000001000000' AS objectId, 6 AS name FROM step WHERE part % 5 = 0 AND pid = 1;
CREATE TABLE CUPTI_ACTIVITY_KIND_DEVICE AS SELECT 0 AS id, 1 AS name, 7 AS computeCapabilityMajor,
    8 AS numMultiprocessors, 64 AS maxWarpsPerMultiprocessor, 32 AS maxBlocksPerMultiprocessor,
    65536 AS maxRegistersPerMultiprocessor, 98304 AS maxSharedMemoryPerMultiprocessor;
CREATE TABLE CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER AS SELECT start, start + 90000 AS end, start AS address,
    4096 AS value, rowid % 8 + 1 AS counterKind, 1 AS flags, 0 AS srcId, 0 AS dstId FROM kernel LIMIT 16;
)sql";

constexpr const char* kMoreOfSscope = R"sql(
UPDATE gpus SET integrated = 1, sm_count = 16, max_warps_per_sm = 48, max_blocks_per_sm = 16,
    registers_per_sm = 65536, shared_bytes_per_sm = 99000, concurrent_managed_access = 0;
INSERT INTO facts VALUES (NULL, 'clock', 'monotonic_raw'), (NULL, 'wall_clock_offset_ns', '5'), (0, 'um_mode', 'tracked');
INSERT INTO problems VALUES ('dropped_records', 3, 'Lost.'), ('dropped_records', 4, 'Lost.');
INSERT INTO range_events SELECT at, 8500000, pid - 1, 6, 0, 0, 0 FROM step WHERE part = 0;
INSERT INTO counters SELECT i, i + 1, 'a', 'sysfs', '', NULL, NULL FROM n LIMIT 13;
INSERT INTO sample_events SELECT 1000000 + i / 13 * 12000000, i % 13, 900000 + i FROM n LIMIT 65;
INSERT INTO memory_events SELECT at + part, 0, pid - 1, CASE part WHEN 0 THEN 9 WHEN 1 THEN 12 WHEN 5 THEN 17 ELSE 15 END,
    iif(part, 16, 13), 4096, 1 << 24, NULL, pid - 1, NULL, id, 1 FROM step WHERE part > 1 OR id < 12;
INSERT INTO job_events SELECT at + 5000, 3000000, at, pid - 1, 1, 1, id FROM step WHERE part = 0;
INSERT INTO layers VALUES (0, 'a', 4, 8000, 2000, 1), (0, 'b', 4, 4000, 1000, 0);
)sql";

class Mutator {
public:
    explicit Mutator(std::uint32_t seed) : random_(seed) {}

    std::string changeBytes(std::string bytes) {
        for (std::size_t count = 1 + below(6); count > 0; --count) {
            const std::size_t at = below(bytes.size());
            switch (below(12)) {
                case 0: bytes.resize(at + 1); break;
                case 1: bytes.insert(at, bytes.substr(below(bytes.size()), below(200))); break;
                case 2: bytes.replace(at, 8, 8, pick({'\0', '\xFF', '\x7F', '9'})); break;
                default: bytes[at] = static_cast<char>(random_());
            }
        }
        return bytes;
    }

    std::string changeNumbers(std::string text) {
        for (std::size_t count = 1 + below(4); count > 0; --count) {
            const std::size_t at =
                std::min(text.find_first_of("0123456789", below(text.size())), text.size());
            text.replace(
                at, text.find_first_not_of("0123456789.", at) - at,
                pick({"0", "-1", "99999999", "30000000000", "9e13", "1e400", "1e-400", "nan", "", "1970"}));
        }
        return text;
    }

    void changeCells(const fs::path& path) {
        for (std::size_t count = 1 + below(3); count > 0; --count) {
            const auto [table, column] = pickColumn(path);
            const char* value = pick({"NULL",
                                      "0",
                                      "-1",
                                      "1",
                                      "'x'",
                                      "x'FF00'",
                                      "1e300",
                                      "2147483647",
                                      "-2147483648",
                                      "4294967295",
                                      "1 << 47",
                                      "1 << 54",
                                      "(1 << 62) - 2",
                                      "-(1 << 61)",
                                      "1 << 63",
                                      "~(1 << 63)",
                                      "{0} + 1",
                                      "-{0}",
                                      "{0} * 1000",
                                      "{0} * 100000000",
                                      "{0} / 1000",
                                      "{0} + (1 << 54)",
                                      "{0} + (1 << 61)"});
            attempt(path, fmt::format("UPDATE {} SET {} = {} WHERE rowid % {} = 0", table, column,
                                      fmt::format(fmt::runtime(value), column), pick({1, 1, 2, 7, 23})));
        }
    }

    void changeSchema(const fs::path& path) {
        const auto [table, column] = pickColumn(path);
        const char* change = pick(
            {"DROP TABLE {0}", "DELETE FROM {0}", "ALTER TABLE {0} DROP COLUMN {1}",
             "ALTER TABLE {0} RENAME TO {0}_V2", "INSERT INTO {0} SELECT * FROM {0}",
             "CREATE INDEX i ON {0} ({1} DESC, abs({1}))",
             "ALTER TABLE {0} RENAME TO old; CREATE VIEW {0} AS SELECT * FROM old",
             "ALTER TABLE {0} RENAME COLUMN {1} TO old; ALTER TABLE {0} ADD COLUMN {1} AS (old + 1)",
             ("PRAGMA writable_schema = ON; UPDATE sqlite_master SET rootpage = rootpage + 1 WHERE name "
              "= '{0}'"),
             ("PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = substr(sql, 1, 40) WHERE name "
              "= '{0}'")});
        attempt(path, fmt::format(fmt::runtime(change), table, column));
    }

private:
    std::size_t below(std::size_t bound) { return random_() % bound; }
    template <class Value>
    Value pick(std::initializer_list<Value> values) {
        return values.begin()[below(values.size())];
    }

    std::pair<std::string, std::string> pickColumn(const fs::path& path) {
        const sqlite::Database database = writableDatabase(path);
        sqlite::Statement row(database,
                              "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c");
        std::vector<std::pair<std::string, std::string>> columns;
        while (row.step()) {
            columns.emplace_back(row.text(0), sqlite::quotedName(row.text(1)));
        }
        return columns[below(columns.size())];
    }

    /// A constraint may forbid the change.
    static void attempt(const fs::path& path, const std::string& sql) {
        writableDatabase(path).tryToExecute("PRAGMA synchronous = OFF;" + sql);
    }

    std::mt19937 random_;
};

class Damaged : public testing::Test {
protected:
    /// --gtest_repeat with --gtest_shuffle tries further seeds.
    template <class Damage>
    void survive(const std::string& original, int seeds, Damage damage) {
        const int first =
            testing::GTEST_FLAG(shuffle) ? testing::UnitTest::GetInstance()->random_seed() * seeds : 0;
        int reports = 0;
        for (int seed = first; seed < first + seeds; ++seed) {
            SCOPED_TRACE(seed);
            Mutator mutator(seed);
            writeFile(path, original);
            damage(mutator);
            try {
                const Report report = reportOn(path);
                EXPECT_THAT(textOf(report) + jsonOf(report), HasSubstr("\"problems\""));
                ++reports;
            } catch (const Error& error) {
                EXPECT_THAT(error.what(), HasSubstr(path.string()));
            }
        }
        EXPECT_GT(reports, 0);
    }

    void expectRefusal(const std::string& cause) const {
        EXPECT_THAT([&] { loadTrace(path); }, testing::ThrowsMessage<Error>(HasSubstr(cause)));
    }

    TempDir folder;
    fs::path path = folder / "run";
};

class DamagedDatabase : public Damaged, public testing::WithParamInterface<Format> {
protected:
    void SetUp() override {
        const std::array more{kMoreOfNsys, kMoreOfNvprof, kMoreOfSscope};
        writeRun(path, GetParam(), kBusyRun, more.at(static_cast<std::size_t>(GetParam())));
        whole = readFile(path);
    }

    /// Our own files must have every table and column; of other tools' we take what there is.
    void expectNoKernelsAfter(const char* sql) {
        writeFile(path, whole);
        execute(path, fmt::format(fmt::runtime(sql), kernels));
        if (GetParam() == Format::Sscope) {
            expectRefusal("is damaged");
        } else {
            EXPECT_EQ(reportOn(path).counts.kernels, 0) << sql;
        }
    }

    std::string whole;
    std::string kernels = kernelTableOf(GetParam());
};
INSTANTIATE_TEST_SUITE_P(Of, DamagedDatabase, kEveryDatabase, formatName);

TEST_F(Damaged, LogsInTheirBytesAndNumbers) {
    for (const std::string& log : {std::string(kTegrastatsLog), std::string(kTrtexecLog)}) {
        survive(log, 25, [&](Mutator& mutator) { writeFile(path, mutator.changeBytes(log)); });
        survive(log, 25, [&](Mutator& mutator) { writeFile(path, mutator.changeNumbers(log)); });
    }
}

TEST_P(DamagedDatabase, InItsBytes) {
    survive(whole, 15, [&](Mutator& mutator) { writeFile(path, mutator.changeBytes(whole)); });
}

TEST_P(DamagedDatabase, InItsCells) {
    survive(whole, 25, [&](Mutator& mutator) { mutator.changeCells(path); });
}

TEST_P(DamagedDatabase, InItsSchema) {
    survive(whole, 12, [&](Mutator& mutator) { mutator.changeSchema(path); });
}

TEST_P(DamagedDatabase, RunsNoViewVirtualTableOrGeneratedColumn) {
    expectNoKernelsAfter(
        "DROP TABLE {0}; CREATE VIEW {0} AS WITH RECURSIVE c(start) AS (SELECT 1 UNION ALL SELECT start + 1 "
        "FROM c) "
        "SELECT start, start + 1 AS end, 1 AS duration FROM c");
    // The bundles' SQLite has no kind of virtual table that a file could hold.
    if (sqlite3_compileoption_used("ENABLE_RTREE") != 0) {
        expectNoKernelsAfter(
            "DROP TABLE {0}; CREATE VIRTUAL TABLE {0} USING rtree (id, start, end);"
            "INSERT INTO {0} VALUES (1, 2, 3)");
    }
    expectNoKernelsAfter(
        "ALTER TABLE {0} RENAME COLUMN start TO old; ALTER TABLE {0} ADD COLUMN start AS (old)");
}

TEST_P(DamagedDatabase, WithTriggersAndViewsOfItsOwnReadsAsWithout) {
    const std::string usual = jsonOf(reportOn(path));
    execute(path,
            fmt::format("CREATE TRIGGER t AFTER UPDATE ON {0} BEGIN DELETE FROM {0}; END;"
                        "CREATE VIEW v AS SELECT load_extension('x'); CREATE INDEX i ON {0} (abs(start));"
                        "CREATE TABLE \"a\"\"; DROP\" (b, c AS (b)); ANALYZE",
                        kernels));
    EXPECT_EQ(jsonOf(reportOn(path)), usual);
}

TEST_P(DamagedDatabase, WhosePagesFormAnEndlessTableIsRefused) {
    // Each of eight inner pages leads a hundred times to the next, and the last to a page of rows.
    constexpr std::size_t kPage = 1024;
    constexpr int kLevels = 8;
    execute(path, fmt::format("DELETE FROM {} WHERE rowid > 5; VACUUM", kernels));
    const std::size_t root =
        writableDatabase(path).integer("SELECT rootpage FROM sqlite_master WHERE name = '" + kernels + "'");
    std::string bytes = readFile(path);
    const std::string rows = bytes.substr((root - 1) * kPage, kPage);
    const auto innerPage = [&](std::size_t child) {
        const std::string pointer{0, 0, 0, static_cast<char>(child)};
        std::string page = std::string{5, 0, 0, 0, 100, 2, 0, 0} + pointer;
        for (int cell = 0; cell < 100; ++cell) {
            page += std::string{2, 0};
        }
        page.resize(kPage);
        return page.replace(512, 5, pointer + '\1');
    };
    bytes.replace((root - 1) * kPage, kPage, innerPage(bytes.size() / kPage + 1));
    for (int level = 1; level < kLevels; ++level) {
        bytes += innerPage(bytes.size() / kPage + 2);
    }
    bytes += rows;
    bytes[31] = static_cast<char>(bytes.size() / kPage);
    writeFile(path, bytes);
    expectRefusal("more than a file of its size can hold");
}

TEST_F(Damaged, RowsThatShareALongDefaultAreRefused) {
    writeRun(path, Format::Nsys, "",
             fmt::format("DROP TABLE StringIds; CREATE TABLE StringIds AS SELECT i AS id FROM n;"
                         "ALTER TABLE StringIds ADD COLUMN value DEFAULT '{}'",
                         std::string(20'000, 'x')));
    expectRefusal("more than a file of its size can hold");
}

TEST_P(DamagedDatabase, BeyondALimitIsRefused) {
    writeRun(path, GetParam(), "INSERT INTO kernel (start, end, gpu) SELECT 1, 2, i FROM n LIMIT 1025");
    expectRefusal("more than 1024 GPUs");
    writeRun(path, GetParam(), "INSERT INTO kernel (start, end) SELECT 1, 1 << 54 FROM n LIMIT 600");
    expectRefusal("days of events");
    writeRun(path, GetParam(), "INSERT INTO copy (start, end, bytes) SELECT 1, 2, 1 << 48 FROM n");
    expectRefusal("PiB");
    writeRun(path, GetParam(),
             fmt::format("INSERT INTO name VALUES (3, zeroblob({}))", limits::kTextBytes.most + 1));
    expectRefusal("bytes in one name");
}

TEST_P(DamagedDatabase, LosesCopiesOfImpossibleSizes) {
    writeRun(path, GetParam(),
             "INSERT INTO copy (start, end, bytes) VALUES (1, 2, -1), (1, 2, 1 << 60), (1, 2, 8)");
    EXPECT_THAT(problemsOf(reportOn(path)), ElementsAre("invalid_values 2"));
}

TEST_F(Damaged, ManyProcessesMayUseAGpuInTurnButNotAtOnce) {
    writeRun(path, Format::Nsys,
             "INSERT INTO kernel (start, end, pid) SELECT i + 1, i + 2, i FROM n LIMIT 513");
    EXPECT_EQ(loadTrace(path).gpuProcesses().size(), 513U);
    execute(path, "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET end = 1000");
    expectRefusal("on one GPU at a time");
}

TEST_F(Damaged, LogsMeetTheirLimits) {
    std::string sensors;
    for (std::size_t sensor = 0; sensor <= limits::kCounters.most; ++sensor) {
        sensors += fmt::format("RAM 1/9MB zone{}@40C\n", sensor);
    }
    writeFile(path, sensors);
    expectRefusal("counters");
    writeFile(path,
              fmt::format("RAM 1/9MB {}@40C\n{}", std::string(limits::kLongestLine, 'z'), kTegrastatsLog));
    EXPECT_THAT(problemsOf(reportOn(path)), ElementsAre("skipped_lines 1"));
    writeFile(path, fmt::format("{}{{\"a\":{}\n", kTrtexecLog, std::string(100'000, '[')));
    EXPECT_THAT(problemsOf(reportOn(path)), testing::Contains("skipped_lines 1"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
