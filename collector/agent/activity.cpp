#include "collector/agent/activity.h"

#include "collector/agent/clock.h"
#include "collector/agent/switch_record.h"

namespace slicescope::agent {
namespace {

std::uint64_t monotonicNow() { return readClock(CLOCK_MONOTONIC); }

}  // namespace

void Activity::start(const CuptiCallbacks& callbacks, Outbox& outbox) {
    // First, because it is the call that fails if another tool holds CUPTI.
    cupti_.check(cupti_.subscribe(&subscriber_, callbacks.onEvent, nullptr), "cuptiSubscribe");

    usesMonotonicClock_ =
        cupti_.registerClock != nullptr && cupti_.registerClock(monotonicNow) == CUPTI_SUCCESS;
    outbox.sendCapability("timestamp_callback", usesMonotonicClock_);
    outbox.sendCapability("system_thread_ids",
                          cupti_.setThreadIdType != nullptr &&
                              cupti_.setThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM) == CUPTI_SUCCESS);
    if (cupti_.enableEventTimes != nullptr) {
        // They cost GPU work for each event, and no analysis reads them.
        cupti_.enableEventTimes(0);
    }
    cupti_.check(cupti_.registerBuffers(callbacks.onBufferWanted, callbacks.onBufferFilled),
                 "cuptiActivityRegisterCallbacks");

    // The plain KERNEL kind would make kernels run one at a time.
    for (const CUpti_ActivityKind kind :
         {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET}) {
        cupti_.check(enable(kind), "cuptiActivityEnable");
    }
    enableOptionalKinds(outbox);

    const bool selected = selectCalls(true);
    outbox.sendCapability("selected_calls", selected);
    outbox.sendCapability("call_records", selected || (enable(CUPTI_ACTIVITY_KIND_RUNTIME) == CUPTI_SUCCESS &&
                                                       enable(CUPTI_ACTIVITY_KIND_DRIVER) == CUPTI_SUCCESS));
    setCallbacks(true);
}

void Activity::stop() {
    setCallbacks(false);
    selectCalls(false);
    for (const CUpti_ActivityKind kind : enabled_) {
        cupti_.disable(kind);
    }
    enabled_.clear();
}

CUptiResult Activity::enable(CUpti_ActivityKind kind) {
    const CUptiResult result = cupti_.enable(kind);
    if (result == CUPTI_SUCCESS) {
        enabled_.push_back(kind);
    }
    return result;
}

void Activity::enableOptionalKinds(Outbox& outbox) {
    for (const auto& [kind, capability] : {
             std::pair{CUPTI_ACTIVITY_KIND_CONTEXT, "context_records"},
             {CUPTI_ACTIVITY_KIND_STREAM, "stream_records"},
             {CUPTI_ACTIVITY_KIND_MEMCPY2, "peer_copy_records"},
             {CUPTI_ACTIVITY_KIND_MARKER, "nvtx_records"},
             {CUPTI_ACTIVITY_KIND_NAME, "nvtx_names"},
             {CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, "sync_records"},
             {CUPTI_ACTIVITY_KIND_CUDA_EVENT, "event_records"},
             {CUPTI_ACTIVITY_KIND_OVERHEAD, "overhead_records"},
         }) {
        outbox.sendCapability(capability, enable(kind) == CUPTI_SUCCESS);
    }
    const std::uint32_t version = cupti_.version();
    outbox.sendCapability("switch_records",
                          version >= kCuptiWithSwitches && enable(SwitchRecord::kKind) == CUPTI_SUCCESS);
    outbox.sendCapability("graph_nodes", version >= kCuptiWithGraphNodes);
    outbox.sendCapability("channel_ids", version >= kCuptiWithChannels);
    outbox.sendCapability("event_recordings", version >= kCuptiWithEventRecordings);
}

bool Activity::selectCalls(bool on) const {
    if (cupti_.enableRuntimeCall == nullptr || cupti_.enableDriverCall == nullptr) {
        return false;
    }
    bool anyAccepted = false;
    for (const ApiFunction& function : calls_.functions()) {
        const auto select = function.domain == CUPTI_CB_DOMAIN_RUNTIME_API ? cupti_.enableRuntimeCall
                                                                           : cupti_.enableDriverCall;
        anyAccepted |= select(function.callback, on ? 1 : 0) == CUPTI_SUCCESS;
    }
    return anyAccepted;
}

void Activity::setCallbacks(bool on) const {
    for (const ApiFunction& function : calls_.functions()) {
        if (function.kind == CallKind::Sync || function.kind == CallKind::Allocate) {
            cupti_.enableCallback(on ? 1 : 0, subscriber_, function.domain, function.callback);
        }
    }
    // Older releases lack this domain, and say so.
    cupti_.enableCallback(on ? 1 : 0, subscriber_, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
}

}  // namespace slicescope::agent
