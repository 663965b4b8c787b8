// --host and `fetch`, through the system's ssh and a real sshd.

#include "collector/remote/packets.h"
#include "collector/remote/request.h"
#include "tests/collector/attach/child.h"
#include "tests/collector/recorder/tracing.h"
#include "tests/support/board.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// It runs until there is a file `stop` in its folder.
constexpr const char* kBusy = "program init launch=1 touch=ready loop=launch=5,sync,sleep=2";

class Remote : public Tracing {
protected:
    Remote() {
        variables = "SLICESCOPE_BUNDLES=" + shellWord(board.bundles());
        // Nothing can be recorded here, only there.
        libraryPath.clear();
    }
    ~Remote() override { writeFile(board.home() / "stop", ""); }

    std::string start() const {
        return preamble() + "PATH=" + shellWord(board.clientPrograms()) + ":$PATH && ";
    }
    /// With no terminal, even if the tests have one.
    Outcome client(const std::string& script) const {
        return runShell("setsid -w sh -c " + shellWord(start() + script));
    }
    std::unique_ptr<Child> inBackground(const std::string& arguments) const {
        return std::make_unique<Child>(std::vector<std::string>{
            "/bin/sh", "-c", start() + "exec env --default-signal slicescope " + arguments + " >out 2>err"});
    }
    std::unique_ptr<Child> recordUntilReady(const std::string& options,
                                            const std::string& command = kBusy) const {
        fs::remove(board.home() / "ready");
        auto child = inBackground("record --host board " + options + " --run " + shellWord(command));
        EXPECT_TRUE(eventually([this] { return fs::exists(board.home() / "ready"); }))
            << readFile(folder / "err");
        return child;
    }
    bool appears(const std::string& text, const std::string& file) const {
        return eventually([&] { return readFile(folder / file).find(text) != std::string::npos; });
    }
    /// Types each answer into a terminal once its prompt is there. Returns all that the terminal showed.
    Outcome converse(const std::string& arguments,
                     const std::vector<std::pair<std::string, std::string>>& turns) const {
        std::string typing;
        for (const auto& [prompt, answer] : turns) {
            typing += "until tr -d '\\r\\n' <screen | grep -qs " + shellWord(prompt) +
                      " || [ -e over ]; do sleep 0.05; done; echo " + shellWord(answer) + "; ";
        }
        return client(": >screen; { " + typing +
                      "until [ -e over ]; do sleep 0.05; done; } | { SHELL=/bin/sh script -qfec " +
                      shellWord("slicescope " + arguments) +
                      " screen; status=$?; touch over; exit $status; }");
    }

    Board board;
};

TEST_F(Remote, RecordsThereAndBringsTheTraceHereCopyingTheBundleOnce) {
    const Outcome first =
        client("slicescope record --host board -o trace.sscope -- program init launch=7 exit=5");
    EXPECT_EQ(first.status, 5) << first.err;
    EXPECT_THAT(first.err,
                AllOf(HasSubstr("copying Slicescope to board"), HasSubstr("wrote trace.sscope\n")));
    EXPECT_THAT(first.out, AllOf(testing::StartsWith(client("slicescope report trace.sscope | head -3").out),
                                 testing::EndsWith("slicescope report trace.sscope\n")));
    EXPECT_EQ(kernels() + " " + health(), "7 1|");
    EXPECT_EQ(board.waitingJobs(), 0U);
    EXPECT_FALSE(fs::exists(board.home() / "trace.sscope"));

    const Outcome second =
        client("slicescope record --host=tester@board --run 'program init launch=2' && ls >&2");
    EXPECT_EQ(second.status, 0) << second.err;
    EXPECT_THAT(second.err,
                AllOf(Not(HasSubstr("copying")), testing::ContainsRegex("\nslicescope-[0-9-]+.sscope\n")));
}

