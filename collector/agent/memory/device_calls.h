#pragma once

#include "collector/agent/memory/device_questions.h"
#include "collector/agent/memory/memory_calls.h"

namespace slicescope::agent {

/// What a call of the driver does to device memory, as far as its arguments tell.
struct DeviceCall {
    enum class Kind : std::uint8_t {
        Other,
        Allocate,
        AllocateInStream,
        CreatePhysical,
        MapPhysical,
        /// Of the allocations that begin within the block.
        Release,
        ReleaseInStream,
        TrimPool,
        DestroyPool,
        DestroyContext,
        ResetDevice,
        ReleaseDevice,
    };

    Kind kind = Kind::Other;
    DeviceBlock block;
    CUstream stream = nullptr;
    CUmemGenericAllocationHandle physical = 0;
};

/// For a call that is beginning. Releases count by then, since another thread may be given the address before
/// they return.
DeviceCall readDeviceRelease(CUpti_CallbackId id, const void* parameters);
/// For a call that has succeeded.
DeviceCall readDeviceCall(CUpti_CallbackId id, const void* parameters);

}  // namespace slicescope::agent
