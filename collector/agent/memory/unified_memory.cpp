#include "collector/agent/memory/unified_memory.h"

#include "collector/agent/memory/allocation_journal.h"
#include "collector/agent/memory/memory_calls.h"
#include "collector/agent/threads.h"
#include "collector/platform/cupti_defects.h"

namespace slicescope::agent {
namespace {

/// The search for older allocations slows each launch, so it ends at either of these.
constexpr int kSearchedLaunches = 4096;
constexpr Nanos kSearchTime = 1'000'000'000;

/// What we ask of CUPTI and the driver may come back to us as a callback.
thread_local bool isInside = false;
/// A launch is read when it has succeeded, and dated by when it began.
thread_local std::pair<std::uint32_t, Nanos> enteredLaunch;

wire::Memory now() {
    const Nanos time = readClock(CLOCK_MONOTONIC);
    return {.start = time, .end = time};
}

}  // namespace

class UnifiedMemory::Lock {
public:
    explicit Lock(std::mutex& mutex) : lock_(mutex) { isInside = true; }
    ~Lock() { isInside = false; }

private:
    std::lock_guard<std::mutex> lock_;
};

UnifiedMemory::UnifiedMemory(CallSource& source, const TracerSetting& setting, Describer& describer)
    : source_(source),
      cupti_(source.counters()),
      journal_(setting.journal),
      driver_(setting.driver),
      describer_(describer),
      outbox_(setting.connection->outbox),
      isLate_(setting.connection->instructions.isLate),
      asked_(setting.connection->instructions.memoryMode),
      mode_(asked_),
      isDriverUp_(isLate_),
      tracker_(driver_, outbox_),
      arguments_(driver_) {}

void UnifiedMemory::prepare() {
    const Lock lock(mutex_);
    if (mode_ == Mode::Off) {
        return settle(Mode::Off, "");
    }
    hear(false, true);
    if (journal_ != nullptr) {
        journal_->replayInto(tracker_, source_, now());
    }
}

void UnifiedMemory::resume() {
    const Lock lock(mutex_);
    isRecording_ = true;
    adjust();
}

void UnifiedMemory::pause() {
    const Lock lock(mutex_);
    isRecording_ = false;
    adjust();
}

void UnifiedMemory::stop() {
    const Lock lock(mutex_);
    isSettled_ = true;
    if (mode_.exchange(Mode::Off) != Mode::Off) {
        hear(false, false);
    }
    adjust();
}

void UnifiedMemory::noteDriver() {
    const Lock lock(mutex_);
    // The agent starts within cuInit, where the driver must not be asked. A later call shows that it is over.
    if (!isDriverUp_ && driver_.isInitialized()) {
        isDriverUp_ = true;
        adjust();
    }
}

void UnifiedMemory::adjust() {
    if (isRecording_ && isDriverUp_ && !isSettled_) {
        chooseMode();
    }
    const bool isOn = isRecording_ && isSettled_ && mode_ != Mode::Off;
    // They take seconds to start and stop, so `auto` spares a program that has no managed memory.
    const bool wantsCounters =
        isOn && mode_ == Mode::Native && (asked_ == Mode::Native || tracker_.hasSeenManaged());
    if (wantsCounters && !hasCounters_) {
        enableCounters();
    } else if (!wantsCounters && std::exchange(hasCounters_, false) &&
               cupti_->version() != kCuptiThatCannotStop) {
        cupti_->disable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
    }
    tracker_.setRecording(isOn, now());
    const bool wantsLaunches = isOn && mode_ == Mode::Fallback &&
                               (!matchesOnlyManaged_ || tracker_.hasSeenManaged()) &&
                               (tracker_.hasAnyToMatch() || launchesToSearch_ > 0);
    if (hearsLaunches_.exchange(wantsLaunches) != wantsLaunches) {
        hear(true, wantsLaunches);
    }
}

void UnifiedMemory::chooseMode() {
    if (asked_ == Mode::Fallback) {
        settle(Mode::Fallback, "--um fallback was given");
    } else if (cupti_ == nullptr) {
        settle(Mode::Fallback, "only CUPTI has counters, and the tracer is hooks");
        // As with counters. cuDNN's few mapped bytes would otherwise make each launch a tenth dearer.
        matchesOnlyManaged_ = !driver_.lacksConcurrentManagedAccess();
    } else if (const CUptiResult result = configureMemoryCounters(*cupti_, driver_.deviceCount());
               asked_ == Mode::Auto && driver_.lacksConcurrentManagedAccess()) {
        settle(Mode::Fallback, "the GPU has no concurrent managed access" +
                                   (result != CUPTI_SUCCESS ? ", and " + refusalOf(result) : ""));
    } else if (result != CUPTI_SUCCESS) {
        onRefusal(result);
    } else {
        settle(Mode::Native, "");
    }
    if (isLate_ && mode_ != Mode::Off) {
        tracker_.findEarlierAllocations(now());
        launchesToSearch_ = kSearchedLaunches;
    }
}

std::string UnifiedMemory::refusalOf(CUptiResult result) const {
    return "CUPTI refused its counters with " + cupti_->nameOf(result);
}

void UnifiedMemory::onRefusal(CUptiResult result) {
    if (asked_ == Mode::Auto) {
        return settle(Mode::Fallback, refusalOf(result));
    }
    outbox_.send(wire::Notice{},
                 "unified memory is not recorded: " + refusalOf(result) + ". Use --um fallback.");
    settle(Mode::Off, refusalOf(result));
}

void UnifiedMemory::settle(Mode mode, const std::string& reason) {
    mode_ = mode;
    isSettled_ = true;
    if (!reason.empty()) {
        outbox_.sendFact(facts::kMemoryModeReason, reason);
    }
    outbox_.sendFact(facts::kMemoryMode, mode);
}

void UnifiedMemory::enableCounters() {
    CUptiResult result = configureMemoryCounters(*cupti_, driver_.deviceCount());
    if (result == CUPTI_SUCCESS) {
        result = cupti_->enable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
    }
    hasCounters_ = result == CUPTI_SUCCESS;
    if (!hasCounters_) {
        onRefusal(result);
    }
}

void UnifiedMemory::hear(bool ofLaunches, bool on) {
    for (const MemoryCallback& callback : memoryCallbacks()) {
        if ((callback.role == MemoryRole::Launch) == ofLaunches) {
            source_.hear(callback.id, on);
        }
    }
}

void UnifiedMemory::onCall(const MemoryCallback& callback, const CUpti_CallbackData& call) {
    if (isInside || mode_ == Mode::Off) {
        return;
    }
    if (!isDriverUp_) {
        noteDriver();
    }
    switch (callback.role) {
        case MemoryRole::None:
        case MemoryRole::OnDevice:
        case MemoryRole::ContextCreation: return;
        case MemoryRole::Launch:
        case MemoryRole::GraphLaunch: return onLaunch(callback, call);
        case MemoryRole::Allocation: return onAllocation(callback, call);
        default: return onChange(callback, call);
    }
}

void UnifiedMemory::onAllocation(const MemoryCallback& callback, const CUpti_CallbackData& call) {
    if (!takesEffect(callback, call)) {
        return;
    }
    for (const MemoryCall& allocation : readMemoryCall(callback.id, call.functionParams)) {
        // Only a launch could show that such memory is shared.
        if (!allocation.isOnlyPinned || mode_ != Mode::Native) {
            std::string site = sites_.here().function;
            const Lock lock(mutex_);
            tracker_.allocate(allocation, describe(call), std::move(site));
            adjust();
        }
    }
}

void UnifiedMemory::onChange(const MemoryCallback& callback, const CUpti_CallbackData& call) {
    if (!takesEffect(callback, call)) {
        return;
    }
    const Lock lock(mutex_);
    if (callback.role == MemoryRole::Unloading) {
        arguments_.forgetFunctions();
        tracker_.releaseVanished(now());
    }
    for (const MemoryCall& change : readMemoryCall(callback.id, call.functionParams)) {
        if (change.kind == MemoryEvent::Kind::Release) {
            tracker_.release(change.address, describe(call));
            continue;
        }
        if (change.device != kNone) {
            describer_.describeDevice(change.device);
        }
        const bool hasStream = change.kind != MemoryEvent::Kind::Advice;
        tracker_.hint(change, describe(call, hasStream ? std::optional(streamMeant(change.stream, callback))
                                                       : std::nullopt));
    }
    adjust();
}

void UnifiedMemory::onLaunch(const MemoryCallback& callback, const CUpti_CallbackData& call) {
    if (!hearsLaunches_) {
        return;
    }
    if (call.callbackSite == CUPTI_API_ENTER) {
        enteredLaunch = {call.correlationId, readClock(CLOCK_MONOTONIC)};
    }
    if (!takesEffect(callback, call)) {
        return;
    }
    const LaunchCall launch = readLaunchCall(callback.id, call.functionParams);
    CUstream stream = streamMeant(launch.stream, callback);
    const Lock lock(mutex_);
    if (!hearsLaunches_ || arguments_.isCaptured(stream)) {
        return;
    }
    wire::Memory event = describe(call, stream);
    if (enteredLaunch.first == call.correlationId && enteredLaunch.second != 0) {
        event.start = event.end = enteredLaunch.second;
    }
    tracker_.launch(arguments_.read(launch, launch.function != nullptr ? call.symbolName : nullptr), event);
    if (launchesToSearch_ > 0) {
        searchEnd_ = searchEnd_ != 0 ? searchEnd_ : event.start + kSearchTime;
        launchesToSearch_ = event.start < searchEnd_ ? launchesToSearch_ - 1 : 0;
        adjust();
    }
}

wire::Memory UnifiedMemory::describe(const CUpti_CallbackData& call, std::optional<CUstream> stream) {
    wire::Memory event = now();
    event.tid = threadId();
    event.correlation = call.correlationId;
    if (const std::optional<CallSource::Place> place = source_.placeOf(call.context, stream)) {
        describer_.describeDevice(place->device);
        event.device = place->device;
        event.context = place->context;
        event.stream = place->stream;
    }
    return event;
}

}  // namespace slicescope::agent
