// `slicescope record` from end to end: the real agent, ring, recorder and store, on stand-ins for CUDA.

#include <chrono>
#include <csignal>

#include "collector/platform/privilege_remedy.h"
#include "tests/collector/recorder/tracing.h"
#include "tests/support/french_locale.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

namespace fs = std::filesystem;
using test::doubles;
using test::newCupti;
using test::oldCupti;
using test::Outcome;
using test::shellWord;
using testing::AllOf;
using testing::HasSubstr;

class Record : public test::Tracing {
protected:
    Outcome run(const std::string& arguments) const { return shell("exec slicescope record " + arguments); }
    Outcome record(const std::string& arguments) const {
        return run("-o trace.sscope" + cuptiOption() + arguments);
    }
    void expectRecords(const std::string& arguments, int status = 0) const {
        const Outcome outcome = record(arguments);
        EXPECT_EQ(outcome.status, status) << outcome.err;
    }
    void expectFails(const std::string& arguments, const testing::Matcher<std::string>& message,
                     int status = 1) const {
        const Outcome outcome = record(arguments);
        EXPECT_EQ(outcome.status, status);
        EXPECT_THAT(outcome.err, message);
        EXPECT_THAT(test::runShell("ls " + shellWord(folder.path())).out, testing::Not(HasSubstr("sscope")));
    }
};

class RecordWithEither : public Record, public testing::WithParamInterface<bool> {
protected:
    RecordWithEither() { cupti = isOld() ? oldCupti() : newCupti(); }
    static bool isOld() { return GetParam(); }
};

INSTANTIATE_TEST_SUITE_P(Cupti, RecordWithEither, testing::Bool(),
                         [](const auto& isOld) { return isOld.param ? "Of10_2" : "Of13_2"; });

TEST_F(Record, Pitfall09StoresTheSameInAFrenchLocale) {
    const std::string script = "--force -- program init launch=2000 copy=1234567 sync";
    const std::string stored =
        "SELECT key, value FROM facts WHERE key LIKE '%version' UNION ALL SELECT name, count(*) FROM kernels "
        "UNION ALL SELECT direction, bytes FROM copies";
    expectRecords(script);
    const std::string plain = query(stored);
    EXPECT_THAT(plain, HasSubstr("|2000\nhost_to_device|1234567"));
    const test::FrenchLocale french;
    variables = french.variables();
    expectRecords(script);
    EXPECT_EQ(query(stored), plain);
    EXPECT_EQ(health(), "1|");
}

TEST_P(RecordWithEither, StoresEveryKindOfRecord) {
    expectRecords("-- program init blocking launch=2 copy=4096 peer-copy=512 memset=64 record-event sync");
    EXPECT_EQ(health(), "1|");
    EXPECT_EQ(
        query("SELECT name, symbol, gpu, stream, grid_x, grid_y, block_x, registers_per_thread, count(*) "
              "FROM kernels"),
        "scale(float*, int)|_Z5scalePfi|0|13|4|2|128|32|2");
    EXPECT_EQ(query("SELECT direction, bytes, from_memory, to_memory FROM copies ORDER BY start_ns"),
              "host_to_device|4096|pageable|device\npeer_to_peer|512|device|device");
    EXPECT_EQ(query("SELECT bytes FROM memsets"), "64");
    EXPECT_EQ(
        query("SELECT group_concat(name, ' '), min(tid = pid) FROM calls"),
        "cudaMalloc cudaLaunchKernel cudaLaunchKernel cudaMemcpy cudaMemcpyPeer cudaMemset cudaEventRecord "
        "cudaEventSynchronize|1");
    EXPECT_EQ(query("SELECT text FROM overhead_events JOIN strings ON id = name"), "JIT compilation");
    EXPECT_EQ(query("SELECT number, kind, priority FROM streams ORDER BY number"), "7|3|\n13|2|-2");
    EXPECT_EQ(query("SELECT number, gpu, scheduling FROM contexts"), "1|0|4");
    EXPECT_EQ(query("SELECT uuid, name, integrated, sm_count, max_warps_per_sm, memory_bytes FROM gpus"),
              "a0a1a2a3-a4a5-a6a7-a8a9-aaabacadaeaf|Stand-in GPU|1|16|48|8589934592");
    EXPECT_EQ(query("SELECT name FROM threads"), "program");
    EXPECT_EQ(fact("mps") + fact("exit_status") + fact("driver_version"), "no013000");

    EXPECT_EQ(query("SELECT s.event = r.event, s.stream, a.name, b.name FROM sync_events s, record_events r, "
                    "calls a, calls b "
                    "WHERE a.correlation = r.correlation AND b.correlation = s.correlation"),
              "1||cudaEventRecord|cudaEventSynchronize");
    EXPECT_EQ(query("SELECT channel FROM kernel_events UNION SELECT channel FROM transfer_events"),
              isOld() ? "" : "5");
    EXPECT_EQ(query("SELECT gpu, entered FROM switches ORDER BY time_ns"), isOld() ? "" : "0|1\n0|0");
    EXPECT_EQ(fact("switch_records"), isOld() ? "no" : "yes");
    EXPECT_EQ(fact("selected_calls"), isOld() ? "no" : "yes");
}

