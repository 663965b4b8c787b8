#include "collector/agent/cupti/cupti_tracer.h"

#include "collector/agent/cupti/order_calls.h"
#include "collector/agent/failure.h"
#include "collector/agent/threads.h"
#include "collector/platform/cupti_defects.h"

namespace slicescope::agent {
namespace {

using namespace std::chrono_literals;

/// What CUPTI still holds dies with a program that crashes.
constexpr Nanos kFlushPeriod = 100'000'000;
/// How long a detach waits for a synchronisation, and then for any call.
constexpr auto kFinalizeTimeout = 500ms;
/// One silent period may be only a late buffer.
constexpr int kSilentPeriodsOfADisplacement = 3;
/// For a launch that is under way on another thread to get its records.
constexpr std::chrono::nanoseconds kLaunchTime = 10ms;

/// The correlation id of this thread's latest call that had a trigger.
thread_local std::uint32_t lastTrigger = 0;

}  // namespace

CuptiTracer::CuptiTracer(TracerSetting setting, Subscription& subscription, BufferQueue& buffers)
    : setting_(std::move(setting)), subscription_(subscription), buffers_(buffers) {
    outbox().sendFact("cupti_path", cupti().path());
    outbox().sendFact(facts::kCuptiVersion, cupti().version());
    if (instructions().takesStacks) {
        places_.emplace(*setting_.connection);
    }
    // Left over from an earlier recording.
    buffers_.takeAll();
}

void CuptiTracer::prepare(CUpti_BuffersCallbackRequestFunc onBufferWanted,
                          CUpti_BuffersCallbackCompleteFunc onBufferFilled) {
    try {
        activity_.prepare(onBufferWanted, onBufferFilled);
        translator_.emplace(cupti(), instructions().isLight ? nullptr : &subscription_.calls(), paused_,
                            describer_, outbox(), activity_.usesMonotonicClock(),
                            places_ ? &*places_ : nullptr);
        memory_.prepare();
        deviceMemory_.prepare();
    } catch (const std::exception&) {
        memory_.stop();
        activity_.stop();
        throw;
    }
}

// Memory comes first and goes last, so that each recorded launch has its uses.
void CuptiTracer::resume() {
    memory_.resume();
    deviceMemory_.resume();
    hearPlaces(true);
    paused_.resumeAt(lastTrigger, readClock(CLOCK_MONOTONIC));
    activity_.resume(instructions().isLate || instructions().awaitsProfilerStart || nextFlush_ != 0);
}

void CuptiTracer::pause() {
    pauseActivity();
    hearPlaces(false);
    memory_.pause();
    deviceMemory_.pause();
}

/// A graph that is launched unrecorded overwrites the ends of its last recorded launch, unless CUPTI has
/// delivered those. So its work stays recorded until then, and is left out by its id.
void CuptiTracer::pauseActivity() {
    const bool lingers = subscription_.sawGraphs() && lastTrigger != 0;
    if (lingers) {
        paused_.pauseAt(lastTrigger + 1);
    }
    activity_.pause(lingers);
}

void CuptiTracer::settlePauses(Nanos flushedAt) {
    const Nanos oldest = buffers_.oldestLoan(createdAt_);
    const Nanos settled = (oldest != 0 ? std::min(oldest, flushedAt) : flushedAt) - kLaunchTime.count();
    if (cupti().version() != kCuptiThatCannotStop) {
        activity_.endLingering(settled);
    }
    paused_.forgetEndedBefore(settled);
}

void CuptiTracer::stopRecording() {
    lastTrigger = 0;
    setting_.driver.version();  // Trigger::Probe
    pauseActivity();
    hearPlaces(false);
    memory_.stop();
    deviceMemory_.stop();
    if (activity_.isLingering()) {
        std::this_thread::sleep_for(kLaunchTime);
        awaitLaunchedWork();
    }
    activity_.stop();
}

void CuptiTracer::hearPlaces(bool on) {
    if (!places_ || notesPlaces_.exchange(on) == on) {
        return;
    }
    for (const ApiFunction& function : subscription_.calls().functions()) {
        if (subscription_.calls().hasPlace(function.domain, function.callback)) {
            subscription_.hearDriverCall(function.callback, Subscription::Place, on);
        }
    }
}

void CuptiTracer::notePlace(const CUpti_CallbackData& call) {
    if (notesPlaces_) {
        const Nanos start = LaunchCost::isSampled(call.correlationId) ? readClock(CLOCK_MONOTONIC) : 0;
        places_->note(call.correlationId);
        if (start != 0) {
            launchCost_.add(readClock(CLOCK_MONOTONIC) - start);
        }
    }
}

Nanos CuptiTracer::forward() {
    if (readClock(CLOCK_MONOTONIC) < nextFlush_) {
        translateDelivered();
        return nextFlush_;
    }
    if (nextFlush_ != 0) {
        // Never forced: that would deliver a running kernel without its times, and not again.
        const Nanos now = readClock(CLOCK_MONOTONIC);
        flush(0);
        settlePauses(now);
        buffers_.adaptSize();
        if (cupti().version() >= kCuptiWithSwitches) {
            CuptiThreads::demoteSpinners();
        }
    }
    if (places_) {
        places_->lookForPython();
    }
    launchCost_.tell(outbox());
    return nextFlush_ = readClock(CLOCK_MONOTONIC) + kFlushPeriod;
}

void CuptiTracer::finish() {
    flushForTheLastTime();
    launchCost_.tell(outbox());
}

void CuptiTracer::detach(const std::atomic<bool>& isExiting) {
    if (cupti().version() == kCuptiThatCannotStop) {
        return leaveRunning();
    }
    // Should CUPTI never return, the trace tells from which step.
    outbox().sendFact("detach", "stopping");
    stopRecording();
    outbox().sendFact("detach", "flushing");
    const bool gpuIsDone = flushForTheLastTime();
    outbox().sendFact("detach", "stopping_switches");
    stopSwitches();
    if (subscription_.isStuck()) {
        translateDelivered();
        outbox().sendFact("detach", "cupti_stuck");
        outbox().send(wire::Notice{},
                      "CUPTI hung as it turned its switch records off, and stays loaded. The program runs "
                      "on, and only the last switches may be missing.");
    } else {
        flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
        buffers_.releaseSpares();
        release(gpuIsDone, isExiting);
    }
    stopHearingCupti();
}

void CuptiTracer::leaveRunning() {
    subscription_.keepOpen();
    memory_.stop();
    deviceMemory_.stop();
    // Never forced, as more work is always under way.
    awaitLaunchedWork();
    stopHearingCupti();
    outbox().sendFact("detach", "cupti_stays");
    outbox().send(wire::Notice{},
                  "CUPTI stays on, because " + whyCuptiIsUnsafe(cupti().version()).value_or("") +
                      ". Launches stay as slow as they were while recorded. Hooks leave no such cost.");
}

void CuptiTracer::release(bool gpuIsDone, const std::atomic<bool>& isExiting) {
    outbox().sendFact("detach", "releasing");
    if (whyNotFinalize(gpuIsDone).empty()) {
        finalize(isExiting);
    }
    std::string cause = whyNotFinalize(gpuIsDone);
    if (cause.empty() && instructions().tracer == TracerKind::Auto && subscription_.reclaim()) {
        cause = "shutting it down is only safe after a wait for the whole device, and none came";
    }
    if (subscription_.isFinalized()) {
        outbox().sendFact("detach", "full");
    } else if (cause.empty()) {
        outbox().sendFact("detach", "at_next_call");
        outbox().send(wire::Notice{}, "it is not using CUDA now, so CUPTI will shut down at its next call.");
    } else {
        subscription_.close();
        outbox().sendFact("detach", "cupti_stays");
        outbox().send(wire::Notice{}, "CUPTI stays loaded, because " + cause +
                                          ". It records nothing, but launches may stay a little slower.");
    }
}

void CuptiTracer::stopSwitches() {
    if (activity_.releaseSwitches()) {
        subscription_.stopSwitches();
    }
}

std::string CuptiTracer::whyNotFinalize(bool gpuIsDone) const {
    if (subscription_.sawGraphs()) {
        return "shutting it down crashes a program that uses CUDA graphs";
    }
    if (wasDisplaced_ || hasDisplacedAnother_) {
        return "a profiler in the program uses it too";
    }
    if (!gpuIsDone) {
        return "shutting it down would hold the program until a long kernel has ended";
    }
    return cupti().finalize == nullptr || cupti().version() < kCuptiWithSafeFinalize
               ? "this release of it cannot be shut down safely"
               : "";
}

void CuptiTracer::finalize(const std::atomic<bool>& isExiting) {
    const auto isSettled = [&] {
        return subscription_.isFinalized() || subscription_.sawGraphs() || isExiting;
    };
    // It waits for all kernels, and only such a wait of the program's own shows that none runs for ever.
    const bool isCautious = instructions().tracer == TracerKind::Auto;
    subscription_.finalizeAfterNextWait(isCautious);
    if (!awaitFor(kFinalizeTimeout, isSettled) && !isCautious) {
        subscription_.finalizeAfterNextCall();
        awaitFor(kFinalizeTimeout, isSettled);
    }
}

std::optional<CallSource::Place> CuptiTracer::placeOf(CUcontext context, std::optional<CUstream> stream) {
    Place place;
    if (context == nullptr || cupti().getContextId(context, &place.context) != CUPTI_SUCCESS ||
        cupti().getDeviceId(context, &place.device) != CUPTI_SUCCESS) {
        return std::nullopt;
    }
    if (std::uint32_t id = 0; stream && cupti().getStreamId != nullptr &&
                              cupti().getStreamId(context, *stream, *stream == CU_STREAM_PER_THREAD ? 1 : 0,
                                                  &id) == CUPTI_SUCCESS) {
        place.stream = id;
    }
    return place;
}

void CuptiTracer::onTrigger(Trigger trigger, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const CUpti_CallbackData& call) {
    lastTrigger = call.correlationId;
    if (trigger == Trigger::Probe) {
        return;
    }
    if (call.callbackSite == CUPTI_API_ENTER && subscription_.calls().hasPlace(domain, id)) {
        notePlace(call);
    }
    const MemoryCallback callback = memoryCallbackOf(domain, id);
    memory_.onCall(callback, call);
    deviceMemory_.onCall(callback, call);
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API && activity_.recordsCalls()) {
        noteOrder(id, call);
    }
    if (call.callbackSite != CUPTI_API_EXIT) {
        return;
    }
    if (trigger == Trigger::Wait || trigger == Trigger::DeviceWait || trigger == Trigger::Allocation) {
        if (const std::optional<Place> place = placeOf(call.context, std::nullopt)) {
            describer_.describeCaller({place->context, place->device});
        }
        if (activity_.recordsCalls()) {
            heardCall_ = true;
        }
    } else if (trigger == Trigger::ProfilerStart || trigger == Trigger::ProfilerStop) {
        setting_.onProfilerRange(trigger == Trigger::ProfilerStart);
    }
}

