// Real programs on the stand-in driver, each with a planted reason to keep the GPU waiting.

#include "tests/collector/threads/scenes.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using testing::AllOf;
using testing::HasSubstr;

/// The parameter is whether perf events are allowed.
class Threads : public HostScenes, public testing::WithParamInterface<bool> {
protected:
    void SetUp() override {
        if (GetParam() && !hasPerf()) {
            GTEST_SKIP() << "this machine forbids perf_event_open";
        }
        wrapper = GetParam() ? "" : "without_perf ";
    }
};

INSTANTIATE_TEST_SUITE_P(Perf, Threads, testing::Bool(),
                         [](const auto& one) { return one.param ? "allowed" : "forbidden"; });

TEST_P(Threads, CppThatWorksIsFoundByItsInlinedLineOrElseByItsNextCall) {
    record("host_scenes work 0.5", cuptiOption());
    EXPECT_EQ(fact("thread_states"), GetParam() ? "switches" : "polling");
    EXPECT_EQ(callSites(), sitesOfInfer("cpp"));
    if (!GetParam()) {
        EXPECT_EQ(largestGap("state, function, line, seen_by"),
                  "running|infer|" + lineOf("cpp", "launches first") + "|next_call");
        EXPECT_THAT(fact("native_stacks"), HasSubstr("perf_event_open fails"));
        return;
    }
    // The loop's own line comes just before.
    EXPECT_THAT(largestGap(), testing::AnyOf("running|computeFor|" + lineOf("cpp", "computes"),
                                             "running|computeFor|" +
                                                 std::to_string(std::stoi(lineOf("cpp", "computes")) - 1)));
    EXPECT_EQ(ask("SELECT name FROM report_functions WHERE name IN ('main', 'decodeImage') AND total_samples "
                  "> 5 ORDER BY name"),
              "decodeImage\nmain");
}

TEST_P(Threads, CppThatSleepsIsFoundByItsLine) {
    record("host_scenes sleep 0.4");
    EXPECT_EQ(largestGap("state, function, line, within"),
              "asleep|rest|" + lineOf("cpp", "rests") + "|a timer");
    EXPECT_EQ(callSites(), sitesOfInfer("cpp"));
}

TEST_P(Threads, AReadOfADeviceIsAWaitForInputHoweverItsRateWanders) {
    record("host_scenes sensor 0.5");
    EXPECT_EQ(largestGap("cause, state, function, line"),
              "headroom|asleep|grabFrame|" + lineOf("cpp", "grabs"));
    EXPECT_EQ(ask("SELECT paced FROM report_frames LIMIT 1"), "1");
    EXPECT_EQ(ask("SELECT count(*) FROM report_findings WHERE id = 'host_late'"), "0");
}

TEST_P(Threads, PythonThatWorksIsFoundByItsLine) {
    record(inPython("work 0.5"), cuptiOption());
    EXPECT_EQ(largestGap(), "running|log|" + lineOf("py", "dumps"));
    EXPECT_THAT(messageOf("host_late"),
                HasSubstr("for log (host_scenes.py:" + lineOf("py", "dumps") + ")| mostly in json's"));
    EXPECT_EQ(callSites(), sitesOfInfer("py"));
}

TEST_P(Threads, TheHolderOfTheGilIsNamed) {
    record(inPython("gil 0.6"));
    EXPECT_THAT(messageOf("gil_contention"),
                HasSubstr("runs tracker (host_scenes.py:" + lineOf("py", "tracks") + ")"));
}

TEST_P(Threads, AStarvedLoopShowsItsWorkerProcess) {
    record(inPython("starved 1.2"));
    const std::string worker =
        query("SELECT pid FROM processes JOIN facts ON process = id WHERE key = 'worker_of'");
    EXPECT_EQ(largestGap(), "asleep|main|" + lineOf("py", "takes"));
    EXPECT_THAT(messageOf("host_late"),
                AllOf(HasSubstr("starved: its worker process " + worker), HasSubstr("in log (")));
    EXPECT_EQ(ask("SELECT count(*) FROM report_processes"), "1");
}

TEST_P(Threads, ARivalOnTheSameCoreIsNamed) {
    const std::string pinned = "taskset -c " + std::to_string(sched_getcpu()) + " ";
    const auto rival = start(pinned + "sh -c 'touch ready; until [ -e stop ]; do :; done'");
    record(pinned + "host_scenes work 0.8");
    EXPECT_THAT(messageOf("cpu_contention"), HasSubstr("The process sh " + pidOf(*rival) + " had the core"));
    expectEndsWell(*rival);
}

TEST_P(Threads, AnAttachFindsTheSame) {
    const auto target = spawnInPython("sleep 60");
    const Outcome outcome =
        shell(wrapper + "slicescope attach -o trace.sscope --duration 500ms " + pidOf(*target));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(largestGap(), "asleep|größe|" + lineOf("py", "rests"));
    EXPECT_EQ(callSites(), sitesOfInfer("py"));
    expectEndsWell(*target);
}

