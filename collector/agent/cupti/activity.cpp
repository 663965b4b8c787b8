#include "collector/agent/cupti/activity.h"

#include "collector/agent/clock.h"
#include "collector/agent/cupti/switch_record.h"

namespace slicescope::agent {
namespace {

std::uint64_t monotonicNow() { return readClock(CLOCK_MONOTONIC); }

}  // namespace

void Activity::prepare(CUpti_BuffersCallbackRequestFunc onBufferWanted,
                       CUpti_BuffersCallbackCompleteFunc onBufferFilled) {
    usesMonotonicClock_ = cupti_.version() >= kCuptiWithTimestampCallback &&
                          cupti_.registerClock != nullptr &&
                          cupti_.registerClock(monotonicNow) == CUPTI_SUCCESS;
    outbox_.sendCapability("timestamp_callback", usesMonotonicClock_);
    outbox_.sendCapability("system_thread_ids",
                           cupti_.setThreadIdType != nullptr &&
                               cupti_.setThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM) == CUPTI_SUCCESS);
    cupti_.check(cupti_.registerBuffers(onBufferWanted, onBufferFilled), "cuptiActivityRegisterCallbacks");
    promiseZeroedBuffers(true);

    const std::uint32_t version = cupti_.version();
    outbox_.sendFact(facts::kGraphNodes, version >= kCuptiWithGraphNodes);
    outbox_.sendCapability("channel_ids", version >= kCuptiWithChannels);
    const std::lock_guard lock(mutex_);
    enableDescriptions();
}

void Activity::resume(bool contextsMayExist) {
    const std::lock_guard lock(mutex_);
    if (isStopped_ || !std::exchange(pausedAt_, std::nullopt)) {
        return;
    }
    // Switches and calls come first and go last, so that each kernel has its stay and its launch.
    // Switches outlast a pause, as turning them off holds the caller for 100 ms.
    if (!std::exchange(hasResumed_, true)) {
        outbox_.sendFact(facts::kSwitchRecords,
                         cupti_.version() >= kCuptiWithSwitches && enable(SwitchRecord::kKind, switches_));
    }
    enableHostEvents(contextsMayExist);
    if (!gpuEvents_.empty()) {
        return;
    }
    // The plain KERNEL kind would make kernels run one at a time.
    for (const CUpti_ActivityKind kind :
         {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET}) {
        cupti_.check(cupti_.enable(kind), "cuptiActivityEnable");
        gpuEvents_.push_back(kind);
    }
    outbox_.sendCapability("peer_copy_records", enable(CUPTI_ACTIVITY_KIND_MEMCPY2, gpuEvents_));
}

void Activity::pause(bool lingers) {
    const std::lock_guard lock(mutex_);
    if (pausedAt_) {
        return;
    }
    pausedAt_ = readClock(CLOCK_MONOTONIC);
    if (!lingers) {
        disable(gpuEvents_);
    }
    disableHostEvents();
}

void Activity::endLingering(Nanos pausedBefore) {
    const std::lock_guard lock(mutex_);
    if (pausedAt_ && *pausedAt_ < pausedBefore) {
        disable(gpuEvents_);
    }
}

bool Activity::isLingering() {
    const std::lock_guard lock(mutex_);
    return pausedAt_ && !gpuEvents_.empty();
}

void Activity::stop() {
    const std::lock_guard lock(mutex_);
    isStopped_ = true;
    disable(gpuEvents_);
    disableHostEvents();
    disable(descriptions_);
    promiseZeroedBuffers(false);
}

/// Otherwise CUPTI clears each buffer on the thread that is launching.
void Activity::promiseZeroedBuffers(bool on) const {
    std::uint8_t value = on ? 1 : 0;
    std::size_t bytes = sizeof value;
    if (cupti_.setAttribute != nullptr && cupti_.version() >= kCuptiWithZeroedBuffers) {
        cupti_.setAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &bytes, &value);
    }
}

