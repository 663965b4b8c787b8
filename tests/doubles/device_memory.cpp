// The part of the stand-in driver that has device memory: plain, from a pool, mapped by the program, and
// arrays.

#include "tests/doubles/device_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "tests/doubles/operation.h"

#define TELL(name, ...) tellOf(CUPTI_DRIVER_TRACE_CBID_##name, name##_params{__VA_ARGS__})

using namespace slicescope::stand_in;

namespace {

/// A pool grows by this much.
constexpr std::size_t kPoolChunk = std::size_t{32} << 20;

struct Piece {
    std::size_t bytes = 0;
    enum class Kind { Plain, Pooled, Mapped } kind = Kind::Plain;
};

std::mutex deviceMutex;
auto& pieces = *new std::map<CUdeviceptr, Piece>;
std::size_t poolBytes = 0;
CUmemGenericAllocationHandle lastHandle = 0;

template <class Parameters>
CUresult tellOf(CUpti_CallbackId function, const Parameters& parameters) {
    standInPerform({.domain = CUPTI_CB_DOMAIN_DRIVER_API, .function = function, .parameters = &parameters});
    return CUDA_SUCCESS;
}

std::size_t pooledBytes() {
    std::size_t bytes = 0;
    for (const auto& [address, piece] : pieces) {
        bytes += piece.kind == Piece::Kind::Pooled ? piece.bytes : 0;
    }
    return bytes;
}

/// Shared with the CPU, as on a Tegra, since the probe's stand-in writes to it.
CUdeviceptr allocateOnDevice(const Piece& piece) {
    constexpr std::size_t kMostFilled = 16 << 20;
    void* const memory =
        mmap(nullptr, piece.bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    std::memset(memory, 0xEE, std::min(piece.bytes, kMostFilled));
    const std::lock_guard lock(deviceMutex);
    pieces[reinterpret_cast<CUdeviceptr>(memory)] = piece;
    poolBytes = std::max(poolBytes, (pooledBytes() + kPoolChunk - 1) / kPoolChunk * kPoolChunk);
    return reinterpret_cast<CUdeviceptr>(memory);
}

}  // namespace

bool slicescope::stand_in::describeOnDevice(CUdeviceptr address,
                                            std::span<const CUpointer_attribute> attributes, void** data) {
    const std::lock_guard lock(deviceMutex);
    auto found = pieces.upper_bound(address);
    if (found == pieces.begin() || address - std::prev(found)->first >= std::prev(found)->second.bytes) {
        return false;
    }
    const auto& [start, piece] = *--found;
    for (const CUpointer_attribute attribute : attributes) {
        const auto answer = [place = *data++](auto value) { *static_cast<decltype(value)*>(place) = value; };
        switch (attribute) {
            case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: answer(CU_MEMORYTYPE_DEVICE); break;
            case CU_POINTER_ATTRIBUTE_IS_MANAGED:
            case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: answer(0); break;
            case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
            case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR: answer(start); break;
            case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
            case CU_POINTER_ATTRIBUTE_MAPPING_SIZE: answer(piece.bytes); break;
            case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
                answer(piece.kind == Piece::Kind::Pooled ? &poolBytes : nullptr);
                break;
            default: break;
        }
    }
    return true;
}

bool slicescope::stand_in::freeOnDevice(CUdeviceptr address) {
    const std::lock_guard lock(deviceMutex);
    return pieces.erase(address) > 0;
}

void slicescope::stand_in::freePlainOnDevice() {
    const std::lock_guard lock(deviceMutex);
    std::erase_if(pieces, [](const auto& entry) { return entry.second.kind == Piece::Kind::Plain; });
}

CUresult cuMemAlloc(CUdeviceptr* dptr, std::size_t bytesize) {
    *dptr = allocateOnDevice({bytesize});
    return TELL(cuMemAlloc_v2, dptr, bytesize);
}

CUresult cuMemAllocAsync(CUdeviceptr* dptr, std::size_t bytesize, CUstream hStream) {
    *dptr = allocateOnDevice({bytesize, Piece::Kind::Pooled});
    return TELL(cuMemAllocAsync, dptr, bytesize, hStream);
}

/// The pool shrinks at once here, and really at the next sync. Neither tells anyone.
CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream hStream) {
    TELL(cuMemFreeAsync, dptr, hStream);
    freeOnDevice(dptr);
    const std::lock_guard lock(deviceMutex);
    poolBytes = pooledBytes() == 0 ? 0 : poolBytes;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attr, void* value) {
    const std::lock_guard lock(deviceMutex);
    *static_cast<cuuint64_t*>(value) = *reinterpret_cast<std::size_t*>(pool);
    return attr == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t size, const CUmemAllocationProp* prop,
                     unsigned long long flags) {
    *handle = ++lastHandle;
    return TELL(cuMemCreate, handle, size, prop, flags);
}

CUresult cuMemMap(CUdeviceptr ptr, std::size_t size, std::size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
    std::unique_lock lock(deviceMutex);
    pieces[ptr] = {size, Piece::Kind::Mapped};
    lock.unlock();
    return TELL(cuMemMap, ptr, size, offset, handle, flags);
}

CUresult cuMemUnmap(CUdeviceptr ptr, std::size_t size) {
    TELL(cuMemUnmap, ptr, size);
    const std::lock_guard lock(deviceMutex);
    pieces.erase(pieces.lower_bound(ptr), pieces.lower_bound(ptr + size));
    return CUDA_SUCCESS;
}

CUresult cuArrayCreate(CUarray* pHandle, const CUDA_ARRAY_DESCRIPTOR* pAllocateArray) {
    *pHandle = reinterpret_cast<CUarray>(new CUDA_ARRAY_DESCRIPTOR(*pAllocateArray));
    return TELL(cuArrayCreate_v2, pHandle, pAllocateArray);
}
