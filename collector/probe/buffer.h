#pragma once

#include <vector>

#include "collector/probe/device.h"
#include "collector/probe/memory_probe.h"

namespace slicescope::probe {

/// What the memory probe needs of the driver besides. CUDA 10.2 has them all.
struct MemoryCalls {
    const Driver& driver;

    decltype(&cuMemGetInfo) getFreeMemory = driver.require("cuMemGetInfo_v2");
    decltype(&cuMemAllocManaged) allocateManaged = driver.require("cuMemAllocManaged");
    decltype(&cuMemHostAlloc) allocatePinned = driver.require("cuMemHostAlloc");
    decltype(&cuMemHostGetDevicePointer) getMapping = driver.require("cuMemHostGetDevicePointer_v2");
    decltype(&cuMemFree) free = driver.require("cuMemFree_v2");
    decltype(&cuMemFreeHost) freePinned = driver.require("cuMemFreeHost");
    decltype(&cuMemcpyHtoDAsync) upload = driver.require("cuMemcpyHtoDAsync_v2");
    decltype(&cuMemcpyDtoHAsync) download = driver.require("cuMemcpyDtoHAsync_v2");
    decltype(&cuStreamCreate) createStream = driver.require("cuStreamCreate");
    decltype(&cuStreamAttachMemAsync) attach = driver.require("cuStreamAttachMemAsync");
    decltype(&cuStreamSynchronize) awaitStream = driver.require("cuStreamSynchronize");
};

/// Memory that the CPU and the GPU use in turn, passed between them as a program would do it for its kind.
class Buffer {
public:
    Buffer(const Device& device, const MemoryCalls& calls, BufferKind kind, std::size_t bytes);
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer();

    /// What the driver said to the allocation. After a failure, nothing else may be called.
    CUresult status() const { return status_; }
    std::span<std::uint32_t> words() const {
        return {static_cast<std::uint32_t*>(onHost_), bytes_ / sizeof(std::uint32_t)};
    }
    CUdeviceptr onDevice() const { return onDevice_; }

    void handToGpu(CUstream stream) const;
    /// The CPU may use it once the stream has been synchronised.
    void handToCpu(CUstream stream) const;

private:
    CUresult allocate();

    const Device& device_;
    const MemoryCalls& calls_;
    BufferKind kind_;
    std::size_t bytes_;
    std::vector<std::uint32_t> pageable_;
    void* onHost_ = nullptr;
    CUdeviceptr onDevice_ = 0;
    CUresult status_;
};

}  // namespace slicescope::probe
