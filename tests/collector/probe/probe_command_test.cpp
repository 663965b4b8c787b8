// `slicescope probe` from end to end, on a stand-in driver that plays a round robin.

#include <gmock/gmock.h>
#include <rapidjson/document.h>

#include <algorithm>
#include <set>

#include "collector/probe/memory_probe.h"
#include "tests/support/files.h"
#include "tests/support/query.h"
#include "tests/support/shell.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

namespace fs = std::filesystem;
using test::Outcome;
using test::shellWord;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Probe : public testing::Test {
protected:
    std::string inFolder(const std::string& variables) const {
        return "cd " + shellWord(folder.path()) + " && export STAND_IN_SEAT_FOLDER=. LD_LIBRARY_PATH=" +
               shellWord(test::buildPath("tests/doubles/driver")) + " " + variables + " && ";
    }
    Outcome run(const std::string& variables, const std::string& arguments) const {
        return test::runShell(inFolder(variables) + slicescope + " " + arguments);
    }
    /// On one line, as wrapping may break a phrase anywhere.
    std::string text(const std::string& variables, const std::string& arguments = "") const {
        Outcome outcome = run(variables, "probe " + arguments);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        std::ranges::replace(outcome.out, '\n', ' ');
        return outcome.out;
    }

    void expectSlice(const std::string& variables, const std::string& arguments, double sliceUs,
                     double toleranceUs) {
        report.Parse(run(variables, arguments + " --format json").out.c_str());
        ASSERT_TRUE(report.IsObject());
        const rapidjson::Value& slice = report["gpus"][0]["time_slice"];
        ASSERT_STREQ(slice["source"].GetString(), "measured") << slice["reason"].GetString();
        EXPECT_NEAR(slice["slice_ns"].GetDouble() / 1000, sliceUs, toleranceUs);
        EXPECT_NEAR(slice["switch_ns"].GetDouble() / 1000, 80, toleranceUs);
        EXPECT_GE(slice["samples"].GetInt(), 20);
    }

    void expectFails(const std::string& variables, const testing::Matcher<std::string>& message,
                     const std::string& arguments = "") const {
        const Outcome outcome = run(variables, "probe -o trace.sscope " + arguments);
        EXPECT_EQ(outcome.status, 1);
        EXPECT_EQ(outcome.out, "");
        EXPECT_THAT(outcome.err, message);
        EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1);
        for (const fs::directory_entry& entry : fs::directory_iterator(folder.path())) {
            EXPECT_THAT(entry.path().filename(), Not(HasSubstr("sscope")));
            if (entry.is_symlink()) {
                EXPECT_FALSE(fs::exists("/proc" / fs::read_symlink(entry))) << "a process was left behind";
            }
        }
    }

    const std::string slicescope = shellWord(test::buildPath("bin/slicescope"));
    test::TempDir folder;
    rapidjson::Document report;
};

// The stand-in's dead time is 160 µs, of which half belongs to the slice.

TEST_F(Probe, TellsTheSliceTheSmsAndWhatToPassToReport) {
    EXPECT_THAT(
        text("STAND_IN_RUNNING_US=2920"),
        AllOf(HasSubstr("took turns on GPU 0 (Stand-in GPU)"), HasSubstr("The time slice is 3.00 ms"),
              testing::ContainsRegex("0-15 .* 0-15 "), testing::ContainsRegex("report --slice (299|300).us"),
              Not(HasSubstr("third")), Not(HasSubstr("ticks")), Not(HasSubstr("short blocks"))));
}

