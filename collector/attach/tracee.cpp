#include "collector/attach/tracee.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <cstring>

#include "collector/attach/permission.h"
#include "collector/base/system_error.h"
#include "collector/platform/processes.h"

namespace slicescope::attach {
namespace {

long trace(int what, pid_t thread, std::uint64_t address, const void* data) {
    return ptrace(static_cast<__ptrace_request>(what), thread, address, data);
}

const void* asData(std::uint64_t value) { return reinterpret_cast<const void*>(value); }

}  // namespace

void checkUntraced(pid_t pid, pid_t thread) {
    if (const auto tracer = static_cast<pid_t>(ProcStatus(taskFolder(pid, thread)).number("TracerPid"))) {
        const ProcStatus status(procFolder(tracer));
        throw Error("it is already traced by " + printable(status.field("Name")) + " " +
                    status.field("Tgid") + "; detach that first");
    }
}

Tracee::Tracee(pid_t pid, pid_t thread) : pid_(pid), thread_(thread) {
    // Without TRACESYSGOOD, our death during a stop at a system call would send the thread a SIGTRAP.
    constexpr int options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
    if (trace(PTRACE_SEIZE, thread, 0, asData(options)) == 0) {
        return;
    }
    if (errno == ESRCH || ProcStatus(taskFolder(pid, thread)).hasExited()) {
        throw Vanished();
    }
    checkUntraced(pid, thread);
    throw Error(explainDenial(standingTowards(pid)));
}

Tracee::~Tracee() {
    // This fails only if the thread is being killed. An exec in its process then waits for us to see it off.
    while (trace(PTRACE_DETACH, thread_, 0, asData(signal_)) != 0) {
        const auto event = awaitEvent();
        if (!event || event->si_code != CLD_TRAPPED) {
            // The main thread's exit is left to its parent, which may be our own process.
            if (event && thread_ != pid_) {
                waitpid(thread_, nullptr, __WALL | WNOHANG);
            }
            return;
        }
    }
}

void Tracee::request(int what, std::uint64_t address, const void* data) const {
    if (!gone_ && trace(what, thread_, address, data) == 0) {
        return;
    }
    if (gone_ || errno == ESRCH) {
        throw Vanished();
    }
    throw Error("ptrace request " + std::to_string(what) + " failed: " + errorText() +
                "; start it with `slicescope run -- COMMAND`");
}

void Tracee::resume(int how) {
    request(how, 0, asData(signal_));
    signal_ = 0;
    stopped_ = false;
}

std::optional<siginfo_t> Tracee::awaitEvent() {
    // __WNOTHREAD keeps this to our one tracee, whose id an exec would change. WNOWAIT leaves a signal with
    // the thread, which then gets it even if we are killed.
    siginfo_t event{};
    while (waitid(P_ALL, 0, &event, WSTOPPED | WEXITED | WNOWAIT | __WALL | __WNOTHREAD) != 0) {
        if (errno != EINTR) {
            return std::nullopt;
        }
    }
    thread_ = event.si_pid;
    return event;
}

Tracee::Stop Tracee::wait() {
    const siginfo_t event = awaitEvent().value_or(siginfo_t{});
    const int signal = event.si_status & 0xff;
    const int kind = event.si_status >> 8;
    if (event.si_code != CLD_TRAPPED || kind == PTRACE_EVENT_EXIT || kind == PTRACE_EVENT_EXEC) {
        gone_ = true;
        throw Vanished();
    }
    stopped_ = true;
    if (kind == PTRACE_EVENT_STOP) {
        return signal == SIGTRAP ? Stop::Interrupt : Stop::GroupStop;
    }
    if (signal == (SIGTRAP | 0x80)) {
        return Stop::SystemCall;
    }
    signal_ = signal;
    return Stop::Signal;
}

Tracee::Stop Tracee::interrupt() {
    // If it fails, the thread is dying, which wait() reports.
    trace(PTRACE_INTERRUPT, thread_, 0, nullptr);
    if (stopped_) {
        resume(PTRACE_CONT);
    }
    return wait();
}

Tracee::Stop Tracee::step() {
    resume(PTRACE_SYSCALL);
    return wait();
}

bool Tracee::signalIsFault() const {
    siginfo_t details{};
    request(PTRACE_GETSIGINFO, 0, &details);
    return signal_ != SIGSTOP && details.si_code > 0;
}

Registers Tracee::registers() const {
    Registers registers{};
    iovec buffer{&registers, sizeof registers};
    request(PTRACE_GETREGSET, NT_PRSTATUS, &buffer);
    return registers;
}

void Tracee::setRegisters(const Registers& registers) const {
    setRegisterSet(NT_PRSTATUS, {reinterpret_cast<const char*>(&registers), sizeof registers});
}

Bytes Tracee::registerSet(int type, std::size_t limit) const {
    Bytes bytes(limit);
    iovec buffer{bytes.data(), bytes.size()};
    const bool exists = trace(PTRACE_GETREGSET, thread_, type, &buffer) == 0;
    if (!exists && errno == ESRCH) {
        throw Vanished();
    }
    bytes.resize(exists ? buffer.iov_len : 0);
    return bytes;
}

void Tracee::setRegisterSet(int type, std::span<const char> bytes) const {
    iovec buffer{const_cast<char*>(bytes.data()), bytes.size()};
    request(PTRACE_SETREGSET, type, &buffer);
}

std::uint64_t Tracee::signalMask() const {
    std::uint64_t mask = 0;
    request(PTRACE_GETSIGMASK, sizeof mask, &mask);
    return mask;
}

void Tracee::setSignalMask(std::uint64_t mask) const { request(PTRACE_SETSIGMASK, sizeof mask, &mask); }

bool Tracee::hasPendingSignalOutside(std::uint64_t mask) const {
    const ProcStatus status(taskFolder(pid_, thread_));
    return ((status.number("SigPnd", 16) | status.number("ShdPnd", 16)) & ~mask) != 0;
}

std::vector<SeccompFilter> Tracee::seccompFilters() const {
    std::vector<SeccompFilter> filters;
    long length = 0;
    while ((length = trace(PTRACE_SECCOMP_GET_FILTER, thread_, filters.size(), nullptr)) > 0) {
        // Room for the longest, since another thread may add a filter meanwhile.
        SeccompFilter filter(BPF_MAXINSNS);
        length = trace(PTRACE_SECCOMP_GET_FILTER, thread_, filters.size(), filter.data());
        filters.emplace_back(filter.begin(), filter.begin() + std::max(length, 0L));
    }
    return filters;
}

Address Tracee::rseqArea() const {
    constexpr int getRseqConfiguration = 0x420f;  // Since Linux 5.13.
    std::array<std::uint64_t, 3> configuration{};
    trace(getRseqConfiguration, thread_, sizeof configuration, configuration.data());
    return configuration[0];
}

void Tracee::writeCode(Address address, std::span<const char> code) const {
    for (std::size_t offset = 0; offset < code.size(); offset += sizeof(std::uint64_t)) {
        std::uint64_t word = 0;
        std::memcpy(&word, &code[offset], std::min(sizeof word, code.size() - offset));
        request(PTRACE_POKETEXT, address + offset, asData(word));
    }
}

}  // namespace slicescope::attach
