#include "collector/agent/memory/allocation_finder.h"

#include <algorithm>
#include <array>

#include "collector/platform/mappings.h"

namespace slicescope::agent {
namespace {

/// These two bound the calls to the driver, for which the program waits.
constexpr std::size_t kMaxMisses = 16'384;
constexpr int kMaxScanQuestions = 32'768;
/// The driver packs small allocations into blocks, at this alignment.
constexpr std::uint64_t kAlignment = 512;
constexpr std::uint64_t kBlockBytes = std::uint64_t{2} << 20;

bool isOfDriver(const Mapping& mapping) {
    return std::ranges::any_of(std::array{"nvidia-uvm", "nvmap", "dmabuf"}, [&](const char* name) {
        return mapping.path.find(name) != std::string::npos;
    });
}

}  // namespace

std::optional<SharedRange> AllocationFinder::rangeAt(std::uint64_t address) const {
    unsigned type = 0;
    unsigned isManaged = 0;
    std::uint64_t start = 0;
    std::uint64_t bytes = 0;
    std::uint64_t onHost = 0;
    std::uint64_t onDevice = 0;
    std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                          CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                          CU_POINTER_ATTRIBUTE_HOST_POINTER,     CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
    std::array<void*, attributes.size()> values{&type, &isManaged, &start, &bytes, &onHost, &onDevice};
    if (getAttributes_ == nullptr ||
        getAttributes_(attributes.size(), attributes.data(), values.data(), address) != CUDA_SUCCESS ||
        (isManaged == 0 && type != CU_MEMORYTYPE_HOST)) {
        return std::nullopt;
    }
    onHost = onHost != 0 ? onHost : address;
    onDevice = onDevice != 0 ? onDevice : address;
    const std::uint64_t offset = onHost - start < bytes ? onHost - start : onDevice - start;
    if (offset >= bytes) {
        return std::nullopt;
    }
    return SharedRange{onHost - offset, bytes, onDevice - offset, isManaged != 0};
}

std::optional<SharedRange> AllocationFinder::tryWord(std::uint64_t word) {
    if (misses_.size() >= kMaxMisses || misses_.contains(word)) {
        return std::nullopt;
    }
    const std::optional<SharedRange> range = rangeAt(word);
    if (!range) {
        misses_.insert(word);
    }
    return range;
}

std::vector<SharedRange> AllocationFinder::findManaged() const {
    constexpr std::uint64_t kStride = 4096;
    std::vector<SharedRange> found;
    int questionsLeft = kMaxScanQuestions;
    for (const Mapping& mapping : mappingsOf("/proc/self")) {
        if (!mapping.shared) {
            continue;
        }
        // Freed allocations leave holes in a block, which are worth crossing only in the driver's mappings.
        std::uint64_t limit = mapping.start + (isOfDriver(mapping) ? kBlockBytes : 1);
        std::uint64_t address = mapping.start;
        while (address < std::min(limit, mapping.end) && questionsLeft-- > 0) {
            const std::optional<SharedRange> range = rangeAt(address);
            if (!range || !range->isManaged) {
                address += kStride;
                continue;
            }
            found.push_back(*range);
            address = (std::max(address + 1, range->address + range->bytes) + kAlignment - 1) / kAlignment *
                      kAlignment;
            limit = address + kBlockBytes;
        }
    }
    return found;
}

}  // namespace slicescope::agent