TEST_P(RecordWithEither, GraphsAreRecordedNodeByNode) {
    expectRecords("-- program init graph=3 graph=3");
    EXPECT_EQ(query("SELECT count(*), count(DISTINCT correlation), count(DISTINCT graph_node) FROM kernels"),
              isOld() ? "6|2|0" : "6|2|3");
}

TEST_P(RecordWithEither, GraphsAfterAProfilerRangeLeaveItsLastOneAlone) {
    // The first pause ends before a flush, and the second after several.
    expectRecords(
        "--profiler-range -- program init profiler-start graph=2 profiler-stop graph=2 launch=1 copy=8 "
        "memset=8 "
        "profiler-start graph=2 profiler-stop repeat=40,graph=2,launch=1,sleep=10 profiler-start graph=2 "
        "profiler-stop graph=2");
    EXPECT_EQ(query("SELECT count(*), max(duration_ns) FROM kernels"), "6|1");
    EXPECT_EQ(query("SELECT count(*) FROM transfer_events"), "0");
    EXPECT_EQ(query("SELECT count(*) FROM calls WHERE name LIKE '%Launch%'"), "3");
}

TEST_P(RecordWithEither, TimesAreOnTheMonotonicClock) {
    const auto now = [] { return std::chrono::steady_clock::now().time_since_epoch().count(); };
    const auto before = now();
    expectRecords("-- program init launch=1");
    EXPECT_THAT(std::stoll(query("SELECT start_ns FROM kernels")),
                AllOf(testing::Gt(before), testing::Lt(now())));
    EXPECT_EQ(fact("clock"), "monotonic");
}

TEST_P(RecordWithEither, NvtxMayStartBeforeCuda) {
    expectRecords(
        "-- program push=outer name-thread=boss init push=inner launch=1 pop mark=here pop push=open");
    EXPECT_EQ(query("SELECT name, is_mark, end_ns > start_ns FROM ranges ORDER BY start_ns"),
              "outer|0|1\ninner|0|1\nhere|1|0");
    EXPECT_EQ(query("SELECT name FROM threads"), "boss");
    EXPECT_EQ(health(), "1|open_ranges");
}

TEST_F(Record, SeveralCommandsAndTheirChildrenShareOneTrace) {
    const Outcome outcome = record(
        "--run 'program init launch=3; program init launch=4' "
        "--run 'program init launch=5 exit=7' --run 'exit 9'");
    EXPECT_EQ(outcome.status, 7);
    EXPECT_THAT(outcome.out, HasSubstr("holds 12 kernels"));
    EXPECT_EQ(query("SELECT count(*) FROM kernels GROUP BY process ORDER BY 1"), "3\n4\n5");
    EXPECT_EQ(query("SELECT count(*) FROM gpus"), "1");
    EXPECT_EQ(query("SELECT name, command FROM processes JOIN facts ON process = id "
                    "WHERE key = 'exit_status' AND value = '7'"),
              "program|program init launch=5 exit=7");
}

TEST_F(Record, SwitchesMoveFromTheGpusClockToTheKernels) {
    expectRecords("-- program init sleep=20 launch=1 sleep=20 sync");
    EXPECT_EQ(query("SELECT entered, time_ns < start_ns FROM switches, kernels ORDER BY time_ns"),
              "1|1\n0|0");
}

TEST_F(Record, SwitchesAreLeftOutIfTheGpusClockCannotBeRead) {
    variables = "STAND_IN_NO_CONTROL_NODE=1";
    expectRecords("-- program init launch=1 sync");
    EXPECT_EQ(query("SELECT count(*) FROM switches"), "0");
    EXPECT_EQ(fact("switch_records") + " " + fact("gpu_clock"), "no no");
    EXPECT_EQ(health(), "1|");
}

