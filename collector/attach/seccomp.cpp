#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>

#include "collector/attach/machine.h"
#include "collector/attach/permission.h"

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
