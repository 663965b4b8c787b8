// `slicescope attach`, `run` and `top` from end to end, on stand-ins for CUDA.

#include <sys/socket.h>

#include "collector/wire/handshake.h"
#include "collector/wire/socket.h"
#include "tests/collector/recorder/attaching.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kBusy = "init touch=ready loop=launch=5,sync,sleep=2";

TEST_F(AttachByPtrace, RecordsAnUnpreparedProgramAndDescribesWhatCameBefore) {
    const auto target = start(
        "program init launch=7 touch=ready await=go launch=100 copy=64 sync touch=done "
        "loop=sync,sleep=1 tell-cupti");
    const auto recorder = startAttach(pidOf(*target));
    touch("go");
    ASSERT_TRUE(eventually([this] { return fs::exists(folder / "done"); }));
    kill(recorder->pid(), SIGINT);
    EXPECT_EQ(recorder->wait(), 0);

    EXPECT_EQ(kernels(), "100");
    EXPECT_EQ(health(), "1|late_attach");
    EXPECT_EQ(query("SELECT pid, name FROM processes"), pidOf(*target) + "|program");
    EXPECT_EQ(query("SELECT number, kind, priority FROM streams ORDER BY number"), "7|3|\n13|2|-2");
    EXPECT_EQ(query("SELECT name FROM gpus"), "Stand-in GPU");
    EXPECT_EQ(fact("detach") + " " + fact("nvtx_records") + " " + fact("earlier_streams"), "full yes yes");
    EXPECT_NE(fact("attach_pause_ns"), "");
    expectEndsWell(*target);
    EXPECT_EQ(target->readLine(), "finalized");
}

TEST_F(AttachByPtrace, WorksWithTheCuptiOfJetPack4) {
    cupti = oldCupti();
    const auto target = start(std::string("program ") + kBusy);
    EXPECT_EQ(attachBriefly(*target).status, 0);
    EXPECT_EQ(fact("earlier_streams") + " " + fact("detach"), "no cupti_stays");
    EXPECT_EQ(query("SELECT DISTINCT name FROM gpus"), "Stand-in GPU");
    expectEndsWell(*target);
}

TEST_F(AttachByPtrace, SeveralTargetsShareATraceThatEndsWithThem) {
    const std::string name = uniqueProgram();
    const auto first = start("./" + name + " init touch=ready await=go launch=3");
    const auto second = start("program init touch=ready await=go launch=4 exit=5");
    const auto recorder = startAttach(name + " " + pidOf(*second));
    awaitLine(*recorder, "recording ");
    touch("go");
    EXPECT_EQ(recorder->wait(), 0);
    EXPECT_EQ(
        query("SELECT count(*), value FROM kernels JOIN facts USING (process) WHERE key = 'exit_status' "
              "GROUP BY process ORDER BY 1"),
        "3|0\n4|5");
    EXPECT_EQ(health(), "1|late_attach");
}

TEST_F(AttachByPtrace, WaitsForANameAndThenForCudaToStart) {
    const std::string name = uniqueProgram();
    const auto recorder = spawn(attachCommand("--wait " + name));
    awaitLine(*recorder, "waiting for '" + name);
    const auto target = spawn("./" + name + " await=go init await=seen launch=9");
    ASSERT_TRUE(eventually([&] { return hasAgent(*target); }));
    EXPECT_THAT(readFile("/proc/" + pidOf(*target) + "/maps"), Not(HasSubstr("libcupti")));
    touch("go");
    awaitLine(*recorder, "recording ");
    touch("seen");
    EXPECT_EQ(recorder->wait(), 0);
    EXPECT_EQ(kernels(), "9");
}

TEST_F(AttachByPtrace, WaitsForAProgramWhoseLibrariesAreStillBeingLoaded) {
    const std::string name = uniqueProgram();
    ASSERT_EQ(shell("mkfifo gate").status, 0);
    // The loader maps the driver, and then waits at the pipe.
    const auto target = spawn("env LD_PRELOAD=libcuda.so.1:./gate ./" + name + " init await=seen launch=9");
    ASSERT_TRUE(eventually([&] {
        return readFile("/proc/" + pidOf(*target) + "/maps").find("libcuda.so") != std::string::npos;
    }));
    const auto recorder = spawn(attachCommand("--wait " + name));
    awaitLine(*recorder, "waiting for '" + name);
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    shell(": >gate; rm gate");
    awaitLine(*recorder, "recording ");
    touch("seen");
    EXPECT_EQ(recorder->wait(), 0);
    EXPECT_EQ(kernels(), "9");
}