/// CUPTI has records for this, but turning them on triples what recording costs a program of many launches.
void CuptiTracer::noteOrder(CUpti_CallbackId id, const CUpti_CallbackData& call) {
    thread_local std::pair<std::uint32_t, Nanos> entered;
    const std::optional<OrderCall> order = readOrderCall(id, call.functionParams);
    if (!order) {
        return;
    }
    const Nanos now = readClock(CLOCK_MONOTONIC);
    if (call.callbackSite == CUPTI_API_ENTER) {
        entered = {call.correlationId, now};
    } else if (*static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS &&
               entered.first == call.correlationId && entered.second >= createdAt_) {
        sendOrder(*order, {entered.second, now, call.context, call.correlationId}, *this, describer_,
                  outbox());
    }
}

void CuptiTracer::onGraphNode(const CUpti_GraphData& graph, bool isCopy) const {
    std::uint64_t node = 0;
    std::uint64_t original = 0;
    if (activity_.recordsCalls() && cupti().getGraphNodeId(graph.node, &node) == CUPTI_SUCCESS &&
        (!isCopy || cupti().getGraphNodeId(graph.originalNode, &original) == CUPTI_SUCCESS)) {
        outbox().send(wire::GraphNode{readClock(CLOCK_MONOTONIC), static_cast<std::int64_t>(node),
                                      static_cast<std::int64_t>(original), threadId()});
    }
}

