#include <elf.h>
#include <linux/capability.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "collector/attach/permission.h"
#include "collector/attach/target.h"
#include "collector/platform/processes.h"
#include "tests/collector/attach/child.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string refusalOf(pid_t pid) {
    return failureOf([&] { attach::checkTarget(pid); });
}

std::string injectionFailure(pid_t pid, const std::string& library = attachFile("libguest.so"),
                             const std::string& entry = "Enter", attach::Timeout timeout = untiring) {
    return failureOf([&] { attach::inject(pid, library, entry, timeout); });
}

TEST(CheckTarget, AcceptsAProgramOnlyIfItHasLoadedCuda) {
    const Subject with({attachFile("hostile"), "read", "--cuda"});
    const Subject without({attachFile("hostile"), "read"});
    EXPECT_TRUE(attach::hasLoadedCuda(with.pid()));
    EXPECT_EQ(refusalOf(with.pid()), "no failure");
    EXPECT_FALSE(attach::hasLoadedCuda(without.pid()));
    EXPECT_THAT(refusalOf(without.pid()),
                HasSubstr("cannot attach to hostile " + std::to_string(without.pid()) +
                          ": it has not loaded the CUDA driver"));
}

TEST(CheckTarget, KnowsTheDriversNameOnAJetson) {
    const TempDir folder;
    std::filesystem::copy_file(attachFile("libguest.so"), folder / "libcuda.so.1.1");
    const Subject subject({"/usr/bin/env", "LD_PRELOAD=" + (folder / "libcuda.so.1.1").string(),
                           attachFile("awkward"), "poll"});
    EXPECT_TRUE(attach::hasLoadedCuda(subject.pid()));
}

TEST(CheckTarget, RefusesWhatIsNoLiveProcess) {
    Subject subject({attachFile("hostile"), "read", "--threads", "2"});
    const pid_t pid = subject.pid();
    EXPECT_THAT(refusalOf(threadsOf(pid).back()), HasSubstr("attach to its process, " + std::to_string(pid)));
    kill(pid, SIGSTOP);
    ASSERT_TRUE(eventually([&] { return subject.state() == 'T'; }));
    EXPECT_THAT(refusalOf(pid), HasSubstr("kill -CONT " + std::to_string(pid)));
    kill(pid, SIGKILL);
    ASSERT_TRUE(eventually([&] { return subject.state() == 'Z' && threadsOf(pid).size() == 1; }));
    EXPECT_THAT(refusalOf(pid), HasSubstr("zombie"));
    subject.wait();
    EXPECT_THAT(refusalOf(pid), HasSubstr("no such process"));
    EXPECT_THAT(refusalOf(-1), HasSubstr("no such process"));
    EXPECT_FALSE(attach::hasLoadedCuda(pid));
}

TEST(CheckTarget, RefusesAKernelThread) {
    if (ProcStatus("/proc/2").field("Name") != "kthreadd") {
        GTEST_SKIP() << "kernel threads are not visible in this pid namespace";
    }
    EXPECT_THAT(refusalOf(2), HasSubstr("kernel thread"));
}

TEST(CheckTarget, RefusesProgramsWithoutGlibcsLoader) {
    EXPECT_THAT(refusalOf(Subject({attachFile("static")}).pid()), HasSubstr("linked statically"));
    // musl is known by the name of its one file.
    const TempDir folder;
    std::filesystem::copy_file(attachFile("static"), folder / "ld-musl-x86_64.so.1");
    EXPECT_THAT(refusalOf(Subject({folder / "ld-musl-x86_64.so.1"}).pid()), HasSubstr("uses musl"));
}