TEST_F(Probe, MeasuresTheShortestSliceOnTheCoarsestClock) {
    ASSERT_NO_FATAL_FAILURE(expectSlice("STAND_IN_RUNNING_US=420 STAND_IN_TICK_US=32", "probe", 500, 32));
    EXPECT_EQ(report["probe"][0]["clock_step_ns"].GetInt(), 32'000);
    EXPECT_THAT(report["answer"][1].GetString(), HasSubstr("ticks only every 32.0 µs"));
}

TEST_F(Probe, MeasuresTheLongestSlice) { expectSlice("STAND_IN_RUNNING_US=49920", "probe", 50'000, 3); }

TEST_F(Probe, UsesShortBlocksWhereABlockCannotBePreempted) {
    ASSERT_NO_FATAL_FAILURE(expectSlice("STAND_IN_RUNNING_US=944 STAND_IN_PREEMPTION=0", "probe", 1024, 20));
    EXPECT_STREQ(report["probe"][0]["mode"].GetString(), "short_blocks");
}

TEST_F(Probe, UsesShortBlocksOnRequest) {
    EXPECT_THAT(text("", "--short-blocks"), AllOf(HasSubstr("in short blocks"), HasSubstr("is 2.08 ms")));
}

TEST_F(Probe, SavesATraceThatGivesTheSameSlice) {
    test::writeFile(folder / "trace.sscope", "precious");
    const Outcome refused = run("", "probe -o trace.sscope");
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.err, HasSubstr("--force"));
    EXPECT_EQ(test::readFile(folder / "trace.sscope"), "precious");

    expectSlice("", "probe -o trace.sscope --force", 2080, 3);
    expectSlice("", "report trace.sscope", 2080, 3);
    EXPECT_EQ(test::query(folder / "trace.sscope", "SELECT value FROM facts WHERE key = 'sm_ids'"),
              "0-15\n0-15");
    EXPECT_EQ(test::query(folder / "trace.sscope", "SELECT complete FROM trace"), "1");
}

TEST_F(Probe, SaysWhyASliceIsTooLongToMeasure) {
    EXPECT_THAT(text("STAND_IN_RUNNING_US=200000"),
                AllOf(HasSubstr("is unknown"), HasSubstr("over 50 ms"), Not(HasSubstr("--slice"))));
}

TEST_F(Probe, SaysThatProcessesRanAtTheSameTime) {
    EXPECT_THAT(text("STAND_IN_SEATS=1"),
                AllOf(HasSubstr("at the same time, as under MPS"), HasSubstr("is unknown"),
                      HasSubstr(" 0-7 "), HasSubstr(" 8-15 "), Not(HasSubstr("--slice"))));
}

TEST_F(Probe, NoticesAThirdProcessAndStillMeasures) {
    ASSERT_NO_FATAL_FAILURE(expectSlice("STAND_IN_SEATS=3", "probe", 2080, 3));
    ASSERT_EQ(report["answer"].Size(), 3);
    EXPECT_THAT(report["answer"][2].GetString(), HasSubstr("A third process took turns too"));
}

TEST_F(Probe, NeedsADriver) {
    // The loader stops at a broken library, so this hides a real driver too.
    test::writeFile(folder / "libcuda.so.1", "");
    expectFails("LD_LIBRARY_PATH=.", AllOf(HasSubstr("cannot load the CUDA driver"), HasSubstr("Install")));
}

TEST_F(Probe, NeedsADevice) {
    expectFails("STAND_IN_FAULT=no_device", HasSubstr("CUDA_VISIBLE_DEVICES"));
    expectFails("", AllOf(HasSubstr("no GPU 1"), HasSubstr("--device 0")), "--device 1");
    expectFails("", HasSubstr("no GPU -1"), "--device -1");
    EXPECT_EQ(run("", "probe --device first").status, 2);
}

TEST_F(Probe, NeedsTheDriversCompiler) {
    expectFails("STAND_IN_FAULT=no_compiler", HasSubstr("PTX compiler"));
}

TEST_F(Probe, ExplainsAnExclusiveGpu) {
    expectFails("STAND_IN_FAULT=exclusive", HasSubstr("compute mode is exclusive"));
}

TEST_F(Probe, ReportsAKernelThatFails) {
    expectFails("STAND_IN_FAULT=lost", HasSubstr("cannot run the kernel on GPU 0: stand-in failure"));
}

TEST_F(Probe, ReportsAChildThatDies) { expectFails("STAND_IN_FAULT=die", HasSubstr("ended early: Killed")); }

TEST_F(Probe, EndsAChildThatHangs) { expectFails("STAND_IN_FAULT=hang", HasSubstr("hangs")); }

TEST_F(Probe, ItsChildrenDieWithIt) {
    // The pipe closes, and lets cat end, only when the last process that holds it has gone.
    const Outcome outcome = test::runShell(
        inFolder("STAND_IN_FAULT=hang") + "{ " + slicescope +
        " probe & until [ -L seat1 ]; do sleep 0.05; done; sleep 0.2; kill -KILL $!; } | timeout 60 cat");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_TRUE(fs::is_symlink(folder / "seat1"));
}

/// On a stand-in that follows a Tegra's rules, with room for buffers up to 1 MiB.
class MemoryProbe : public Probe {
protected:
    void probe(const std::string& variables, const std::string& arguments = "") {
        const Outcome outcome = run(tegra + variables, "probe --memory --format json " + arguments);
        ASSERT_EQ(outcome.status, 0) << outcome.err;
        ASSERT_TRUE(report.Parse(outcome.out.c_str()).IsObject());
    }
    std::set<std::string> valuesOf(const char* list, const char* key) {
        std::set<std::string> values;
        for (const rapidjson::Value& row : report[list].GetArray()) {
            values.insert(row[key].GetString());
        }
        return values;
    }
    std::string coherencyFacts() const {
        return test::query(folder / "trace.sscope",
                           "SELECT value FROM facts WHERE key LIKE 'coherency%' ORDER BY key DESC");
    }

    const std::string tegra =
        "LD_LIBRARY_PATH=" + shellWord(test::buildPath("tests/doubles/memory-probe")) + " ";
};

TEST_F(MemoryProbe, TimesEveryKindAndCalibrates) {
    ASSERT_NO_FATAL_FAILURE(probe("STAND_IN_US_PER_MIB=4000", "-o trace.sscope"));
    const auto trips = report["round_trips"].GetArray();
    ASSERT_EQ(trips.Size(), 15);
    for (unsigned index = 0; index < trips.Size(); ++index) {
        EXPECT_EQ(trips[index]["kernel_ns"].GetInt64(), trips[index]["bytes"].GetInt64() / 4);
        EXPECT_EQ(trips[index]["rank"].GetUint(), index % 5 + 1);
        EXPECT_TRUE(index % 5 == 0 ||
                    trips[index]["total_ns"].GetInt64() >= trips[index - 1]["total_ns"].GetInt64());
        if (index >= 10 && trips[index]["kind"].GetString() == std::string_view("managed")) {
            EXPECT_GE(trips[index]["launch_ns"].GetInt64(), 4'000'000);
        }
    }
    EXPECT_THAT(valuesOf("skipped", "reason"), ElementsAre(HasSubstr("free memory")));
    const std::int64_t perMebibyte = report["memory_probe"][0]["coherency_ns_per_mib"].GetInt64();
    EXPECT_GT(perMebibyte, 2'000'000);
    EXPECT_EQ(coherencyFacts(),
              std::to_string(perMebibyte) + "\n" +
                  std::to_string(report["memory_probe"][0]["coherency_ns_per_launch"].GetInt64()));
}

TEST_F(MemoryProbe, NamesTheOptionThatUsesTheCalibration) {
    EXPECT_THAT(text(tegra + "STAND_IN_US_PER_MIB=1000", "--memory --kinds managed"),
                AllOf(HasSubstr("is managed at every size"), HasSubstr("Skipped 16.0 MiB and 64.0 MiB"),
                      testing::ContainsRegex("report --coherency-cost [0-9]+ns")));
}

TEST_F(MemoryProbe, DoesNotCalibrateWhereMemoryMigrates) {
    ASSERT_NO_FATAL_FAILURE(probe("STAND_IN_CONCURRENT=1", "--kinds managed -o trace.sscope"));
    EXPECT_TRUE(report["memory_probe"][0]["coherency_ns_per_mib"].IsNull());
    EXPECT_EQ(coherencyFacts(), "");
}

TEST_F(MemoryProbe, AllocatesNoManagedMemoryForOtherKinds) {
    ASSERT_NO_FATAL_FAILURE(probe("STAND_IN_FAULT=forbid_managed", "--kinds mapped,copied"));
    EXPECT_THAT(valuesOf("round_trips", "kind"), ElementsAre("copied", "mapped"));
    expectFails(tegra + "STAND_IN_FAULT=forbid_managed", HasSubstr("ended early"),
                "--memory --kinds attached");
}

TEST_F(MemoryProbe, SkipsWhatTheDeviceLacks) {
    ASSERT_NO_FATAL_FAILURE(probe("STAND_IN_MANAGED=0 STAND_IN_MAPPED=0 STAND_IN_FAULT=no_pinned"));
    EXPECT_THAT(valuesOf("round_trips", "kind"), ElementsAre("pageable"));
    EXPECT_THAT(report["answer"][1].GetString(),
                AllOf(HasSubstr("managed and attached: this GPU has no managed memory"),
                      HasSubstr("mapped: this GPU cannot map"),
                      HasSubstr("copied at 1.00 MiB: the driver had no room")));
    EXPECT_THAT(text(tegra + "STAND_IN_FREE_MIB=0", "--memory"), HasSubstr("No buffer could be timed"));
}

TEST_F(MemoryProbe, RefusesWrongResultsAndWrongOptions) {
    expectFails(tegra + "STAND_IN_FAULT=stale", HasSubstr("did not read what the GPU wrote"), "--memory");
    for (const std::string options :
         {"--memory --kinds shared", "--kinds mapped", "--memory --short-blocks"}) {
        EXPECT_EQ(run(tegra, "probe " + options).status, 2) << options;
    }
}

TEST(CoherencyFit, SeparatesTheCostPerByteFromTheFixedOne) {
    std::vector<probe::LaunchCost> costs{{0, 20'000}};
    for (const std::int64_t bytes : probe::kBufferSizes) {
        costs.push_back({bytes, 20'000 + 7000 + bytes / 64});
    }
    EXPECT_EQ(probe::fitCoherencyCost(costs)->perMebibyte, 16'384);
    EXPECT_EQ(probe::fitCoherencyCost(costs)->perLaunch, 7000);
    EXPECT_FALSE(probe::fitCoherencyCost(std::span(costs).first(3)));

    const std::vector<probe::LaunchCost> falling{{0, 900}, {4096, 800}, {probe::kMebibyte, 700}};
    EXPECT_EQ(probe::fitCoherencyCost(falling)->perMebibyte, 0);
    EXPECT_EQ(probe::fitCoherencyCost(falling)->perLaunch, 0);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
