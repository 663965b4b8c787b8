// The records that the stand-in CUPTI makes of the driver's operations.

#include <pthread.h>
#include <sys/syscall.h>

#include <atomic>

#include "collector/agent/cupti/switch_record.h"
#include "tests/doubles/cupti_state.h"
#include "tests/doubles/settings.h"

namespace slicescope::stand_in {
namespace {

using agent::SwitchRecord;
using Effect = Operation::Effect;

template <class Record>
void emit(const Record& record, std::uint64_t endsAt = 0) {
    if (state.kinds.contains(record.kind)) {
        state.buffers.append(&record, sizeOf(record.kind), state.now(), endsAt);
    }
}

CUpti_ActivityObjectKindId thisThread() {
    thread_local const long tid = syscall(SYS_gettid);
    const auto thread = state.systemThreadIds ? tid : static_cast<long>(pthread_self());
    return {.pt = {static_cast<std::uint32_t>(state.owner), static_cast<std::uint32_t>(thread)}};
}

template <class Record>
Record onGpu(const Operation& operation, Record record) {
    record.start = state.now();
    record.end = record.start + 1 + operation.nanoseconds;
    record.deviceId = operation.device;
    record.contextId = kContext + operation.device;
    record.streamId = kOwnStream;
    record.correlationId = state.correlation;
    record.channelID = kChannel;
    return record;
}

void emitKernels(const Operation& operation) {
    if (operation.graphNodes > 0 && state.hasTracedGraph && state.isFinalized) {
        std::abort();  // a real GPU faults
    }
    const bool isRecorded = state.kinds.contains(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    if (operation.graphNodes > 0) {
        state.hasTracedGraph |= isRecorded;
        state.buffers.launchGraph(state.now(), isRecorded);
    }
    for (int node = std::min(operation.graphNodes, 1); node <= operation.graphNodes; ++node) {
        const auto kernel =
            onGpu(operation, CUpti_ActivityKernel10{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                                    .registersPerThread = 32,
                                                    .gridX = 4,
                                                    .gridY = 2,
                                                    .gridZ = 1,
                                                    .blockX = 128,
                                                    .blockY = 1,
                                                    .blockZ = 1,
                                                    .name = operation.kernelName,
                                                    .graphNodeId = static_cast<std::uint64_t>(node)});
        emit(kernel, kernel.end);
        if (isRecorded && node > 0) {
            state.buffers.noteGraphNode(sizeOf(kernel.kind));
        }
    }
}

/// On the GPU's clock, and twice, as the real one sometimes does.
void emitSwitch(std::uint32_t operation) {
    const SwitchRecord record{SwitchRecord::kKind, kContext, gpuTime(), operation};
    emit(record);
    emit(record);
}

void emitContext(std::uint32_t device) {
    emit(CUpti_ActivityContext{CUPTI_ACTIVITY_KIND_CONTEXT, kContext + device, device, 1, kNullStream});
}

void emitStream(std::uint32_t device) {
    emit(CUpti_ActivityStream{CUPTI_ACTIVITY_KIND_STREAM, kContext + device, kOwnStream,
                              static_cast<std::uint32_t>(kOwnStreamPriority),
                              CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING});
}

void emitCounter(CUpti_ActivityUnifiedMemoryCounter3 record) {
    // The end is the duration, or for an instant a value that is to be ignored.
    record.start = state.now();
    record.end += record.end != 0 ? record.start : 1;
    if (state.counters.contains(record.counterKind)) {
        emit(record);
    }
}

void emitEffect(const Operation& operation) {
    switch (operation.effect) {
        case Effect::None:
        case Effect::MakeNodes: return;
        case Effect::CreateContext:
            emitContext(operation.device);
            emit(CUpti_ActivityOverhead3{
                CUPTI_ACTIVITY_KIND_OVERHEAD, CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER,
                CUPTI_ACTIVITY_OBJECT_THREAD, thisThread(), state.now(), state.now()});
            if (kIsOld) {
                // As in a Jetson Nano's files, it does not say which thread flushed.
                emit(CUpti_ActivityOverhead3{
                    CUPTI_ACTIVITY_KIND_OVERHEAD, CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH,
                    CUPTI_ACTIVITY_OBJECT_PROCESS, thisThread(), state.now(), state.now()});
            }
            return emitSwitch(SwitchRecord::kStart);
        case Effect::CreateStream: return emitStream(operation.device);
        case Effect::Kernels: return emitKernels(operation);
        case Effect::CountMemory: return emitCounter(*operation.counter);
        case Effect::Copy:
            return emit(onGpu(
                operation, CUpti_ActivityMemcpy6{CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                                                 CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                                                 CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 0, operation.bytes}));
        case Effect::PeerCopy:
            return emit(onGpu(operation, CUpti_ActivityMemcpyPtoP4{
                                             CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
                                             CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                                             CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 0, operation.bytes}));
        case Effect::Memset:
            return emit(
                onGpu(operation, CUpti_ActivityMemset4{CUPTI_ACTIVITY_KIND_MEMSET, 0, operation.bytes}));
        case Effect::Sync: return emitSwitch(SwitchRecord::kEnd);
    }
}

void notify(const Operation& operation, CUpti_ApiCallbackSite site, std::uint32_t correlation) {
    std::unique_lock lock(state.mutex);
    if (!state.callbacks.contains({operation.domain, operation.function})) {
        return;
    }
    const bool isPlainLaunch = operation.effect == Effect::Kernels && operation.graphNodes == 0;
    if (isPlainLaunch && operation.parameters == nullptr && hasFault("heard-launch") &&
        state.kinds.contains(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)) {
        std::abort();  // a callback would slow down a program that shares no memory
    }
    const CUpti_CallbackFunc subscriber = state.subscriber;
    void* const subscriberData = state.subscriberData;
    lock.unlock();
    CUresult result = CUDA_SUCCESS;
    const CUpti_CallbackData data{.callbackSite = site,
                                  .functionParams = operation.parameters,
                                  .functionReturnValue = site == CUPTI_API_EXIT ? &result : nullptr,
                                  .symbolName = operation.kernelName,
                                  .context = contextOf(operation.device),
                                  .correlationId = correlation};
    isInExitCallback = site == CUPTI_API_EXIT;
    subscriber(subscriberData, operation.domain, operation.function, &data);
    isInExitCallback = false;
}

/// A node's handle is its id.
void notifyOfNode(CUpti_CallbackId id, std::uint64_t node, std::uint64_t original = 0) {
    std::unique_lock lock(state.mutex);
    if (state.callbacks.contains({CUPTI_CB_DOMAIN_RESOURCE, id})) {
        lock.unlock();
        CUpti_GraphData graph{.node = reinterpret_cast<CUgraphNode>(node),
                              .originalNode = reinterpret_cast<CUgraphNode>(original)};
        const CUpti_ResourceData data{.resourceDescriptor = &graph};
        state.subscriber(state.subscriberData, CUPTI_CB_DOMAIN_RESOURCE, id, &data);
    }
}

/// As the real one does, instantiation reports each node as made, and then as a copy.
void makeNodes(const Operation& operation) {
    constexpr std::uint64_t kCapturedGraph = std::uint64_t{1} << 32;
    if (operation.graphNodes == 0) {
        notifyOfNode(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, kCapturedGraph + operation.bytes);
    }
    for (int node = 1; node <= operation.graphNodes; ++node) {
        notifyOfNode(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, node);
        notifyOfNode(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, node, kCapturedGraph + node);
    }
}

}  // namespace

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
        case CUPTI_ACTIVITY_KIND_OVERHEAD:
            return kIsOld ? sizeof(CUpti_ActivityOverhead) : sizeof(CUpti_ActivityOverhead3);
        case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
            return kIsOld ? sizeof(CUpti_ActivityUnifiedMemoryCounter2)
                          : sizeof(CUpti_ActivityUnifiedMemoryCounter3);
        case CUPTI_ACTIVITY_KIND_RUNTIME:
        case CUPTI_ACTIVITY_KIND_DRIVER: return sizeof(CUpti_ActivityAPI);
        case CUPTI_ACTIVITY_KIND_CONTEXT: return sizeof(CUpti_ActivityContext);
        case CUPTI_ACTIVITY_KIND_STREAM: return sizeof(CUpti_ActivityStream);
        default: return kind == SwitchRecord::kKind && !kIsOld ? sizeof(SwitchRecord) : 0;
    }
}