TEST_F(Record, ASpinningThreadOfCuptiLeavesTheProgramItsCore) {
    if (std::thread::hardware_concurrency() < 2) {
        GTEST_SKIP() << "needs two cores";
    }
    variables = "STAND_IN_FAULT=spinning-switches";
    // Were the thread to keep the real-time class, the program would never run again.
    const std::string realTime = shell("chrt -f 1 true").status == 0 ? "chrt -f 1 " : "";
    expectRecords("-- taskset -c 0 " + realTime + "program init launch=1 await=demoted sleep=100 sync");
    EXPECT_EQ(test::readFile(folder / "demoted"), "ordinary, elsewhere");
}

TEST_F(Record, ArgumentsReachTheProgramUntouched) {
    const Outcome outcome = record("-- printf '<%s>' report '[a,b]' --force -- ''");
    EXPECT_EQ(outcome.out, "<report><[a,b]><--force><--><>");
}

TEST_F(Record, WaitsForAChildThatOutlivesItsParent) {
    expectRecords("--run 'program init touch=ready sleep=400 launch=6 & program await=ready'");
    EXPECT_EQ(kernels(), "6");
}

TEST_F(Record, AReusedNameAddressIsNotTrusted) {
    expectRecords("--run " + shellWord("program init launch-named=f await=seen launch-named=g") + " --run " +
                  shellWord(awaitKernels(1) + "; touch seen"));
    EXPECT_EQ(query("SELECT k.name, c.name FROM kernels k JOIN calls c USING (correlation) ORDER BY 1"),
              "f|cuLaunchKernel\ng|cuLaunchKernel");
}

TEST_F(Record, ALongKernelKeepsItsTimes) {
    expectRecords("-- program init launch-long=350 sleep=400 launch-long=200");
    EXPECT_EQ(kernels(), "2");
}

TEST_F(Record, AnEndlessKernelCostsOnlyItsOwnTimes) {
    expectRecords("-- program init launch-long=3600000 launch=1000");
    EXPECT_EQ(query("SELECT count(*), count(start_ns) FROM kernels"), "1001|1000");
}

TEST_F(Record, AForkedChildNeitherFlushesNorRepeats) {
    expectRecords("-- program init launch=10 fork=exit=0 fork=mark=child launch=10");
    EXPECT_EQ(kernels(), "20");
    EXPECT_EQ(health(), "1|");
}

TEST_F(Record, AChildThatIsForkedAfterNvtxIsRecorded) {
    expectRecords("-- program mark=early fork=init");
    EXPECT_EQ(query("SELECT count(*) FROM calls WHERE pid NOT IN (SELECT pid FROM ranges)") + " " + health(),
              "1 1|");
}

TEST_F(Record, ASuddenEndKeepsWhatWasFlushed) {
    for (const auto& [death, status] :
         {std::pair{"_exit=4", 4}, {"raise=9", 137}, {"raise=2", 130}, {"raise=6", 134}}) {
        expectRecords(
            std::string("--run 'ulimit -c 0; exec env --default-signal program init launch=100 await=seen ") +
                death + "' --run " + shellWord(awaitKernels(100) + "; touch seen"),
            status);
        EXPECT_EQ(kernels(), "100");
        EXPECT_EQ(health(), "0|truncated");
        EXPECT_EQ(fact("exit_status"), std::to_string(status));
        fs::remove(folder / "seen");
        fs::remove(folder / "trace.sscope");
    }
}

TEST_F(Record, SigtermFlushesAndThenEndsTheCommands) {
    expectRecords(
        "--run 'program init launch=100 touch=ready await=never; true' "
        "--run 'program await=ready; kill -TERM $PPID'",
        128 + SIGTERM);
    EXPECT_EQ(kernels(), "100");
    EXPECT_EQ(health(), "1|");
}

TEST_F(Record, TheProgramSurvivesTheRecorder) {
    record("--run 'program init launch=100 await=killed sleep=250 launch=200000 && touch survived' --run " +
           shellWord(awaitKernels(100) + "; kill -KILL $PPID; touch killed"));
    EXPECT_EQ(test::runShell("timeout 60 " + shellWord(doubles("program")) + " " +
                             shellWord("await=" + (folder / "survived").string()))
                  .status,
              0);
    EXPECT_EQ(kernels(), "100");
    EXPECT_EQ(health(), "0|");
}

