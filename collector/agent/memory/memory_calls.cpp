#include "collector/agent/memory/memory_calls.h"

#include <algorithm>
#include <array>

#define ID(function) CUPTI_DRIVER_TRACE_CBID_##function

namespace slicescope::agent {
namespace {

using Kind = MemoryEvent::Kind;
using Detail = MemoryEvent::Detail;
using Role = MemoryRole;

// An id means the same function in every release of CUPTI.
constexpr auto kCallbacks = std::to_array<MemoryCallback>({
    {ID(cuLaunchKernel), Role::Launch},
    {ID(cuLaunchKernel_ptsz), Role::Launch, true},
    {ID(cuLaunchKernelEx), Role::Launch},
    {ID(cuLaunchKernelEx_ptsz), Role::Launch, true},
    {ID(cuLaunchCooperativeKernel), Role::Launch},
    {ID(cuLaunchCooperativeKernel_ptsz), Role::Launch, true},
    {ID(cuGraphLaunch), Role::GraphLaunch},
    {ID(cuGraphLaunch_ptsz), Role::GraphLaunch, true},
    {ID(cuDevicePrimaryCtxRetain), Role::ContextCreation},
    {ID(cuCtxCreate_v2), Role::ContextCreation},
    {ID(cuCtxCreate_v3), Role::ContextCreation},
    {ID(cuCtxCreate_v4), Role::ContextCreation},
    {ID(cuMemAllocManaged), Role::Allocation},
    {ID(cuMemHostAlloc), Role::Allocation},
    {ID(cuMemAllocHost_v2), Role::Allocation},
    {ID(cuMemHostRegister_v2), Role::Allocation},
    {ID(cuMemFree_v2), Role::Release},
    {ID(cuMemFreeHost), Role::Release},
    {ID(cuMemHostUnregister), Role::Release},
    {ID(cuStreamAttachMemAsync), Role::Hint},
    {ID(cuStreamAttachMemAsync_ptsz), Role::Hint, true},
    {ID(cuMemPrefetchAsync), Role::Hint},
    {ID(cuMemPrefetchAsync_ptsz), Role::Hint, true},
    {ID(cuMemPrefetchAsync_v2), Role::Hint},
    {ID(cuMemPrefetchAsync_v2_ptsz), Role::Hint, true},
    {ID(cuMemPrefetchBatchAsync), Role::Hint},
    {ID(cuMemPrefetchBatchAsync_ptsz), Role::Hint, true},
    {ID(cuMemAdvise), Role::Hint},
    {ID(cuMemAdvise_v2), Role::Hint},
    {ID(cuModuleUnload), Role::Unloading},
    {ID(cuLibraryUnload), Role::Unloading},
    {ID(cuCtxDestroy_v2), Role::Unloading},
    {ID(cuDevicePrimaryCtxReset), Role::Unloading},
    {ID(cuDevicePrimaryCtxReset_v2), Role::Unloading},
    {ID(cuDevicePrimaryCtxRelease), Role::Unloading},
    {ID(cuDevicePrimaryCtxRelease_v2), Role::Unloading},
    {ID(cuMemAlloc_v2), Role::OnDevice},
    {ID(cuMemAllocPitch_v2), Role::OnDevice},
    {ID(cuMemAllocAsync), Role::OnDevice},
    {ID(cuMemAllocAsync_ptsz), Role::OnDevice, true},
    {ID(cuMemAllocFromPoolAsync), Role::OnDevice},
    {ID(cuMemAllocFromPoolAsync_ptsz), Role::OnDevice, true},
    {ID(cuMemFreeAsync), Role::OnDevice},
    {ID(cuMemFreeAsync_ptsz), Role::OnDevice, true},
    {ID(cuMemPoolTrimTo), Role::OnDevice},
    {ID(cuMemPoolDestroy), Role::OnDevice},
    {ID(cuMemCreate), Role::OnDevice},
    {ID(cuMemMap), Role::OnDevice},
    {ID(cuMemUnmap), Role::OnDevice},
    {ID(cuArrayCreate_v2), Role::OnDevice},
    {ID(cuArray3DCreate_v2), Role::OnDevice},
    {ID(cuArrayDestroy), Role::OnDevice},
});

std::uint64_t numberOf(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

std::uint32_t deviceOf(CUdevice device) { return device < 0 ? kNone : static_cast<std::uint32_t>(device); }

std::uint32_t deviceOf(const CUmemLocation& location) {
    return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? deviceOf(location.id) : kNone;
}

Detail attachmentOf(unsigned flags) {
    switch (flags) {
        case CU_MEM_ATTACH_GLOBAL: return Detail::AttachGlobal;
        case CU_MEM_ATTACH_HOST: return Detail::AttachHost;
        case CU_MEM_ATTACH_SINGLE: return Detail::AttachStream;
        default: return Detail::Unknown;
    }
}

MemoryCall hostAllocation(Detail detail, const void* address, std::size_t bytes, bool isMapped) {
    return {Kind::Allocation, detail, numberOf(address), bytes, kNone, nullptr, Detail::Unknown, !isMapped};
}

MemoryCall advice(CUdeviceptr address, std::size_t bytes, CUmem_advise given, std::uint32_t device) {
    if (given < CU_MEM_ADVISE_SET_READ_MOSTLY || given > CU_MEM_ADVISE_UNSET_ACCESSED_BY) {
        return {Kind::Advice, Detail::Unknown, address, bytes};
    }
    const int detail = static_cast<int>(Detail::SetReadMostly) + (given - CU_MEM_ADVISE_SET_READ_MOSTLY);
    const bool namesPlace =
        given == CU_MEM_ADVISE_SET_PREFERRED_LOCATION || given >= CU_MEM_ADVISE_SET_ACCESSED_BY;
    return {Kind::Advice, static_cast<Detail>(detail), address, bytes, namesPlace ? device : kNone};
}

std::vector<MemoryCall> prefetches(const cuMemPrefetchBatchAsync_params& batch) {
    std::vector<MemoryCall> calls;
    std::size_t place = 0;
    for (std::size_t index = 0; index < batch.count && place < batch.numPrefetchLocs; ++index) {
        while (place + 1 < batch.numPrefetchLocs && batch.prefetchLocIdxs[place + 1] <= index) {
            ++place;
        }
        calls.push_back({Kind::Prefetch, Detail::Unknown, batch.dptrs[index], batch.sizes[index],
                         deviceOf(batch.prefetchLocs[place]), batch.hStream});
    }
    return calls;
}

template <class Parameters>
const Parameters& as(const void* parameters) {
    return *static_cast<const Parameters*>(parameters);
}

}  // namespace

std::span<const MemoryCallback> memoryCallbacks() { return kCallbacks; }

MemoryCallback memoryCallbackOf(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API) {
        return {};
    }
    const auto* const found = std::ranges::find(kCallbacks, id, &MemoryCallback::id);
    return found != kCallbacks.end() ? *found : MemoryCallback{};
}

bool takesEffect(const MemoryCallback& callback, const CUpti_CallbackData& call) {
    if (callback.role == MemoryRole::Release) {
        return call.callbackSite == CUPTI_API_ENTER;
    }
    return call.callbackSite == CUPTI_API_EXIT &&
           *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS;
}

CUstream streamMeant(CUstream given, const MemoryCallback& callback) {
    return given == nullptr && callback.isPerThread ? CU_STREAM_PER_THREAD : given;
}

std::vector<MemoryCall> readMemoryCall(CUpti_CallbackId id, const void* parameters) {
    switch (id) {
        case ID(cuMemAllocManaged): {
            const auto& call = as<cuMemAllocManaged_params>(parameters);
            return {{Kind::Allocation, Detail::Managed, *call.dptr, call.bytesize, kNone, nullptr,
                     attachmentOf(call.flags)}};
        }
        case ID(cuMemHostAlloc): {
            const auto& call = as<cuMemHostAlloc_params>(parameters);
            return {hostAllocation(Detail::Mapped, *call.pp, call.bytesize,
                                   (call.Flags & CU_MEMHOSTALLOC_DEVICEMAP) != 0)};
        }
        case ID(cuMemAllocHost_v2): {
            const auto& call = as<cuMemAllocHost_v2_params>(parameters);
            return {hostAllocation(Detail::Mapped, *call.pp, call.bytesize, false)};
        }
        case ID(cuMemHostRegister_v2): {
            const auto& call = as<cuMemHostRegister_v2_params>(parameters);
            return {hostAllocation(Detail::Registered, call.p, call.bytesize,
                                   (call.Flags & CU_MEMHOSTREGISTER_DEVICEMAP) != 0)};
        }
        case ID(cuMemFree_v2): return {{Kind::Release, {}, as<cuMemFree_v2_params>(parameters).dptr}};
        case ID(cuMemFreeHost):
        case ID(cuMemHostUnregister):
            return {{Kind::Release, {}, numberOf(as<cuMemFreeHost_params>(parameters).p)}};
        case ID(cuStreamAttachMemAsync):
        case ID(cuStreamAttachMemAsync_ptsz): {
            const auto& call = as<cuStreamAttachMemAsync_params>(parameters);
            return {{Kind::Attach, attachmentOf(call.flags), call.dptr, call.length, kNone, call.hStream}};
        }
        case ID(cuMemPrefetchAsync):
        case ID(cuMemPrefetchAsync_ptsz): {
            const auto& call = as<cuMemPrefetchAsync_params>(parameters);
            return {{Kind::Prefetch, {}, call.devPtr, call.count, deviceOf(call.dstDevice), call.hStream}};
        }
        case ID(cuMemPrefetchAsync_v2):
        case ID(cuMemPrefetchAsync_v2_ptsz): {
            const auto& call = as<cuMemPrefetchAsync_v2_params>(parameters);
            return {{Kind::Prefetch, {}, call.devPtr, call.count, deviceOf(call.location), call.hStream}};
        }
        case ID(cuMemPrefetchBatchAsync):
        case ID(cuMemPrefetchBatchAsync_ptsz):
            return prefetches(as<cuMemPrefetchBatchAsync_params>(parameters));
        case ID(cuMemAdvise): {
            const auto& call = as<cuMemAdvise_params>(parameters);
            return {advice(call.devPtr, call.count, call.advice, deviceOf(call.device))};
        }
        case ID(cuMemAdvise_v2): {
            const auto& call = as<cuMemAdvise_v2_params>(parameters);
            return {advice(call.devPtr, call.count, call.advice, deviceOf(call.location))};
        }
        default: return {};
    }
}

LaunchCall readLaunchCall(CUpti_CallbackId id, const void* parameters) {
    switch (id) {
        case ID(cuLaunchKernel):
        case ID(cuLaunchKernel_ptsz): {
            const auto& call = as<cuLaunchKernel_params>(parameters);
            return {call.f, call.hStream, call.kernelParams, call.extra};
        }
        case ID(cuLaunchKernelEx):
        case ID(cuLaunchKernelEx_ptsz): {
            const auto& call = as<cuLaunchKernelEx_params>(parameters);
            return {call.f, call.config->hStream, call.kernelParams, call.extra};
        }
        case ID(cuLaunchCooperativeKernel):
        case ID(cuLaunchCooperativeKernel_ptsz): {
            const auto& call = as<cuLaunchCooperativeKernel_params>(parameters);
            return {call.f, call.hStream, call.kernelParams};
        }
        default: return {nullptr, as<cuGraphLaunch_params>(parameters).hStream};
    }
}

}  // namespace slicescope::agent
