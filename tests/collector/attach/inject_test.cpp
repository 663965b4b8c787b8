#include "collector/attach/inject.h"

#include <ucontext.h>

#include <future>

#include "collector/attach/machine.h"
#include "collector/platform/mappings.h"
#include "collector/platform/processes.h"
#include "tests/collector/attach/child.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using attach::inject;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

/// Starts an injection that stays inside the target until that is nudged. The result is its failure.
std::future<std::string> startLingering(const Child& subject, attach::Timeout timeout = untiring) {
    subject.settle();
    auto failure = std::async(std::launch::async, [pid = subject.pid(), timeout] {
        return failureOf([&] { inject(pid, attachFile("libguest.so"), "Linger", timeout); });
    });
    EXPECT_EQ(subject.readLine(), "lingering");
    return failure;
}

std::string threadChosenIn(const Child& subject) {
    subject.settle();
    inject(subject.pid(), attachFile("libguest.so"), "Identify", untiring);
    return subject.readLine();
}

class Hostile : public testing::TestWithParam<std::tuple<std::string, std::string>> {};

TEST_P(Hostile, SurvivesManyInjectionsWithRightResults) {
    const auto& [mode, threads] = GetParam();
    Guests guests;
    // Few injections for each process, since the first one is special: it makes malloc take locks.
    for (int process = 0; process < 5; ++process) {
        Subject subject({attachFile("hostile"), mode, "--threads", threads});
        for (int round = 0; round < 6; ++round) {
            const auto library = guests.next();
            inject(subject.pid(), library, "Enter", untiring);
            ASSERT_EQ(subject.readLine(), "entered");
            ASSERT_THAT(copiesOf(library, subject.pid()), ElementsAre(library));
        }
        ASSERT_EQ(subject.finish(), 0);
    }
}

INSTANTIATE_TEST_SUITE_P(Attach, Hostile,
                         testing::Combine(testing::Values("malloc", "dlopen", "read", "vector", "signals"),
                                          testing::Values("1", "3")),
                         [](const auto& test) { return get<0>(test.param) + get<1>(test.param); });

class KilledTracer : public testing::TestWithParam<std::string> {};

TEST_P(KilledTracer, LeavesTheTargetRightWhateverStepItHadReached) {
#ifdef __SANITIZE_ADDRESS__
    constexpr int stride = 11;  // Each start of the injector is slow there.
#else
    constexpr int stride = 1;
#endif
    int status = 0;
    int step = 0;
    do {
        step += stride;
        Subject subject({attachFile("hostile"), GetParam()});
        status = Child({attachFile("injector"), std::to_string(subject.pid()), attachFile("libguest.so"),
                        "Enter", std::to_string(step)})
                     .wait();
        // This also waits until the thread has found its way back.
        inject(subject.pid(), attachFile("libguest.so"), "Enter", untiring);
        ASSERT_EQ(subject.finish(), 0) << "after step " << step;
    } while (status == 128 + SIGKILL);
    EXPECT_EQ(status, 0);
    EXPECT_GT(step, 50);
}

INSTANTIATE_TEST_SUITE_P(Attach, KilledTracer, testing::Values("read", "vector", "signals"), withoutDashes);

