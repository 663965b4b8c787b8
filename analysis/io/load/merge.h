#pragma once

#include "analysis/io/load/placement.h"
#include "analysis/io/load/remap.h"
#include "analysis/io/load/same_process.h"

namespace slicescope {

/// Makes one trace of several. Where their facts about the whole differ, the first part's hold.
Trace merge(std::vector<Part> parts);

/// Copies a part's events, but for those that another part gives: the earlier one, or for a process the one
/// that has its work. All parts that share a process with it must still be there.
void copyWithoutRepeats(std::size_t part, const std::vector<Part>& parts,
                        const std::vector<Placement>& placements, const SameProcesses& processes,
                        Remapper& remapper);

/// The counter of another part that is the same sensor, if the two parts share a process.
std::optional<CounterId> twinOf(const Counter& counter, const Trace& other);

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
