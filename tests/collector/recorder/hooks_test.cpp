// The tracer that needs no CUPTI, the choice between the two, and NVTX, from end to end on stand-ins for
// CUDA.

#include "tests/collector/recorder/attaching.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string plugin() { return shellWord("plugin=" + doubles("plugin/libplugin.so.1")); }

class Hooks : public Dormant {
protected:
    Hooks() { cupti.clear(); }

    Outcome record(const std::string& steps, const std::string& options = "--tracer hooks") const {
        return shell("slicescope record --force -o trace.sscope " + options + " -- program " + steps);
    }
    /// The program's steps wait for `go`, and then touch `ready`.
    void attachWhileItWorks(const Child& target, const std::string& options = "") const {
        const auto recorder = startAttach(options + " " + pidOf(target));
        touch("go");
        ASSERT_TRUE(eventually([this] { return std::filesystem::remove(folder / "ready"); }));
        std::filesystem::remove(folder / "go");
        kill(recorder->pid(), SIGINT);
        EXPECT_EQ(recorder->wait(), 0);
    }
    std::string ranges() const { return query("SELECT name, domain FROM ranges ORDER BY start_ns"); }
    std::string choice() const { return fact("tracer") + ": " + fact("tracer_reason"); }
};

class HooksByPtrace : public Hooks {
protected:
    void SetUp() override {
        if (isPtraceForbidden()) {
            GTEST_SKIP() << "this machine forbids ptrace";
        }
    }
};

TEST_F(Hooks, RecordKernelsWithTheirShapesCallsAndQueuedTimes) {
    ASSERT_EQ(
        record(
            "init cuda=launch:warm:300000 cuda=launch:_Z6detectPf:700:30 cuda=launch-badly:never:1 cuda=sync")
            .status,
        0);
    EXPECT_EQ(health(), "1|");
    // The first may not have been queued. The stand-in's events cost the same behind work as behind each
    // other.
    EXPECT_EQ(query("SELECT count(*), grid_x, grid_y, block_x, dynamic_shared_bytes, registers_per_thread, "
                    "abs(avg(duration_ns) - 700000) < 7000 FROM kernels WHERE name = 'detect(float*)'"),
              "30|4|2|128|256|24|1");
    EXPECT_EQ(query("SELECT name, result, count(*), sum(correlation IN (SELECT correlation FROM kernels)) "
                    "FROM calls GROUP BY 1, 2"),
              "cuLaunchKernel|0|31|31\ncuLaunchKernel|1|1|0\ncuStreamSynchronize|0|1|0");
    EXPECT_EQ(
        query(
            "SELECT count(*) FROM kernels k JOIN calls c USING (correlation) WHERE k.start_ns < c.start_ns"),
        "0");
    EXPECT_THAT(shell("slicescope report trace.sscope | tr '\\n' ' '").out,
                HasSubstr("are estimated from CUDA events"));
    EXPECT_THAT(shell("slicescope report --format json --table kernels trace.sscope").out,
                AllOf(HasSubstr("\"estimated\""), Not(HasSubstr("\"measured\""))));
}

TEST_F(Hooks, AreNotComparedWithCuptiUnawares) {
    record("init launch=50", "--cupti " + shellWord(newCupti()));
    std::filesystem::rename(folder / "trace.sscope", folder / "base.sscope");
    record("init launch=50");
    EXPECT_THAT(shell("slicescope compare --format json base.sscope trace.sscope").out,
                AllOf(HasSubstr("mismatch"), HasSubstr("tracer")));
}

TEST_F(Hooks, TellCopiesByTheirMemory) {
    ASSERT_EQ(record("init cuda=copies").status, 0);
    EXPECT_EQ(query("SELECT direction, bytes, from_memory, to_memory FROM copies ORDER BY correlation"),
              "host_to_device|1000|pageable|device\nhost_to_device|2000|pinned|device\n"
              "device_to_host|300|device|pinned\ndevice_to_host|4|device|pageable");
    EXPECT_EQ(query("SELECT bytes FROM memsets"), "4000");
}