TEST_F(Remote, ArgumentsFolderVariablesAndInputArriveExactly) {
    const std::vector<std::string> words{
        "",  "two  words", "$(touch hacked)", "`x`;|&", "it's \"so\"", "a\nb\\",
        "*", "~",          "--host",          "-o",     "[a,b]",       "é\xff"};
    fs::create_directory(board.home() / "my $work");
    std::string command =
        "seq 300000 | slicescope record --host board -o trace.sscope --cwd '~/my $work' "
        "--env 'A=$B  c=d' -- sh -c 'cat >input; printf \"<%s>\" \"$A\" \"$SLICESCOPE_JOB\" \"$@\" >words; "
        "echo to out; echo to err >&2; program init launch=1' sh";
    std::string expected = "<$B  c=d><>";
    for (const std::string& word : words) {
        command += " " + shellWord(word);
        expected += "<" + word + ">";
    }
    const Outcome outcome = client(command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(readFile(board.home() / "my $work/words"), expected);
    EXPECT_TRUE(readFile(board.home() / "my $work/input") == runShell("seq 300000").out);
    EXPECT_THAT(outcome.out, testing::StartsWith("to out\n"));
    EXPECT_THAT(outcome.err, HasSubstr("\nto err\n"));
}

TEST_F(Remote, CtrlCStopsTheRecordingAndTheTraceStillComes) {
    const auto recorder = recordUntilReady("-o trace.sscope");
    kill(recorder->pid(), SIGINT);
    EXPECT_EQ(recorder->wait(), 128 + SIGINT) << readFile(folder / "err");
    EXPECT_EQ(health(), "1|");
    EXPECT_EQ(board.waitingJobs(), 0U);
}

TEST_F(Remote, ATraceComesWhenItIsClosedThoughItsProgramRunsOn) {
    const auto recorder = recordUntilReady("-o trace.sscope --keep-last 10s");
    ASSERT_TRUE(eventually([&] {
        kill(recorder->pid(), SIGUSR1);
        std::this_thread::sleep_for(std::chrono::seconds(1));
        return fs::exists(folder / "trace.sscope");
    }));
    EXPECT_NE(kernels(), "0");
    writeFile(board.home() / "stop", "");
    EXPECT_EQ(recorder->wait(), 0);
    EXPECT_EQ(query("SELECT complete FROM trace", "trace-2.sscope"), "1");
}

TEST_F(Remote, WhenTheLinkDropsTheProgramCarriesOnAndTheTraceIsFetchedLater) {
    // It prints far more than a pipe holds while nobody listens.
    const auto recorder = recordUntilReady(
        "-o trace.sscope",
        "echo early; program init launch=3 touch=ready await=go launch=4; seq 200000 >&2; touch done");
    ASSERT_TRUE(appears("early", "out"));
    kill(board.sshPid(), SIGKILL);
    EXPECT_EQ(recorder->wait(), 1);
    const std::string message = readFile(folder / "err");
    ASSERT_THAT(message,
                AllOf(HasSubstr("the link to board dropped"), HasSubstr("`slicescope fetch --host board 2")));
    EXPECT_FALSE(fs::exists(folder / "trace.sscope"));

    writeFile(board.home() / "go", "");
    ASSERT_TRUE(eventually([this] { return fs::exists(board.home() / "done"); }));
    const std::size_t quote = message.find('`') + 1;
    const Outcome fetched = client(message.substr(quote, message.rfind('`') - quote));
    EXPECT_EQ(fetched.status, 0);
    EXPECT_THAT(fetched.out, testing::StartsWith("early\n"));
    EXPECT_NE(fetched.err.find("\n200000\n"), std::string::npos);
    EXPECT_EQ(kernels() + " " + health(), "7 1|");
    EXPECT_THAT(client("slicescope fetch --host board").err, HasSubstr("no recording waits there"));
}

TEST_F(Remote, NoSecretIsWrittenOnTheBoardAndTheProgramGetsThemAll) {
    const auto recorder = recordUntilReady(
        "-o trace.sscope --env API_KEY=hunter2",
        std::string("TOKEN=hunter3; [ $API_KEY != $TOKEN ] && [ ${#API_KEY} = 7 ] && ") + kBusy);
    EXPECT_EQ(runShell("grep -rl -D skip hunter " + shellWord(board.home() / ".local/state")).status, 1);
    writeFile(board.home() / "stop", "");
    EXPECT_EQ(recorder->wait(), 0);
}

TEST_F(Remote, ForceDoesNotReplaceATraceWithOneThatHasNoWork) {
    writeFile(folder / "trace.sscope", "precious");
    const std::string record = "slicescope record --host board --force -o trace.sscope -- program init";
    EXPECT_THAT(client(record).err, HasSubstr("wrote trace-2.sscope"));
    EXPECT_EQ(readFile(folder / "trace.sscope"), "precious");
    client(record + " launch=2");
    EXPECT_EQ(kernels(), "2");
}

TEST_F(Remote, OfTwoThatAreForcedOntoOneNameOnlyTheFirstSucceeds) {
    const auto slower = recordUntilReady("--force -o trace.sscope");
    EXPECT_EQ(
        client("slicescope record --host board --force -o trace.sscope -- program init launch=2").status, 0);
    writeFile(board.home() / "stop", "");
    EXPECT_EQ(slower->wait(), 1);
    EXPECT_THAT(readFile(folder / "err"),
                AllOf(HasSubstr("wrote trace-2.sscope"), HasSubstr("trace.sscope is left as it is")));
    EXPECT_EQ(kernels(), "2");
    EXPECT_EQ(query("SELECT complete FROM trace", "trace-2.sscope"), "1");
}

using RemoteDisk = Tracing;

TEST_F(RemoteDisk, WithNoLinkARecordingAndItsLogStopBeforeItIsFullAndTheProgramRunsOn) {
    if (runShell("unshare -m true").status != 0) {
        GTEST_SKIP() << "a small disk takes root";
    }
    const remote::Request request{
        .arguments =
            {"record", "--host", "board", "--cupti", cupti, "--run",
             "program init launch=9 await=halted launch=1 && head -c 30000000 /dev/zero; touch survived"},
        .resultName = "trace.sscope"};
    writeFile(folder / "start", remote::Packet{remote::Kind::Start, request.bytes()}.bytes());
    // The link drops as soon as the job has started, and then something else takes most of the disk.
    const Outcome outcome = shell(
        "mkdir disk && unshare -m sh -c " +
        shellWord("mount -t tmpfs -o size=16m tmpfs disk; XDG_STATE_HOME=$PWD/disk slicescope serve <start "
                  ">/dev/null; "
                  "job=$(echo disk/slicescope/jobs/*); until [ -e $job/draft-wal ]; do sleep 0.05; done; "
                  "head -c 9000000 /dev/zero >disk/other; "
                  "timeout 60 sh -c \"while [ -e $job/draft-wal ]; do sleep 0.05; done\"; touch halted; "
                  "until [ -e survived ]; do sleep 0.05; done; cp $job/draft trace.sscope; df -m "
                  "--output=avail disk | tail -1"));
    EXPECT_GE(std::atoi(outcome.out.c_str()), 5) << outcome.err;
    EXPECT_EQ(kernels() + " " + health(), "9 0|disk_full");
    EXPECT_THAT(query("SELECT message FROM problems"), HasSubstr("nearly full, and the link had dropped"));
}

TEST_F(Remote, ASilentLinkCountsAsDropped_Soak) {
    const auto recorder = recordUntilReady("-o trace.sscope", std::string("echo begun; ") + kBusy);
    ASSERT_TRUE(appears("begun", "out"));
    kill(board.sshPid(), SIGSTOP);
    EXPECT_EQ(recorder->wait(), 1);
    EXPECT_THAT(readFile(folder / "err"), HasSubstr("nothing has come for 20 s"));
    client("slicescope fetch --host board --stop");
    EXPECT_EQ(health(), "1|");
}

TEST_F(Remote, FetchAsksWhichOfSeveralAndReplacesNothing) {
    for (const char* name : {"first.sscope", "second.sscope"}) {
        const auto recorder = recordUntilReady(std::string("-o ") + name);
        kill(recorder->pid(), SIGKILL);
    }
    const Outcome unnamed = client("slicescope fetch --host board");
    EXPECT_EQ(unnamed.status, 1);
    ASSERT_THAT(unnamed.err,
                AllOf(HasSubstr("(first.sscope, still running), "), HasSubstr("(second.sscope, still")));
    EXPECT_THAT(client("slicescope fetch --host board ..").err, HasSubstr("no recording is called .."));

    const std::size_t name = unnamed.err.find("one of: ") + 8;
    writeFile(folder / "first.sscope", "precious");
    client("slicescope fetch --stop --host board " +
           unnamed.err.substr(name, unnamed.err.find(' ', name) - name));
    EXPECT_EQ(readFile(folder / "first.sscope"), "precious");
    EXPECT_EQ(query("SELECT complete FROM trace", "first-2.sscope"), "1");
    EXPECT_THAT(client("slicescope fetch --host board -o first.sscope").err, HasSubstr("--force"));

    writeFile(folder / "first.sscope-wal", "of another trace");
    client("slicescope fetch --stop --host board --force -o first.sscope");
    EXPECT_FALSE(fs::exists(folder / "first.sscope-wal"));
    EXPECT_EQ(query("SELECT complete FROM trace", "first.sscope"), "1");
    EXPECT_EQ(board.waitingJobs(), 0U);
}

TEST_F(Remote, FetchGivesOnlyATracesNameUnlessToldAnother) {
    kill(recordUntilReady("-o .profile")->pid(), SIGKILL);
    client("slicescope fetch --host board --stop");
    EXPECT_EQ(query("SELECT complete FROM trace", ".profile.sscope"), "1");
    EXPECT_FALSE(fs::exists(folder / ".profile"));
}

TEST_F(Remote, WhatAKilledRecorderHadWrittenComesToo) {
    const Outcome outcome = client(
        "slicescope record --host board -o trace.sscope --run " +
        shellWord(
            "program init launch=6; until " + shellWord(buildPath("bin/slicescope")) +
            " report --format json .local/state/slicescope/jobs/*/draft 2>&1 | grep -q '\"kernels\": *6,'; "
            "do sleep 0.1; done; kill -9 $PPID"));
    EXPECT_EQ(outcome.status, 128 + SIGKILL);
    EXPECT_EQ(kernels() + " " + query("SELECT complete FROM trace"), "6 0");
}

TEST_F(Remote, ATraceThatCannotBeSavedStaysOnTheBoard) {
    const Outcome full = client(
        "ulimit -f 16; trap '' XFSZ; slicescope record --host board -o trace.sscope -- program init "
        "launch=2");
    EXPECT_EQ(full.status, 1);
    EXPECT_THAT(full.err, AllOf(HasSubstr("cannot write trace.sscope"), HasSubstr("slicescope fetch")));
    EXPECT_EQ(client("slicescope fetch --host board").status, 0);
    EXPECT_EQ(kernels(), "2");
}

TEST_F(Remote, AttachesAndShowsTopAndTheProgramRunsOn) {
    const Child target({"/bin/sh", "-c",
                        "cd " + shellWord(board.home()) + " && export LD_LIBRARY_PATH=" +
                            shellWord(doubles("driver") + ":" + doubles("cupti-13.2")) +
                            " PATH=" + shellWord(doubles("")) + " && exec " +
                            shellWord(buildPath("bin/slicescope")) + " run -- " + kBusy});
    ASSERT_TRUE(eventually([this] { return fs::exists(board.home() / "ready"); }));
    const std::string pid = std::to_string(target.pid());
    const Outcome attached = client("slicescope attach --host board --duration 500ms -o trace.sscope " + pid);
    ASSERT_EQ(attached.status, 0) << attached.err;
    EXPECT_EQ(query("SELECT DISTINCT pid FROM kernels"), pid);

    EXPECT_THAT(client("echo n | slicescope top --host board " + pid).err, HasSubstr("nothing was loaded"));
    // It has no end of its own, so only the closed pipe ends it.
    EXPECT_THAT(client("echo y | slicescope top --host board --format json " + pid + " | head -n 3").out,
                HasSubstr("\"pid\": " + pid));

    const auto top = inBackground("top --host board --yes --format json " + pid);
    ASSERT_TRUE(appears(pid, "out"));
    kill(top->pid(), SIGKILL);
    EXPECT_TRUE(eventually([this] { return board.waitingJobs() == 0; }));
    EXPECT_NE(target.state(), 'Z');
}

TEST_F(Remote, DoctorAndProbeAreAboutTheBoard) {
    const Outcome doctor = client("slicescope doctor --host board --format json");
    EXPECT_THAT(doctor.out, AllOf(testing::StartsWith("{"), HasSubstr("\"can_record\": true")));
    const Outcome probe =
        client("slicescope probe --host board -o trace.sscope --env STAND_IN_SEAT_FOLDER=.");
    EXPECT_EQ(probe.status, 0) << probe.err;
    EXPECT_THAT(probe.out, HasSubstr("The time slice is 2.0"));
    EXPECT_EQ(query("SELECT count(*) FROM processes"), "2");
}

TEST_F(Remote, BringsTheSelfTestsReportEvenIfItFails) {
    const Outcome outcome = client("slicescope self-test --host board --env STAND_IN_FAULT=no_device");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, HasSubstr("trials failed"));
    EXPECT_THAT(client("tar xOf slicescope-self-test.tar.gz slicescope-self-test/summary.txt").out,
                AllOf(HasSubstr("trials failed"), Not(HasSubstr(buildPath("bin")))));
}