#ifdef __x86_64__
TEST(SignalFrames, AreNotTakenFromARandomWordThatEndsLikeACodeSegment) {
    const auto framesWith = [](std::uint64_t segments) {
        alignas(16) ucontext_t context{};
        context.uc_mcontext.gregs[REG_CSGSFS] = static_cast<greg_t>(segments);
        context.uc_mcontext.fpregs = &context.__fpregs_mem;
        return attach::machine::findSignalFrames({reinterpret_cast<const char*>(&context), sizeof context},
                                                 reinterpret_cast<std::uintptr_t>(&context))
            .size();
    };
    EXPECT_EQ(framesWith(0x002b'0000'0000'0033), 1U);
    EXPECT_EQ(framesWith(0xba18'c0fb'5971'0033), 0U);
}
#endif

class TimedWait : public testing::TestWithParam<std::string> {};

TEST_P(TimedWait, EndsThoughItIsInterruptedAllTheTime) {
    Subject subject({attachFile("awkward"), GetParam()});
    EXPECT_TRUE(eventually([&] {
        inject(subject.pid(), attachFile("libguest.so"), "Enter", untiring);
        return subject.readLine() == "waited";
    }));
    EXPECT_EQ(subject.finish(), 0);
}

INSTANTIATE_TEST_SUITE_P(Attach, TimedWait, testing::Values("timed-poll", "timed-sleep", "timed-select"),
                         withoutDashes);

class SignalMeanwhile : public testing::TestWithParam<std::string> {};

TEST_P(SignalMeanwhile, InterruptsTheProgramsOwnCallAfterwards) {
    Subject subject({attachFile("awkward"), GetParam()});
    auto failure = startLingering(subject);
    kill(subject.pid(), SIGUSR1);
    subject.nudge();
    EXPECT_EQ(failure.get(), "no failure");
    EXPECT_EQ(subject.readLine(), "entered");
    EXPECT_EQ(subject.readLine(), "woken");
    EXPECT_EQ(subject.finish(), 0);
}

INSTANTIATE_TEST_SUITE_P(Attach, SignalMeanwhile,
                         testing::Values("signal-pause", "signal-sleep", "signal-read", "signal-semaphore",
                                         "signal-suspend"),
                         withoutDashes);

TEST(Inject, ReportsAnExecMeanwhileAndLeavesTheNewProgramAlone) {
    for (const char* situation : {"main-execs", "other-execs"}) {
        Subject subject({attachFile("awkward"), situation});
        auto failure = startLingering(subject);
        kill(subject.pid(), SIGUSR1);
        EXPECT_THAT(failure.get(), HasSubstr("exited or started another program"));
        EXPECT_EQ(subject.readLine(), "ready");
        EXPECT_EQ(subject.finish(), 0);
    }
}

TEST(Inject, ReportsAnExitMeanwhileAndLeavesItsStatusToTheParent) {
    for (const char* situation : {"main-exits", "other-exits"}) {
        Subject subject({attachFile("awkward"), situation});
        auto failure = startLingering(subject);
        kill(subject.pid(), SIGUSR1);
        EXPECT_THAT(failure.get(), HasSubstr("exited or started another program"));
        EXPECT_EQ(subject.wait(), 42);
    }
}

TEST(Inject, LetsOtherThreadsForkAndChangeUserMeanwhile) {
    for (const char* situation : {"forks", "sets-user"}) {
        Subject subject({attachFile("awkward"), situation});
        auto failure = startLingering(subject);
        kill(subject.pid(), SIGUSR1);
        EXPECT_EQ(subject.readLine(), "acted");
        subject.nudge();
        EXPECT_EQ(failure.get(), "no failure");
        EXPECT_EQ(subject.finish(), 0);
    }
}

TEST(Inject, LeavesATargetStoppedThatWasStoppedMeanwhile) {
    Subject subject({attachFile("hostile"), "read"});
    auto failure = startLingering(subject);
    kill(subject.pid(), SIGSTOP);
    subject.nudge();
    EXPECT_EQ(failure.get(), "no failure");
    EXPECT_TRUE(eventually([&] { return subject.state() == 'T'; }));
    kill(subject.pid(), SIGCONT);
    EXPECT_EQ(subject.finish(), 0);
}

TEST(Inject, LetsACallThatTakesTooLongFinishLater) {
    Subject subject({attachFile("hostile"), "read"});
    EXPECT_THAT(startLingering(subject, {std::chrono::seconds(1), {}}).get(),
                HasSubstr("not finished in time"));
    subject.nudge();
    EXPECT_EQ(subject.readLine(), "entered");
    EXPECT_TRUE(eventually([&] { return ProcStatus(procFolder(subject.pid())).number("TracerPid") == 0; }));
    EXPECT_EQ(subject.finish(), 0);
}

TEST(Inject, CopesWithEpollAndWithLittleStack) {
    for (const char* situation : {"epoll", "small-stack"}) {
        Subject subject({attachFile("awkward"), situation});
        subject.settle();
        inject(subject.pid(), attachFile("libguest.so"), "Enter", untiring);
        EXPECT_EQ(subject.readLine(), "entered");
        EXPECT_EQ(subject.finish(), 0) << situation;
    }
}

TEST(Inject, SparesTheMainThreadAndCallsThatDoNotRestart) {
    EXPECT_EQ(threadChosenIn(Subject({attachFile("awkward"), "two-polls"})), "other");
    EXPECT_EQ(threadChosenIn(Subject({attachFile("awkward"), "read-and-epoll"})), "awkward");
}

TEST(Inject, SparesRealTimeThreads) {
    const Subject subject({attachFile("awkward"), "read-and-real-time"});
    if (subject.readLine() != "real-time") {
        GTEST_SKIP() << "real-time scheduling is not allowed here";
    }
    EXPECT_EQ(threadChosenIn(subject), "awkward");
}

TEST(Inject, StaysOutOfAReplacementForMalloc) {
    Guests guests;
    Subject subject(
        {"/usr/bin/env", "LD_PRELOAD=" + attachFile("liballocator.so"), attachFile("hostile"), "malloc"});
    for (int round = 0; round < 20; ++round) {
        inject(subject.pid(), guests.next(), "Enter", untiring);
    }
    EXPECT_EQ(subject.finish(), 0);
}

TEST(Inject, FindsDlopenInALibcWhoseFileHasBeenReplaced) {
    const TempDir folder;
    const auto mappings = mappingsOf("/proc/self");
    const auto libc = std::ranges::find_if(mappings, [](const Mapping& mapping) {
        return mapping.fileName() == "libc.so.6" || mapping.fileName().starts_with("libc-2.");
    });
    std::filesystem::copy_file(libc->path, folder / "libc.so.6");
    Subject subject(
        {"/usr/bin/env", "LD_LIBRARY_PATH=" + folder.path().string(), attachFile("hostile"), "read"});
    std::filesystem::remove(folder / "libc.so.6");
    writeFile(folder / "libc.so.6", "an upgrade");
    ASSERT_THAT(copiesOf("libc.so.6", subject.pid()), ElementsAre(HasSubstr("(deleted)")));
    inject(subject.pid(), attachFile("libguest.so"), "Enter", untiring);
    EXPECT_EQ(subject.readLine(), "entered");
    EXPECT_EQ(subject.finish(), 0);
}

class Confined : public testing::TestWithParam<std::vector<std::string>> {};

TEST_P(Confined, GetsEachLibraryOnceThroughAMemfd) {
    std::vector<std::string> command = GetParam();
    command.insert(command.begin(), attachFile("confined"));
    Subject subject(command);
    const std::string id = subject.readLine();
    if (id == "unavailable") {
        GTEST_SKIP() << "this confinement needs root, with the right to make namespaces";
    }
    const pid_t pid = std::stoi(id);
    if (command.back() == "no-main-thread") {
        // It announces itself just before that thread ends.
        ASSERT_TRUE(eventually([&] { return ProcStatus(procFolder(pid)).hasExited(); }));
    }
    Guests guests;
    for (const auto& library : {guests.next(), guests.next()}) {
        inject(pid, library, "Enter", untiring);
        const auto footprint = [&] {
            return std::pair(mappingsOf(liveFolderOf(pid)).size(), descriptorCount(pid));
        };
        const auto first = footprint();
        for (int round = 0; round < 3; ++round) {
            inject(pid, library, "Enter", untiring);
        }
        EXPECT_EQ(footprint(), first);
        EXPECT_THAT(copiesOf(library, pid), ElementsAre(StartsWith("/memfd:")));
    }
    EXPECT_EQ(subject.finish(), 0);
}

INSTANTIATE_TEST_SUITE_P(Attach, Confined,
                         testing::Values(std::vector<std::string>{"nobody", "no-write-execute"},
                                         std::vector<std::string>{"container"},
                                         std::vector<std::string>{"container", "nobody", "no-main-thread"}),
                         [](const auto& test) {
                             return test.param.front() + std::to_string(test.param.size());
                         });

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
