#include "tests/support/query.h"

#include <fmt/format.h>

#include <random>

#include "analysis/io/load/load_trace.h"
#include "collector/base/progress.h"
#include "collector/store/store_writer.h"
#include "tests/analysis/ranges/asking.h"
#include "tests/support/files.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Query, HasTheSameTablesAndViewsAsTheFile) {
    const std::filesystem::path sample = sourcePath("tests/data/format-3.sscope");
    const Analysis analysis = analyse(loadTrace(sample));
    std::istringstream names(query(sample, "SELECT name FROM sqlite_master"));
    for (std::string name; std::getline(names, name);) {
        const std::string columns = "SELECT name FROM pragma_table_info('" + name + "')";
        EXPECT_EQ(ask(analysis, columns), query(sample, columns)) << name;
    }
    for (const std::string view :
         {"kernels", "copies", "memsets", "calls", "ranges", "operators", "graph_nodes", "switches",
          "unified_memory", "device_memory", "samples", "jobs"}) {
        const std::string row = query(
            sample, "SELECT group_concat('quote(' || name || ')', ' || '' '' || ') FROM pragma_table_info('" +
                        view + "')");
        const std::string all = fmt::format("SELECT hex({}) FROM {} ORDER BY 1", row, view);
        EXPECT_EQ(ask(analysis, all), query(sample, all)) << view;
        EXPECT_NE(query(sample, all), "") << view;
        // DuckDB takes a column without a type for a BLOB.
        EXPECT_EQ(query(sample, "SELECT name FROM pragma_table_info('" + view + "') WHERE type = ''"), "")
            << view;
    }
}

TEST(Query, IndexesGiveWhatAPlainScanOfTheFileGives) {
    const TempDir folder;
    StoreWriter writer(folder / "trace");
    Scene scene(writer);
    std::mt19937 random(11);
    for (int index = 0; index < 300; ++index) {
        const auto time = [&] { return static_cast<Nanos>(2 + random() % 3000); };
        const Nanos start = time();
        scene.kernel(1 + index % 2, start, start + time() / 60,
                     {index % 3 == 0 ? "Add" : "add", index, 0, time()});
        if (const Nanos opened = time(); index % 3 == 0) {
            scene.range(1 + index % 2, opened, opened + time() / (index % 10 == 0 ? 1 : 50),
                        index % 4 == 0 ? "Add" : "7");
        }
    }
    writer.finish();
    const Analysis analysis = analyse(loadTrace(folder / "trace"));
    for (const std::string from :
         {"kernels k JOIN calls c USING (process, correlation)",
          "ranges c LEFT JOIN kernels k ON k.start_ns = c.start_ns",
          "ranges c CROSS JOIN kernels k ON k.start_ns >= c.start_ns AND k.end_ns <= c.end_ns",
          "kernels k CROSS JOIN ranges c ON k.start_ns >= c.start_ns AND k.start_ns < c.end_ns",
          "kernels k JOIN kernels c ON k.start_ns < c.end_ns AND k.end_ns > c.start_ns",
          "kernels k JOIN ranges c ON k.name = c.name",
          "ranges c CROSS JOIN kernels k ON k.name = c.name COLLATE NOCASE",
          "kernels k, ranges c WHERE c.name = 7 AND k.end_ns BETWEEN 100.5 AND '900' AND k.start_ns > 1e2",
          "kernels k, ranges c WHERE k.correlation IN (3, 5.0, '9', NULL) AND c.end_ns > 2900",
          "kernels k, ranges c WHERE (k.correlation IN (3, 5) OR k.start_ns < 50) AND c.end_ns > 2900"}) {
        const std::string sql = "SELECT count(*), sum(k.start_ns * c.end_ns) FROM " + from;
        EXPECT_EQ(ask(analysis, sql), query(folder / "trace", sql)) << from;
    }
}

