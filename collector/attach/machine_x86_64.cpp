#if defined(__x86_64__)

#include <cpuid.h>
#include <elf.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>

#include <csignal>
#include <cstring>

#include "collector/attach/machine.h"

asm(R"(
    .pushsection .rodata
slicescopeStubStart:
    call *%r13
    mov %rax, %r13
    mov %rbp, %rdi
    mov %r14, %rsi
    mov (%r13), %r14d
    call *%r12
    mov %r14d, (%r13)
    mov %rax, %rdi
    mov %rbx, %rsp
    mov $15, %eax
    syscall
slicescopeStubEnd:
    .popsection
)");
extern "C" [[gnu::visibility("hidden")]] const char slicescopeStubStart[], slicescopeStubEnd[];

namespace slicescope::attach::machine {
namespace {

// The kernel's own results for an interrupted call, which only a tracer sees.
constexpr std::int64_t restartIfAllowed = -512;
constexpr std::int64_t restartAlways = -513;
constexpr std::int64_t restartUnlessHandled = -514;
constexpr std::int64_t restartWithTimeLeft = -516;

constexpr Address redZone = 128;
constexpr Address systemCallLength = 2;
constexpr std::size_t legacyAreaSize = 512;
constexpr std::size_t softwareBytesOffset = 464;

/// The start of ucontext_t, which is all that the kernel reads.
struct Context {
    std::uint64_t flags;
    Address link;
    stack_t alternateStack;
    mcontext_t machine;
    std::uint64_t signalMask;
};

std::optional<SystemCall> currentCall(const Registers& r) {
    const auto number = static_cast<long>(r.orig_rax);
    return number < 0 ? std::nullopt
                      : std::optional(SystemCall{number, {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9}});
}

/// Adds the marks without which rt_sigreturn restores only the legacy registers.
Bytes markedForFrame(Bytes state) {
    constexpr unsigned tileData = 18;
    _fpx_sw_bytes marks{.magic1 = FP_XSTATE_MAGIC1, .xstate_size = static_cast<std::uint32_t>(state.size())};
    std::memcpy(&marks.xstate_bv, &state[legacyAreaSize], sizeof marks.xstate_bv);
    marks.xstate_bv |= 3;
    // A thread's frames have room for AMX tiles only once it has used them. Kernels differ in whether they
    // seek the end mark by our size or by theirs, so it goes to both places.
    unsigned size = 0, offset = 0, ignored = 0;
    __cpuid_count(0xd, tileData, size, offset, ignored, ignored);
    if ((marks.xstate_bv >> tileData & 1) == 0 && size > 0 && offset < state.size()) {
        marks.xstate_size = offset;
    }
    constexpr std::uint32_t endMark = FP_XSTATE_MAGIC2;
    marks.extended_size = marks.xstate_size + sizeof endMark;
    state.resize(state.size() + sizeof endMark);
    std::memcpy(&state[softwareBytesOffset], &marks, sizeof marks);
    std::memcpy(&state[marks.xstate_size], &endMark, sizeof endMark);
    std::memcpy(&state[state.size() - sizeof endMark], &endMark, sizeof endMark);
    return state;
}

}  // namespace

Address programCounter(const Registers& registers) { return registers.rip; }
Address stackPointer(const Registers& registers) { return registers.rsp; }
Address threadPointer(const Tracee& tracee) { return tracee.registers().fs_base; }
Address returnAddress(const Registers& /*registers*/) { return 0; }

bool isSystemCallInstruction(const Memory& memory, Address code) {
    return memory.read<std::uint16_t>(code) == 0x050f;
}

std::optional<SystemCall> callToRestart(const Registers& registers, const Memory& /*memory*/) {
    const std::int64_t result = systemCallResult(registers);
    const bool restarts = result == restartIfAllowed || result == restartAlways ||
                          result == restartUnlessHandled || result == restartWithTimeLeft;
    return restarts ? currentCall(registers) : std::nullopt;
}

std::optional<SystemCall> callBrokenOff(const Registers& registers, const Activity& /*before*/) {
    return systemCallResult(registers) == -EINTR ? currentCall(registers) : std::nullopt;
}

Registers repeating(Registers registers, const SystemCall& /*call*/) {
    registers.rax = restartUnlessHandled;
    return registers;
}

std::optional<VectorState> saveVectorState(const Tracee& tracee, bool /*inSystemCall*/) {
    const Bytes extended = tracee.registerSet(NT_X86_XSTATE, 64 << 10);
    if (!extended.empty()) {
        return VectorState{NT_X86_XSTATE, extended, markedForFrame(extended)};
    }
    const Bytes legacy = tracee.registerSet(NT_PRFPREG, legacyAreaSize);
    return VectorState{NT_PRFPREG, legacy, legacy};
}

SignalFrame makeSignalFrame(const Registers& r, const VectorState& vectors, std::uint64_t signalMask,
                            std::optional<long> restart) {
    const Address vectorsAddress = (r.rsp - redZone - vectors.forFrame.size()) & ~Address{63};
    SignalFrame frame{.address = (vectorsAddress - sizeof(Context)) & ~Address{15}};
    // The kernel ignores an alternate stack of size 0, so the thread keeps the one it has.
    Context context{.signalMask = signalMask};
    const std::uint64_t result = restart ? *restart : r.rax;
    const Address next = r.rip - (restart ? systemCallLength : 0);
    const std::array<std::uint64_t, REG_CSGSFS + 1> values{r.r8,
                                                           r.r9,
                                                           r.r10,
                                                           r.r11,
                                                           r.r12,
                                                           r.r13,
                                                           r.r14,
                                                           r.r15,
                                                           r.rdi,
                                                           r.rsi,
                                                           r.rbp,
                                                           r.rbx,
                                                           r.rdx,
                                                           result,
                                                           r.rcx,
                                                           r.rsp,
                                                           next,
                                                           r.eflags,
                                                           r.cs | r.ss << 48};
    std::memcpy(context.machine.gregs, values.data(), sizeof values);
    context.machine.fpregs = reinterpret_cast<fpregset_t>(vectorsAddress);
    frame.bytes.resize(vectorsAddress - frame.address);
    std::memcpy(frame.bytes.data(), &context, sizeof context);
    frame.bytes.insert(frame.bytes.end(), vectors.forFrame.begin(), vectors.forFrame.end());
    return frame;
}

std::vector<Interruption> findSignalFrames(std::span<const char> stack, Address start) {
    constexpr greg_t userCodeSegment = 0x33;
    // The kernel writes 0 for gs and fs. By cs alone, one random word in 65,536 would pass.
    constexpr greg_t csGsFs = 0xffff'ffff'ffff;
    std::vector<Interruption> found;
    Context context{};
    for (std::size_t offset = -start % 16; offset + sizeof context <= stack.size(); offset += 16) {
        std::memcpy(&context, &stack[offset], sizeof context);
        const auto vectors = reinterpret_cast<Address>(context.machine.fpregs);
        const greg_t* saved = context.machine.gregs;
        if ((saved[REG_CSGSFS] & csGsFs) == userCodeSegment && vectors - (start + offset) < 1024) {
            found.push_back({static_cast<Address>(saved[REG_RIP]), saved[REG_RAX], saved[REG_RAX]});
        }
    }
    return found;
}

std::optional<std::size_t> findSignalReturn(std::string_view code) {
    using namespace std::string_view_literals;
    // mov $15 to rax or eax, then syscall.
    for (const std::string_view pattern : {"\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv, "\xb8\x0f\0\0\0\x0f\x05"sv}) {
        if (const std::size_t offset = code.find(pattern); offset != std::string_view::npos) {
            return offset;
        }
    }
    return std::nullopt;
}

std::span<const char> callStub() { return {slicescopeStubStart, slicescopeStubEnd}; }

Registers calling(Registers registers, const FunctionCall& call) {
    registers = jumping(registers, call.stub, call.stackTop, {});
    registers.rbx = call.frame;
    registers.r12 = call.function;
    registers.r13 = call.errnoLocation;
    registers.rbp = call.arguments[0];
    registers.r14 = call.arguments[1];
    return registers;
}

Registers jumping(Registers registers, Address code, Address stack, const SystemCall& call) {
    constexpr std::uint64_t directionFlag = 0x400;
    registers.rip = code;
    registers.rsp = stack;
    registers.orig_rax = -1;
    registers.eflags &= ~directionFlag;
    registers.rdi = call.arguments[0];
    registers.rsi = call.arguments[1];
    registers.rdx = call.arguments[2];
    registers.r10 = call.arguments[3];
    registers.r8 = call.arguments[4];
    registers.r9 = call.arguments[5];
    return registers;
}

bool isEnteringSignalReturn(const Registers& registers) { return registers.orig_rax == SYS_rt_sigreturn; }
std::uint64_t functionResult(const Registers& registers) { return registers.rdi; }
std::int64_t systemCallResult(const Registers& registers) { return static_cast<std::int64_t>(registers.rax); }

void replaceSystemCall(const Tracee& tracee, long number, Address next) {
    Registers registers = tracee.registers();
    registers.orig_rax = number;
    registers.rip = next;
    tracee.setRegisters(registers);
}

}  // namespace slicescope::attach::machine

#endif