TEST_F(Hooks, FollowStreamsThreadsDevicesAndTheWaitsBetweenThem) {
    variables = "STAND_IN_DEVICES=2";
    ASSERT_EQ(record("init cuda=stream:a cuda=launch:first:200000 cuda=record cuda=stream:b cuda=wait "
                     "cuda=launch:second:100 cuda=sync "
                     "cuda=device:1 cuda=stream:c cuda=launch:elsewhere:10 cuda=cache:per-thread:data "
                     "thread=cuda=launch:own:10 thread=cuda=launch:own:10")
                  .status,
              0);
    EXPECT_EQ(query("SELECT name, gpu, count(DISTINCT stream) FROM kernels GROUP BY 1, 2"),
              "elsewhere|1|1\nfirst|0|1\nown|0|2\nsecond|0|1");
    EXPECT_EQ(query("SELECT b.start_ns >= a.end_ns FROM kernels a, kernels b WHERE a.name = 'first' AND "
                    "b.name = 'second'"),
              "1");
    EXPECT_EQ(query("SELECT count(*) FROM sync_events s JOIN record_events r USING (event) WHERE s.stream != "
                    "r.stream"),
              "1");
}

TEST_F(Hooks, LeaveACaptureAloneAndTimeItsGraphAsAWhole) {
    // The stand-in fails a capture into which an event is recorded, or during which one is read.
    ASSERT_EQ(record("init cuda=launch:before:30000 cuda=stream:a cuda=begin-capture cuda=launch:node:100:5 "
                     "sleep=60 cuda=end-capture "
                     "cuda=graph cuda=graph cuda=sync")
                  .status,
              0);
    EXPECT_EQ(kernelNames() + " " + health(), "before,CUDA graph 1,CUDA graph 1 1|graphs_without_kernels");
    EXPECT_THAT(shell("slicescope report --format json trace.sscope").out,
                Not(HasSubstr("missing_gpu_records")));
}

TEST_F(Hooks, KeepWorkAndDropEventsWhenAContextIsReset) {
    ASSERT_EQ(record("init cuda=launch:before:5000 um=reset sleep=30 cuda=launch:after:100").status, 0);
    EXPECT_EQ(kernelNames() + " " + kernels(), "before,after 2");
}

TEST_F(Hooks, SeeALibraryThatIsLoadedLater) {
    ASSERT_EQ(
        record("init " + plugin() +
               " cuda=cache:address:heap cuda=launch:asked:1 cuda=cache:symbol:heap cuda=launch:looked_up:1")
            .status,
        0);
    EXPECT_EQ(kernelNames() + " " + ranges(), "in_plugin,asked,looked_up plugin|");
}

TEST_F(Hooks, NameKernelsOnTheDriverOfJetPack4) {
    libraryPath = doubles("driver-10.2");
    variables = "STAND_IN_DRIVER_VERSION=10020";
    ASSERT_EQ(record("cuda=cache:symbol:data init cuda=launch:heard:10 " + plugin()).status, 0);
    EXPECT_EQ(kernelNames(), "heard,kernel 1 launched by runPlugin");
}

TEST_F(Hooks, SayWhenTheyMayMissOrDisturbWork) {
    variables = "STAND_IN_FAULT=newer-launch";
    EXPECT_THAT(record("init cuda=launch:k:10").err, HasSubstr("newer form of cuLaunchKernel"));
    EXPECT_EQ(health(), "1|unhooked_launches");
    variables = "CUDA_DEVICE_MAX_CONNECTIONS=1";
    record("init cuda=stream:a cuda=launch:k:200000 cuda=stream:b cuda=launch:k:200000");
    EXPECT_EQ(health(), "1|shared_queues");
}

TEST_F(Hooks, RecordAJetsonsOrdinaryUserWithManagedMemory) {
    // Copies, since that user may be unable to reach the build.
    shell("mkdir bin lib && cp " + shellWord(buildPath("bin/slicescope")) + " bin && cp " +
          shellWord(buildPath("lib/libslicescope-agent.so")) + " " + shellWord(doubles("program")) + " " +
          shellWord(doubles("driver/libcuda.so.1")) + " " + " lib && cp " + shellWord(newCupti()) +
          " lib/libcupti.so.12 && chmod -R a+rX . && chmod a+w .");
    const std::string asUser = geteuid() == 0 ? "setpriv --reuid=65534 --regid=65534 --clear-groups " : "";
    const Outcome outcome =
        shell("LD_LIBRARY_PATH=$PWD/lib STAND_IN_TEGRA=1 STAND_IN_DRIVER_VERSION=12060 " + asUser +
              "bin/slicescope record -o trace.sscope -- lib/program load=libcupti.so.12 push=frame init "
              "um=managed:a:4 um=launch:a cuda=launch:k:100:9 cuda=sync pop");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(choice(), AllOf(testing::StartsWith("hooks: cuptiSubscribe"), HasSubstr("(35)")));
    EXPECT_EQ(kernels() + " " + ranges() + " " + health(), "10 frame| 1|");
    EXPECT_EQ(
        query("SELECT kind, count(*) FROM unified_memory WHERE kind IN ('allocation', 'use') GROUP BY 1"),
        "allocation|1\nuse|1");
}

