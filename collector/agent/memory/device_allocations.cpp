#include "collector/agent/memory/device_allocations.h"

#include "collector/agent/threads.h"

namespace slicescope::agent {
namespace {

using Change = DeviceMemory::Kind;
using MemoryType = DeviceMemory::Type;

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
        follow(readDeviceRelease(callback.id, call.functionParams), callback, call);
    } else if (*static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS) {
        follow(readDeviceCall(callback.id, call.functionParams), callback, call);
    }
}

void DeviceAllocations::follow(const DeviceCall& asked, const MemoryCallback& callback,
                               const CUpti_CallbackData& call) {
    using enum DeviceCall::Kind;
    const DeviceBlock& block = asked.block;
    switch (asked.kind) {
        case Other: return;
        case Allocate: return allocate(block, call);
        case AllocateInStream:
            return allocateInStream(block.address, block.bytes, streamMeant(asked.stream, callback), call);
        case CreatePhysical: {
            const std::lock_guard lock(mutex_);
            unmapped_.erase(asked.physical);
            if (block.device != kNone) {
                unmapped_[asked.physical] = block.device;
            }
            return;
        }
        case MapPhysical: return map(asked, call);
        case Release: return release(block.address, block.bytes, call);
        case ReleaseInStream:
            return driver_.isCaptured(streamMeant(asked.stream, callback))
                       ? void()
                       : release(block.address, block.bytes, call);
        case TrimPool: {
            const std::lock_guard lock(mutex_);
            return measurePools();
        }
        case DestroyPool: {
            const std::lock_guard lock(mutex_);
            if (auto gone = pools_.extract(block.pool)) {
                sendPool(gone.key(), gone.mapped(), 0);
            }
            return;
        }
        case DestroyContext: return releaseVanished(kNone);
        case ResetDevice: return releaseVanished(block.device);
        case ReleaseDevice:
            return driver_.isPrimaryActive(static_cast<CUdevice>(block.device))
                       ? void()
                       : releaseVanished(block.device);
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
void DeviceAllocations::map(const DeviceCall& mapping, const CUpti_CallbackData& call) {
    std::unique_lock lock(mutex_);
    if (const auto piece = unmapped_.extract(mapping.physical)) {
        lock.unlock();
        allocate({mapping.block.address, mapping.block.bytes, MemoryType::Plain, piece.mapped()}, call);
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