bool CuptiTracer::hasAllBack(Nanos lentBy) const {
    const Nanos oldest = buffers_.oldestLoan(createdAt_);
    return oldest == 0 || oldest > lentBy;
}

bool CuptiTracer::awaitLaunchedWork() {
    const Nanos end = readClock(CLOCK_MONOTONIC);
    return awaitFor(kSettleTime, [&] {
        flush(0);
        return hasAllBack(end);
    });
}

bool CuptiTracer::flushForTheLastTime() {
    const Nanos end = readClock(CLOCK_MONOTONIC);
    const bool gpuIsDone = awaitLaunchedWork();
    flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);

    // CUPTI has one pair of buffer callbacks, and tells nobody when another client replaces them.
    wasDisplaced_ = !hasAllBack(end) || silentPeriods_ >= kSilentPeriodsOfADisplacement;
    if (wasDisplaced_) {
        outbox().send(wire::Failure{Failure::Kind::Cupti},
                      "a profiler in the program, such as torch.profiler, took CUPTI over, so its later "
                      "events are missing. Record it without that profiler.");
    }
    if (hasDisplacedAnother_) {
        outbox().send(wire::Notice{}, "a profiler in the program was using CUPTI, and has lost its records.");
    }
    return gpuIsDone;
}

void CuptiTracer::translateDelivered() {
    std::vector<Buffer> delivered = buffers_.takeAll();
    translator_->translate(delivered);
    buffers_.recycle(std::move(delivered));
}

