// A stand-in for libcupti 13.2 or, with STAND_IN_CUDA_10, for 10.2: shorter records, wall-clock times
// and fewer functions. STAND_IN_SUBSCRIBE_ERROR makes cuptiSubscribe fail with that code, and
// STAND_IN_DROPPED makes it claim to have dropped that many records.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "collector/agent/switch_record.h"
#include "tests/doubles/activity_buffers.h"
#include "tests/doubles/operation.h"

namespace slicescope::stand_in {
namespace {

#ifdef STAND_IN_CUDA_10
constexpr bool kIsOld = true;
#else
constexpr bool kIsOld = false;
#endif

using agent::SwitchRecord;
using Effect = Operation::Effect;
using Function = std::pair<CUpti_CallbackDomain, CUpti_CallbackId>;

int numberIn(const char* variable) {
    const char* const text = std::getenv(variable);
    return text != nullptr ? std::atoi(text) : 0;
}

std::uint64_t wallClock() {
    timespec time{};
    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
}

struct State {
    std::mutex mutex;
    const pid_t owner = getpid();
    ActivityBuffers buffers;
    CUpti_CallbackFunc subscriber = nullptr;
    CUpti_TimestampCallbackFunc now = wallClock;
    std::set<CUpti_ActivityKind> kinds;
    std::set<Function> recordedCalls;
    std::set<Function> callbacks;
    bool systemThreadIds = false;
    std::uint32_t correlation = 0;
    std::uint32_t markers = 0;
    std::vector<std::uint32_t> pushedRanges;
    std::set<std::string> strings;
    std::size_t dropped = numberIn("STAND_IN_DROPPED");
    const std::map<Function, const char*> names{
#define RUNTIME(name) {{CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_##name}, #name}
        RUNTIME(cudaLaunchKernel_ptsz_v7000),
        RUNTIME(cudaGraphLaunch_v10000),
        RUNTIME(cudaMemcpy_v3020),
        RUNTIME(cudaMemcpyPeer_v4000),
        RUNTIME(cudaMemset_v3020),
        RUNTIME(cudaEventRecord_v3020),
        RUNTIME(cudaEventSynchronize_v3020),
        RUNTIME(cudaMalloc_v3020),
        RUNTIME(cudaGetDevice_v3020),
#undef RUNTIME
        {{CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel}, "cuLaunchKernel"}};
};

/// Never destroyed, because the agent flushes while the process exits.
State& state = *new State;

std::size_t sizeOf(CUpti_ActivityKind kind) {
    switch (kind) {
        case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
            return kIsOld ? sizeof(CUpti_ActivityKernel4) : sizeof(CUpti_ActivityKernel10);
        case CUPTI_ACTIVITY_KIND_MEMCPY:
            return kIsOld ? sizeof(CUpti_ActivityMemcpy) : sizeof(CUpti_ActivityMemcpy6);
        case CUPTI_ACTIVITY_KIND_MEMCPY2:
            return kIsOld ? sizeof(CUpti_ActivityMemcpyPtoP) : sizeof(CUpti_ActivityMemcpyPtoP4);
        case CUPTI_ACTIVITY_KIND_MEMSET:
            return kIsOld ? sizeof(CUpti_ActivityMemset) : sizeof(CUpti_ActivityMemset4);
        case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
            return kIsOld ? sizeof(CUpti_ActivitySynchronization) : sizeof(CUpti_ActivitySynchronization2);
        case CUPTI_ACTIVITY_KIND_CUDA_EVENT:
            return kIsOld ? sizeof(CUpti_ActivityCudaEvent) : sizeof(CUpti_ActivityCudaEvent2);
        case CUPTI_ACTIVITY_KIND_OVERHEAD:
            return kIsOld ? sizeof(CUpti_ActivityOverhead) : sizeof(CUpti_ActivityOverhead3);
        case CUPTI_ACTIVITY_KIND_RUNTIME:
        case CUPTI_ACTIVITY_KIND_DRIVER: return sizeof(CUpti_ActivityAPI);
        case CUPTI_ACTIVITY_KIND_MARKER: return sizeof(CUpti_ActivityMarker2);
        case CUPTI_ACTIVITY_KIND_NAME: return sizeof(CUpti_ActivityName);
        case CUPTI_ACTIVITY_KIND_CONTEXT: return sizeof(CUpti_ActivityContext);
        case CUPTI_ACTIVITY_KIND_STREAM: return sizeof(CUpti_ActivityStream);
        default: return kind == SwitchRecord::kKind && !kIsOld ? sizeof(SwitchRecord) : 0;
    }
}

template <class Record>
void emit(const Record& record, std::uint64_t endsAt = 0) {
    if (state.kinds.contains(record.kind)) {
        state.buffers.append(&record, sizeOf(record.kind), state.now(), endsAt);
    }
}

CUpti_ActivityObjectKindId thisThread() {
    const auto thread = state.systemThreadIds ? syscall(SYS_gettid) : static_cast<long>(pthread_self());
    return {.pt = {static_cast<std::uint32_t>(getpid()), static_cast<std::uint32_t>(thread)}};
}

template <class Record>
Record onGpu(Record record, std::int64_t nanoseconds = 0) {
    record.start = state.now();
    record.end = record.start + 1 + nanoseconds;
    record.contextId = kContext;
    record.streamId = kOwnStream;
    record.correlationId = state.correlation;
    record.channelID = kChannel;
    return record;
}

void emitKernels(const Operation& operation) {
    for (int node = std::min(operation.graphNodes, 1); node <= operation.graphNodes; ++node) {
        const auto kernel = onGpu(CUpti_ActivityKernel10{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                                         .registersPerThread = 32,
                                                         .gridX = 4,
                                                         .gridY = 2,
                                                         .gridZ = 1,
                                                         .blockX = 128,
                                                         .blockY = 1,
                                                         .blockZ = 1,
                                                         .name = operation.kernelName,
                                                         .graphNodeId = static_cast<std::uint64_t>(node)},
                                  operation.nanoseconds);
        emit(kernel, kernel.end);
    }
}

/// On the GPU's clock, and twice, as the real one sometimes does.
void emitSwitch(std::uint32_t operation) {
    const SwitchRecord record{SwitchRecord::kKind, kContext, gpuTime(), operation};
    emit(record);
    emit(record);
}

void emitEffect(const Operation& operation) {
    switch (operation.effect) {
        case Effect::None: return;
        case Effect::CreateContext:
            emit(CUpti_ActivityContext{CUPTI_ACTIVITY_KIND_CONTEXT, kContext, 0, 1, kNullStream});
            emit(CUpti_ActivityOverhead3{
                CUPTI_ACTIVITY_KIND_OVERHEAD, CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER,
                CUPTI_ACTIVITY_OBJECT_THREAD, thisThread(), state.now(), state.now()});
            return emitSwitch(SwitchRecord::kStart);
        case Effect::CreateStream:
            return emit(CUpti_ActivityStream{CUPTI_ACTIVITY_KIND_STREAM, kContext, kOwnStream,
                                             static_cast<std::uint32_t>(kOwnStreamPriority),
                                             CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING});
        case Effect::Kernels: return emitKernels(operation);
        case Effect::Copy:
            return emit(onGpu(CUpti_ActivityMemcpy6{
                CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 0, operation.bytes}));
        case Effect::PeerCopy:
            return emit(onGpu(CUpti_ActivityMemcpyPtoP4{
                CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
                CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 0, operation.bytes}));
        case Effect::Memset:
            return emit(onGpu(CUpti_ActivityMemset4{CUPTI_ACTIVITY_KIND_MEMSET, 0, operation.bytes}));
        case Effect::RecordEvent:
            return emit(CUpti_ActivityCudaEvent2{.kind = CUPTI_ACTIVITY_KIND_CUDA_EVENT,
                                                 .correlationId = state.correlation,
                                                 .contextId = kContext,
                                                 .streamId = kOwnStream,
                                                 .eventId = kEvent,
                                                 .cudaEventSyncId = kEventRecording});
        case Effect::Sync:
            emitSwitch(SwitchRecord::kEnd);
            return emit(CUpti_ActivitySynchronization2{
                CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE,
                state.now(), state.now(), state.correlation, kContext, CUPTI_SYNCHRONIZATION_INVALID_VALUE,
                kEvent, kEventRecording});
    }
}

void observe(const Operation& operation) {
    const Function function{operation.domain, operation.function};
    const CUpti_ActivityKind kind = operation.domain == CUPTI_CB_DOMAIN_RUNTIME_API
                                        ? CUPTI_ACTIVITY_KIND_RUNTIME
                                        : CUPTI_ACTIVITY_KIND_DRIVER;
    std::unique_lock lock(state.mutex);
    ++state.correlation;
    const std::uint64_t start = state.now();
    emitEffect(operation);
    if (state.kinds.contains(kind) || state.recordedCalls.contains(function)) {
        const CUpti_ActivityAPI call{
            kind, operation.function, start, state.now(), 0, thisThread().pt.threadId, state.correlation};
        state.buffers.append(&call, sizeof call, state.now());
    }
    if (state.callbacks.contains(function)) {
        lock.unlock();
        if (operation.effect == Effect::Kernels) {
            std::abort();  // a callback would slow every launch down
        }
        const CUpti_CallbackData data{.callbackSite = CUPTI_API_EXIT,
                                      .context = reinterpret_cast<CUcontext>(&state)};
        state.subscriber(nullptr, operation.domain, operation.function, &data);
    }
}

int emitMarker(CUpti_ActivityFlag edge, const char* name) {
    const std::lock_guard lock(state.mutex);
    std::uint32_t id = ++state.markers;
    if (edge == CUPTI_ACTIVITY_FLAG_MARKER_START) {
        state.pushedRanges.push_back(id);
    } else if (edge == CUPTI_ACTIVITY_FLAG_MARKER_END) {
        id = state.pushedRanges.back();
        state.pushedRanges.pop_back();
    }
    emit(CUpti_ActivityMarker2{CUPTI_ACTIVITY_KIND_MARKER, edge, state.now(), id,
                               CUPTI_ACTIVITY_OBJECT_THREAD, thisThread(), 0,
                               name != nullptr ? state.strings.insert(name).first->c_str() : nullptr});
    return 0;
}

int pushRange(const char* name) { return emitMarker(CUPTI_ACTIVITY_FLAG_MARKER_START, name); }
int popRange() { return emitMarker(CUPTI_ACTIVITY_FLAG_MARKER_END, nullptr); }
void mark(const char* name) { emitMarker(CUPTI_ACTIVITY_FLAG_MARKER_INSTANTANEOUS, name); }

void nameThread(std::uint32_t tid, const char* name) {
    const std::lock_guard lock(state.mutex);
    emit(CUpti_ActivityName{CUPTI_ACTIVITY_KIND_NAME,
                            CUPTI_ACTIVITY_OBJECT_THREAD,
                            {.pt = {0, tid}},
                            0,
                            state.strings.insert(name).first->c_str()});
}

template <class Key>
CUptiResult setMember(std::set<Key>& set, const Key& key, bool isMember) {
    const std::lock_guard lock(state.mutex);
    if (isMember) {
        set.insert(key);
    } else {
        set.erase(key);
    }
    return CUPTI_SUCCESS;
}

}  // namespace

extern "C" {

CUptiResult cuptiGetVersion(std::uint32_t* version) {
    *version = kIsOld ? 12 : 130201;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** str) {
    *str = "CUPTI_ERROR_OF_THE_STAND_IN";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*subscriber*/, CUpti_CallbackFunc callback,
                           void* /*userdata*/) {
    if (const int error = numberIn("STAND_IN_SUBSCRIBE_ERROR")) {
        return static_cast<CUptiResult>(error);
    }
    state.subscriber = callback;
    standInObserve(observe);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t enable, CUpti_SubscriberHandle /*subscriber*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid) {
    return setMember(state.callbacks, {domain, cbid}, enable != 0);
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, std::uint32_t cbid, const char** name) {
    const auto found = state.names.find({domain, cbid});
    *name = found != state.names.end() ? found->second : nullptr;
    return *name != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetContextId(CUcontext /*context*/, std::uint32_t* contextId) {
    *contextId = kContext;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext /*context*/, std::uint32_t* deviceId) {
    *deviceId = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
    state.systemThreadIds = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
    state.buffers.request = funcBufferRequested;
    state.buffers.complete = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    return sizeOf(kind) > 0 ? setMember(state.kinds, kind, true) : CUPTI_ERROR_INVALID_KIND;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) { return setMember(state.kinds, kind, false); }

CUptiResult cuptiActivityFlushAll(std::uint32_t flag) {
    if (getpid() != state.owner) {
        std::abort();  // the real one hangs in a forked child
    }
    const std::lock_guard lock(state.mutex);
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
    return CUPTI_SUCCESS;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t getExportTable) {
    NvtxFunctionTable table = nullptr;
    unsigned size = 0;
    static_cast<const NvtxExportTableCallbacks*>(getExportTable(NVTX_ETID_CALLBACKS))
        ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
    *table[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(pushRange);
    *table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(popRange);
    *table[NVTX_CBID_CORE_MarkA] = reinterpret_cast<NvtxFunctionPointer>(mark);
    *table[NVTX_CBID_CORE_NameOsThreadA] = reinterpret_cast<NvtxFunctionPointer>(nameThread);
    return 1;
}

#ifndef STAND_IN_CUDA_10

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp) {
    state.now = funcTimestamp;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId cbid, std::uint8_t enable) {
    return setMember(state.recordedCalls, {CUPTI_CB_DOMAIN_RUNTIME_API, cbid}, enable != 0);
}

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId cbid, std::uint8_t enable) {
    return setMember(state.recordedCalls, {CUPTI_CB_DOMAIN_DRIVER_API, cbid}, enable != 0);
}

#endif

}  // extern "C"

}  // namespace slicescope::stand_in
