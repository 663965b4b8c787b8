#pragma once

#include "analysis/io/load/remap.h"
#include "analysis/io/load/same_process.h"

namespace slicescope {

/// Copies a part's events, but for those that another part gives: the earlier one, or for a process the one
/// that has its work. All parts that share a process with it must still be there.
void copyWithoutRepeats(std::size_t part, const std::vector<Part>& parts,
                        const std::vector<Placement>& placements, const SameProcesses& processes,
                        Remapper& remapper);

/// The counter of another part that is the same sensor, if the two parts share a process.
std::optional<CounterId> twinOf(const Counter& counter, const Trace& other);

}  // namespace slicescope