TEST_F(AttachByPtrace, AllTakesEveryCudaProcessButNoForkedWorker) {
    if (!canMakeContainers()) {
        GTEST_SKIP() << "--all is tested only in a pid namespace of its own, which takes root";
    }
    const Outcome outcome =
        shell("unshare -pf --mount-proc sh -c " +
              shellWord("program init touch=a loop=launch=1,sync,sleep=1 & "
                        "program init thread=loop=launch=1,sync,sleep=1 touch=b fork=await=stop & "
                        "program await=a await=b sleep=100; " +
                        attachCommand("--all --duration 300ms") + "; touch stop; wait"));
    EXPECT_EQ(query("SELECT count(*), (SELECT count(DISTINCT pid) FROM kernels) FROM processes WHERE id NOT "
                    "IN (SELECT process FROM facts WHERE key = 'worker_of')"),
              "2|2")
        << outcome.err;
    EXPECT_THAT(shell("unshare -pf --mount-proc " + attachCommand("--all")).err,
                HasSubstr("no process uses CUDA"));
}

TEST_F(AttachByPtrace, ReachesAnotherUserInAContainerWithoutCuptiOnAReadOnlyRoot) {
    if (!canMakeContainers()) {
        GTEST_SKIP() << "containers take root";
    }
    writeFile(folder / "container.sh", R"sh(
        set -e
        mkdir root; mount -t tmpfs tmpfs root; cd root; mkdir proc usr work; mount -t proc proc proc
        mount --rbind /usr usr; mount --bind ../work work
        for folder in bin lib lib64; do if [ -e /$folder ]; then ln -s usr/$folder $folder; fi; done
        cp "$(command -v program)" "$LD_LIBRARY_PATH/libcuda.so.1" .; mount -o remount,ro "$PWD"
        LD_LIBRARY_PATH=/ exec chroot --userspec=65534:65534 . sh -c "cd work; exec /program $1")sh");
    fs::create_directory(folder / "work");
    fs::permissions(folder / "work", fs::perms::all);
    const auto container = spawn("unshare -mnpf --kill-child sh container.sh " + shellWord(kBusy));
    ASSERT_TRUE(eventually([this] { return fs::exists(folder / "work/ready"); }));
    const std::string pid = innerPidOf(*container);
    for (int round = 0; round < 2; ++round) {
        const Outcome outcome = attach("--duration 100ms " + pid);
        ASSERT_EQ(outcome.status, 0) << outcome.err;
        EXPECT_EQ(query("SELECT DISTINCT pid FROM kernels") + " " + fact("namespace_pid"), pid + " 1");
        EXPECT_EQ(fact("cupti_path"), cupti);
    }
    touch("work/stop");
    EXPECT_EQ(container->wait(), 0);
}

class Hostile : public AttachByPtrace, public testing::WithParamInterface<const char*> {};

INSTANTIATE_TEST_SUITE_P(Programs, Hostile, testing::Values("malloc", "dlopen", "read", "vector", "signals"),
                         [](const auto& mode) { return mode.param; });

TEST_P(Hostile, SurviveFortyFirstAttaches_Soak) {
    for (int round = 0; round < 40; ++round) {
        Subject target(
            {attachFile("hostile"), GetParam(), "--cuda", "--threads", std::to_string(1 + round % 2)});
        const auto recorder = startAttach(pidOf(target));
        EXPECT_EQ(target.finish(), 0);
        awaitLine(*recorder, "CUDA was given no work");
        ASSERT_FALSE(HasFailure()) << "in round " << round;
    }
}

TEST_F(AttachByPtrace, BadTargetsGetTheirCauseAndNoneIsTouched) {
    const std::string name = uniqueProgram();
    const auto first = start("./" + name + " " + kBusy);
    const auto second = start("./" + name + " " + kBusy);
    const auto plain = spawn("sleep 60");
    const auto expectRefuses = [this](const std::string& arguments,
                                      const testing::Matcher<std::string>& cause) {
        const Outcome outcome = attach(arguments);
        EXPECT_EQ(outcome.status, 1) << arguments;
        EXPECT_THAT(outcome.err, cause);
        EXPECT_FALSE(fs::exists(folder / "trace.sscope"));
    };
    expectRefuses(name, AllOf(HasSubstr("fits 2"), HasSubstr(pidOf(*first)), HasSubstr(pidOf(*second))));
    expectRefuses(pidOf(*first) + " " + name + "x",
                  AllOf(HasSubstr("no process is named"), HasSubstr("--wait")));
    expectRefuses(pidOf(*first) + " " + pidOf(*plain), HasSubstr("CUDA"));
    expectRefuses(pidOf(*first) + " 4194305", HasSubstr("4194305"));
    expectRefuses("--wait 4194305", HasSubstr("4194305"));
    EXPECT_FALSE(hasAgent(*first) || hasAgent(*second) || hasAgent(*plain));
    EXPECT_EQ(attach("").status, 2);
    EXPECT_EQ(attach("--all " + name).status, 2);
}