TEST_F(Remote, AsksOnTheTerminalForTheHostKeyThePassphraseAndSudo) {
    const Outcome outcome = converse(
        "record --host locked --sudo -o trace.sscope --run 'test -t 1 && echo as $SUDO_USER; program init "
        "launch=3'",
        {{"yes/no", "yes"},
         {"Enter passphrase", Board::kPassphrase},
         {"password for tester (locked)", "wrong"},
         {"Sorry, try again.*password for", Board::kSudoPassword}});
    EXPECT_EQ(outcome.status, 0) << outcome.out;
    EXPECT_THAT(outcome.out, AllOf(HasSubstr("? yes"), HasSubstr("as tester"),
                                   Not(HasSubstr(Board::kPassphrase)), Not(HasSubstr(Board::kSudoPassword))));
    EXPECT_EQ(kernels(), "3");
}

TEST_F(Remote, ExplainsWhatKeepsItFromStarting) {
    const auto failureOf = [this](const std::string& command, int status = 1) {
        const Outcome outcome = client(command);
        EXPECT_EQ(outcome.status, status) << command;
        return outcome.err;
    };
    EXPECT_THAT(failureOf("slicescope doctor --host=-oProxyCommand=x", 2), HasSubstr("as you would to ssh"));
    EXPECT_THAT(failureOf("slicescope doctor --sudo", 2), HasSubstr("--host"));
    EXPECT_THAT(failureOf("slicescope doctor --host board --env A", 2), HasSubstr("NAME=VALUE"));
    EXPECT_THAT(failureOf("slicescope record --host board", 2), HasSubstr("needs a command"));
    EXPECT_THAT(failureOf("slicescope doctor --host nobody-here@board"),
                AllOf(HasSubstr("cannot reach nobody-here@board: "), HasSubstr("Permission denied")));
    EXPECT_THAT(failureOf("PATH=" + shellWord(buildPath("bin")) + " slicescope doctor --host board"),
                HasSubstr("cannot start ssh"));
    EXPECT_THAT(failureOf("slicescope doctor --host board --sudo"),
                HasSubstr("sudo on board got no password"));
    EXPECT_THAT(failureOf("slicescope doctor --host board --cwd missing"),
                HasSubstr("there is no folder missing"));
    EXPECT_THAT(failureOf("touch t; slicescope record --host board -o t -- touch ran"), HasSubstr("--force"));
    EXPECT_FALSE(fs::exists(board.home() / "ran"));
    writeScript(board.programs() / "uname", "echo Linux armv7l");
    EXPECT_THAT(failureOf("slicescope doctor --host board"), HasSubstr("board runs Linux on armv7l"));
    EXPECT_TRUE(eventually([this] { return board.waitingJobs() == 0; }));
}

