#pragma once

#include <vector>

#include "collector/agent/driver.h"

namespace slicescope::agent {

/// One allocation on a GPU.
struct DeviceBlock {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    DeviceMemory::Type type = DeviceMemory::Type::Plain;
    std::uint32_t device = kNone;
    CUmemoryPool pool = nullptr;
};

/// What the driver knows of device memory. No question needs a context, waits for the GPU or spoils a
/// capture.
class DeviceQuestions {
public:
    explicit DeviceQuestions(const Driver& driver) : library_(driver.library()) {}

    /// The allocation that holds the address, unless it is the host's.
    std::optional<DeviceBlock> blockAt(std::uint64_t address) const;
    /// Searches the process's address space. It finds every allocation of 2 MiB or more, and most others.
    /// Returns false if it had to give up.
    bool findAll(std::vector<DeviceBlock>& found) const;
    /// Empty for a pool that is gone.
    std::optional<std::uint64_t> reservedIn(CUmemoryPool pool) const;
    bool isCaptured(CUstream stream) const;
    bool isPrimaryActive(CUdevice device) const;

private:
    bool isMapped(std::uint64_t address) const;

    void* library_;
    decltype(&cuPointerGetAttributes) getAttributes_ = Symbol(library_, "cuPointerGetAttributes");
    decltype(&cuMemPoolGetAttribute) getPoolAttribute_ = Symbol(library_, "cuMemPoolGetAttribute");
    decltype(&cuStreamIsCapturing) getCaptureStatus_ = Symbol(library_, "cuStreamIsCapturing");
    decltype(&cuThreadExchangeStreamCaptureMode) exchangeCaptureMode_ =
        Symbol(library_, "cuThreadExchangeStreamCaptureMode");
    decltype(&cuDevicePrimaryCtxGetState) getPrimaryState_ = Symbol(library_, "cuDevicePrimaryCtxGetState");
};

}  // namespace slicescope::agent
