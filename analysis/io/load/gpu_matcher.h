#pragma once

#include "analysis/io/load/same_process.h"

namespace slicescope {

/// A part, and one of its own GPUs.
using PartGpu = std::pair<std::size_t, GpuId>;

struct GpuTwins {
    /// By the part's own GPU: the first that is one with it.
    std::map<GpuId, PartGpu> earlier;
    /// It repeats another part's run, but not as the same process.
    bool isDuplicate = false;
};

/// For each part, the GPUs that an earlier part has seen too. Tells the catalog where that is inferred or in
/// doubt.
std::vector<GpuTwins> matchGpus(const std::vector<Part>& parts, const std::vector<Placement>& placements,
                                const SameProcesses& processes, Catalog& whole);

}  // namespace slicescope
