#include "collector/attach/safe_point.h"

#include <linux/seccomp.h>
#include <sched.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>
#include <sstream>
#include <tuple>

#include "collector/base/files.h"
#include "collector/platform/mappings.h"
#include "collector/platform/processes.h"

namespace slicescope::attach {
namespace {

Activity activityOf(const std::string& folder) {
    const std::string line = readFile(folder + "/syscall");
    Activity activity{.running = line.starts_with("running")};
    std::istringstream words(line);
    SystemCall call;
    words >> call.number >> std::hex;
    for (std::uint64_t& argument : call.arguments) {
        words >> argument;
    }
    if (words >> activity.stackPointer >> activity.programCounter) {
        activity.blockedIn = call;
    }
    return activity;
}

/// Calls that hold a lock are near the top, and the thread is stopped while we search.
constexpr Address stackToSearch = 64 << 10;

struct Position {
    Registers registers;
    std::uint64_t signalMask;
    std::optional<SystemCall> waitingIn;
};

/// Stops the thread, and undoes an EINTR that this causes. False if it stopped for a signal instead.
bool interruptQuietly(Tracee& tracee, const std::string& folder) {
    const Activity before = activityOf(folder);
    if (tracee.interrupt() != Tracee::Stop::Interrupt) {
        return false;
    }
    const Registers registers = tracee.registers();
    if (const auto call = machine::callBrokenOff(registers, before); call && occupationIn(*call)) {
        tracee.setRegisters(machine::repeating(registers, *call));
    }
    return true;
}

std::optional<Position> stop(Tracee& tracee, const std::string& folder, const Memory& memory) {
    if (!interruptQuietly(tracee, folder)) {
        return std::nullopt;
    }
    const auto call = machine::callToRestart(tracee.registers(), memory);
    if (!call) {
        return Position{tracee.registers(), tracee.signalMask(), std::nullopt};
    }
    // Let the kernel restart the call once. That shows the signal mask which calls like ppoll hide, leaves
    // registers that resume a timed wait with the time left, and proves that the call really blocks.
    if (!occupationIn(*call) || tracee.step() != Tracee::Stop::SystemCall) {
        return std::nullopt;
    }
    const std::uint64_t signalMask = tracee.signalMask();
    if (!interruptQuietly(tracee, folder) || !machine::callToRestart(tracee.registers(), memory)) {
        return std::nullopt;
    }
    return Position{tracee.registers(), signalMask, call};
}

/// The thread's proper stack, unless it is on a signal stack or a coroutine's, whose size is unknown.
const Mapping* ownStack(const Tracee& tracee, Address stackPointer, const Runtime& runtime) {
    const Mapping* stack = mappingAt(runtime.mappings(), stackPointer);
    if (stack == nullptr || stack->path == "[stack]") {
        return stack;
    }
    // glibc keeps a thread's descriptor at the top of its stack.
    const Address descriptor = machine::threadPointer(tracee);
    return stackPointer < descriptor && descriptor < stack->end ? stack : nullptr;
}

bool isInRestartableSequence(const Tracee& tracee, Address code, const Memory& memory) {
    const Address area = tracee.rseqArea();
    const Address sequence = area == 0 ? 0 : memory.read<Address>(area + sizeof(Address));
    if (sequence == 0) {
        return false;
    }
    const auto [version, start, length] = memory.read<std::array<std::uint64_t, 3>>(sequence);
    return code - start < length;
}

/// Takes the first address of code outside glibc for the caller's.
bool isCalledByAllocator(const Registers& registers, const Bytes& stack, const Runtime& runtime) {
    std::vector<Address> words(1 + std::min<std::size_t>(stack.size() / sizeof(Address), 128));
    words[0] = machine::returnAddress(registers);
    std::memcpy(words.data() + 1, stack.data(), (words.size() - 1) * sizeof(Address));
    const auto caller = std::ranges::find_if(words, [&](Address word) {
        const Mapping* mapping = mappingAt(runtime.mappings(), word);
        return mapping != nullptr && mapping->executable && !runtime.isGlibc(word);
    });
    return caller != words.end() && runtime.isAllocator(*caller);
}

bool interruptedDelicateCode(const machine::Interruption& signal, const Memory& memory,
                             const Runtime& runtime) {
    if (!runtime.isDelicate(signal.programCounter)) {
        return false;
    }
    const bool wasWaiting =
        signal.result == -EINTR || (machine::isSystemCallInstruction(memory, signal.programCounter) &&
                                    signal.callNumber != SYS_futex && occupationIn({signal.callNumber}));
    return !wasWaiting;
}

bool mayHoldLocks(const Position& position, const Bytes& stack, const Memory& memory,
                  const Runtime& runtime) {
    if (position.waitingIn) {
        const Occupation occupation = *occupationIn(*position.waitingIn);
        if ((occupation == Occupation::Sleeping || occupation == Occupation::Awaiting) &&
            isCalledByAllocator(position.registers, stack, runtime)) {
            return true;
        }
    }
    return std::ranges::any_of(machine::findSignalFrames(stack, machine::stackPointer(position.registers)),
                               [&](const machine::Interruption& signal) {
                                   return interruptedDelicateCode(signal, memory, runtime);
                               });
}

std::optional<SafePoint> judge(const Tracee& tracee, const Position& position, const Memory& memory,
                               const Runtime& runtime) {
    const Address code = machine::programCounter(position.registers);
    if (!position.waitingIn && (runtime.isDelicate(code) || isInRestartableSequence(tracee, code, memory))) {
        return std::nullopt;
    }
    const Address top = machine::stackPointer(position.registers);
    const Mapping* stack = ownStack(tracee, top, runtime);
    if (stack == nullptr ||
        mayHoldLocks(position, memory.readArray<char>(top, std::min(stack->end - top, stackToSearch)), memory,
                     runtime)) {
        return std::nullopt;
    }
    const auto vectors = machine::saveVectorState(tracee, position.waitingIn.has_value());
    if (!vectors) {
        return std::nullopt;
    }
    const auto restart = position.waitingIn ? std::optional(position.waitingIn->number) : std::nullopt;
    machine::SignalFrame frame =
        machine::makeSignalFrame(position.registers, *vectors, position.signalMask, restart);
    // Leave room for one real signal below ours. The main thread's stack grows on demand.
    const Address lowest = frame.address - frame.bytes.size() - 1024;
    if (stack->path != "[stack]" && lowest < stack->start) {
        return std::nullopt;
    }
    // Throws at a guard page that has no mapping of its own, and where the stack cannot grow.
    memory.readArray<char>(lowest, top - lowest);
    return SafePoint{position.registers, *vectors, position.signalMask, restart.has_value(),
                     std::move(frame)};
}

}  // namespace

std::optional<Occupation> occupationOf(pid_t pid, pid_t thread) {
    const Activity activity = activityOf(taskFolder(pid, thread));
    if (activity.running) {
        return Occupation::Running;
    }
    return activity.blockedIn ? occupationIn(*activity.blockedIn) : std::nullopt;
}

std::vector<Candidate> findCandidates(pid_t pid) {
    std::vector<Candidate> candidates;
    for (const pid_t thread : threadsOf(pid)) {
        const ProcStatus status(taskFolder(pid, thread));
        if (status.number("TracerPid") != 0) {
            checkUntraced(pid, thread);
        }
        if (status.number("Seccomp") == SECCOMP_MODE_STRICT) {
            throw Error(
                "it is in strict seccomp mode, where loading a library would kill it; run it without");
        }
        if (status.state() != 'R' && status.state() != 'S') {
            continue;
        }
        if (const auto occupation = occupationOf(pid, thread)) {
            const int policy = sched_getscheduler(thread) & ~SCHED_RESET_ON_FORK;
            const bool isRealTime = policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE;
            candidates.push_back({thread, status.innermostId(), *occupation,
                                  isRealTime || occupation == Occupation::WaitingUnrestartably});
        }
    }
    // Among equals, spare the main thread, which is the likeliest to have a deadline.
    std::ranges::stable_sort(candidates, {}, [&](const Candidate& one) {
        return std::tuple(one.isLastResort, one.occupation, one.thread == pid);
    });
    return candidates;
}

std::optional<SafePoint> stopAtSafePoint(Tracee& tracee, pid_t pid, const Candidate& candidate,
                                         const Memory& memory, const Runtime& runtime) {
    try {
        const auto position = stop(tracee, taskFolder(pid, candidate.thread), memory);
        if (!position || runtime.loaderMayBeInUseBy(candidate.innerId)) {
            return std::nullopt;
        }
        return judge(tracee, *position, memory, runtime);
    } catch (const BadAddress&) {
        return std::nullopt;
    }
}

}  // namespace slicescope::attach
