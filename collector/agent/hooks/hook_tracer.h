#pragma once

#include "collector/agent/hooks/work_describer.h"
#include "collector/agent/hooks/wrappers.h"
#include "collector/agent/launch_cost.h"
#include "collector/agent/memory/device_allocations.h"
#include "collector/agent/memory/unified_memory.h"
#include "collector/agent/stacks/call_places.h"
#include "collector/agent/tracer.h"

namespace slicescope::agent {

/// Records without CUPTI: it stands between the program and the driver, times the calls itself, and times
/// their work with CUDA events.
class HookTracer : public Tracer, public hooks::CallListener, private CallSource {
public:
    /// It may come before the driver is initialised. Throws Error.
    static std::shared_ptr<Tracer> start(const TracerSetting& setting);

    explicit HookTracer(TracerSetting setting);

    void resume() override;
    void pause() override;
    Nanos forward() override;
    void finish() override;
    void detach(const std::atomic<bool>& isExiting) override;

private:
    using Action = hooks::Action;
    using Call = hooks::HookedCall;
    class PlaceLearner;

    void before(Call& call) override;
    void after(Call& call) override;
    void onError(const std::exception& error) override;

    const Cupti* counters() const override { return nullptr; }
    void hear(CUpti_CallbackId /*id*/, bool /*on*/) override {}
    std::optional<Place> placeOf(CUcontext context, std::optional<CUstream> stream) override {
        return timer_.placeOf(context, stream);
    }

    void tellOfTiming();
    /// Returns when it had queued the work to be timed, or 0 if there is none.
    Nanos endWork(const Call& call, const hooks::StreamTimer::Ticket& ticket);
    void noteOrder(const Call& call, Nanos end);
    void noteLifetimes(const Call& call);
    void tellMemory(Call& call, CUpti_ApiCallbackSite site);
    void sendCall(const Call& call, Nanos end);
    std::uint32_t callPlaceOf(const Call& call);
    CUcontext currentContext() const;
    Outbox& outbox() const { return setting_.connection->outbox; }

    const TracerSetting setting_;
    /// Tells a thread's memory of this recording from that of an earlier one.
    const Nanos createdAt_ = readClock(CLOCK_MONOTONIC);
    const hooks::EventCalls cuda_{setting_.driver.library()};
    const bool recordsCalls_ = !setting_.connection->instructions.isLight;
    /// With CUDA_LAUNCH_BLOCKING, a kernel runs within its call.
    const bool launchesBlock_;
    Describer describer_{setting_.driver, outbox()};
    hooks::WorkDescriber work_{setting_.driver, outbox()};
    hooks::StreamTimer timer_{cuda_, describer_, work_, outbox(), setting_.renewExitHandler};
    UnifiedMemory memory_{*this, setting_, describer_};
    DeviceAllocations deviceMemory_{*this, setting_, describer_};
    std::optional<CallPlaces> places_;

    LaunchCost launchCost_;
    Nanos toldCost_ = 0;
    std::size_t toldStreams_ = 0;
    bool hasToldOfQueues_ = false;

    std::atomic<bool> isRecording_ = false;
    std::atomic<std::uint32_t> correlation_ = 0;
    /// By entry point; false for those that are not recorded.
    std::vector<bool> isRecorded_;
    std::vector<bool> hasPlace_;
};

}  // namespace slicescope::agent
