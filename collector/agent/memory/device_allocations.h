#pragma once

#include <map>

#include "collector/agent/call_source.h"
#include "collector/agent/memory/call_site.h"
#include "collector/agent/memory/device_calls.h"
#include "collector/agent/tracer.h"

namespace slicescope::agent {

/// Follows what the program allocates and frees on its GPUs, from the arguments of the driver's calls. Any
/// thread may call it.
class DeviceAllocations {
public:
    DeviceAllocations(CallSource& source, const TracerSetting& setting, Describer& describer);

    /// Follows allocations from now on, and records nothing yet.
    void prepare();
    /// What is live by then is announced as earlier allocations.
    void resume();
    void pause();
    /// For good.
    void stop() { isOn_ = false; }

    /// For every API callback.
    void onCall(const MemoryCallback& callback, const CUpti_CallbackData& call);

private:
    struct Allocation {
        DeviceBlock block;
        /// Null if it is older than our knowledge.
        const CallSites::Site* site = nullptr;
        bool isAnnounced = false;
    };
    struct Pool {
        std::uint32_t device = kNone;
        /// As the recorder knows it.
        std::uint64_t bytes = 0;
    };
    using Allocations = std::map<std::uint64_t, Allocation>;

    void follow(const DeviceCall& asked, const MemoryCallback& callback, const CUpti_CallbackData& call);
    void allocate(DeviceBlock block, const CUpti_CallbackData& call);
    void allocateInStream(CUdeviceptr address, std::uint64_t bytes, CUstream stream,
                          const CUpti_CallbackData& call);
    void map(const DeviceCall& mapping, const CUpti_CallbackData& call);
    void release(std::uint64_t address, std::uint64_t bytes, const CUpti_CallbackData& call);
    void releaseVanished(std::uint32_t device);

    // These need the mutex.
    void add(const Allocation& allocation);
    Allocations::iterator remove(Allocations::iterator entry, std::uint32_t correlation);
    void send(DeviceMemory::Kind kind, const Allocation& allocation,
              std::optional<std::uint32_t> correlation = {});
    /// A pool shrinks at a sync without telling anyone, so each allocation looks at all.
    void measurePools();
    void sendPool(CUmemoryPool handle, Pool& pool, std::uint64_t bytes);

    CallSource& source_;
    Describer& describer_;
    Outbox& outbox_;
    const DeviceQuestions driver_;
    CallSites sites_;
    std::atomic<bool> isOn_;
    /// Until the first resume() of an attach.
    bool mustSearch_;

    std::mutex mutex_;
    bool isRecording_ = false;
    Allocations live_;
    std::map<CUmemoryPool, Pool> pools_;
    /// The device of each piece of physical memory that has not been mapped yet.
    std::map<CUmemGenericAllocationHandle, std::uint32_t> unmapped_;
};

}  // namespace slicescope::agent
