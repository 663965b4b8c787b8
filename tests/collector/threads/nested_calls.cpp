// Built with -O2 and -g, and without frame pointers or sanitizers.

#include "tests/collector/threads/nested_calls.h"

#include <alloca.h>
#include <pthread.h>
#include <ucontext.h>

#include <cstdlib>
#include <thread>

namespace nested {

// NOLINTBEGIN(misc-use-internal-linkage): a function that is local may be cloned, or lose its linkage name.
[[gnu::noinline]] void leaf(slicescope::StackCopy& copy) {
    ucontext_t context;
    getcontext(&context);
    const mcontext_t& machine = context.uc_mcontext;
#if defined(__x86_64__)
    copy.pc = machine.gregs[REG_RIP];
    copy.sp = machine.gregs[REG_RSP];
    for (const int number : {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
                             REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15}) {
        copy.registers.push_back(machine.gregs[number]);
    }
#else
    copy.pc = machine.pc;
    copy.sp = machine.sp;
    copy.registers.assign(machine.regs, machine.regs + 31);
    copy.registers.push_back(machine.sp);
#endif
    pthread_attr_t attributes;
    void* lowest = nullptr;
    std::size_t bytes = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &lowest, &bytes);
    pthread_attr_destroy(&attributes);
    copy.memory.assign(reinterpret_cast<const char*>(copy.sp), static_cast<const char*>(lowest) + bytes);
}

/// Its frame can only be found through the frame pointer.
[[gnu::noinline]] void withAlloca(slicescope::StackCopy& copy) {
    constexpr std::size_t kWords = 88;
    auto* const room = static_cast<volatile std::uintptr_t*>(alloca(copy.memory.size() + 8 * kWords));
    // Earlier calls leave return addresses behind, which look like frames.
    for (std::size_t word = 0; word < kWords; ++word) {
        room[word] = word == 1 ? reinterpret_cast<std::uintptr_t>(&qsort) + 4 : 0;
    }
    leaf(copy);
    room[0] = 1;
}

[[gnu::always_inline]] inline void inlined(slicescope::StackCopy& copy) {
    withAlloca(copy);
    copy.memory.shrink_to_fit();
}

[[gnu::noinline]] void outer(slicescope::StackCopy& copy) { inlined(copy); }
// NOLINTEND(misc-use-internal-linkage)

slicescope::StackCopy copyOfOwnStack() {
    slicescope::StackCopy copy;
    std::thread(outer, std::ref(copy)).join();
    return copy;
}

}  // namespace nested