TEST(Query, AJoinByTimeOrCorrelationScansOnlyOneTable) {
    Scene scene;
    for (Nanos time = 10; time < 5000; time += 10) {
        scene.range(1, time, time + 9, "step").kernel(1, time + 5, time + 6, {.launchedAt = time + 2});
    }
    const Analysis analysis = analyse(scene.finish());
    const auto planOf = [&](const std::string& from) {
        return ask(analysis, "EXPLAIN QUERY PLAN SELECT 1 FROM " + from);
    };
    EXPECT_THAT(planOf("ranges r CROSS JOIN calls c ON c.tid = r.tid AND c.start_ns >= r.start_ns AND "
                       "c.start_ns < r.end_ns"),
                testing::ContainsRegex("INDEX 0:(sm|ms)"));
    EXPECT_THAT(planOf("calls c LEFT JOIN ranges r ON c.start_ns >= r.start_ns AND c.start_ns < r.end_ns AND "
                       "c.tid = r.tid"),
                testing::ContainsRegex("INDEX 0:(em|me)"));
    EXPECT_THAT(planOf("kernels CROSS JOIN calls USING (correlation, process)"), HasSubstr("INDEX 7:="));
}

TEST(Query, AMistakeNamesTheNearestTableOrColumn) {
    for (const auto& [given, message] : std::initializer_list<std::pair<std::string, std::string>>{
             {"SELECT * FROM kernel", "no such table: kernel. The nearest is kernels;"},
             {"SELECT * FROM report_layer", "The nearest is report_layers;"},
             {"SELECT k.duration FROM kernels k",
              "no such column: k.duration. The nearest is duration_ns, of kernels;"},
             {"SELECT \"nmae\" FROM Calls", "The nearest is name, of calls;"},
             {"SELECT FROM", "syntax error"},
             {"SELECT 1; SELECT 2", "more than one statement"},
             {" -- nothing", "is empty"}}) {
        EXPECT_THAT([sql = given] { checkQuery(sql); }, ThrowsMessage<Error>(HasSubstr(message)));
    }
    EXPECT_NO_THROW(checkQuery("PRAGMA table_info(kernels); -- its columns"));
}

TEST(Query, WritesNothing) {
    const TempDir folder;
    const std::string file = "'" + (folder / "new").string() + "'";
    const Analysis analysis = analyse(Scene().finish());
    for (const std::string& sql : std::vector<std::string>{
             "DELETE FROM kernels", "UPDATE processes SET pid = 1", "DELETE FROM stream_owners",
             "CREATE TEMP TABLE t (a)", "DROP TABLE calls", "PRAGMA query_only = OFF",
             "ATTACH " + file + " AS other", "VACUUM INTO " + file}) {
        EXPECT_THAT([&] { ask(analysis, sql); }, ThrowsMessage<Error>(HasSubstr("read-only"))) << sql;
    }
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(Query, StopsWhenItIsCancelled) {
    Progress progress;
    const ProgressScope scope(&progress);
    const Analysis analysis = analyse(Scene().finish());
    EXPECT_THROW(
        answerQuery(analysis,
                    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n",
                    RowFormat::Csv, [&](std::string_view) { progress.isCancelled = true; }),
        Cancelled);
}

TEST(Query, TextStaysTextInEachFormat) {
    const Analysis analysis = analyse(Scene().finish());
    const std::string sql =
        "SELECT '=1\"' || char(27) AS \"a.b\", 0.1 + 0.2 AS n, 9e999 AS n UNION ALL SELECT '', 12, NULL";
    EXPECT_EQ(answerOf(analysis, sql, RowFormat::Csv),
              "\"a.b\",n,n_2\n\"'=1\"\"\uFFFD\",0.30000000000000004,\n\"\",12,\n");
    EXPECT_THAT(answerOf(analysis, sql, RowFormat::Json),
                testing::AllOf(testing::StartsWith("[\n  {\"a.b\": \"=1\\\""),
                               testing::EndsWith("{\"a.b\": \"\", \"n\": 12, \"n_2\": null}\n]\n")));
    EXPECT_EQ(answerOf(analysis, "SELECT 'ab' AS t, 100 AS n UNION ALL SELECT 'c', 2", RowFormat::Text),
              "t     n\nab  100\nc     2\n");
    EXPECT_EQ(answerOf(analysis, "SELECT * FROM kernels", RowFormat::Json), "[]\n");
}

TEST(Query, HasEveryTableOfTheReport) {
    const Analysis analysis = analyse(loadTrace(sourcePath("tests/data/format-3.sscope")));
    for (const Table& table : buildReport(analysis, kAllTime, allTableNames()).tables) {
        EXPECT_EQ(ask(analysis, "SELECT count(*) FROM REPORT_" + table.name),
                  std::to_string(table.rows.size()))
            << table.name;
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
