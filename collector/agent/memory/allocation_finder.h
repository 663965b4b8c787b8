#pragma once

#include <unordered_set>
#include <vector>

#include "collector/agent/driver.h"

namespace slicescope::agent {

/// Memory that both the CPU and the GPU can reach.
struct SharedRange {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    /// Where kernels see it. That differs for registered memory on some devices.
    std::uint64_t deviceAddress = 0;
    bool isManaged = false;
};

/// Asks the driver about allocations that were made unseen.
class AllocationFinder {
public:
    explicit AllocationFinder(const Driver& driver)
        : getAttributes_(Symbol(driver.library(), "cuPointerGetAttributes")) {}

    /// Empty unless the address lies in managed or pinned memory.
    std::optional<SharedRange> rangeAt(std::uint64_t address) const;
    /// For a word that may not be an address at all. Asks about each once, and about a bounded number.
    std::optional<SharedRange> tryWord(std::uint64_t word);
    /// Looks through the process's shared mappings, with a bounded number of questions.
    std::vector<SharedRange> findManaged() const;

private:
    decltype(&cuPointerGetAttributes) getAttributes_;
    std::unordered_set<std::uint64_t> misses_;
};

}  // namespace slicescope::agent
