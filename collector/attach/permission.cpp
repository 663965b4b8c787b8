#include "collector/attach/permission.h"

#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "collector/attach/machine.h"
#include "collector/base/files.h"
#include "collector/platform/processes.h"

namespace slicescope::attach {
namespace {

using Word = std::uint32_t;

Word calculate(unsigned operation, Word left, Word right) {
    switch (operation) {
        case BPF_ADD: return left + right;
        case BPF_SUB: return left - right;
        case BPF_MUL: return left * right;
        case BPF_DIV: return right == 0 ? 0 : left / right;
        case BPF_AND: return left & right;
        case BPF_OR: return left | right;
        case BPF_XOR: return left ^ right;
        case BPF_LSH: return left << right % 32;
        case BPF_RSH: return left >> right % 32;
        default: return -left;
    }
}

Word jumpLength(const sock_filter& jump, Word left, Word right) {
    switch (BPF_OP(jump.code)) {
        case BPF_JEQ: return left == right ? jump.jt : jump.jf;
        case BPF_JGT: return left > right ? jump.jt : jump.jf;
        case BPF_JGE: return left >= right ? jump.jt : jump.jf;
        case BPF_JSET: return (left & right) != 0 ? jump.jt : jump.jf;
        default: return jump.k;
    }
}

/// Runs classic BPF. The kernel has verified the program, and its jumps only go forward.
Word verdictOf(const SeccompFilter& filter, const seccomp_data& call) {
    std::array<Word, sizeof call / sizeof(Word)> input{};
    std::memcpy(input.data(), &call, sizeof call);
    std::array<Word, BPF_MEMWORDS> scratch{};
    const auto load = [&](const sock_filter& step) -> Word {
        switch (BPF_MODE(step.code)) {
            case BPF_ABS: return input[step.k / sizeof(Word) % input.size()];
            case BPF_MEM: return scratch[step.k % scratch.size()];
            case BPF_LEN: return sizeof call;
            default: return step.k;
        }
    };
    Word accumulator = 0;
    Word index = 0;
    for (std::size_t next = 0; next < filter.size(); ++next) {
        const sock_filter& step = filter[next];
        const Word operand = BPF_SRC(step.code) == BPF_X ? index : step.k;
        switch (BPF_CLASS(step.code)) {
            case BPF_LD: accumulator = load(step); break;
            case BPF_LDX: index = load(step); break;
            case BPF_ST: scratch[step.k % scratch.size()] = accumulator; break;
            case BPF_STX: scratch[step.k % scratch.size()] = index; break;
            case BPF_ALU: accumulator = calculate(BPF_OP(step.code), accumulator, operand); break;
            case BPF_JMP: next += jumpLength(step, accumulator, operand); break;
            case BPF_RET: return BPF_RVAL(step.code) == BPF_A ? accumulator : step.k;
            default: index = accumulator = BPF_MISCOP(step.code) == BPF_TAX ? accumulator : index;
        }
    }
    return SECCOMP_RET_KILL;
}

}  // namespace

Standing standingTowards(pid_t pid) {
    const std::string folder = liveFolderOf(pid);
    Standing standing;
    standing.ourUser = geteuid();
    standing.targetUser = static_cast<uid_t>(ProcStatus(folder).number("Uid"));
    standing.hasPtraceCapability =
        (ProcStatus("/proc/thread-self").number("CapEff", 16) >> CAP_SYS_PTRACE & 1) != 0;
    // The kernel gives the files of a process that is not dumpable to root.
    struct stat file {};
    standing.targetIsDumpable =
        stat((folder + "/mem").c_str(), &file) != 0 || file.st_uid == standing.targetUser;
    standing.inContainer = access("/.dockerenv", F_OK) == 0 || access("/run/.containerenv", F_OK) == 0;
    standing.yamaScope = std::atoi(readFile("/proc/sys/kernel/yama/ptrace_scope").c_str());
    return standing;
}

std::string explainDenial(const Standing& standing) {
    const std::string restart = "start it with `slicescope run -- COMMAND`";
    if (standing.yamaScope >= 3 &&
        (standing.hasPtraceCapability || standing.ourUser == standing.targetUser)) {
        return "kernel.yama.ptrace_scope is 3, which forbids ptrace even to root; " + restart;
    }
    if (standing.hasPtraceCapability) {
        return "a security module, a seccomp filter or a user namespace denies us ptrace; attach from the "
               "host as root, or " +
               restart;
    }
    std::string privilege = "use sudo";
    if (standing.inContainer || standing.ourUser == 0) {
        privilege =
            "we lack CAP_SYS_PTRACE, so attach as root in a container started with `--cap-add "
            "SYS_PTRACE`, or from the host with sudo";
    }
    if (standing.ourUser != standing.targetUser) {
        return "it belongs to another user (uid " + std::to_string(standing.targetUser) + "); " + privilege;
    }
    if (!standing.targetIsDumpable) {
        return "it is not dumpable, as after a change of user or with file capabilities; " + privilege;
    }
    if (standing.yamaScope > 0) {
        return "kernel.yama.ptrace_scope is " + std::to_string(standing.yamaScope) +
               ", which keeps ptrace to " +
               (standing.yamaScope == 1 ? "a process's ancestors and root; " : "root; ") + privilege +
               ", or " + restart;
    }
    return "it has privileges that we lack, or a security policy denies us ptrace; " + privilege + ", or " +
           restart;
}

bool punishes(const std::vector<SeccompFilter>& filters, const SystemCall& call) {
    seccomp_data data{.nr = static_cast<int>(call.number), .arch = machine::auditArchitecture};
    std::ranges::copy(call.arguments, data.args);
    return std::ranges::any_of(filters, [&](const SeccompFilter& filter) {
        // As signed numbers, the harsher verdicts are the lower ones.
        return static_cast<std::int32_t>(verdictOf(filter, data)) <
               static_cast<std::int32_t>(SECCOMP_RET_ERRNO);
    });
}

void checkFilters(const std::vector<SeccompFilter>& filters) {
    constexpr std::uint64_t newThread = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                                        CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID |
                                        CLONE_CHILD_CLEARTID;
    const std::initializer_list<std::pair<std::string, SystemCall>> needed{
        {"rt_sigreturn", {SYS_rt_sigreturn}},
        {"getpid", {SYS_getpid}},
        {"openat", {SYS_openat}},
        {"mmap", {SYS_mmap, {0, 0, PROT_READ | PROT_EXEC, MAP_PRIVATE}}},
        {"mprotect", {SYS_mprotect, {0, 0, PROT_READ}}},
        {"munmap", {SYS_munmap}},
        {"clone", {SYS_clone, {newThread}}},
        {"memfd_create", {SYS_memfd_create}},
        {"eventfd2", {SYS_eventfd2}},
        {"socket", {SYS_socket, {AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK}}},
        {"getrandom", {SYS_getrandom}},
        {"sendfile", {SYS_sendfile}},
        {"bind", {SYS_bind}},
        {"listen", {SYS_listen}},
        {"sendmsg", {SYS_sendmsg}},
        {"recvmsg", {SYS_recvmsg}},
        {"accept4", {SYS_accept4}}};
    for (const auto& [name, call] : needed) {
        if (punishes(filters, call)) {
            throw Error("its seccomp filter would kill it for calling " + name +
                        "; allow that call (SystemCallFilter= in a systemd unit)");
        }
    }
}

}  // namespace slicescope::attach
