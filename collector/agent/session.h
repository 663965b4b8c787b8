#pragma once

#include <atomic>

#include "collector/agent/connection.h"
#include "collector/agent/cupti/activity.h"
#include "collector/agent/cupti/buffer_queue.h"
#include "collector/agent/cupti/subscription.h"
#include "collector/agent/cupti/translator.h"
#include "collector/agent/describer.h"
#include "collector/agent/memory/unified_memory.h"

namespace slicescope::agent {

/// One recording of this process, from an open subscription to CUPTI's last flush and release.
class Session {
public:
    Session(std::shared_ptr<Connection> connection, const Driver& driver, Subscription& subscription,
            BufferQueue& buffers);

    /// Throws Failure.
    void start(CUpti_BuffersCallbackRequestFunc onBufferWanted,
               CUpti_BuffersCallbackCompleteFunc onBufferFilled);

    // On the agent's thread.
    /// Sends what CUPTI has delivered, and makes it deliver when that is due. Returns when it next is.
    Nanos forward();
    /// For a program that is exiting.
    void finish();
    /// For a program that runs on. Gives up waiting for it once `isExiting` is set.
    void detach(const std::atomic<bool>& isExiting);

    // CUPTI's callbacks, on any thread.
    void onTrigger(Trigger trigger, const MemoryCallback& memory, const CUpti_CallbackData& call);
    void onFatalError(const char* cause) const;
    void onBufferWithoutRoom(const Buffer& buffer) const;
    void onForeignBuffer() { hasDisplacedAnother_ = true; }

    bool hasStarted() const { return nextFlush_ != 0; }
    bool recordsNvtx() const {
        return !connection_->instructions.isLate && cupti().initializeNvtx != nullptr;
    }
    Outbox& outbox() const { return connection_->outbox; }
    const Cupti& cupti() const { return subscription_.cupti(); }

private:
    void followSchedule();
    void stopSwitches();
    void translateDelivered();
    void flush(std::uint32_t flags);
    /// Returns whether all the work that was launched has ended.
    bool flushForTheLastTime();
    void reportOnce(CUptiResult result, const char* function);
    /// Empty if it is safe.
    std::string whyNotFinalize(bool gpuIsDone) const;
    void finalize(const std::atomic<bool>& isExiting);

    const std::shared_ptr<Connection> connection_;
    const Driver driver_;
    Subscription& subscription_;
    BufferQueue& buffers_;
    const Nanos createdAt_ = readClock(CLOCK_MONOTONIC);
    Activity activity_{cupti(), subscription_.calls(), outbox(), connection_->instructions};
    Describer describer_{cupti(), driver_, outbox()};
    UnifiedMemory memory_{subscription_, driver_, describer_, outbox(), connection_->instructions};
    std::optional<Translator> translator_;
    std::atomic<Nanos> nextFlush_ = 0;
    bool reportedError_ = false;

    std::mutex scheduleMutex_;
    bool isInProfilerRange_ = false;
    bool isRecording_ = false;

    /// Periods in a row in which calls were made that CUPTI should have recorded, and no buffer moved.
    int silentPeriods_ = 0;
    std::uint64_t lastTraffic_ = 0;
    std::atomic<bool> heardCall_ = false;
    bool wasDisplaced_ = false;
    std::atomic<bool> hasDisplacedAnother_ = false;
};

}  // namespace slicescope::agent