TEST_F(Record, AStalledRecorderCostsRecordsThatAreAllCounted) {
    expectRecords("--run 'kill -STOP $PPID; program init launch=300000; kill -CONT $PPID'");
    EXPECT_EQ(health(), "0|dropped_records");
    // Each launch is a kernel and a call, and `init` makes one call.
    EXPECT_EQ(
        query("SELECT (SELECT count(*) FROM kernel_events) + (SELECT count(*) FROM call_events) + count "
              "FROM problems"),
        "600001");
}

TEST_F(Record, CuptisOwnDropsAreCounted) {
    variables = "STAND_IN_DROPPED=17";
    expectRecords("-- program init launch=1");
    EXPECT_EQ(query("SELECT kind, count FROM problems"), "dropped_records|17");
}

TEST_F(Record, ADropCountThatCannotBeReadIsNotZero) {
    variables = "STAND_IN_DROP_COUNT_ERROR=999";
    EXPECT_THAT(record("-- program init launch=1").err, HasSubstr("cuptiActivityGetNumDroppedRecords"));
    EXPECT_EQ(health(), "0|cupti_error");
}

TEST_F(Record, AProgramThatExecsIsRecordedAgain) {
    expectRecords("--run 'program init launch=2 await=seen fork=exec=launch=3 exec=launch=4' --run " +
                  shellWord(awaitKernels(2) + "; touch seen"));
    EXPECT_EQ(query("SELECT count(*) FROM kernels GROUP BY process ORDER BY 1"), "2\n3\n4");
    EXPECT_EQ(health(), "0|truncated");
}

TEST_F(Record, ThreadsAndGpusAreToldApart) {
    variables = "STAND_IN_DEVICES=2";
    expectRecords("-- program init launch=1 init=1 thread=launch=2000 thread=launch=3000 sync");
    EXPECT_EQ(
        query("SELECT gpu, count(*) FROM kernels JOIN calls USING (correlation) GROUP BY tid ORDER BY 2"),
        "0|1\n1|2000\n1|3000");
    EXPECT_EQ(query("SELECT count(DISTINCT uuid) FROM gpus"), "2");
}

TEST_F(Record, AProgramsOwnProfilerThatComesLaterIsNamed) {
    // At the takeover CUPTI may hold a buffer of ours, or none.
    for (const std::string last : {"launch=1", ""}) {
        const Outcome outcome =
            record("--force -- program init launch=1 sleep=400 " + last +
                   " own-profiler thread=loop=launch=1,sync,sleep=10 sleep=1000 touch=stop");
        EXPECT_EQ(outcome.status, 0);
        EXPECT_THAT(outcome.err, HasSubstr("took CUPTI over"));
        EXPECT_EQ(health(), "0|cupti_error");
        fs::remove(folder / "stop");
    }
}

TEST_F(Record, LightKeepsGpuActivityOnly) {
    expectRecords("--light -- program init push=step launch=2 copy=8 sync pop");
    EXPECT_EQ(
        query("SELECT (SELECT count(*) FROM kernels), (SELECT count(*) FROM copies), (SELECT count(*) FROM "
              "calls) + (SELECT count(*) FROM ranges) + (SELECT count(*) FROM sync_events), name FROM gpus"),
        "2|1|0|Stand-in GPU");
    EXPECT_EQ(fact("mode") + " " + fact("call_records") + " " + health(), "light no 1|");
}

TEST_P(RecordWithEither, ADelayLeavesOutTheStartButNotItsStreamsOrLaterNvtx) {
    expectRecords(
        "--delay 2s -- program mark=early init launch-named=early sleep=2300 launch-named=late mark=late");
    EXPECT_EQ(kernelNames() + " " + query("SELECT name FROM ranges"), "late late");
    EXPECT_EQ(query("SELECT priority FROM streams WHERE number = 13"), "-2");
}

TEST_P(RecordWithEither, TheProgramChoosesItsOwnRanges) {
    expectRecords(
        "--profiler-range -- program init launch=1 profiler-start launch=10 profiler-stop launch=100 "
        "profiler-start launch=1000 profiler-stop launch=5");
    EXPECT_EQ(kernels(), "1010");
    EXPECT_EQ(query("SELECT text FROM overhead_events JOIN strings ON id = name"), "Recording paused");
    expectRecords("--force -- program init launch=1 profiler-start launch=10 profiler-stop launch=100");
    EXPECT_EQ(kernels(), "111");
}