TEST_F(Hooks, AutoTakesCuptiOnlyWhereItIsKnownToBeSafe) {
    const std::string steps = " init launch=1 cuda=launch:k:1";
    record(shellWord("load=" + newCupti()) + steps, "");
    EXPECT_THAT(choice(), testing::StartsWith("cupti: "));
    variables = "STAND_IN_DRIVER_VERSION=9000";
    record(steps, "");
    EXPECT_EQ(choice(), "hooks: no libcupti was found");
    variables.clear();
    record(shellWord("load=" + oldCupti()) + steps, "");
    EXPECT_THAT(choice(), testing::StartsWith("hooks: CUPTI before CUDA 11"));
    record(shellWord("load=" + newCupti()) + " own-profiler" + steps, "");
    EXPECT_THAT(choice(), testing::StartsWith("hooks: cuptiSubscribe"));
    variables = "STAND_IN_CUPTI_VERSION=130000";
    record(shellWord("load=" + newCupti()) + steps, "");
    EXPECT_THAT(choice(), testing::StartsWith("hooks: CUPTI 13.0 before Update 1"));
    EXPECT_EQ(kernelNames() + " " + health(), "scale(float*, int),k 1|");

    variables += " CUDA_DEVICE_MAX_CONNECTIONS=1";
    const Outcome refused = record(shellWord("load=" + newCupti()) + steps, "");
    EXPECT_THAT(refused.err,
                AllOf(HasSubstr("CUDA_DEVICE_MAX_CONNECTIONS"), HasSubstr("choose with --tracer")));
    EXPECT_THAT(record(steps, "--tracer hooks --um native").err, HasSubstr("needs CUPTI"));
}

TEST_F(Hooks, AutoNeverStartsCuptiInARunningProgram) {
    variables = "CUDA_DEVICE_MAX_CONNECTIONS=1";
    const auto target = run(shellWord("load=" + newCupti()) + " init touch=ready loop=launch=1,sleep=1");
    EXPECT_THAT(attach("--no-drain-check --duration 50ms " + pidOf(*target)).err,
                AllOf(HasSubstr("CUDA_DEVICE_MAX_CONNECTIONS"), HasSubstr("choose with --tracer")));
    EXPECT_EQ(attach("--tracer cupti --duration 50ms " + pidOf(*target)).status, 0);
    EXPECT_EQ(choice(), "cupti: it was asked for");
    expectEndsWell(*target);
}

TEST_F(Hooks, TheCuptiOfThorIsNeverTurnedOff) {
    variables = "STAND_IN_CUPTI_VERSION=130000";
    const Outcome outcome = record(shellWord("load=" + newCupti()) + " init launch=5 sleep=1500 launch=1",
                                   "--tracer cupti --duration 300ms");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(kernels() + " " + fact("detach"), "5 cupti_stays");
}

TEST_F(Hooks, RecordAProgramThatUsesNvtxThoughItsDriverIgnoresTheAgent) {
    variables = "STAND_IN_NO_INJECTION=1";
    ASSERT_EQ(
        record("push=main init thread=loop=cuda=launch:k:10,sleep=1 await=trace.sscope touch=stop pop", "")
            .status,
        0);
    EXPECT_EQ(fact("tracer") + " " + ranges() + " " + health(), "hooks main| 1|missed_start");
    EXPECT_NE(kernels(), "0");
}

TEST_F(Hooks, AutoShutsCuptiDownOnlyAfterAWaitForTheWholeDevice) {
    // The stand-in aborts if it is shut down beside a kernel that never ends.
    for (const auto& [steps, detach] :
         {std::pair{"resident touch=ready loop=launch=1,sync,sleep=1", "cupti_stays"},
          {"touch=ready loop=push=a,launch=1,sync-device,pop,sleep=1", "full"}}) {
        const auto recorder = start("slicescope record --force -o trace.sscope --duration 700ms -- program " +
                                    shellWord("load=" + newCupti()) + " init " + steps);
        EXPECT_TRUE(eventually([&] { return recorder->readLine().find("runs on") != std::string::npos; }));
        EXPECT_EQ(fact("detach"), detach);
        expectEndsWell(*recorder);
        std::filesystem::remove(folder / "stop");
    }
}

