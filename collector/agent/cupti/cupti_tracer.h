#pragma once

#include "collector/agent/cupti/activity.h"
#include "collector/agent/cupti/buffer_queue.h"
#include "collector/agent/cupti/cupti_threads.h"
#include "collector/agent/cupti/subscription.h"
#include "collector/agent/cupti/translator.h"
#include "collector/agent/launch_cost.h"
#include "collector/agent/memory/device_allocations.h"
#include "collector/agent/memory/unified_memory.h"
#include "collector/agent/tracer.h"

namespace slicescope::agent {

/// Records through CUPTI, from an open subscription to its last flush and release.
class CuptiTracer : public Tracer, private CallSource {
public:
    /// Throws Failure if CUPTI is missing, refuses, or is unsafe and was not asked for.
    static std::shared_ptr<Tracer> start(const TracerSetting& setting);
    /// For a program that is exiting, which CUPTI is about to leave anyway.
    static void cancelFinalize();

    CuptiTracer(TracerSetting setting, Subscription& subscription, BufferQueue& buffers);

    /// Throws Failure.
    void prepare(CUpti_BuffersCallbackRequestFunc onBufferWanted,
                 CUpti_BuffersCallbackCompleteFunc onBufferFilled);
    void resume() override;
    void pause() override;
    Nanos forward() override;
    void finish() override;
    void detach(const std::atomic<bool>& isExiting) override;

    // CUPTI's callbacks, on any thread.
    void onTrigger(Trigger trigger, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                   const CUpti_CallbackData& call);
    void notePlace(const CUpti_CallbackData& call);
    void onGraphNode(const CUpti_GraphData& graph, bool isCopy) const;
    void onFatalError(const char* cause) const;
    void onBufferWithoutRoom(const Buffer& buffer) const;
    void onForeignBuffer() { hasDisplacedAnother_ = true; }

    Outbox& outbox() const { return setting_.connection->outbox; }

private:
    const Cupti* counters() const override { return &cupti(); }
    void hear(CUpti_CallbackId id, bool on) override {
        subscription_.hearDriverCall(id, Subscription::Memory, on);
    }
    void hearPlaces(bool on);
    std::optional<Place> placeOf(CUcontext context, std::optional<CUstream> stream) override;

    const Cupti& cupti() const { return subscription_.cupti(); }
    const Instructions& instructions() const { return setting_.connection->instructions; }
    void noteOrder(CUpti_CallbackId id, const CUpti_CallbackData& call);
    static void stopHearingCupti();
    void pauseActivity();
    void stopRecording();
    /// After a flush that began at that time.
    void settlePauses(Nanos flushedAt);
    void stopSwitches();
    void translateDelivered();
    void flush(std::uint32_t flags);
    bool hasAllBack(Nanos lentBy) const;
    /// These two return whether all the work that was launched has ended.
    bool awaitLaunchedWork();
    bool flushForTheLastTime();
    void reportOnce(CUptiResult result, const char* function);
    /// Empty if it is safe.
    std::string whyNotFinalize(bool gpuIsDone) const;
    void finalize(const std::atomic<bool>& isExiting);
    /// For a CUPTI that cannot be stopped: its further records are thrown away.
    void leaveRunning();
    /// Tells the recorder how far CUPTI has left.
    void release(bool gpuIsDone, const std::atomic<bool>& isExiting);

    const TracerSetting setting_;
    Subscription& subscription_;
    BufferQueue& buffers_;
    const Nanos createdAt_ = readClock(CLOCK_MONOTONIC);
    CuptiThreads threads_{cupti().library()};
    Activity activity_{cupti(), subscription_.calls(), outbox(), instructions()};
    PausedCalls paused_;
    Describer describer_{setting_.driver, outbox()};
    UnifiedMemory memory_{*this, setting_, describer_};
    DeviceAllocations deviceMemory_{*this, setting_, describer_};
    std::optional<NotedPlaces> places_;
    LaunchCost launchCost_;
    std::atomic<bool> notesPlaces_ = false;
    std::optional<Translator> translator_;
    std::atomic<Nanos> nextFlush_ = 0;
    bool reportedError_ = false;

    /// Periods in a row in which calls were made that CUPTI should have recorded, and no buffer moved.
    int silentPeriods_ = 0;
    std::uint64_t lastTraffic_ = 0;
    std::atomic<bool> heardCall_ = false;
    bool wasDisplaced_ = false;
    std::atomic<bool> hasDisplacedAnother_ = false;
};

}  // namespace slicescope::agent
