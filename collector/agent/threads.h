#pragma once

#include <pthread.h>

#include <chrono>
#include <thread>

#include "collector/base/blocked_signals.h"

namespace slicescope::agent {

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
