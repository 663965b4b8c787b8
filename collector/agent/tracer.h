#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>

#include "collector/agent/connection.h"
#include "collector/agent/driver.h"

namespace slicescope::agent {

class AllocationJournal;

/// What a tracer is given for one recording.
struct TracerSetting {
    std::shared_ptr<Connection> connection;
    Driver driver;
    /// Null unless allocations have been followed from the start.
    AllocationJournal* journal = nullptr;
    /// Told of cudaProfilerStart and cudaProfilerStop, on the program's thread.
    std::function<void(bool isInside)> onProfilerRange;
    /// Has the agent's thread call forward().
    void (*wake)() = nullptr;
    /// Exit handlers run latest first, and ours must precede those that tear CUDA and CUPTI down. So it is
    /// registered again after each step that may have added one.
    void (*renewExitHandler)() = nullptr;
};

/// One way of watching the program's use of CUDA, for one recording. It starts out paused.
class Tracer {
public:
    /// How long the last flush waits for kernels that are still running.
    static constexpr std::chrono::seconds kSettleTime{1};

    virtual ~Tracer() = default;

    /// On any thread. Throws Failure if GPU work cannot be recorded.
    virtual void resume() = 0;
    virtual void pause() = 0;

    // On the agent's thread.
    /// Sends what has ended. Returns when it next wants to be called.
    virtual Nanos forward() = 0;
    /// For a program that is exiting.
    virtual void finish() = 0;
    /// For a program that runs on. Gives up waiting for it once `isExiting` is set.
    virtual void detach(const std::atomic<bool>& isExiting) = 0;
};

/// Starts the tracer that was asked for, or the best that is safe, and tells the recorder which and why.
/// Throws Error.
std::shared_ptr<Tracer> startTracer(const TracerSetting& setting);

}  // namespace slicescope::agent