bool Activity::releaseSwitches() {
    const std::lock_guard lock(mutex_);
    return !std::exchange(switches_, {}).empty();
}

bool Activity::enable(CUpti_ActivityKind kind, Kinds& enabled) const {
    const bool isEnabled = cupti_.enable(kind) == CUPTI_SUCCESS;
    if (isEnabled) {
        enabled.push_back(kind);
    }
    return isEnabled;
}

void Activity::disable(Kinds& enabled) const {
    for (const CUpti_ActivityKind kind : std::exchange(enabled, {})) {
        cupti_.disable(kind);
    }
}

void Activity::enableDescriptions() {
    bool describesEarlier = instructions_.isLate && cupti_.enableAndDump != nullptr;
    for (const auto& [kind, capability] : {std::pair{CUPTI_ACTIVITY_KIND_CONTEXT, "context_records"},
                                           {CUPTI_ACTIVITY_KIND_STREAM, "stream_records"}}) {
        describesEarlier = describesEarlier && cupti_.enableAndDump(kind) == CUPTI_SUCCESS;
        if (describesEarlier) {
            descriptions_.push_back(kind);
        }
        outbox_.sendCapability(capability, describesEarlier || enable(kind, descriptions_));
    }
    if (instructions_.isLate) {
        outbox_.sendCapability("earlier_streams", describesEarlier);
    }
}

void Activity::enableHostEvents(bool contextsMayExist) {
    const bool isWanted = !instructions_.isLight;
    outbox_.sendCapability("overhead_records", isWanted && enable(CUPTI_ACTIVITY_KIND_OVERHEAD, hostEvents_));
    if (isWanted) {
        enableCalls(contextsMayExist);
    } else {
        outbox_.sendCapability("selected_calls", false);
    }
    outbox_.sendFact(facts::kCallRecords, recordsCalls_);
    outbox_.sendFact(facts::kCaptureCalls, recordsCalls_);
}

// A function of the driver is never deselected. CUPTI would miss the end of a call that is under way, and
// give every later call of that thread the same correlation id.
void Activity::enableCalls(bool contextsMayExist) {
    // Once the program has started CUDA, enabling calls one by one succeeds and records nothing. Then all
    // are enabled, and the rest taken away again.
    const bool selected = !contextsMayExist && select(calls_.functions(), true);
    recordsCalls_ = selected || enableAllCalls();
    outbox_.sendFact(facts::kHearsAllCalls, !selected);
    outbox_.sendCapability("selected_calls",
                           selected || (recordsCalls_ && select(calls_.othersOfRuntime(), false)));
}

bool Activity::enableAllCalls() {
    return std::exchange(hearsAllCalls_, true) || (enable(CUPTI_ACTIVITY_KIND_RUNTIME, hostEvents_) &&
                                                   enable(CUPTI_ACTIVITY_KIND_DRIVER, hostEvents_));
}

/// Turning all calls on and off ends a selection too. CUPTI then still follows each of the driver's calls to
/// its end, which also makes it safe to turn callbacks off.
void Activity::disableHostEvents() {
    recordsCalls_ = false;
    enableAllCalls();
    disable(hostEvents_);
    hearsAllCalls_ = false;
}

bool Activity::select(const std::vector<ApiFunction>& functions, bool on) const {
    if (cupti_.enableRuntimeCall == nullptr || cupti_.enableDriverCall == nullptr) {
        return false;
    }
    bool anyAccepted = false;
    for (const ApiFunction& function : functions) {
        const auto choose = function.domain == CUPTI_CB_DOMAIN_RUNTIME_API ? cupti_.enableRuntimeCall
                                                                           : cupti_.enableDriverCall;
        anyAccepted |= choose(function.callback, on ? 1 : 0) == CUPTI_SUCCESS;
    }
    return anyAccepted;
}

}  // namespace slicescope::agent