TEST_F(Dormant, LoadsNoCuptiUntilItIsWoken) {
    const auto target = run(kBusy);
    EXPECT_THAT(readFile("/proc/" + pidOf(*target) + "/maps"), Not(HasSubstr("libcupti")));
    EXPECT_EQ(attachBriefly(*target).status, 0);
    EXPECT_EQ(fact("attach_pause_ns"), "");
    expectEndsWell(*target);
    EXPECT_EQ(shell("slicescope run -- program exit=6").status, 6);
    EXPECT_EQ(shell("slicescope run").status, 2);
    EXPECT_THAT(shell("slicescope run -- ./missing").err, HasSubstr("cannot start ./missing"));
}

TEST_F(Dormant, TwentyCyclesBesideTwoThreadsLeaveNothingBehind) {
    const auto target = run(std::string("init thread=loop=launch=5,sync,sleep=1 ") + kBusy + " tell-cupti");
    const auto descriptors = [&] {
        return runShell("ls /proc/" + pidOf(*target) + "/fd /proc/" + pidOf(*target) + "/task").out;
    };
    const std::string before = descriptors();
    for (int cycle = 0; cycle < 20; ++cycle) {
        ASSERT_EQ(attachBriefly(*target).status, 0);
        ASSERT_EQ(health() + " " + fact("detach"), "1|late_attach full");
        ASSERT_EQ(
            query("SELECT count(*) FROM kernels LEFT JOIN calls c USING (correlation) WHERE c.name IS NULL"),
            "0");
    }
    EXPECT_TRUE(eventually([&] { return descriptors() == before; }));
    expectEndsWell(*target);
    EXPECT_EQ(target->readLine(), "finalized");
}

TEST_F(Dormant, TwentyCyclesBesideGraphsLeaveCuptiLoadedAndSaySo) {
    const auto target =
        run("init thread=loop=graph=3,sleep=1 touch=ready loop=launch=5,graph=2,sync,sleep=1");
    for (int cycle = 0; cycle < 20; ++cycle) {
        ASSERT_THAT(attachBriefly(*target).err, AllOf(HasSubstr("CUPTI stays loaded"), HasSubstr("graphs")));
        ASSERT_EQ(health() + " " + fact("detach"), "1|late_attach cupti_stays");
    }
    expectEndsWell(*target);
}

TEST_F(Dormant, TheLastGraphOfARecordingKeepsItsTimes) {
    const auto target = run("init touch=ready loop=graph=3");
    for (int cycle = 0; cycle < 5; ++cycle) {
        attachBriefly(*target);
        // The stand-in's kernels take 1 ns.
        EXPECT_EQ(query("SELECT max(duration_ns) FROM kernels"), "1");
        EXPECT_EQ(
            query("SELECT count(DISTINCT correlation) <= 2 FROM kernels WHERE correlation NOT IN (SELECT "
                  "correlation FROM calls)"),
            "1");
    }
    expectEndsWell(*target);
}

TEST_F(Dormant, NoGraphIsDestroyedWhileCuptiStarts) {
    const auto target =
        run("init cuda=destroy-graph thread=loop=cuda=destroy-graph,sleep=1 touch=ready "
            "loop=launch=5,sync,sleep=1");
    EXPECT_EQ(attachBriefly(*target).status, 0);
    EXPECT_NE(kernels(), "0");
    expectEndsWell(*target);
}

TEST_F(Dormant, ACuptiThatHangsInTheDetachCostsNeitherTheTraceNorTheProgram) {
    variables = "STAND_IN_FAULT=stuck-switches";
    const auto target = run(kBusy);
    EXPECT_THAT(attachBriefly(*target).err, HasSubstr("CUPTI hung"));
    EXPECT_EQ(health() + " " + fact("detach"), "1|late_attach cupti_stuck");
    EXPECT_NE(kernels(), "0");
    EXPECT_THAT(attachBriefly(*target).err, HasSubstr("--tracer hooks"));
    expectEndsWell(*target);
}

