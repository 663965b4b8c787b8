#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "collector/base/progress.h"

namespace slicescope {

/// While it lives, work on this thread that takes over a second shows its progress on standard error, and
/// Ctrl+C cancels that work. A second Ctrl+C ends the program at once.
class ProgressLine {
public:
    ProgressLine();
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine();

    /// Takes the line off the terminal for good, to make way for results. Harmless if there is none.
    static void withdraw();

private:
    void show();
    void stop();

    Progress progress_;
    ProgressScope scope_{&progress_};
    std::mutex mutex_;
    std::condition_variable stopped_;
    bool isStopped_ = false;
    std::thread shower_;
};

}  // namespace slicescope