TEST_F(HooksByPtrace, FindEveryCachedPointerAndGiveItBack) {
    for (const std::string cache : {"symbol:data", "address:data", "address:heap", "per-thread:heap"}) {
        SCOPED_TRACE(cache);
        const auto target = start("program init resident cuda=cache:" + cache +
                                  " touch=ready await=go cuda=launch:k:10:50 cuda=sync touch=ready "
                                  "await=stop cuda=tell cuda=launch:k:10");
        ASSERT_NO_FATAL_FAILURE(attachWhileItWorks(*target));
        EXPECT_EQ(kernels() + " " + health() + " " + fact("detach"), "50 1|late_attach full");
        EXPECT_EQ(fact("um_faults"), "") << "a program with no shared memory is given no perf events";
        EXPECT_THAT(choice(), HasSubstr("hooks: starting CUPTI can hang"));
        expectEndsWell(*target);
        EXPECT_EQ(target->readLine(), "driver 0");
        std::filesystem::remove(folder / "stop");
    }
}

TEST_F(HooksByPtrace, APointerThatWasCopiedMeanwhileKeepsWorkingAndIsHeardAgain) {
    const auto target = start(
        "program init touch=ready await=go cuda=cache:address:heap cuda=launch:k:10 touch=ready "
        "await=between "
        "cuda=launch:unseen:10 touch=ready await=go cuda=launch:again:10 touch=ready await=stop cuda=tell");
    ASSERT_NO_FATAL_FAILURE(attachWhileItWorks(*target));
    touch("between");
    ASSERT_TRUE(eventually([this] { return std::filesystem::remove(folder / "ready"); }));
    ASSERT_NO_FATAL_FAILURE(attachWhileItWorks(*target));
    EXPECT_EQ(kernelNames(), "again");
    expectEndsWell(*target);
    EXPECT_EQ(target->readLine(), "wrapper 0");
}

TEST_F(HooksByPtrace, TurnNvtxOnUnderEitherTracer) {
    for (const std::string& options : {std::string(), "--cupti " + shellWord(newCupti())}) {
        // It began a range and registered a name unseen, and its library has loaded but not yet used NVTX.
        const auto target = start("program init push=early cuda=register:engine:conv " +
                                  shellWord("load=" + doubles("plugin/libplugin.so.1")) +
                                  " touch=ready await=go pop push=late " + plugin() +
                                  " cuda=push-registered cuda=pop-registered pop cuda=mark-wide "
                                  "touch=ready loop=push=after,sync,pop,sleep=1");
        ASSERT_NO_FATAL_FAILURE(attachWhileItWorks(*target, options));
        EXPECT_EQ(query("SELECT name FROM ranges WHERE name != 'after' ORDER BY start_ns"),
                  "late\nplugin\n(named before the attach)\nGr\u00F6\u00DFe");
        EXPECT_EQ(fact("detach"), "full");
        expectEndsWell(*target);
        std::filesystem::remove(folder / "stop");
    }
}

TEST_F(HooksByPtrace, SurviveProgramsThatUnmapAndUnloadMeanwhile) {
    for (const char* const mode : {"malloc", "dlopen"}) {
        Subject target({attachFile("hostile"), mode, "--cuda", "--threads", "2"});
        for (int round = 0; round < 3; ++round) {
            EXPECT_THAT(attachBriefly(target).err, HasSubstr("CUDA was given no work"));
        }
        EXPECT_EQ(target.finish(), 0);
    }
}

TEST_F(Hooks, ADormantAgentRemembersNamesFromTheStart) {
    const auto target =
        run("cuda=register:engine:conv name-thread=main-loop init push=open touch=ready await=go "
            "cuda=push-registered cuda=launch:k:10 "
            "cuda=pop-registered pop touch=ready await=stop");
    ASSERT_NO_FATAL_FAILURE(attachWhileItWorks(*target));
    EXPECT_EQ(ranges() + " " + query("SELECT name FROM threads"), "conv|engine main-loop");
    expectEndsWell(*target);
}

TEST_F(Hooks, ADormantAgentServesTopAndManyAttachesBesideCaptures) {
    const auto target = run(
        "init cuda=cache:address:heap thread=loop=cuda=launch:plain:50:5,cuda=sync cuda=stream:a touch=ready "
        "loop=cuda=begin-capture,cuda=launch:node:10:3,sleep=2,cuda=end-capture,cuda=graph,cuda=sync");
    for (int cycle = 0; cycle < 10; ++cycle) {
        ASSERT_EQ(attachBriefly(*target).status, 0);
        ASSERT_EQ(query("SELECT complete, (SELECT count(*) - count(end_ns) FROM kernels) FROM trace"), "1|0");
    }
    EXPECT_THAT(
        shell("slicescope top --yes --format json " + pidOf(*target) + " | grep -m 1 '\"kernels\": [1-9]'")
            .out,
        HasSubstr(pidOf(*target)));
    expectEndsWell(*target);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