void CuptiTracer::flush(std::uint32_t flags) {
    const bool heardCall = heardCall_.exchange(false);
    reportOnce(cupti().flushAll(flags), "cuptiActivityFlushAll");
    translateDelivered();
    outbox().setWithheldSince(buffers_.oldestLoan(createdAt_));
    // A count that cannot be read is not a count of zero.
    std::size_t dropped = 0;
    reportOnce(cupti().getDropped(nullptr, 0, &dropped), "cuptiActivityGetNumDroppedRecords");
    outbox().countDropped(dropped);

    const std::uint64_t traffic = buffers_.traffic();
    silentPeriods_ =
        std::exchange(lastTraffic_, traffic) != traffic ? 0 : silentPeriods_ + (heardCall ? 1 : 0);
}

void CuptiTracer::reportOnce(CUptiResult result, const char* function) {
    if (result != CUPTI_SUCCESS && !std::exchange(reportedError_, true)) {
        outbox().send(wire::Failure{Failure::Kind::Cupti}, cupti().explain(result, function));
    }
}

void CuptiTracer::onFatalError(const char* cause) const {
    outbox().send(wire::Failure{Failure::Kind::Cupti}, std::string("CUPTI gave up: ") +
                                                           (cause != nullptr ? cause : "no cause given") +
                                                           ". Try another copy with --cupti.");
}

void CuptiTracer::onBufferWithoutRoom(const Buffer& buffer) const {
    CUpti_Activity* record = nullptr;
    while (cupti().getNextRecord(buffer.data.get(), buffer.bytes, &record) == CUPTI_SUCCESS) {
        outbox().countDropped(1);
    }
}

}  // namespace slicescope::agent
