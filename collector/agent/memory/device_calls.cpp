#include "collector/agent/memory/device_calls.h"

#include <algorithm>

#define CALL(function) CUPTI_DRIVER_TRACE_CBID_##function

namespace slicescope::agent {
namespace {

using Effect = DeviceCall::Kind;

template <class Parameters>
const Parameters& given(const void* parameters) {
    return *static_cast<const Parameters*>(parameters);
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
            DeviceMemory::Type::Array};
}

DeviceCall onDevice(Effect effect, int device) {
    return {effect, {.device = static_cast<std::uint32_t>(device)}};
}

}  // namespace

DeviceCall readDeviceRelease(CUpti_CallbackId id, const void* parameters) {
    switch (id) {
        case CALL(cuMemFree_v2): return {Effect::Release, {given<cuMemFree_v2_params>(parameters).dptr, 1}};
        case CALL(cuMemFreeAsync):
        case CALL(cuMemFreeAsync_ptsz): {
            const auto& asked = given<cuMemFreeAsync_params>(parameters);
            return {Effect::ReleaseInStream, {asked.dptr, 1}, asked.hStream};
        }
        case CALL(cuMemUnmap): {
            const auto& asked = given<cuMemUnmap_params>(parameters);
            return {Effect::Release, {asked.ptr, asked.size}};
        }
        case CALL(cuArrayDestroy):
            return {Effect::Release,
                    {reinterpret_cast<std::uintptr_t>(given<cuArrayDestroy_params>(parameters).hArray), 1}};
        case CALL(cuMemPoolDestroy):
            return {Effect::DestroyPool, {.pool = given<cuMemPoolDestroy_params>(parameters).pool}};
        default: return {};
    }
}

DeviceCall readDeviceCall(CUpti_CallbackId id, const void* parameters) {
    switch (id) {
        case CALL(cuMemAlloc_v2): {
            const auto& asked = given<cuMemAlloc_v2_params>(parameters);
            return {Effect::Allocate, {*asked.dptr, asked.bytesize}};
        }
        case CALL(cuMemAllocPitch_v2): {
            const auto& asked = given<cuMemAllocPitch_v2_params>(parameters);
            return {Effect::Allocate, {*asked.dptr, *asked.pPitch * asked.Height}};
        }
        case CALL(cuMemAllocManaged): {
            const auto& asked = given<cuMemAllocManaged_params>(parameters);
            return {Effect::Allocate, {*asked.dptr, asked.bytesize, DeviceMemory::Type::Managed}};
        }
        case CALL(cuMemAllocAsync):
        case CALL(cuMemAllocAsync_ptsz): {
            const auto& asked = given<cuMemAllocAsync_params>(parameters);
            return {Effect::AllocateInStream, {*asked.dptr, asked.bytesize}, asked.hStream};
        }
        case CALL(cuMemAllocFromPoolAsync):
        case CALL(cuMemAllocFromPoolAsync_ptsz): {
            const auto& asked = given<cuMemAllocFromPoolAsync_params>(parameters);
            return {Effect::AllocateInStream, {*asked.dptr, asked.bytesize}, asked.hStream};
        }
        case CALL(cuArrayCreate_v2): {
            const auto& asked = given<cuArrayCreate_v2_params>(parameters);
            return {Effect::Allocate, arrayOf(*asked.pHandle, *asked.pAllocateArray, 1)};
        }
        case CALL(cuArray3DCreate_v2): {
            const auto& asked = given<cuArray3DCreate_v2_params>(parameters);
            const CUDA_ARRAY3D_DESCRIPTOR& array = *asked.pAllocateArray;
            const bool hasMemory = (array.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) == 0;
            return {hasMemory ? Effect::Allocate : Effect::Other,
                    arrayOf(*asked.pHandle, array, array.Depth)};
        }
        case CALL(cuMemCreate): {
            const auto& asked = given<cuMemCreate_params>(parameters);
            DeviceCall call{.kind = Effect::CreatePhysical, .physical = *asked.handle};
            if (asked.prop->location.type == CU_MEM_LOCATION_TYPE_DEVICE) {
                call.block.device = static_cast<std::uint32_t>(asked.prop->location.id);
            }
            return call;
        }
        case CALL(cuMemMap): {
            const auto& asked = given<cuMemMap_params>(parameters);
            return {Effect::MapPhysical, {asked.ptr, asked.size}, nullptr, asked.handle};
        }
        case CALL(cuMemPoolTrimTo): return {Effect::TrimPool};
        case CALL(cuCtxDestroy_v2): return {Effect::DestroyContext};
        case CALL(cuDevicePrimaryCtxReset):
        case CALL(cuDevicePrimaryCtxReset_v2):
            return onDevice(Effect::ResetDevice, given<cuDevicePrimaryCtxReset_v2_params>(parameters).dev);
        case CALL(cuDevicePrimaryCtxRelease):
        case CALL(cuDevicePrimaryCtxRelease_v2):
            return onDevice(Effect::ReleaseDevice,
                            given<cuDevicePrimaryCtxRelease_v2_params>(parameters).dev);
        default: return {};
    }
}

}  // namespace slicescope::agent

#undef CALL