TEST_F(Dormant, TheCuptiOfThorNeverJoinsARunningProgram) {
    variables = "STAND_IN_CUPTI_VERSION=130000";
    // The wait for the GPU's work, which can spoil a capture, would fail beside this kernel if it came first.
    const auto target = run(std::string("init resident ") + kBusy);
    for (int cycle = 0; cycle < 2; ++cycle) {
        EXPECT_THAT(attachBriefly(*target).err, AllOf(HasSubstr("joins late"), HasSubstr("--tracer hooks")));
    }
    expectEndsWell(*target);
}

TEST_F(Dormant, AProgramThatNeverWaitsIsDetachedAtALaunch) {
    const auto target = run("init touch=ready loop=launch=1,sleep=1");
    attachBriefly(*target);
    EXPECT_EQ(fact("detach"), "full");
    expectEndsWell(*target);
}

TEST_F(Dormant, AnIdleProgramIsDetachedAtItsNextCallOrRecordedAgain) {
    const auto target = run("init touch=ready await=go launch=3 touch=ready await=stop launch=1 tell-cupti");
    EXPECT_THAT(attachBriefly(*target).err, AllOf(HasSubstr("at its next call"), HasSubstr("given no work")));
    const auto recorder = startAttach(pidOf(*target));
    touch("go");
    ASSERT_TRUE(eventually([this] { return fs::exists(folder / "ready"); }));
    kill(recorder->pid(), SIGTERM);
    EXPECT_EQ(recorder->wait(), 0);
    EXPECT_EQ(kernels() + " " + fact("detach"), "3 at_next_call");
    expectEndsWell(*target);
    EXPECT_EQ(target->readLine(), "finalized");
}

TEST_F(Dormant, CuptiIsNotStartedBesideAKernelThatNeverEnds) {
    const auto target = run(std::string("init resident ") + kBusy);
    const Outcome outcome = attachBriefly(*target);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("has not ended in five seconds"));
    expectEndsWell(*target);
}

TEST_F(Dormant, ASecondRecorderIsTurnedAwayAndAKilledOneIsReplaced) {
    const auto target = run(kBusy);
    const auto recorder = startAttach(pidOf(*target));
    EXPECT_THAT(shell("slicescope attach -o second.sscope " + pidOf(*target)).err,
                HasSubstr("already traced"));
    ASSERT_TRUE(eventually([this] { return query("SELECT count(*) > 0 FROM kernels") == "1"; }));
    kill(recorder->pid(), SIGKILL);
    recorder->wait();
    EXPECT_EQ(health(), "0|late_attach");
    EXPECT_EQ(attachBriefly(*target).status, 0);
    expectEndsWell(*target);
}

TEST_F(Dormant, AKilledTargetLeavesATraceThatIsMarked) {
    const auto target = run("init touch=ready await=go launch=100 await=never");
    const auto recorder = startAttach(pidOf(*target));
    touch("go");
    shell(awaitKernels(100));
    kill(target->pid(), SIGKILL);
    EXPECT_EQ(recorder->wait(), 0);
    EXPECT_EQ(kernels() + " " + health(), "100 0|late_attach,truncated");
}

TEST_F(Dormant, ServesNobodyWhoCannotShowItsKey) {
    const auto target = run(kBusy);
    const std::string name = runShell("readlink /proc/" + pidOf(*target) +
                                      "/fd/* | grep -o 'slicescope-agent-[0-9-]*' | tr -d '\\n'")
                                 .out;
    const OpenFile socket = wire::connectTo(name);
    wire::sendOrder(socket, {{{wire::kCuptiVariable, cupti}}, OpenFile(dup(socket.get()))});
    ASSERT_TRUE(eventually([&] { return wire::hasHungUp(socket); }));
    EXPECT_THAT(failureOf([&] { wire::receiveHello(socket); }), HasSubstr("only its own user and root"));

    if (geteuid() == 0) {
        const pid_t stranger = fork();
        if (stranger == 0) {
            const OpenFile own = setuid(4321) == 0 ? wire::connectTo(name) : OpenFile();
            eventually([&] { return wire::hasHungUp(own); });
            _exit(failureOf([&] { wire::receiveHello(own); }).find("only its own user") != std::string::npos
                      ? 0
                      : 1);
        }
        int status = -1;
        waitpid(stranger, &status, 0);
        EXPECT_EQ(status, 0);
    }
    EXPECT_THAT(readFile("/proc/" + pidOf(*target) + "/maps"), Not(HasSubstr("libcupti")));
    expectEndsWell(*target);
}

