#pragma once

#include <linux/audit.h>

#include <optional>
#include <span>
#include <string_view>

#include "collector/attach/basics.h"
#include "collector/attach/memory.h"
#include "collector/attach/tracee.h"

// All that differs between x86-64 and aarch64.
namespace slicescope::attach::machine {

#if defined(__x86_64__)
/// Whether the kernel still knows, after we restore the registers, that a system call was interrupted.
constexpr bool registersRecordInterruption = true;
constexpr std::uint32_t auditArchitecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
constexpr bool registersRecordInterruption = false;
constexpr std::uint32_t auditArchitecture = AUDIT_ARCH_AARCH64;
#else
#error "Attaching is written for x86-64 and aarch64"
#endif

Address programCounter(const Registers& registers);
Address stackPointer(const Registers& registers);
Address threadPointer(const Tracee& tracee);
/// The link register, or 0 where return addresses are only on the stack.
Address returnAddress(const Registers& registers);

bool isSystemCallInstruction(const Memory& memory, Address code);
/// The system call that an interrupted thread will enter as soon as it goes on.
std::optional<SystemCall> callToRestart(const Registers& registers, const Memory& memory);
/// The system call that an interrupted thread has just left with EINTR. `before` is what it last did.
std::optional<SystemCall> callBrokenOff(const Registers& registers, const Activity& before);
/// Registers with which the thread repeats that call.
Registers repeating(Registers registers, const SystemCall& call);

/// The floating-point and vector registers.
struct VectorState {
    int type = 0;
    Bytes bytes;
    /// The same, as a signal frame holds them.
    Bytes forFrame;
};

/// Empty if the thread is in a mode in which it cannot call a function, or that a frame cannot restore.
std::optional<VectorState> saveVectorState(const Tracee& tracee, bool inSystemCall);

/// What rt_sigreturn needs to give a thread its state back, if its stack pointer is at `address`.
struct SignalFrame {
    Address address = 0;
    Bytes bytes;
};

/// Places the frame on the thread's stack, as the kernel would. `restart` is a system call to enter again.
SignalFrame makeSignalFrame(const Registers& registers, const VectorState& vectors, std::uint64_t signalMask,
                            std::optional<long> restart);

/// Where a signal arrived.
struct Interruption {
    Address programCounter;
    std::int64_t result;
    long callNumber;
};

/// Finds the signal frames in a copy of the stack from `start` on. Some may be left-overs.
std::vector<Interruption> findSignalFrames(std::span<const char> stack, Address start);
std::optional<std::size_t> findSignalReturn(std::string_view code);

/// Code that calls a function, preserves errno, and then makes rt_sigreturn with the result in sight.
std::span<const char> callStub();

struct FunctionCall {
    Address stub;
    Address stackTop;
    Address errnoLocation;
    Address frame;
    Address function;
    std::array<std::uint64_t, 2> arguments;
};

Registers calling(Registers registers, const FunctionCall& call);
/// Registers with which a thread runs from `code` on, with these arguments for a system call.
Registers jumping(Registers registers, Address code, Address stack, const SystemCall& call);

/// These apply at a stop for a system call.
bool isEnteringSignalReturn(const Registers& registers);
std::uint64_t functionResult(const Registers& registers);
std::int64_t systemCallResult(const Registers& registers);
/// Makes it enter another system call, and go on at `next`. The thread is sound after each request.
void replaceSystemCall(const Tracee& tracee, long number, Address next);

}  // namespace slicescope::attach::machine
