#pragma once

#include <optional>

#include "collector/agent/pointers/word_swaps.h"

namespace slicescope::agent {

/// Keeps the threads that CUPTI starts out of the program's way, for as long as this lives. With switch
/// records on, one of them polls a queue and never sleeps. It would take half of the core to which the
/// program is bound, or all of it from a real-time thread.
class CuptiThreads {
public:
    /// Takes a handle of dlopen.
    explicit CuptiThreads(void* cupti);
    CuptiThreads(const CuptiThreads&) = delete;
    CuptiThreads& operator=(const CuptiThreads&) = delete;
    ~CuptiThreads();

    /// Gives the lowest priority to a thread that has wanted a core at several calls in a row.
    static void demoteSpinners();

private:
    Redirection redirection_;
    std::optional<WordSwaps> swaps_;
};

}  // namespace slicescope::agent