TEST_F(HostScenes, AnAttachLearnsEachOfManyPlacesAndMistakesNone) {
    const auto target = spawnInPython("many 60");
    const Outcome outcome = shell("slicescope attach -o trace.sscope --duration 1s " + pidOf(*target));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(ask("SELECT count(*), max(line) FROM report_call_sites WHERE kind = 'launch'"), "300|300");
    // A frame is 301 calls, so each line keeps its distance from the calls' numbers.
    EXPECT_EQ(
        query("WITH RECURSIVE walk (number, id) AS (SELECT correlation, stack FROM calls UNION ALL "
              "SELECT number, caller FROM walk JOIN stack_frames USING (id) WHERE kind != 'python') "
              "SELECT count(DISTINCT (number + 301 - line) % 301) FROM walk JOIN stack_frames USING (id) "
              "WHERE kind = 'python'"),
        "1");
    expectEndsWell(*target);
}

TEST_F(HostScenes, ARangeThatTheProgramMarksHasAllItsStacksAfterAnAttach) {
    const auto target = spawnInPython("many 60");
    const Outcome outcome =
        shell("slicescope attach -o trace.sscope --duration 1s --profiler-range --tracer cupti" +
              cuptiOption() + " " + pidOf(*target));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(query("SELECT count(*) >= 300, sum(stack IS NULL) FROM calls WHERE name LIKE '%Launch%'"),
              "1|0");
    expectEndsWell(*target);
}

TEST_F(HostScenes, AnOrdinaryUserGetsStacksToo) {
    if (geteuid() != 0 || std::stoi(readFile("/proc/sys/kernel/perf_event_paranoid")) > 2 || !hasPerf()) {
        GTEST_SKIP() << "it takes root to become another user, and perf events for that user";
    }
    shell("mkdir bin lib && cp " + shellWord(buildPath("bin/slicescope")) + " " +
          shellWord(doubles("host_scenes")) + " bin && cp " +
          shellWord(buildPath("lib/libslicescope-agent.so")) + " " +
          shellWord(doubles("driver/libcuda.so.1")) + " " + shellWord(doubles("runtime/libcudart.so.13")) +
          " lib && chmod -R a+rX . && chmod a+w .");
    wrapper = "LD_LIBRARY_PATH=$PWD/lib setpriv --reuid=65534 --regid=65534 --clear-groups bin/";
    record("bin/host_scenes queue 0.6");
    EXPECT_EQ(largestGap(), "asleep|takeFromQueue|" + lineOf("cpp", "takes"));
    EXPECT_THAT(messageOf("host_late"), HasSubstr("above all in computeFor (host_scenes.cpp:"));
}

TEST_F(HostScenes, CpuOffAndLightLeaveThreadsAlone) {
    for (const char* options : {"--cpu off", "--light"}) {
        record("host_scenes work 0.1", options + cuptiOption());
        EXPECT_NE(kernels(), "0");
        EXPECT_EQ(
            query("SELECT (SELECT count(*) FROM thread_states) + (SELECT count(*) FROM stack_samples) + "
                  "(SELECT count(*) FROM stack_frames)"),
            "0");
    }
}

TEST_F(HostScenes, NothingIsSampledOutsideTheProfilersRange) {
    record("program init sleep=200 profiler-start launch=1 sleep=100 profiler-stop sleep=200",
           "--profiler-range" + cuptiOption());
    EXPECT_EQ(query("SELECT sum(duration_ns) BETWEEN 20e6 AND 250e6 FROM thread_states WHERE tid = pid"),
              "1");
}

TEST_F(HostScenes, StrippedAndOverwrittenFilesAreCountedAndNeverMisnamed) {
    shell("strip -o bare " + shellWord(doubles("host_scenes")));
    record("./bare sleep 0.3");
    EXPECT_EQ(largestGap("state, function"), "asleep|[bare]");
    EXPECT_NE(fact("stripped_files"), "0");

    // The runtime is replaced by another library once it is loaded, as an upgrade does.
    shell("mkdir lib && cp " + shellWord(doubles("runtime/libcudart.so.13")) + " lib");
    const auto target =
        spawn("env LD_LIBRARY_PATH=$PWD/lib:$LD_LIBRARY_PATH slicescope run -- host_scenes sleep 60");
    ASSERT_TRUE(eventually([&] {
        return readFile("/proc/" + pidOf(*target) + "/maps").find("libcudart") != std::string::npos;
    }));
    shell("cp " + shellWord(newCupti()) + " other && mv other lib/libcudart.so.13");
    // Root could still reach the old one.
    const std::string limited =
        geteuid() == 0 ? "setpriv --bounding-set=-sys_admin,-checkpoint_restore " : "";
    ASSERT_EQ(shell(limited + "slicescope attach --force -o trace.sscope --duration 300ms " + pidOf(*target))
                  .status,
              0);
    EXPECT_EQ(fact("unread_files"), "1");
    EXPECT_EQ(query("SELECT count(*) > 0, count(function) FROM stack_frames WHERE module LIKE '%libcudart%'"),
              "1|0");
    EXPECT_EQ(callSites(), sitesOfInfer("cpp"));
    expectEndsWell(*target);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