TEST(CheckTarget, RefusesAThirtyTwoBitProgram) {
    constexpr Elf32_Addr base = 0x8048000;
    struct Program {
        Elf32_Ehdr header;
        Elf32_Phdr segment;
        // mov $29, %al; int $0x80: pause().
        std::array<unsigned char, 4> code{0xb0, 29, 0xcd, 0x80};
    };
    const Program program{{{ELFMAG0, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
                           ET_EXEC,
                           EM_386,
                           EV_CURRENT,
                           base + offsetof(Program, code),
                           sizeof(Elf32_Ehdr),
                           0,
                           0,
                           sizeof(Elf32_Ehdr),
                           sizeof(Elf32_Phdr),
                           1},
                          {PT_LOAD, 0, base, base, sizeof(Program), sizeof(Program), PF_R | PF_X, 4096}};
    const TempDir folder;
    writeFile(folder / "i386", {reinterpret_cast<const char*>(&program), sizeof program});
    std::filesystem::permissions(folder / "i386", std::filesystem::perms::owner_all);
    const Child child({folder / "i386"});
    const auto runs = [&] { return ProcStatus(procFolder(child.pid())).field("Name") == "i386"; };
    ASSERT_TRUE(eventually([&] { return child.state() == 'Z' || (runs() && child.state() == 'S'); }));
    if (child.state() == 'Z') {
        GTEST_SKIP() << "this kernel runs no 32-bit x86 programs";
    }
    EXPECT_THAT(refusalOf(child.pid()), HasSubstr("another architecture"));
}

class Unsafe : public testing::TestWithParam<std::string> {};

TEST_P(Unsafe, IsLeftUntouchedForWantOfASafePoint) {
    Subject subject({attachFile("awkward"), GetParam()});
    subject.settle();
    EXPECT_THAT(
        injectionFailure(subject.pid(), attachFile("libguest.so"), "Enter", {std::chrono::milliseconds(100)}),
        HasSubstr("none of its threads came to a point"));
    EXPECT_THAT(copiesOf("libguest.so", subject.pid()), IsEmpty());
    EXPECT_EQ(subject.finish(), 0);
}

INSTANTIATE_TEST_SUITE_P(Attach, Unsafe,
                         testing::Values("handler", "signal-stack", "loader", "mutex", "full-stack",
                                         "looped-list"),
                         withoutDashes);

TEST(Inject, NeverResumesARestartableSequenceWithoutItsAbort) {
    Subject subject({attachFile("awkward"), "rseq"});
    if (subject.readLine() != "looping") {
        GTEST_SKIP() << "this test's sequence needs x86-64 and glibc 2.35";
    }
    // It may succeed, in the instant after an abort.
    injectionFailure(subject.pid(), attachFile("libguest.so"), "Enter", {std::chrono::milliseconds(100)});
    EXPECT_EQ(subject.finish(), 0);
}

TEST(Inject, NamesTheDebuggerThatIsThereFirst) {
    const Subject subject({attachFile("hostile"), "read"});
    ASSERT_EQ(ptrace(PTRACE_SEIZE, subject.pid(), nullptr, nullptr), 0);
    EXPECT_THAT(injectionFailure(subject.pid()),
                HasSubstr("already traced by attach_tests " + std::to_string(getpid())));
}

TEST(Inject, ExplainsWhatWentWrongInTheTargetAndLeavesNothingThere) {
    Subject subject({attachFile("hostile"), "read"});
    const pid_t pid = subject.pid();
    const auto descriptors = descriptorCount(pid);
    EXPECT_THAT(injectionFailure(pid, attachFile("libabsent.so")), HasSubstr("libabsent.so cannot be read"));
    EXPECT_THAT(injectionFailure(pid, attachFile("libbroken.so")),
                HasSubstr("libbroken.so: undefined symbol: MissingFunction"));
    EXPECT_THAT(injectionFailure(pid, attachFile("libguest.so"), "Absent"),
                HasSubstr("has no function Absent"));
    EXPECT_THAT(injectionFailure(pid, attachFile("libguest.so"), "Refuse"),
                HasSubstr("Refuse failed in it with 7"));
    EXPECT_THAT(injectionFailure(pid, attachFile("libguest.so"), "Crash"), HasSubstr("raised signal"));
    EXPECT_EQ(descriptorCount(pid), descriptors);
    EXPECT_EQ(subject.finish(), 0);
}

struct Obstacle {
    std::string name;
    std::vector<std::string> confinements;
    std::string message;
};

void PrintTo(const Obstacle& obstacle, std::ostream* out) { *out << obstacle.name; }

class Obstructed : public testing::TestWithParam<Obstacle> {};

TEST_P(Obstructed, IsExplainedAndSurvives) {
    const bool mayReadFilters = (ProcStatus("/proc/self").number("CapEff", 16) >> CAP_SYS_ADMIN & 1) != 0 &&
                                ProcStatus("/proc/self").number("Seccomp") == 0;
    std::vector<std::string> command = GetParam().confinements;
    command.insert(command.begin(), attachFile("confined"));
    Subject subject(command);
    const std::string id = subject.readLine();
    if (id == "unavailable" || !mayReadFilters) {
        GTEST_SKIP() << "this needs root with CAP_SYS_ADMIN, and no seccomp filter of our own";
    }
    EXPECT_THAT(injectionFailure(std::stoi(id), Guests().next()), HasSubstr(GetParam().message));
    EXPECT_EQ(subject.finish(), 0);
}

INSTANTIATE_TEST_SUITE_P(
    Attach, Obstructed,
    testing::Values(Obstacle{"strict", {"strict"}, "strict seccomp mode"},
                    Obstacle{"socket", {"socket-kills"}, "would kill it for calling socket"},
                    Obstacle{"memfd", {"nobody", "memfd-fails"}, "nor create a memfd"},
                    Obstacle{"planted", {"nobody", "memfd-lies"}, "closed or replaced"},
                    Obstacle{"proc", {"container", "no-proc"}, "neither the agent's file nor /proc"}),
    testing::PrintToStringParamName());

TEST(CheckTarget, RefusesAnotherUsersProcess) {
    if (geteuid() != 0) {
        GTEST_SKIP() << "starting another user's process needs root";
    }
    const Subject subject({attachFile("hostile"), "read", "--cuda"});
    std::string refusal;
    // The raw call changes the user of this one thread.
    std::thread([&] {
        ASSERT_EQ(syscall(SYS_setresuid, 65534, 65534, 65534), 0);
        refusal = refusalOf(subject.pid());
    }).join();
    prctl(PR_SET_DUMPABLE, 1);
    EXPECT_THAT(refusal, AllOf(HasSubstr("belongs to another user (uid 0)"), HasSubstr("sudo")));
}

TEST(ExplainDenial, GivesTheRemedyThatWorks) {
    using attach::explainDenial;
    const auto sudo = HasSubstr("sudo");
    const auto run = HasSubstr("slicescope run -- COMMAND");
    EXPECT_THAT(explainDenial({.ourUser = 7, .targetUser = 7, .yamaScope = 1}),
                AllOf(HasSubstr("scope is 1"), sudo, run));
    EXPECT_THAT(explainDenial({.ourUser = 7, .targetUser = 7, .yamaScope = 2}),
                AllOf(HasSubstr("scope is 2"), sudo, run));
    EXPECT_THAT(explainDenial({.ourUser = 7, .targetUser = 7, .yamaScope = 3}),
                AllOf(HasSubstr("scope is 3"), Not(sudo), run));
    EXPECT_THAT(explainDenial({.targetUser = 7, .hasPtraceCapability = true, .yamaScope = 3}),
                HasSubstr("scope is 3"));
    EXPECT_THAT(explainDenial({.ourUser = 7, .targetUser = 8, .yamaScope = 1}),
                AllOf(HasSubstr("uid 8"), sudo, Not(run)));
    EXPECT_THAT(explainDenial({.ourUser = 7, .targetUser = 7, .targetIsDumpable = false}),
                AllOf(HasSubstr("dumpable"), sudo));
    EXPECT_THAT(explainDenial({.inContainer = true, .yamaScope = 1}), HasSubstr("--cap-add SYS_PTRACE"));
    EXPECT_THAT(explainDenial({.hasPtraceCapability = true, .yamaScope = 1}),
                AllOf(HasSubstr("security module"), run));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