TEST_F(Record, ADurationEndsTheTraceAndNotTheProgram) {
    const Outcome outcome = record(
        "--duration 1500ms --run 'program init loop=launch=1,sync,sleep=5 launch=1 tell-cupti exit=3' "
        "--run " +
        shellWord("until slicescope report --format json trace.sscope 2>&1 | grep -q '\"complete\": true'; "
                  "do sleep 0.1; done; touch stop"));
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.out, HasSubstr("finalized"));
    EXPECT_EQ(fact("detach"), "full");
}

TEST_F(Record, NvtxDoesNotKeepCuptiFromLeaving) {
    const Outcome outcome =
        record("--duration 1s -- program init push=step launch=1 pop sleep=1500 sync mark=later tell-cupti");
    EXPECT_THAT(outcome.out, HasSubstr("finalized"));
    EXPECT_EQ(query("SELECT name FROM ranges"), "step");
}

TEST_F(Record, SlowCallsAreNotLeftToLookLikeTheHosts) {
    expectRecords("-- program init instantiate launch=1");
    EXPECT_EQ(query("SELECT count(*) FROM calls WHERE name = 'cudaGraphInstantiate'"), "1");
}

TEST_F(Record, KeepLastSavesWhatLedUpToACrash) {
    expectRecords(
        "--keep-last 300ms -- program init launch-named=old sleep=600 launch-named=new sleep=1000 raise=9",
        137);
    EXPECT_EQ(kernelNames() + " " + health(), "new 0|truncated");
}

TEST_F(Record, AFullDiskEndsTheTraceAndNotTheProgram) {
    const Outcome outcome =
        shell("ulimit -S -f 4000; slicescope record -o trace.sscope" + cuptiOption() +
              "--run 'ulimit -S -f unlimited; program init steadily=100000 steadily=100000 "
              "touch=survived'");
    EXPECT_EQ(outcome.status, 1) << outcome.err;
    EXPECT_TRUE(fs::exists(folder / "survived"));
    EXPECT_EQ(health(), "0|disk_full");
    EXPECT_GT(std::stoi(kernels()), 1000);
}

TEST_F(Record, OnAJetsonBeforeCuda13AnOrdinaryUserIsKeptAwayFromCupti) {
    if (test::runShell("unshare -m true").status != 0) {
        GTEST_SKIP() << "a made-up /dev takes root";
    }
    // The build may lie where that user cannot read it.
    shell("cp " + shellWord(test::buildPath("lib/libslicescope-agent.so")) +
          " \"$(command -v program)\" \"$LD_LIBRARY_PATH/libcuda.so.1\" . && chmod 755 . && touch random");
    const auto recordOnAJetson = [this](const std::string& tracer) {
        return shell(
            "unshare -m sh -c " +
            shellWord(
                "mount --bind /dev/urandom random && mount -t tmpfs tmpfs /dev && mkdir /dev/nvgpu && "
                "touch /dev/urandom && mount --bind random /dev/urandom && STAND_IN_DRIVER_VERSION=12060 "
                "slicescope record -o trace.sscope --tracer " +
                tracer +
                " -- setpriv --reuid 4321 env LD_LIBRARY_PATH=. "
                "CUDA_INJECTION64_PATH=./libslicescope-agent.so "
                "./program init cuda=launch:k:1 sleep=300 exit=7"));
    };
    const Outcome outcome = recordOnAJetson("cupti");
    EXPECT_EQ(outcome.status, 7);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("not as user 4321"), HasSubstr(remedyForPrivileges(getpid()))));
    EXPECT_EQ(recordOnAJetson("auto").status, 7);
    EXPECT_EQ(kernels() + " " + fact("tracer"), "1 hooks");
    EXPECT_THAT(fact("tracer_reason"), testing::EndsWith("not as user 4321"));
}

TEST_F(Record, PrefersTheNamedCuptiThenTheLoadedOneThenTheNewestThatFits) {
    const auto versionUsed = [this](const std::string& steps) {
        expectRecords("--force --tracer cupti -- program " + steps + " push=step init launch=1 pop");
        return fact("cupti_version") + " " + query("SELECT name FROM ranges");
    };
    const std::string loadOld = shellWord("load=" + oldCupti());
    EXPECT_EQ(versionUsed(loadOld), "130201 step");
    cupti = "";
    libraryPath += ":" + doubles("cupti-13.2") + ":" + doubles("cupti-10.2");
    EXPECT_EQ(versionUsed(loadOld), "12 step");
    variables = "STAND_IN_DRIVER_VERSION=10020";
    EXPECT_EQ(versionUsed(""), "12 step");
    EXPECT_TRUE(fs::equivalent(fact("cupti_path"), oldCupti()));
}

