#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "collector/base/error.h"

// Long work says how far it is, and learns there that it is no longer wanted.
namespace slicescope {

class Cancelled : public Error {
public:
    Cancelled() : Error("cancelled.") {}
};

/// Shared by the threads that do a piece of work and the one that shows it.
struct Progress {
    /// A literal, such as `Reading`.
    std::atomic<const char*> stage = "Working";
    /// Of the stage, from 0 to 1; negative if unknown.
    std::atomic<double> fraction = -1;
    std::atomic<bool> isCancelled = false;
};

/// While it lives, what its thread reports goes to this Progress. Takes null too.
class ProgressScope {
public:
    explicit ProgressScope(Progress* progress) : outer_(std::exchange(current(), progress)) {}
    ProgressScope(const ProgressScope&) = delete;
    ProgressScope& operator=(const ProgressScope&) = delete;
    ~ProgressScope() { current() = outer_; }

    static Progress*& current() {
        thread_local Progress* progress = nullptr;
        return progress;
    }

private:
    Progress* outer_;
};

/// Throws Cancelled if the work is no longer wanted.
inline void checkCancelled() {
    if (const Progress* progress = ProgressScope::current(); progress != nullptr && progress->isCancelled) {
        throw Cancelled();
    }
}

/// Cheap enough for every few thousand events. A total of 0 is unknown. Throws Cancelled.
inline void reportProgress(const char* stage, std::int64_t done = 0, std::int64_t total = 0) {
    if (Progress* progress = ProgressScope::current()) {
        progress->stage = stage;
        progress->fraction = total > 0 ? static_cast<double>(done) / static_cast<double>(total) : -1;
    }
    checkCancelled();
}

}  // namespace slicescope
