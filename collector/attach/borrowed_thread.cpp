#include "collector/attach/borrowed_thread.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <csignal>

#include "collector/base/system_error.h"

namespace slicescope::attach {
namespace {

/// Mostly the stack on which dlopen and the library's constructors run.
constexpr std::uint64_t workspaceSize = 512 << 10;

constexpr std::uint64_t maskOf(int signal) { return std::uint64_t{1} << (signal - 1); }

// For setuid, glibc sends this to every thread, and waits for them under a lock that pthread_create needs.
constexpr int changeOfUser = 33;
// A fault with its signal blocked would make the kernel remove the program's handler.
constexpr std::uint64_t blockedWhileBorrowed =
    ~(maskOf(changeOfUser) | maskOf(SIGSEGV) | maskOf(SIGBUS) | maskOf(SIGILL) | maskOf(SIGFPE) |
      maskOf(SIGTRAP) | maskOf(SIGSYS));

void checkMapping(std::int64_t result) {
    if (result < 0) {
        throw Error("it cannot map memory for us (" + errorText(static_cast<int>(-result)) +
                    "); lift its limit or policy, or start it with `slicescope run -- COMMAND`");
    }
}

}  // namespace

BorrowedThread::BorrowedThread(Tracee& tracee, const SafePoint& point, const Memory& memory,
                               const Runtime& runtime)
    : tracee_(tracee), point_(point), memory_(memory), runtime_(runtime), filters_(tracee.seccompFilters()) {
    checkFilters(filters_);
    // In this order, the thread is sound after each step.
    memory.write(point.frame.address, point.frame.bytes);
    aimAtSignalReturn({});
    tracee.setSignalMask(blockedWhileBorrowed);
}

BorrowedThread::~BorrowedThread() {
    try {
        if (workspace_ != 0) {
            systemCall({SYS_munmap, {workspace_, workspaceSize}});
        }
        restore();
    } catch (const Error&) {
        // It has gone, or it will restore itself from the frame.
    }
}

void BorrowedThread::restore() {
    tracee_.interrupt();
    tracee_.setRegisterSet(point_.vectors.type, point_.vectors.bytes);
    if (!machine::registersRecordInterruption && point_.inSystemCall &&
        tracee_.hasPendingSignalOutside(point_.signalMask)) {
        // The signal must find the thread inside its call, or the program would miss the EINTR.
        tracee_.setRegisters(point_.registers);
        tracee_.step();
        tracee_.setSignalMask(point_.signalMask);
    } else {
        tracee_.setSignalMask(point_.signalMask);
        tracee_.setRegisters(point_.registers);
    }
}

void BorrowedThread::aimAtSignalReturn(const SystemCall& arguments) {
    tracee_.setRegisters(
        machine::jumping(point_.registers, runtime_.signalReturn, point_.frame.address, arguments));
}

// A stop of the whole process is passed over: the kernel stops this thread too when we let it go.
void BorrowedThread::runToSignalReturn() {
    while (true) {
        const Tracee::Stop stop = tracee_.step();
        const int signal = tracee_.signal();
        if (stop == Tracee::Stop::SystemCall) {
            const Registers registers = tracee_.registers();
            if (machine::isEnteringSignalReturn(registers) &&
                machine::stackPointer(registers) == point_.frame.address) {
                return;
            }
        } else if (stop == Tracee::Stop::Signal && tracee_.signalIsFault()) {
            // The call cannot end, and the signal would kill the program.
            aimAtSignalReturn({});
            tracee_.discardSignal();
            throw Error("loading the agent raised signal " + std::to_string(signal) +
                        (signal == SIGSYS ? " through its seccomp filter" : "") +
                        "; the program goes on, but may hang in its next dlopen, so restart it when you can");
        } else if (stop == Tracee::Stop::Signal && signal != changeOfUser) {
            // It was sent, not raised. Once it is blocked, the kernel queues it again.
            tracee_.setSignalMask(tracee_.signalMask() | maskOf(signal));
        }
    }
}

std::int64_t BorrowedThread::enterInstead(long number) {
    machine::replaceSystemCall(tracee_, number, runtime_.signalReturn);
    tracee_.step();
    const std::int64_t result = machine::systemCallResult(tracee_.registers());
    // A filter that we could not read has trapped the call, and the result means nothing.
    if (tracee_.hasPendingSignalOutside(~maskOf(SIGSYS))) {
        aimAtSignalReturn({});
        tracee_.step();
        tracee_.discardSignal();
        return -EPERM;
    }
    return result;
}

std::int64_t BorrowedThread::systemCall(const SystemCall& call) {
    if (punishes(filters_, call)) {
        return -EPERM;
    }
    aimAtSignalReturn(call);
    runToSignalReturn();
    return enterInstead(call.number);
}

std::uint64_t BorrowedThread::call(Address function, std::uint64_t first, std::uint64_t second) {
    mapWorkspace();
    tracee_.setRegisters(machine::calling(
        point_.registers,
        {workspace_, stackTop_, runtime_.errnoLocation, point_.frame.address, function, {first, second}}));
    runToSignalReturn();
    const std::uint64_t result = machine::functionResult(tracee_.registers());
    // A seccomp filter might punish a skipped call, so make a harmless one.
    enterInstead(SYS_getpid);
    return result;
}

// Nothing is ever writable and executable, or made executable later: MemoryDenyWriteExecute forbids both.
void BorrowedThread::mapWorkspace() {
    if (workspace_ != 0) {
        return;
    }
    const std::int64_t address = systemCall(
        {SYS_mmap,
         {0, workspaceSize, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, ~std::uint64_t{0}, 0}});
    checkMapping(address);
    workspace_ = address;
    stackTop_ = workspace_ + workspaceSize;
    const std::uint64_t page = getpagesize();
    checkMapping(
        systemCall({SYS_mprotect, {workspace_ + page, workspaceSize - page, PROT_READ | PROT_WRITE}}));
    tracee_.writeCode(workspace_, machine::callStub());
}

Address BorrowedThread::reserve(std::size_t size) {
    mapWorkspace();
    stackTop_ = (stackTop_ - size) & ~Address{15};
    return stackTop_;
}

Address BorrowedThread::place(const std::string& text) {
    const Address address = reserve(text.size() + 1);
    memory_.write(address, {text.c_str(), text.size() + 1});
    return address;
}

}  // namespace slicescope::attach
