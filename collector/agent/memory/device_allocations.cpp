#include "collector/agent/memory/device_allocations.h"

#include "collector/agent/threads.h"

#define CALL(function) CUPTI_DRIVER_TRACE_CBID_##function

namespace slicescope::agent {
namespace {

using Change = DeviceMemory::Kind;
using MemoryType = DeviceMemory::Type;

template <class Parameters>
const Parameters& given(const CUpti_CallbackData& call) {
    return *static_cast<const Parameters*>(call.functionParams);
}

/// Without the padding, which the driver does not tell.
template <class Description>
DeviceBlock arrayOf(CUarray handle, const Description& array, std::size_t depth) {
    std::uint64_t channelBytes = 1;
    switch (array.Format) {
        case CU_AD_FORMAT_UNSIGNED_INT16:
        case CU_AD_FORMAT_SIGNED_INT16:
        case CU_AD_FORMAT_HALF: channelBytes = 2; break;
        case CU_AD_FORMAT_UNSIGNED_INT32:
        case CU_AD_FORMAT_SIGNED_INT32:
        case CU_AD_FORMAT_FLOAT: channelBytes = 4; break;
        default: break;
    }
    return {reinterpret_cast<std::uintptr_t>(handle),
            channelBytes * array.NumChannels * array.Width * std::max<std::size_t>(array.Height, 1) *
                std::max<std::size_t>(depth, 1),
            MemoryType::Array};
}

}  // namespace

DeviceAllocations::DeviceAllocations(CallSource& source, const TracerSetting& setting, Describer& describer)
    : source_(source),
      describer_(describer),
      outbox_(setting.connection->outbox),
      driver_(setting.driver),
      sites_(source.counters() != nullptr ? source.counters()->library() : nullptr),
      isOn_(!setting.connection->instructions.isLight),
      mustSearch_(setting.connection->instructions.isLate) {}

void DeviceAllocations::prepare() {
    for (const MemoryCallback& callback : memoryCallbacks()) {
        if (isOn_ && callback.role != MemoryRole::Launch && callback.role != MemoryRole::GraphLaunch) {
            source_.hear(callback.id, true);
        }
    }
}

void DeviceAllocations::resume() {
    std::vector<DeviceBlock> found;
    if (isOn_ && std::exchange(mustSearch_, false) && !driver_.findAll(found)) {
        outbox_.send(wire::Notice{},
                     "the search for its earlier device memory was cut short, so it may hold more.");
    }
    for (DeviceBlock& block : found) {
        // It may have been destroyed with this allocation outstanding.
        block.pool = nullptr;
        describer_.describeDevice(block.device);
        const std::lock_guard lock(mutex_);
        // It may have been freed since, or be one that we have seen being made.
        if (!live_.contains(block.address) && driver_.blockAt(block.address)) {
            add({block});
        }
    }
    const std::lock_guard lock(mutex_);
    isRecording_ = true;
    for (auto& [address, allocation] : live_) {
        if (!std::exchange(allocation.isAnnounced, true)) {
            send(Change::EarlierAllocation, allocation);
        }
    }
    measurePools();
}

void DeviceAllocations::pause() {
    const std::lock_guard lock(mutex_);
    isRecording_ = false;
}

void DeviceAllocations::onCall(const MemoryCallback& callback, const CUpti_CallbackData& call) {
    if (!isOn_ || callback.role == MemoryRole::None) {
        return;
    }
    if (call.callbackSite == CUPTI_API_ENTER) {
        onEntry(callback, call);
    } else if (*static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS) {
        onSuccess(callback, call);
    }
}

void DeviceAllocations::onEntry(const MemoryCallback& callback, const CUpti_CallbackData& call) {
    switch (callback.id) {
        case CALL(cuMemFree_v2): return release(given<cuMemFree_v2_params>(call).dptr, 1, call);
        case CALL(cuMemFreeAsync):
        case CALL(cuMemFreeAsync_ptsz): {
            const auto& free = given<cuMemFreeAsync_params>(call);
            return driver_.isCaptured(streamMeant(free.hStream, callback)) ? void()
                                                                           : release(free.dptr, 1, call);
        }
        case CALL(cuMemUnmap):
            return release(given<cuMemUnmap_params>(call).ptr, given<cuMemUnmap_params>(call).size, call);
        case CALL(cuArrayDestroy):
            return release(reinterpret_cast<std::uintptr_t>(given<cuArrayDestroy_params>(call).hArray), 1,
                           call);
        case CALL(cuMemPoolDestroy): {
            const std::lock_guard lock(mutex_);
            if (auto gone = pools_.extract(given<cuMemPoolDestroy_params>(call).pool)) {
                sendPool(gone.key(), gone.mapped(), 0);
            }
            return;
        }
        default: return;
    }
}

void DeviceAllocations::onSuccess(const MemoryCallback& callback, const CUpti_CallbackData& call) {
    switch (callback.id) {
        case CALL(cuMemAlloc_v2): {
            const auto& asked = given<cuMemAlloc_v2_params>(call);
            return allocate({*asked.dptr, asked.bytesize}, call);
        }
        case CALL(cuMemAllocPitch_v2): {
            const auto& asked = given<cuMemAllocPitch_v2_params>(call);
            return allocate({*asked.dptr, *asked.pPitch * asked.Height}, call);
        }
        case CALL(cuMemAllocManaged): {
            const auto& asked = given<cuMemAllocManaged_params>(call);
            return allocate({*asked.dptr, asked.bytesize, MemoryType::Managed}, call);
        }
        case CALL(cuMemAllocAsync):
        case CALL(cuMemAllocAsync_ptsz): {
            const auto& asked = given<cuMemAllocAsync_params>(call);
            return allocateInStream(*asked.dptr, asked.bytesize, streamMeant(asked.hStream, callback), call);
        }
        case CALL(cuMemAllocFromPoolAsync):
        case CALL(cuMemAllocFromPoolAsync_ptsz): {
            const auto& asked = given<cuMemAllocFromPoolAsync_params>(call);
            return allocateInStream(*asked.dptr, asked.bytesize, streamMeant(asked.hStream, callback), call);
        }
        case CALL(cuArrayCreate_v2): {
            const auto& asked = given<cuArrayCreate_v2_params>(call);
            return allocate(arrayOf(*asked.pHandle, *asked.pAllocateArray, 1), call);
        }
        case CALL(cuArray3DCreate_v2): {
            const auto& asked = given<cuArray3DCreate_v2_params>(call);
            const CUDA_ARRAY3D_DESCRIPTOR& array = *asked.pAllocateArray;
            const bool hasMemory = (array.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) == 0;
            return hasMemory ? allocate(arrayOf(*asked.pHandle, array, array.Depth), call) : void();
        }
        case CALL(cuMemCreate): {
            const auto& asked = given<cuMemCreate_params>(call);
            const std::lock_guard lock(mutex_);
            unmapped_.erase(*asked.handle);
            if (asked.prop->location.type == CU_MEM_LOCATION_TYPE_DEVICE) {
                unmapped_[*asked.handle] = static_cast<std::uint32_t>(asked.prop->location.id);
            }
            return;
        }
        case CALL(cuMemMap): return map(given<cuMemMap_params>(call), call);
        case CALL(cuMemPoolTrimTo): {
            const std::lock_guard lock(mutex_);
            return measurePools();
        }
        case CALL(cuCtxDestroy_v2): return releaseVanished(kNone);
        case CALL(cuDevicePrimaryCtxReset):
        case CALL(cuDevicePrimaryCtxReset_v2):
        case CALL(cuDevicePrimaryCtxRelease):
        case CALL(cuDevicePrimaryCtxRelease_v2): {
            const CUdevice device = given<cuDevicePrimaryCtxReset_v2_params>(call).dev;
            const bool isReset = callback.id == CALL(cuDevicePrimaryCtxReset) ||
                                 callback.id == CALL(cuDevicePrimaryCtxReset_v2);
            return isReset || !driver_.isPrimaryActive(device)
                       ? releaseVanished(static_cast<std::uint32_t>(device))
                       : void();
        }
        default: return;
    }
}

void DeviceAllocations::allocate(DeviceBlock block, const CUpti_CallbackData& call) {
    if (block.address == 0 || block.bytes == 0) {
        return;
    }
    if (const auto place =
            block.device == kNone ? source_.placeOf(call.context, std::nullopt) : std::nullopt) {
        block.device = place->device;
    }
    describer_.describeDevice(block.device);
    const CallSites::Site& site = sites_.here();
    const std::lock_guard lock(mutex_);
    const Allocation allocation{block, &site, isRecording_};
    add(allocation);
    measurePools();
    if (isRecording_) {
        send(Change::Allocation, allocation, call.correlationId);
    }
}

void DeviceAllocations::allocateInStream(CUdeviceptr address, std::uint64_t bytes, CUstream stream,
                                         const CUpti_CallbackData& call) {
    // In a capture it only becomes a node of the graph. A pool may also be of the host's memory.
    if (const auto block = driver_.isCaptured(stream) ? std::nullopt : driver_.blockAt(address)) {
        allocate({address, bytes, MemoryType::Pooled, block->device, block->pool}, call);
    }
}

/// Physical memory counts while it is mapped: many programs release its handle as soon as it is. A second
/// mapping of it, or one of another process's, does not count.
void DeviceAllocations::map(const cuMemMap_params& mapping, const CUpti_CallbackData& call) {
    std::unique_lock lock(mutex_);
    if (const auto piece = unmapped_.extract(mapping.handle)) {
        lock.unlock();
        allocate({mapping.ptr, mapping.size, MemoryType::Plain, piece.mapped()}, call);
    }
}

void DeviceAllocations::release(std::uint64_t address, std::uint64_t bytes, const CUpti_CallbackData& call) {
    const std::lock_guard lock(mutex_);
    auto entry = live_.lower_bound(address);
    while (entry != live_.end() && entry->first - address < bytes) {
        entry = remove(entry, call.correlationId);
    }
}

/// Arrays cannot be asked about, and go with the primary context of their device, if that is given.
void DeviceAllocations::releaseVanished(std::uint32_t device) {
    const std::lock_guard lock(mutex_);
    for (auto entry = live_.begin(); entry != live_.end();) {
        const DeviceBlock& block = entry->second.block;
        const bool isGone =
            block.type == MemoryType::Array ? block.device == device : !driver_.blockAt(block.address);
        entry = isGone ? remove(entry, 0) : std::next(entry);
    }
    // A reset may have destroyed them. The next allocation from one brings it back.
    for (auto& [handle, pool] : std::exchange(pools_, {})) {
        sendPool(handle, pool, 0);
    }
}

void DeviceAllocations::add(const Allocation& allocation) {
    if (const auto unseen = live_.find(allocation.block.address); unseen != live_.end()) {
        remove(unseen, 0);
    }
    live_[allocation.block.address] = allocation;
    if (allocation.block.pool != nullptr) {
        pools_.try_emplace(allocation.block.pool, Pool{allocation.block.device});
    }
}

DeviceAllocations::Allocations::iterator DeviceAllocations::remove(Allocations::iterator entry,
                                                                   std::uint32_t correlation) {
    // Also during a pause, as the state outlasts it.
    if (entry->second.isAnnounced) {
        send(Change::Release, {entry->second.block}, correlation);
    }
    return live_.erase(entry);
}

void DeviceAllocations::send(Change kind, const Allocation& allocation,
                             std::optional<std::uint32_t> correlation) {
    const DeviceBlock& block = allocation.block;
    outbox_.send(
        wire::DeviceMemory{readClock(CLOCK_MONOTONIC), block.address, static_cast<std::int64_t>(block.bytes),
                           block.device, correlation ? threadId() : std::uint32_t{kNone},
                           correlation.value_or(0), kind, block.type},
        allocation.site != nullptr ? allocation.site->function + '\0' + allocation.site->library : "");
}

void DeviceAllocations::measurePools() {
    for (auto& [handle, pool] : pools_) {
        if (const auto bytes = isRecording_ ? driver_.reservedIn(handle) : std::nullopt) {
            sendPool(handle, pool, *bytes);
        }
    }
}

void DeviceAllocations::sendPool(CUmemoryPool handle, Pool& pool, std::uint64_t bytes) {
    if (std::exchange(pool.bytes, bytes) != bytes) {
        send(Change::PoolSize,
             {{reinterpret_cast<std::uintptr_t>(handle), bytes, MemoryType::Pooled, pool.device}});
    }
}

}  // namespace slicescope::agent

#undef CALL
