#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace slicescope::agent {

/// Names the place from which the calling thread entered CUDA.
class CallSites {
public:
    /// Takes CUPTI's handle, since a copy that was passed into a container has no name to know it by.
    explicit CallSites(void* cupti = nullptr);

    struct Site {
        /// Mangled, or `module+0x1f0`; empty if the stack cannot be read.
        std::string function;
        /// The name of the file that holds it.
        std::string library;
    };

    /// It takes the dynamic loader's lock, so the caller must hold none. The result lives as long as this.
    const Site& here();
    /// The function in two steps, of which the second is the slow one, and any thread can take it.
    static std::vector<std::uintptr_t> callers();
    std::string nameOf(const std::vector<std::uintptr_t>& callers);

private:
    /// Empty for a frame of CUDA, CUPTI or the agent.
    const Site& siteAt(std::uintptr_t address);

    const void* cuptiModule_ = nullptr;
    std::mutex mutex_;
    std::unordered_map<std::uintptr_t, Site> sites_;
};

}  // namespace slicescope::agent
