#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "collector/agent/cupti/call_table.h"
#include "collector/agent/outbox.h"

namespace slicescope::agent {

/// Chooses what CUPTI records, and when, and tells the recorder which capabilities it turned out to have.
class Activity {
public:
    Activity(const Cupti& cupti, const CallTable& calls, Outbox& outbox, const Instructions& instructions)
        : cupti_(cupti), calls_(calls), outbox_(outbox), instructions_(instructions) {}

    /// Records descriptions, and no events yet. Throws Failure.
    void prepare(CUpti_BuffersCallbackRequestFunc onBufferWanted,
                 CUpti_BuffersCallbackCompleteFunc onBufferFilled);
    /// Any thread may call these, and in any order. Throws Failure if GPU work cannot be recorded.
    void resume(bool contextsMayExist);
    /// With `lingers`, GPU work is still recorded until endLingering().
    void pause(bool lingers);
    /// Does nothing unless the pause began before that time.
    void endLingering(Nanos pausedBefore);
    bool isLingering();
    /// For good.
    void stop();
    /// Switches are stopped afterwards, so that the last kernels still lie within a stay. Returns whether
    /// they are on, and leaves it to the caller to turn them off.
    bool releaseSwitches();

    bool usesMonotonicClock() const { return usesMonotonicClock_; }
    bool recordsCalls() const { return recordsCalls_; }

private:
    using Kinds = std::vector<CUpti_ActivityKind>;

    bool enable(CUpti_ActivityKind kind, Kinds& enabled) const;
    void disable(Kinds& enabled) const;
    void promiseZeroedBuffers(bool on) const;
    void enableDescriptions();
    void enableHostEvents(bool contextsMayExist);
    void enableCalls(bool contextsMayExist);
    bool enableAllCalls();
    void disableHostEvents();
    /// Returns false if this CUPTI can only record all calls or none.
    bool select(const std::vector<ApiFunction>& functions, bool on) const;

    const Cupti& cupti_;
    const CallTable& calls_;
    Outbox& outbox_;
    const Instructions& instructions_;
    bool usesMonotonicClock_ = false;
    std::atomic<bool> recordsCalls_ = false;

    std::mutex mutex_;
    Kinds descriptions_;
    Kinds switches_;
    Kinds hostEvents_;
    Kinds gpuEvents_;
    bool hearsAllCalls_ = false;
    /// Empty while it records.
    std::optional<Nanos> pausedAt_ = 0;
    bool isStopped_ = false;
    bool hasResumed_ = false;
};

}  // namespace slicescope::agent
