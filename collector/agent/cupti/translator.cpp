#include "collector/agent/cupti/translator.h"

#include <new>

#include "collector/agent/memory/memory_calls.h"

namespace slicescope::agent {
namespace {

template <class Layout, class Record>
const Layout& as(const Record& record) {
    return *std::launder(reinterpret_cast<const Layout*>(&record));
}

const char* overheadName(CUpti_ActivityOverheadKind kind) {
    switch (kind) {
        case CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER: return "JIT compilation";
        case CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH: return "CUPTI buffer flush";
        case CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION: return "CUPTI instrumentation";
        case CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE: return "CUPTI resources";
        case CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING: return "Module loading";
        case CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING: return "Lazy function loading";
        case CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL: return "Command buffer full";
        case CUPTI_ACTIVITY_OVERHEAD_ACTIVITY_BUFFER_REQUEST: return "CUPTI buffer request";
        case CUPTI_ACTIVITY_OVERHEAD_UVM_ACTIVITY_INIT: return "CUPTI unified memory set-up";
        default: return "Unknown overhead";
    }
}

}  // namespace

Translator::Translator(const Cupti& cupti, const CallTable* calls, const PausedCalls& paused,
                       Describer& describer, Outbox& outbox, bool timesAreMonotonic,
                       const NotedPlaces* places)
    : cupti_(cupti),
      calls_(calls),
      paused_(paused),
      describer_(describer),
      outbox_(outbox),
      places_(places),
      sentFunctions_(calls != nullptr ? calls->functions().size() : 0) {
    if (!timesAreMonotonic) {
        converter_.emplace(ClockSample::take(CLOCK_REALTIME));
    }
}

void Translator::translate(const std::vector<Buffer>& buffers) {
    if (converter_) {
        converter_->observe(ClockSample::take(CLOCK_REALTIME));
    }
    for (const Buffer& buffer : buffers) {
        CUpti_Activity* record = nullptr;
        while (cupti_.getNextRecord(buffer.data.get(), buffer.bytes, &record) == CUPTI_SUCCESS) {
            translate(*record);
        }
    }
    switches_.send();
}

void Translator::translate(const CUpti_Activity& record) {
    if (record.kind == SwitchRecord::kKind) {
        return switches_.add(as<SwitchRecord>(record));
    }
    switch (record.kind) {
        case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return translateKernel(as<CUpti_ActivityKernel4>(record));
        case CUPTI_ACTIVITY_KIND_MEMCPY:
            return translateCopy<CUpti_ActivityMemcpy4, CUpti_ActivityMemcpy5>(
                as<CUpti_ActivityMemcpy>(record));
        case CUPTI_ACTIVITY_KIND_MEMCPY2:
            return translateCopy<CUpti_ActivityMemcpyPtoP3, CUpti_ActivityMemcpyPtoP4>(
                as<CUpti_ActivityMemcpyPtoP>(record));
        case CUPTI_ACTIVITY_KIND_MEMSET: return translateMemset(as<CUpti_ActivityMemset>(record));
        case CUPTI_ACTIVITY_KIND_RUNTIME:
            return translateCall(as<CUpti_ActivityAPI>(record), CUPTI_CB_DOMAIN_RUNTIME_API);
        case CUPTI_ACTIVITY_KIND_DRIVER:
            return translateCall(as<CUpti_ActivityAPI>(record), CUPTI_CB_DOMAIN_DRIVER_API);
        case CUPTI_ACTIVITY_KIND_OVERHEAD: return translateOverhead(as<CUpti_ActivityOverhead>(record));
        case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
            return translateMemoryCounter(as<CUpti_ActivityUnifiedMemoryCounter2>(record));
        case CUPTI_ACTIVITY_KIND_CONTEXT: {
            const auto& context = as<CUpti_ActivityContext>(record);
            return describer_.describeContext({context.contextId, context.deviceId, context.nullStreamId});
        }
        case CUPTI_ACTIVITY_KIND_STREAM: {
            const auto& stream = as<CUpti_ActivityStream>(record);
            outbox_.send(
                wire::Stream{stream.contextId, stream.streamId,
                             static_cast<std::uint32_t>(stream.flag & CUPTI_ACTIVITY_STREAM_CREATE_MASK),
                             static_cast<std::int32_t>(stream.priority)});
            return;
        }
        default: return;
    }
}

Nanos Translator::timeOf(std::uint64_t timestamp) const {
    const auto time = static_cast<Nanos>(timestamp);
    return converter_ && time > 0 ? converter_->toMonotonic(time) : time;
}

template <class WithGraphNode, class WithChannel, class Oldest>
wire::GpuWork Translator::workOf(const Oldest& record) {
    wire::GpuWork work{timeOf(record.start), timeOf(record.end), 0,
                       record.contextId,     record.streamId,    record.correlationId};
    if (knownContexts_.insert(work.context).second) {
        describer_.describeContext({work.context, record.deviceId});
    }
    if (cupti_.version() >= kCuptiWithGraphNodes) {
        work.graphNode = static_cast<std::int64_t>(as<WithGraphNode>(record).graphNodeId);
    }
    if (cupti_.version() >= kCuptiWithChannels) {
        work.channel = as<WithChannel>(record).channelID;
    }
    return work;
}

std::uint32_t Translator::mentionKernel(const char* name) {
    // A program may compile new kernels for days. The recorder takes a new name for an id that it knows.
    constexpr std::size_t kMostBytes = 4 << 20;
    constexpr std::size_t kBytesOfAnEntry = 64;
    if (nameBytes_ + kBytesOfAnEntry * (kernelIds_.size() + kernelsByAddress_.size()) > kMostBytes) {
        kernelsByAddress_.clear();
        kernelIds_.clear();
        nameBytes_ = 0;
    }
    const KernelIds::value_type*& cached = kernelsByAddress_[name];
    if (cached == nullptr || cached->first != name) {
        auto known = kernelIds_.find(name);
        if (known == kernelIds_.end()) {
            const auto id = static_cast<std::uint32_t>(kernelIds_.size());
            if (!outbox_.send(wire::KernelName{id}, name)) {
                return kNone;
            }
            known = kernelIds_.emplace(name, id).first;
            nameBytes_ += known->first.size();
        }
        cached = &*known;
    }
    return cached->second;
}

std::uint32_t Translator::mentionThread(std::uint32_t tid) {
    if (knownThreads_.insert(tid).second) {
        Describer::describeThread(outbox_, tid);
    }
    return tid;
}

void Translator::translateKernel(const CUpti_ActivityKernel4& record) {
    if (paused_.contains(record.correlationId)) {
        return;
    }
    // The drop of its name has been counted, and stands for the kernel's.
    const std::uint32_t name = mentionKernel(record.name != nullptr ? record.name : "(unnamed)");
    if (name != kNone) {
        outbox_.send(wire::Kernel{workOf<CUpti_ActivityKernel5, CUpti_ActivityKernel7>(record),
                                  name,
                                  {record.gridX, record.gridY, record.gridZ},
                                  {record.blockX, record.blockY, record.blockZ},
                                  record.registersPerThread,
                                  record.staticSharedMemory,
                                  record.dynamicSharedMemory});
    }
}

template <class WithGraphNode, class WithChannel, class Oldest>
void Translator::translateCopy(const Oldest& record) {
    if (paused_.contains(record.correlationId)) {
        return;
    }
    const bool isKnown = record.copyKind <= CUPTI_ACTIVITY_MEMCPY_KIND_PTOP;
    outbox_.send(
        wire::Transfer{workOf<WithGraphNode, WithChannel>(record), static_cast<std::int64_t>(record.bytes),
                       isKnown ? static_cast<TransferKind>(record.copyKind) : TransferKind::Unknown,
                       static_cast<MemoryKind>(record.srcKind), static_cast<MemoryKind>(record.dstKind)});
}

void Translator::translateMemset(const CUpti_ActivityMemset& record) {
    if (paused_.contains(record.correlationId)) {
        return;
    }
    outbox_.send(wire::Transfer{workOf<CUpti_ActivityMemset3, CUpti_ActivityMemset4>(record),
                                static_cast<std::int64_t>(record.bytes), TransferKind::Memset,
                                MemoryKind::Unknown, static_cast<MemoryKind>(record.memoryKind)});
}

void Translator::translateCall(const CUpti_ActivityAPI& record, CUpti_CallbackDomain domain) {
    const std::uint32_t function = calls_ != nullptr ? calls_->find(domain, record.cbid) : kNone;
    if (function == kNone || paused_.contains(record.correlationId)) {
        return;
    }
    if (!sentFunctions_[function]) {
        sentFunctions_[function] =
            outbox_.send(wire::FunctionName{function}, calls_->functions()[function].name);
    }
    if (sentFunctions_[function]) {
        outbox_.send(wire::Call{timeOf(record.start), timeOf(record.end), mentionThread(record.threadId),
                                function, record.correlationId, record.returnValue,
                                places_ != nullptr ? places_->placeOf(record.correlationId) : 0});
    }
}

void Translator::translateMemoryCounter(const CUpti_ActivityUnifiedMemoryCounter2& record) {
    wire::Memory event = readMemoryCounter(record);
    if (event.kind == MemoryEvent::Kind::Unknown) {
        return;
    }
    event.start = timeOf(event.start);
    event.end = timeOf(event.end);
    if (event.device != kNone) {
        describer_.describeDevice(event.device);
    }
    outbox_.send(event);
}

void Translator::translateOverhead(const CUpti_ActivityOverhead& record) {
    const bool isOfThread = record.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD;
    const std::uint32_t tid = isOfThread ? record.objectId.pt.threadId : static_cast<std::uint32_t>(getpid());
    // Buffers are also handled on our own thread and on CUPTI's, where that holds up no call. CUPTI 10.2 does
    // not say on which.
    const bool isBufferWork = record.overheadKind == CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH ||
                              record.overheadKind == CUPTI_ACTIVITY_OVERHEAD_ACTIVITY_BUFFER_REQUEST;
    if (!isBufferWork || (isOfThread && knownThreads_.contains(tid))) {
        outbox_.send(wire::Overhead{timeOf(record.start), timeOf(record.end), mentionThread(tid)},
                     overheadName(record.overheadKind));
    }
}

}  // namespace slicescope::agent