TEST_F(Record, ALoadedCuptiThatIsNewerThanTheDriverIsLeftAlone) {
    cupti = "";
    variables = "STAND_IN_DRIVER_VERSION=12060";
    expectFails("--tracer cupti -- program " + shellWord("load=" + newCupti()) + " init launch=1",
                HasSubstr("too new for this driver"));
}

TEST_F(Record, NoCuptiSaysWhereItLooked) {
    cupti = "";
    variables = "STAND_IN_DRIVER_VERSION=9000";
    expectFails("--tracer cupti -- program init launch=1",
                AllOf(HasSubstr("no libcupti.so of CUDA 9 or older is in"), HasSubstr(doubles("driver")),
                      HasSubstr("/usr/local/cuda*")));
}

TEST_F(Record, NoDriverSaysWhereItLooked) {
    // The loader stops at the first file of that name, so this hides a real driver too.
    test::writeFile(folder / "libcuda.so.1", "");
    libraryPath = folder.path();
    expectFails("-- true",
                AllOf(HasSubstr("no NVIDIA driver"), HasSubstr("libcuda.so.1"), HasSubstr(libraryPath)));
}

TEST_F(Record, ABadCuptiIsRefusedBeforeAnythingRuns) {
    cupti = "missing.so";
    expectFails("-- touch ran", HasSubstr("--cupti missing.so is not a file"));
    cupti = doubles("driver/libcuda.so.1");
    expectFails("-- touch ran", HasSubstr("is not a CUPTI library"));
    EXPECT_FALSE(fs::exists(folder / "ran"));
}

TEST_F(Record, ACuptiThatRefusesGivesTheRemedyAndLeavesTheProgramRunning) {
    for (const auto& [error, remedy] :
         {std::pair<std::string, std::string>{"35", remedyForPrivileges(getpid())},
          {"39", "Another profiler"}}) {
        variables = "STAND_IN_SUBSCRIBE_ERROR=" + error;
        expectFails("-- program init push=step launch=1 pop touch=ran", HasSubstr(remedy));
        EXPECT_TRUE(fs::remove(folder / "ran"));
    }
}

TEST_F(Record, SaysWhyThereIsNothing) {
    expectFails("", HasSubstr("slicescope record -- python"), 2);
    expectFails("--", HasSubstr("slicescope record -- python"), 2);
    expectFails("program init", HasSubstr("Put -- before the program"), 2);
    expectFails("-- ./missing", HasSubstr("cannot start ./missing: No such file"));
    expectFails("--run ./missing", HasSubstr("`./missing` could not start"), 127);
    expectFails("-- program sleep=1", HasSubstr("`program sleep=1` never used CUDA"));
    expectFails("-- program exit=5", HasSubstr("never used CUDA"), 5);
    expectFails("--delay 1h -- program init launch=1", HasSubstr("before the --delay"));
    expectFails("--profiler-range -- program init launch=1", HasSubstr("cudaProfilerStart"));
    fs::create_symlink("/bin/true", folder / "docker");
    expectFails("-- ./docker run --rm image", HasSubstr("slicescope attach"));
    expectFails("-- program mark=only", HasSubstr("gave CUDA no work"));
}

TEST_F(Record, AnExistingFileNeedsForceAndSurvivesAnEmptyRecording) {
    test::writeFile(folder / "trace.sscope", "precious");
    EXPECT_THAT(record("-- program init launch=1").err, HasSubstr("--force"));
    expectRecords("--force -- true", 1);
    EXPECT_EQ(test::readFile(folder / "trace.sscope"), "precious");
}

TEST_F(Record, ChoosesAFreshName) {
    for (int round = 0; round < 2; ++round) {
        EXPECT_EQ(run("--cupti " + shellWord(cupti) + " -- program init launch=1").status, 0);
    }
    EXPECT_THAT(test::runShell("ls " + shellWord(folder.path())).out,
                testing::MatchesRegex("(slicescope-[0-9]{8}-[0-9]{6}(-2)?\\.sscope\n){2}"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
