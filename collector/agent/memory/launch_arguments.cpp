#include "collector/agent/memory/launch_arguments.h"

#include <cstring>

namespace slicescope::agent {
namespace {

constexpr int kDriverWithParameterSizes = 12040;
/// CUDA's limit on a kernel's parameters.
constexpr std::size_t kMaxArgumentBytes = std::size_t{32} << 10;
/// Linux maps nothing for a program outside these two, so other words are no pointers.
constexpr std::uint64_t kLowestAddress = std::uint64_t{1} << 16;
constexpr std::uint64_t kAddressLimit = std::uint64_t{1} << 56;

template <class Handle>
std::optional<std::vector<std::size_t>> askSizes(CUresult (*get)(Handle, std::size_t, std::size_t*,
                                                                 std::size_t*),
                                                 CUfunction function) {
    std::vector<std::size_t> sizes;
    while (get != nullptr && sizes.size() < kMaxArgumentBytes) {
        std::size_t offset = 0;
        std::size_t size = 0;
        const CUresult result = get(reinterpret_cast<Handle>(function), sizes.size(), &offset, &size);
        if (result != CUDA_SUCCESS) {
            // That is the answer for the index after the last.
            return result == CUDA_ERROR_INVALID_VALUE ? std::optional(sizes) : std::nullopt;
        }
        sizes.push_back(size);
    }
    return std::nullopt;
}

}  // namespace

LaunchArguments::LaunchArguments(const Driver& driver)
    : getCaptureStatus_(Symbol(driver.library(), "cuStreamIsCapturing")) {
    if (driver.version() >= kDriverWithParameterSizes) {
        getOfFunction_ = Symbol(driver.library(), "cuFuncGetParamInfo");
        getOfKernel_ = Symbol(driver.library(), "cuKernelGetParamInfo");
    }
}

const std::vector<std::uint64_t>* LaunchArguments::read(const LaunchCall& launch, const char* kernelName) {
    words_.clear();
    if (launch.function == nullptr) {
        return nullptr;
    }
    if (launch.parameters == nullptr) {
        return launch.extra == nullptr || readBuffer(launch.extra) ? &words_ : nullptr;
    }
    const Sizes& sizes = sizesOf(launch.function, kernelName != nullptr ? kernelName : "");
    if (!sizes) {
        return nullptr;
    }
    for (std::size_t index = 0; index < sizes->size(); ++index) {
        readWords(launch.parameters[index], (*sizes)[index]);
    }
    return &words_;
}

bool LaunchArguments::isCaptured(CUstream stream) const {
    // The legacy stream cannot be captured.
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return stream != nullptr && stream != CU_STREAM_LEGACY && getCaptureStatus_ != nullptr &&
           getCaptureStatus_(stream, &status) == CUDA_SUCCESS && status != CU_STREAM_CAPTURE_STATUS_NONE;
}

const LaunchArguments::Sizes& LaunchArguments::sizesOf(CUfunction function, const char* kernelName) {
    const auto [entry, isNew] = layouts_.try_emplace(function);
    Layout& layout = entry->second;
    // The name guards against an unloading that we did not hear of: wrong sizes would read wild pointers.
    if (isNew || layout.kernelName != kernelName) {
        // A launch takes either kind of handle.
        layout = {kernelName, askSizes(getOfFunction_, function)};
        if (!layout.sizes || layout.sizes->empty()) {
            if (Sizes ofKernel = askSizes(getOfKernel_, function)) {
                layout.sizes = std::move(ofKernel);
            }
        }
    }
    return layout.sizes;
}

bool LaunchArguments::readBuffer(void** extra) {
    const void* buffer = nullptr;
    const std::size_t* bytes = nullptr;
    for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
            buffer = extra[1];
        } else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) {
            bytes = static_cast<const std::size_t*>(extra[1]);
        } else {
            return false;
        }
    }
    if (buffer == nullptr || bytes == nullptr) {
        return false;
    }
    readWords(buffer, *bytes);
    return true;
}

void LaunchArguments::readWords(const void* data, std::size_t bytes) {
    std::uint64_t word = 0;
    for (std::size_t offset = 0; offset + sizeof word <= std::min(bytes, kMaxArgumentBytes);
         offset += sizeof word) {
        std::memcpy(&word, static_cast<const char*>(data) + offset, sizeof word);
        if (word >= kLowestAddress && word < kAddressLimit) {
            words_.push_back(word);
        }
    }
}

}  // namespace slicescope::agent
