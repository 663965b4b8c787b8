// A stand-in for libcuda that runs the memory probe's kernel on the CPU, by a Tegra's rules: work runs only
// at the sync, and until then the CPU has no access to managed memory that is not attached to the host.
//
// STAND_IN_MANAGED, STAND_IN_MAPPED and STAND_IN_CONCURRENT set the attributes. Allocating managed
// memory ends the process if there is none, and with the fault `forbid_managed`. STAND_IN_FREE_MIB
// is the free memory, and STAND_IN_US_PER_MIB what globally attached memory adds to a launch. The other
// faults are `stale`, which loses a word of each result, and `no_pinned`.

#include <cuda.h>
#include <sys/mman.h>

#include <chrono>
#include <cstring>
#include <functional>
#include <map>
#include <thread>
#include <vector>

#include "collector/probe/kernel.h"
#include "tests/doubles/settings.h"

using slicescope::stand_in::hasFault;
using slicescope::stand_in::setting;

namespace {

constexpr unsigned kNotManaged = 0;

struct Allocation {
    std::size_t bytes = 0;
    unsigned attachment = kNotManaged;
};

std::map<CUdeviceptr, Allocation> allocations;
std::vector<std::function<CUresult()>> queue;

void* pointerTo(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

CUresult allocate(CUdeviceptr* address, Allocation allocation) {
    *address = reinterpret_cast<CUdeviceptr>(
        mmap(nullptr, allocation.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    allocations[*address] = allocation;
    return CUDA_SUCCESS;
}

void protect(unsigned attachment, int access) {
    for (const auto& [address, allocation] : allocations) {
        if (allocation.attachment == attachment) {
            mprotect(pointerTo(address), allocation.bytes, access);
        }
    }
}

CUresult enqueueCopy(void* to, const void* from, std::size_t bytes) {
    queue.emplace_back([=] {
        std::memcpy(to, from, bytes);
        return CUDA_SUCCESS;
    });
    return CUDA_SUCCESS;
}

CUresult runKernel(CUdeviceptr address, std::uint64_t count, CUdeviceptr launchTimes) {
    if (count > 0 && allocations.at(address).attachment == CU_MEM_ATTACH_HOST) {
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    auto* const words = static_cast<std::uint32_t*>(pointerTo(address));
    for (std::uint64_t index = hasFault("stale") ? 1 : 0; index < count; ++index) {
        words[index] = slicescope::probe::rewritten(words[index]);
    }
    // By its own clock, it takes a nanosecond a word.
    auto& times = *static_cast<slicescope::probe::LaunchTimes*>(pointerTo(launchTimes));
    times = {std::min<std::int64_t>(times.first, 1000),
             std::max(times.last, 1000 + static_cast<std::int64_t>(count))};
    return CUDA_SUCCESS;
}

}  // namespace

CUresult cuGetErrorString(CUresult, const char** pStr) {
    *pStr = "stand-in failure";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
    std::strncpy(name, "Stand-in Tegra", length);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice) {
    switch (attrib) {
        case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY: *pi = setting("STAND_IN_MANAGED", 1); break;
        case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY: *pi = setting("STAND_IN_MAPPED", 1); break;
        case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS: *pi = setting("STAND_IN_CONCURRENT", 0); break;
        default: return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
    *free = *total = static_cast<std::size_t>(setting("STAND_IN_FREE_MIB", 8)) << 20U;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) { return allocate(address, {bytes}); }

CUresult cuMemAllocManaged(CUdeviceptr* dptr, std::size_t bytesize, unsigned flags) {
    if (setting("STAND_IN_MANAGED", 1) == 0 || hasFault("forbid_managed")) {
        std::_Exit(1);
    }
    return allocate(dptr, {bytesize, flags});
}

CUresult cuMemHostAlloc(void** pp, std::size_t bytesize, unsigned) {
    if (hasFault("no_pinned")) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    CUdeviceptr address = 0;
    allocate(&address, {bytesize});
    *pp = pointerTo(address);
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned) {
    *address = reinterpret_cast<CUdeviceptr>(pointer);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
    munmap(pointerTo(address), allocations.at(address).bytes);
    allocations.erase(address);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void* pointer) { return cuMemFree(reinterpret_cast<CUdeviceptr>(pointer)); }

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream) {
    return enqueueCopy(pointerTo(to), from, bytes);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream) {
    return enqueueCopy(to, pointerTo(from), bytes);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t bytes) {
    enqueueCopy(pointerTo(to), from, bytes);
    return cuStreamSynchronize(nullptr);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t bytes) {
    enqueueCopy(to, pointerTo(from), bytes);
    return cuStreamSynchronize(nullptr);
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
    *stream = reinterpret_cast<CUstream>(&queue);
    return CUDA_SUCCESS;
}

CUresult cuStreamAttachMemAsync(CUstream hStream, CUdeviceptr dptr, std::size_t, unsigned flags) {
    if (hStream == nullptr || allocations.at(dptr).attachment == kNotManaged) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    mprotect(pointerTo(dptr), allocations.at(dptr).bytes, PROT_NONE);
    queue.emplace_back([=] {
        allocations.at(dptr).attachment = flags;
        mprotect(pointerTo(dptr), allocations.at(dptr).bytes, PROT_READ | PROT_WRITE);
        return CUDA_SUCCESS;
    });
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        CUstream, void** kernelParams, void**) {
    protect(CU_MEM_ATTACH_GLOBAL, PROT_NONE);
    for (const auto& [address, allocation] : allocations) {
        if (allocation.attachment == CU_MEM_ATTACH_GLOBAL) {
            std::this_thread::sleep_for(
                std::chrono::microseconds(setting("STAND_IN_US_PER_MIB", 0) * (allocation.bytes >> 20U)));
        }
    }
    std::array<std::uint64_t, 3> values{};
    for (std::size_t index = 0; index < values.size(); ++index) {
        std::memcpy(&values[index], kernelParams[index], sizeof(std::uint64_t));
    }
    queue.emplace_back([=] { return runKernel(values[0], values[1], values[2]); });
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream) {
    protect(CU_MEM_ATTACH_GLOBAL, PROT_READ | PROT_WRITE);
    CUresult result = CUDA_SUCCESS;
    for (const auto& work : queue) {
        result = result == CUDA_SUCCESS ? work() : result;
    }
    queue.clear();
    return result;
}

// Calls whose results the probe only passes back.
CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice*, int) { return CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext*, CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuModuleLoadData(CUmodule*, const void*) { return CUDA_SUCCESS; }
CUresult cuModuleGetFunction(CUfunction*, CUmodule, const char*) { return CUDA_SUCCESS; }

// Calls that must exist, but that it can do without.
CUresult cuDriverGetVersion(int*) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuDeviceGetUuid(CUuuid*, CUdevice) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuDeviceTotalMem(std::size_t*, CUdevice) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuFuncGetAttribute(int*, CUfunction_attribute, CUfunction) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuEventCreate(CUevent*, unsigned) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuEventRecord(CUevent, CUstream) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuEventSynchronize(CUevent) { return CUDA_ERROR_NOT_SUPPORTED; }