TEST_F(Dormant, AProgramsOwnProfilerThatCameFirstIsLeftAlone) {
    const auto target = run(shellWord("load=" + cupti) + " own-profiler " + kBusy);
    EXPECT_THAT(attachBriefly(*target).err, HasSubstr("Another profiler"));
    expectEndsWell(*target);
}

TEST_F(Dormant, KeepLastSavesTheLatestStretchOnEachSignal) {
    const auto target =
        run("init touch=ready await=go launch-named=old sleep=1200 launch-named=spike touch=ready "
            "await=more sleep=1200 launch-named=last touch=ready await=stop");
    const auto recorder = startAttach("--keep-last 1s " + pidOf(*target));
    const auto proceed = [this](const std::string& file) {
        touch(file);
        ASSERT_TRUE(eventually([this] { return fs::remove(folder / "ready"); }));
    };
    proceed("go");
    EXPECT_FALSE(fs::exists(folder / "trace.sscope"));
    kill(recorder->pid(), SIGUSR1);
    awaitLine(*recorder, "wrote trace.sscope, and goes on");
    proceed("more");
    kill(recorder->pid(), SIGINT);
    EXPECT_EQ(recorder->wait(), 0);
    EXPECT_EQ(kernelNames() + " " + health() + " " + fact("keep_last_ns"), "spike 1|late_attach 1000000000");
    EXPECT_EQ(kernelNames("trace-2.sscope"), "last");
}

TEST_F(Dormant, ADelayLeavesTheProgramAloneMeanwhile) {
    const auto target = run(kBusy);
    const auto before = std::chrono::steady_clock::now().time_since_epoch().count();
    EXPECT_EQ(attach("--delay 400ms --duration 50ms " + pidOf(*target)).status, 0);
    EXPECT_GT(std::stoll(query("SELECT min(start_ns) FROM kernels")), before + 400'000'000);
}

TEST_F(Dormant, AProgramThatOutlivedItsRecordingCanBeAttachedTo) {
    const auto recorder =
        start("slicescope record -o first.sscope --duration 1s" + cuptiOption() + "-- program " + kBusy);
    EXPECT_TRUE(eventually([&] { return recorder->readLine().find("runs on") != std::string::npos; }));
    EXPECT_EQ(query("SELECT complete FROM trace", "first.sscope"), "1");
    EXPECT_EQ(attach("--duration 50ms " + query("SELECT pid FROM processes", "first.sscope")).status, 0);
    expectEndsWell(*recorder);
}

TEST_F(Dormant, TopAsksFirst) {
    const auto target = run(kBusy);
    for (const std::string answer : {"n", ""}) {
        const Outcome outcome =
            shell("printf '" + answer + "' | slicescope top" + cuptiOption() + pidOf(*target));
        EXPECT_EQ(outcome.status, 1);
        EXPECT_THAT(outcome.err,
                    AllOf(HasSubstr("program (" + pidOf(*target)), HasSubstr("nothing was loaded")));
    }
    EXPECT_THAT(readFile("/proc/" + pidOf(*target) + "/maps"), Not(HasSubstr("libcupti")));
    const Outcome outcome =
        shell("echo y | slicescope top --duration 2500ms" + cuptiOption() + pidOf(*target));
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, ContainsRegex(pidOf(*target) + " +program +0 +[0-9.]+%"));
}

TEST_F(Dormant, TopPrintsJsonLinesAndDetachesWhenItsReaderLeaves) {
    const auto target = run("init touch=ready loop=launch=5,copy=1000,sync,sleep=2 tell-cupti");
    const Outcome outcome = shell("slicescope top --yes --format json" + cuptiOption() + pidOf(*target) +
                                  " | grep -m 1 '\"kernels\": [1-9]'");
    EXPECT_THAT(outcome.out,
                ContainsRegex("^\\[\\{\"pid\": " + pidOf(*target) + ",.*\"copied_bytes\": [1-9].*\\}\\]\n$"));
    expectEndsWell(*target);
    EXPECT_EQ(target->readLine(), "finalized");
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
