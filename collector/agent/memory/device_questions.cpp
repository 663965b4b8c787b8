#include "collector/agent/memory/device_questions.h"

#include "collector/agent/clock.h"
#include "collector/platform/mappings.h"

namespace slicescope::agent {
namespace {

/// The driver maps memory in pages of this size, and packs smaller allocations into them at 512 bytes.
constexpr std::uint64_t kDevicePage = std::uint64_t{2} << 20;
constexpr std::uint64_t kDeviceAlignment = 512;
/// An attach waits for the search, though the program does not.
constexpr Nanos kLongestSearch = 500'000'000;

constexpr std::uint64_t nextMultiple(std::uint64_t address, std::uint64_t step) {
    return (address + step - 1) / step * step;
}

template <class... Values>
bool askDriver(decltype(&cuPointerGetAttributes) getAttributes, std::uint64_t address,
               std::array<CUpointer_attribute, sizeof...(Values)> attributes, Values&... values) {
    std::array<void*, sizeof...(Values)> places{static_cast<void*>(&values)...};
    return getAttributes != nullptr &&
           getAttributes(places.size(), attributes.data(), places.data(), address) == CUDA_SUCCESS;
}

}  // namespace

bool DeviceQuestions::isMapped(std::uint64_t address) const {
    unsigned type = 0;
    return askDriver(getAttributes_, address, {CU_POINTER_ATTRIBUTE_MEMORY_TYPE}, type) && type != 0;
}

std::optional<DeviceBlock> DeviceQuestions::blockAt(std::uint64_t address) const {
    DeviceBlock block;
    unsigned type = 0;
    unsigned isManaged = 0;
    if (!askDriver(getAttributes_, address,
                   {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                    CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL},
                   type, isManaged, block.address, block.bytes, block.device) ||
        (type != CU_MEMORYTYPE_DEVICE && isManaged == 0) || address - block.address >= block.bytes) {
        return std::nullopt;
    }
    // Each of the newer attributes is asked for alone, since an older driver refuses the whole question.
    askDriver(getAttributes_, address, {CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE}, block.pool);
    if (isManaged != 0 || block.pool != nullptr) {
        block.type = block.pool != nullptr ? DeviceMemory::Type::Pooled : DeviceMemory::Type::Managed;
        return block;
    }
    // Of memory that the program maps by itself, the range is all that it has reserved.
    DeviceBlock mapped = block;
    if (!askDriver(getAttributes_, address,
                   {CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, CU_POINTER_ATTRIBUTE_MAPPING_SIZE},
                   mapped.address, mapped.bytes) &&
        !isMapped(block.address + block.bytes - 1)) {
        mapped.address = address / kDevicePage * kDevicePage;
        mapped.bytes = kDevicePage;
    }
    return mapped.bytes < block.bytes && address - mapped.address < mapped.bytes ? mapped : block;
}

bool DeviceQuestions::findAll(std::vector<DeviceBlock>& found) const {
    const Nanos deadline = readClock(CLOCK_MONOTONIC) + kLongestSearch;
    std::uint64_t address = 0;
    for (const Mapping& mapping : mappingsOf("/proc/self")) {
        // The driver keeps a GPU's addresses from the CPU, or else shares the memory with it.
        if (!mapping.shared && (mapping.writable || !mapping.path.empty())) {
            continue;
        }
        address = std::max(address, mapping.start);
        while (address < mapping.end) {
            if (readClock(CLOCK_MONOTONIC) > deadline) {
                return false;
            }
            const std::optional<DeviceBlock> block = blockAt(address);
            if (block) {
                found.push_back(*block);
            }
            address = block ? nextMultiple(block->address + block->bytes, kDeviceAlignment)
                            : std::min(mapping.end, nextMultiple(address + 1, kDevicePage));
        }
    }
    return true;
}

std::optional<std::uint64_t> DeviceQuestions::reservedIn(CUmemoryPool pool) const {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (getPoolAttribute_ == nullptr || exchangeCaptureMode_(&mode) != CUDA_SUCCESS) {
        return std::nullopt;
    }
    cuuint64_t bytes = 0;
    const CUresult result = getPoolAttribute_(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &bytes);
    exchangeCaptureMode_(&mode);
    return result == CUDA_SUCCESS ? std::optional(bytes) : std::nullopt;
}

bool DeviceQuestions::isCaptured(CUstream stream) const {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    // The legacy stream cannot be captured, and asking about it during a capture is an error.
    return stream != nullptr && stream != CU_STREAM_LEGACY && getCaptureStatus_ != nullptr &&
           getCaptureStatus_(stream, &status) == CUDA_SUCCESS && status != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool DeviceQuestions::isPrimaryActive(CUdevice device) const {
    unsigned flags = 0;
    int isActive = 0;
    return getPrimaryState_ != nullptr && getPrimaryState_(device, &flags, &isActive) == CUDA_SUCCESS &&
           isActive != 0;
}

}  // namespace slicescope::agent
