#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <csignal>
#include <optional>
#include <span>

#include "collector/attach/permission.h"

namespace slicescope::attach {

using Registers = user_regs_struct;

/// One thread under ptrace, which is let go on destruction. It must be used from a thread that has no
/// children and no other tracee. Every method throws Vanished once the thread has gone.
class Tracee {
public:
    enum class Stop { Interrupt, GroupStop, SystemCall, Signal };

    /// The thread keeps running.
    Tracee(pid_t pid, pid_t thread);
    Tracee(const Tracee&) = delete;
    Tracee& operator=(const Tracee&) = delete;
    ~Tracee();

    /// Stops it where the kernel delivers signals: the only place where all registers can be set, and
    /// from which an interrupted system call is restarted.
    Stop interrupt();
    /// Runs to the next entry to or exit from a system call, delivering the signal that it stopped for.
    Stop step();

    /// The signal that it stopped for, or 0.
    int signal() const { return signal_; }
    bool signalIsFault() const;
    void discardSignal() { signal_ = 0; }

    Registers registers() const;
    void setRegisters(const Registers& registers) const;
    /// Empty if this machine has no such set.
    Bytes registerSet(int type, std::size_t limit) const;
    void setRegisterSet(int type, std::span<const char> bytes) const;

    std::uint64_t signalMask() const;
    void setSignalMask(std::uint64_t mask) const;
    bool hasPendingSignalOutside(std::uint64_t mask) const;

    /// Empty if it has none, and also if we lack CAP_SYS_ADMIN.
    std::vector<SeccompFilter> seccompFilters() const;
    /// Where its `struct rseq` is, or 0 if it has none or the kernel is too old to say.
    Address rseqArea() const;
    /// Writes whole words, even to read-only memory.
    void writeCode(Address address, std::span<const char> code) const;

private:
    void request(int what, std::uint64_t address, const void* data) const;
    void resume(int how);
    Stop wait();
    std::optional<siginfo_t> awaitEvent();

    pid_t pid_;
    pid_t thread_;
    bool stopped_ = false;
    bool gone_ = false;
    int signal_ = 0;
};

/// Throws Error if a debugger or another tracer has the thread.
void checkUntraced(pid_t pid, pid_t thread);

}  // namespace slicescope::attach