void observe(const Operation& operation) {
    const CUpti_ActivityKind kind = operation.domain == CUPTI_CB_DOMAIN_RUNTIME_API
                                        ? CUPTI_ACTIVITY_KIND_RUNTIME
                                        : CUPTI_ACTIVITY_KIND_DRIVER;
    static std::atomic<std::uint32_t> calls = 0;
    const std::uint32_t correlation = ++calls;
    notify(operation, CUPTI_API_ENTER, correlation);
    if (operation.effect == Effect::MakeNodes) {
        makeNodes(operation);
    }
    {
        std::unique_lock lock(state.mutex);
        state.correlation = correlation;
        const Function function{operation.domain, operation.function};
        const bool isRecorded = state.kinds.contains(kind) ? !state.excludedCalls.contains(function)
                                                           : state.recordedCalls.contains(function);
        const std::uint64_t start = state.now();
        if (operation.inDriver != 0) {
            const Operation inner{.domain = CUPTI_CB_DOMAIN_DRIVER_API,
                                  .function = operation.inDriver,
                                  .device = operation.device,
                                  .parameters = operation.parameters};
            lock.unlock();
            notify(inner, CUPTI_API_ENTER, correlation);
            notify(inner, CUPTI_API_EXIT, correlation);
            lock.lock();
            state.correlation = correlation;
        }
        emitEffect(operation);
        // The driver's call within it may have finalised CUPTI.
        if (isRecorded && !state.isFinalized) {
            const CUpti_ActivityAPI call{
                kind, operation.function, start, state.now(), 0, thisThread().pt.threadId, state.correlation};
            state.buffers.append(&call, sizeof call, state.now());
        }
    }
    notify(operation, CUPTI_API_EXIT, correlation);
}

void dump(CUpti_ActivityKind kind) {
    for (std::uint32_t device = 0; device < standInUsedDevices(); ++device) {
        kind == CUPTI_ACTIVITY_KIND_CONTEXT ? emitContext(device) : emitStream(device);
    }
}

}  // namespace slicescope::stand_in
