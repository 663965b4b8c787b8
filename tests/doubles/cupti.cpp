// A stand-in for libcupti 13.2 or, with STAND_IN_CUDA_10, for 10.2: shorter records, wall-clock times
// and fewer functions. It aborts where the real one would crash or hang. STAND_IN_SUBSCRIBE_ERROR and
// STAND_IN_DROP_COUNT_ERROR make those calls fail with that code, and STAND_IN_DROPPED makes it claim to
// have dropped that many records. STAND_IN_COUNTER_ERROR and STAND_IN_COUNTER_ENABLE_ERROR fail the two steps
// to memory counters. With STAND_IN_FAULT=stuck-switches, turning switch records off never returns; with
// spinning-switches, turning them on starts a thread that never sleeps, as CUPTI 13.2 does.

#include <pthread.h>
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>

#include "collector/agent/cupti/switch_record.h"
#include "tests/doubles/cupti_state.h"
#include "tests/doubles/settings.h"

namespace slicescope::stand_in {
namespace {

const std::map<Function, const char*>& functionNames() {
    static const auto& names = *new std::map<Function, const char*>{
#define RUNTIME(name) {{CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_##name}, #name}
        RUNTIME(cudaLaunchKernel_ptsz_v7000),
        RUNTIME(cudaGraphLaunch_v10000),
        RUNTIME(cudaMemcpy_v3020),
        RUNTIME(cudaMemcpyPeer_v4000),
        RUNTIME(cudaMemset_v3020),
        RUNTIME(cudaEventRecord_v3020),
        RUNTIME(cudaEventSynchronize_v3020),
        RUNTIME(cudaDeviceSynchronize_v3020),
        RUNTIME(cudaGraphInstantiate_v12000),
        RUNTIME(cudaMalloc_v3020),
        RUNTIME(cudaGetDevice_v3020),
        RUNTIME(cudaProfilerStart_v4000),
        RUNTIME(cudaProfilerStop_v4000),
#undef RUNTIME
        {{CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuDriverGetVersion}, "cuDriverGetVersion"},
        {{CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuEventRecord}, "cuEventRecord"},
        {{CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuEventSynchronize}, "cuEventSynchronize"},
        {{CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch}, "cuGraphLaunch"},
        {{CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel}, "cuLaunchKernel"}};
    return names;
}

std::unique_lock<std::mutex> enter() {
    std::unique_lock lock(state.mutex);
    if (state.isFinalized) {
        std::abort();  // any call would start the real one again, unnoticed
    }
    return lock;
}

template <class Key>
CUptiResult setMember(std::set<Key>& set, const Key& key, bool isMember) {
    const auto lock = enter();
    if (isMember) {
        set.insert(key);
    } else {
        set.erase(key);
    }
    return CUPTI_SUCCESS;
}

/// Unlike the real one it then ends, and notes in the file `demoted` its class and whether it may use core 0.
void* spinUntilDemoted(void* /*unused*/) {
    while (getpriority(PRIO_PROCESS, 0) != 19) {
    }
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    std::FILE* const file = std::fopen("demoted", "w");
    std::fprintf(file, "%s, %s", sched_getscheduler(0) == SCHED_OTHER ? "ordinary" : "real-time",
                 CPU_ISSET(0, &cores) ? "on core 0" : "elsewhere");
    std::fclose(file);
    return nullptr;
}

[[maybe_unused]] CUptiResult selectCall(const Function& function, bool isWanted) {
    setMember(state.excludedCalls, function, !isWanted);
    // As in the real one, a context that exists takes no notice of a call that is enabled by itself.
    return setMember(state.recordedCalls, function, isWanted && standInUsedDevices() == 0);
}

}  // namespace

extern "C" {

CUptiResult cuptiGetVersion(std::uint32_t* version) {
    *version = kIsOld ? 12 : setting("STAND_IN_CUPTI_VERSION", 130201);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** str) {
    *str = "CUPTI_ERROR_OF_THE_STAND_IN";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*subscriber*/, CUpti_CallbackFunc callback,
                           void* userdata) {
    if (const int error = setting("STAND_IN_SUBSCRIBE_ERROR", 0)) {
        return static_cast<CUptiResult>(error);
    }
    if (isTegra() && setting("STAND_IN_DRIVER_VERSION", 13000) < 13000 && geteuid() != 0) {
        return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
    }
    if (standInHasResidentKernel()) {
        std::abort();  // the real one waits for it, and holds up the program for ever
    }
    if (const int before = standInGraphChanges(); before > 0 && !std::exchange(state.hasStarted, true)) {
        usleep(20'000);
        if (standInGraphChanges() != before) {
            std::abort();  // the real one crashes that thread
        }
    }
    const std::lock_guard lock(state.mutex);
    if (state.subscriber != nullptr) {
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    }
    state.isFinalized = false;
    state.subscriber = callback;
    state.subscriberData = userdata;
    standInObserve(observe);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*subscriber*/) {
    const auto lock = enter();
    if (!state.callbacks.empty()) {
        std::abort();  // the real one crashes a thread that is in a callback
    }
    state.subscriber = nullptr;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableAllDomains(std::uint32_t enable, CUpti_SubscriberHandle /*subscriber*/) {
    if (enable != 0) {
        return CUPTI_ERROR_NOT_SUPPORTED;
    }
    const auto lock = enter();
    if (!state.followsDriverCalls) {
        std::abort();  // the real one leaves a thread that is in the driver with one correlation id for good
    }
    state.callbacks.clear();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize() {
    const auto lock = enter();
    if (!isInExitCallback || kIsOld || standInHasResidentKernel()) {
        std::abort();  // the real one crashes, can crash, and waits for ever
    }
    state.buffers.deliver(state.now(), true);
    static_cast<Client&>(state) = {};
    state.isFinalized = true;
    return CUPTI_SUCCESS;
}

/// Not CUPTI's: whether it still costs the program anything.
bool standInIsFinalized() {
    const std::lock_guard lock(state.mutex);
    return state.isFinalized;
}

CUptiResult cuptiEnableCallback(std::uint32_t enable, CUpti_SubscriberHandle /*subscriber*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid) {
    return setMember(state.callbacks, {domain, cbid}, enable != 0);
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, std::uint32_t cbid, const char** name) {
    const auto found = functionNames().find({domain, cbid});
    *name = found != functionNames().end() ? found->second : nullptr;
    return *name != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetContextId(CUcontext context, std::uint32_t* contextId) {
    const auto lock = enter();
    *contextId = kContext + deviceOf(context);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, std::uint32_t* deviceId) {
    *deviceId = deviceOf(context);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext /*context*/, CUstream /*stream*/, std::uint8_t /*perThreadStream*/,
                               std::uint32_t* streamId) {
    *streamId = kOwnStream;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig* config,
                                                       std::uint32_t count) {
    const auto lock = enter();
    if (!standInIsInitialized() || state.kinds.contains(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER)) {
        return CUPTI_ERROR_NOT_INITIALIZED;
    }
    if (const int error =
            setting("STAND_IN_COUNTER_ERROR", isTegra() ? CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED : 0)) {
        return static_cast<CUptiResult>(error);
    }
    for (std::uint32_t index = 0; index < count; ++index) {
        state.counters.insert(config[index].kind);
    }
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
    const auto lock = enter();
    state.systemThreadIds = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
    const auto lock = enter();
    state.buffers.request = funcBufferRequested;
    state.buffers.complete = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    if (kind == CUPTI_ACTIVITY_KIND_RUNTIME) {
        const auto lock = enter();
        state.excludedCalls.clear();
    }
    if (kind == CUPTI_ACTIVITY_KIND_RUNTIME || kind == CUPTI_ACTIVITY_KIND_DRIVER) {
        const auto lock = enter();
        state.followsDriverCalls |= kind == CUPTI_ACTIVITY_KIND_DRIVER;
        // The kind takes the place of the selection.
        std::erase_if(state.recordedCalls, [kind](const Function& function) {
            return (function.first == CUPTI_CB_DOMAIN_DRIVER_API) == (kind == CUPTI_ACTIVITY_KIND_DRIVER);
        });
    }
    if (const int error = setting("STAND_IN_COUNTER_ENABLE_ERROR", 0);
        error != 0 && kind == CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) {
        return static_cast<CUptiResult>(error);
    }
    if (kind == slicescope::agent::SwitchRecord::kKind && hasFault("spinning-switches")) {
        pthread_t spinner{};
        pthread_create(&spinner, nullptr, spinUntilDemoted, nullptr);
        pthread_detach(spinner);
    }
    return sizeOf(kind) > 0 ? setMember(state.kinds, kind, true) : CUPTI_ERROR_INVALID_KIND;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    if (setting("STAND_IN_CUPTI_VERSION", 0) == 130000) {
        std::abort();  // the real one hangs or crashes a program that is launching
    }
    while (kind == slicescope::agent::SwitchRecord::kKind && hasFault("stuck-switches")) {
        pause();
    }
    return setMember(state.kinds, kind, false);
}

CUptiResult cuptiActivityFlushAll(std::uint32_t flag) {
    if (getpid() != state.owner) {
        std::abort();  // the real one hangs in a forked child
    }
    const auto lock = enter();
    state.buffers.deliver(state.now(), flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t validBufferSizeBytes,
                                       CUpti_Activity** record) {
    std::uint8_t* const next =
        *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + sizeOf((*record)->kind);
    *record = reinterpret_cast<CUpti_Activity*>(next);
    return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*streamId*/,
                                              std::size_t* dropped) {
    *dropped = std::exchange(state.dropped, 0);
    return static_cast<CUptiResult>(setting("STAND_IN_DROP_COUNT_ERROR", 0));
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp) {
    if (kIsOld) {
        std::abort();  // the real one exports it, and nobody knows what it does
    }
    const auto lock = enter();
    state.now = funcTimestamp;
    return CUPTI_SUCCESS;
}

#ifndef STAND_IN_CUDA_10

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, std::uint64_t* nodeId) {
    const auto lock = enter();
    *nodeId = reinterpret_cast<std::uint64_t>(node);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind) {
    const CUptiResult result = cuptiActivityEnable(kind);
    const auto lock = enter();
    dump(kind);
    return result;
}

CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId cbid, std::uint8_t enable) {
    return selectCall({CUPTI_CB_DOMAIN_RUNTIME_API, cbid}, enable != 0);
}

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId cbid, std::uint8_t enable) {
    if (enable == 0 && standInUsedDevices() > 0) {
        std::abort();  // the real one leaves a thread that is in it with one correlation id for good
    }
    return selectCall({CUPTI_CB_DOMAIN_DRIVER_API, cbid}, enable != 0);
}

#endif

}  // extern "C"

}  // namespace slicescope::stand_in
