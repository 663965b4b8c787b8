// The part of the stand-in driver that has managed and mapped memory. With STAND_IN_TEGRA, each launch takes
// the CPU's pages of managed memory away, so its faults are real. Without, CUPTI is told of migrations.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "tests/doubles/device_memory.h"
#include "tests/doubles/operation.h"
#include "tests/doubles/settings.h"

#define COUNTER(name) CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_##name

using namespace slicescope::stand_in;

namespace {

/// Kernels see registered memory at another address, as on a Tegra.
constexpr CUdeviceptr kRegisteredShift = CUdeviceptr{1} << 50;
constexpr std::uint32_t kCpu = 0xFFFFFFFF;

struct Block {
    std::size_t bytes = 0;
    bool isManaged = false;
    CUdeviceptr shift = 0;
    unsigned attachment = 0;
    /// What the CPU has written since the last launch.
    std::size_t dirtyBytes = 0;
};

std::mutex mutex;
std::map<CUdeviceptr, Block>& blocks = *new std::map<CUdeviceptr, Block>;

template <class Parameters>
CUresult tell(CUpti_CallbackId function, const Parameters& parameters) {
    standInPerform({.domain = CUPTI_CB_DOMAIN_DRIVER_API, .function = function, .parameters = &parameters});
    return CUDA_SUCCESS;
}

void count(CUpti_ActivityUnifiedMemoryCounterKind kind, CUdeviceptr address, std::uint64_t value,
           std::uint64_t nanoseconds, std::uint32_t flags) {
    const bool isToGpu = kind == COUNTER(BYTES_TRANSFER_HTOD) || kind == COUNTER(REMOTE_MAP);
    const CUpti_ActivityUnifiedMemoryCounter3 record{CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER,
                                                     kind,
                                                     value,
                                                     0,
                                                     nanoseconds,
                                                     address,
                                                     isToGpu ? kCpu : 0,
                                                     isToGpu ? 0 : kCpu,
                                                     0,
                                                     0,
                                                     flags};
    standInPerform({.effect = Operation::Effect::CountMemory, .counter = &record});
}

CUdeviceptr add(void* memory, const Block& block) {
    const std::lock_guard lock(mutex);
    return blocks.insert_or_assign(reinterpret_cast<CUdeviceptr>(memory), block).first->first;
}

void* mapShared(std::size_t bytes) {
    return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

CUresult release(CUdeviceptr address) {
    const std::lock_guard lock(mutex);
    const auto block = blocks.extract(address);
    if (block && block.mapped().shift == 0) {
        munmap(reinterpret_cast<void*>(address), block.mapped().bytes);
    }
    return block ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

auto blockAt(CUdeviceptr address) {
    return std::ranges::find_if(blocks, [address](const auto& entry) {
        return address - entry.first < entry.second.bytes ||
               address - entry.first - entry.second.shift < entry.second.bytes;
    });
}

CUresult parameterSize(const void* handle, bool isKernel, std::size_t index, std::size_t* size) {
    const auto& kernel = *static_cast<const KernelHandle*>(handle);
    if (kernel.isKernel != isKernel) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    if (index >= kernel.parameterSizes.size()) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *size = kernel.parameterSizes[index];
    return CUDA_SUCCESS;
}

}  // namespace

void slicescope::stand_in::standInLaunch(const cuLaunchKernel_params& launch) {
    std::unique_lock lock(mutex);
    const std::map<CUdeviceptr, Block> before = blocks;
    for (auto& [address, block] : blocks) {
        block.dirtyBytes = 0;
    }
    lock.unlock();
    for (const auto& [address, block] : before) {
        if (block.isManaged && block.attachment != CU_MEM_ATTACH_HOST && isTegra()) {
            madvise(reinterpret_cast<void*>(address), block.bytes, MADV_DONTNEED);
        } else if (block.dirtyBytes > 0 && !isTegra()) {
            count(COUNTER(GPU_PAGE_FAULT), address, 2, 3000, CUPTI_ACTIVITY_UNIFIED_MEMORY_ACCESS_TYPE_WRITE);
            count(COUNTER(BYTES_TRANSFER_HTOD), address, block.dirtyBytes, 2000,
                  CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_PREFETCH);
            count(COUNTER(THRASHING), address, block.dirtyBytes, 0, 1);
            count(COUNTER(THROTTLING), address, block.dirtyBytes, 500, 1);
            count(COUNTER(REMOTE_MAP), address, block.dirtyBytes, 0,
                  CUPTI_ACTIVITY_UNIFIED_MEMORY_REMOTE_MAP_CAUSE_THRASHING);
        }
    }
    standInPerform({.domain = CUPTI_CB_DOMAIN_DRIVER_API,
                    .function = CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
                    .effect = Operation::Effect::Kernels,
                    .kernelName = reinterpret_cast<const KernelHandle*>(launch.f)->name,
                    .parameters = &launch});
}

void slicescope::stand_in::standInNoteWrite(const void* address, std::size_t bytes) {
    constexpr std::uint64_t kProgramCounter = 0x401000;
    const auto start = reinterpret_cast<CUdeviceptr>(address);
    std::unique_lock lock(mutex);
    Block& block = blockAt(start)->second;
    if (block.isManaged && !isTegra()) {
        block.dirtyBytes += bytes;
        lock.unlock();
        count(COUNTER(CPU_PAGE_FAULT_COUNT), start, kProgramCounter, 0, 0);
        count(COUNTER(BYTES_TRANSFER_DTOH), start, bytes, 1000,
              CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_COHERENCE);
    }
}

CUresult cuMemAllocManaged(CUdeviceptr* dptr, std::size_t bytesize, unsigned flags) {
    *dptr = add(mapShared(bytesize), {bytesize, true, 0, flags});
    return tell(CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged, cuMemAllocManaged_params{dptr, bytesize, flags});
}

CUresult cuMemHostAlloc(void** pp, std::size_t bytesize, unsigned Flags) {
    *pp = mapShared(bytesize);
    add(*pp, {bytesize});
    return tell(CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc, cuMemHostAlloc_params{pp, bytesize, Flags});
}

CUresult cuMemHostRegister(void* p, std::size_t bytesize, unsigned Flags) {
    add(p, {bytesize, false, kRegisteredShift});
    return tell(CUPTI_DRIVER_TRACE_CBID_cuMemHostRegister_v2,
                cuMemHostRegister_v2_params{p, bytesize, Flags});
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* pdptr, void* p, unsigned /*Flags*/) {
    const std::lock_guard lock(mutex);
    *pdptr = reinterpret_cast<CUdeviceptr>(p) + blockAt(reinterpret_cast<CUdeviceptr>(p))->second.shift;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr) {
    tell(CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2, cuMemFree_v2_params{dptr});
    return freeOnDevice(dptr) ? CUDA_SUCCESS : release(dptr);
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev) {
    std::unique_lock lock(mutex);
    blocks.clear();
    freePlainOnDevice();
    standInDestroyEvents();
    lock.unlock();
    return tell(CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2, cuDevicePrimaryCtxReset_v2_params{dev});
}

CUresult cuStreamAttachMemAsync(CUstream hStream, CUdeviceptr dptr, std::size_t length, unsigned flags) {
    std::unique_lock lock(mutex);
    blocks.at(dptr).attachment = flags;
    lock.unlock();
    return tell(CUPTI_DRIVER_TRACE_CBID_cuStreamAttachMemAsync,
                cuStreamAttachMemAsync_params{hStream, dptr, length, flags});
}

CUresult cuMemPrefetchAsync(CUdeviceptr devPtr, std::size_t count, CUmemLocation location, unsigned flags,
                            CUstream hStream) {
    return tell(CUPTI_DRIVER_TRACE_CBID_cuMemPrefetchAsync_v2,
                cuMemPrefetchAsync_v2_params{devPtr, count, location, flags, hStream});
}

CUresult cuMemAdvise(CUdeviceptr devPtr, std::size_t count, CUmem_advise advice, CUmemLocation location) {
    return tell(CUPTI_DRIVER_TRACE_CBID_cuMemAdvise_v2,
                cuMemAdvise_v2_params{devPtr, count, advice, location});
}

CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute* attributes, void** data,
                                CUdeviceptr ptr) {
    if (describeOnDevice(ptr, {attributes, numAttributes}, data)) {
        return CUDA_SUCCESS;
    }
    const std::lock_guard lock(mutex);
    const auto found = blockAt(ptr);
    for (unsigned index = 0; found != blocks.end() && index < numAttributes; ++index) {
        const auto& [start, block] = *found;
        const CUdeviceptr onHost = ptr - start < block.bytes ? ptr : ptr - block.shift;
        const auto answer = [place = data[index]](auto value) {
            *static_cast<decltype(value)*>(place) = value;
        };
        switch (attributes[index]) {
            case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
                answer(block.isManaged ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST);
                break;
            case CU_POINTER_ATTRIBUTE_IS_MANAGED: answer(block.isManaged ? 1U : 0U); break;
            case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: answer(start + block.shift); break;
            case CU_POINTER_ATTRIBUTE_RANGE_SIZE: answer(block.bytes); break;
            case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: answer(0); break;
            case CU_POINTER_ATTRIBUTE_HOST_POINTER: answer(onHost); break;
            case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: answer(onHost + block.shift); break;
            default: return CUDA_ERROR_INVALID_VALUE;
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction func, std::size_t paramIndex, std::size_t* /*paramOffset*/,
                            std::size_t* paramSize) {
    return parameterSize(func, false, paramIndex, paramSize);
}

CUresult cuKernelGetParamInfo(CUkernel kernel, std::size_t paramIndex, std::size_t* /*paramOffset*/,
                              std::size_t* paramSize) {
    return parameterSize(kernel, true, paramIndex, paramSize);
}
