#pragma once

#include <unordered_map>

#include "collector/agent/driver.h"
#include "collector/agent/memory/memory_calls.h"

namespace slicescope::agent {

/// Reads what a launch that has succeeded was given. The driver tells sizes and no types, so any aligned
/// word may be a pointer, also within a struct.
class LaunchArguments {
public:
    explicit LaunchArguments(const Driver& driver);

    /// The words that could be addresses, until the next call. Null if the arguments cannot be read.
    const std::vector<std::uint64_t>* read(const LaunchCall& launch, const char* kernelName);
    /// Whether the launch only went into a graph that is being captured.
    bool isCaptured(CUstream stream) const;
    /// The handles of unloaded functions are used again.
    void forgetFunctions() { layouts_.clear(); }

private:
    using Sizes = std::optional<std::vector<std::size_t>>;
    struct Layout {
        std::string kernelName;
        Sizes sizes;
    };

    const Sizes& sizesOf(CUfunction function, const char* kernelName);
    bool readBuffer(void** extra);
    void readWords(const void* data, std::size_t bytes);

    /// Null before CUDA 12.4.
    decltype(&cuFuncGetParamInfo) getOfFunction_ = nullptr;
    decltype(&cuKernelGetParamInfo) getOfKernel_ = nullptr;
    decltype(&cuStreamIsCapturing) getCaptureStatus_;
    std::unordered_map<CUfunction, Layout> layouts_;
    std::vector<std::uint64_t> words_;
};

}  // namespace slicescope::agent
