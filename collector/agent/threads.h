#pragma once

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <thread>

#include "collector/base/blocked_signals.h"

namespace slicescope::agent {

/// A forked child must clear it.
inline thread_local std::uint32_t cachedThreadId = 0;

inline std::uint32_t threadId() {
    if (cachedThreadId == 0) {
        cachedThreadId = static_cast<std::uint32_t>(syscall(SYS_gettid));
    }
    return cachedThreadId;
}

/// A thread inherits its real-time class, and its binding to a single core, from whichever of the program's
/// started it. This leaves both, so that the caller takes no time from that one.
void leaveInheritedPlace();

/// The new thread blocks all signals, which are meant for the program's own threads.
template <class Function>
void startThread(Function function) {
    const AllSignalsBlocked blocked;
    std::thread(function).detach();
}

/// Returns whether the condition was met in time.
template <class Condition>
bool awaitFor(std::chrono::milliseconds timeout, Condition isMet) {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    while (!isMet()) {
        if (std::chrono::steady_clock::now() >= deadline) {
            return false;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return true;
}

}  // namespace slicescope::agent