TEST_F(Remote, KeepsTheCopyThatAnotherLinkMadeMeanwhileAndReplacesADamagedOne) {
    writeScript(board.programs() / "mv", R"(for word; do from=$to to=$word; done
        cp -a "$from" "$to" && touch "$to/rival" && exec /bin/mv "$@")");
    const std::string copy = shellWord(board.home() / ".cache/slicescope") + "/*";
    EXPECT_EQ(client("slicescope doctor --host board").status, 0);
    EXPECT_EQ(runShell("ls " + copy).out, "bin\nrival\n");

    fs::remove(board.programs() / "mv");
    ASSERT_EQ(runShell("rm " + copy + "/bin/slicescope").status, 0);
    EXPECT_EQ(client("slicescope doctor --host board").status, 0);
    EXPECT_EQ(runShell("ls " + copy).out, "bin\n");
}

TEST_F(Remote, NeedsABundleThatIsWholeAndTrustedOrElseAnInstallation) {
    const fs::path bundle = fs::directory_iterator(board.bundles())->path();
    writeFile(bundle, "touch ran\n");
    EXPECT_THAT(client("slicescope doctor --host board").err, HasSubstr("cannot copy Slicescope to board"));
    EXPECT_TRUE(fs::is_empty(board.home() / ".cache/slicescope"));
    EXPECT_FALSE(fs::exists(board.home() / "ran"));
    fs::permissions(bundle, fs::perms::all);
    EXPECT_THAT(client("slicescope doctor --host board").err, HasSubstr("is writable by every user"));

    fs::remove(bundle);
    EXPECT_THAT(client("slicescope doctor --host board").err,
                HasSubstr("there is no " + bundle.filename().string()));
    fs::create_symlink(buildPath("bin/slicescope"), board.programs() / "slicescope");
    EXPECT_EQ(client("slicescope doctor --host board").status, 0);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
