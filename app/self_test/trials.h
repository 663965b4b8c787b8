#pragma once

#include <functional>

#include "app/self_test/bench.h"

namespace slicescope::self_test {

/// What `slicescope workload` prints after its first frame, and before the number of its kernels at the end.
inline constexpr const char* kWorkloadRuns = "The workload runs.";
inline constexpr const char* kWorkloadLaunched = "Kernels launched: ";

/// Thrown, with the reason, by a trial that cannot be made here.
struct Skipped {
    std::string reason;
};

struct Trial {
    std::string title;
    /// Returns what it found if that is right, and throws Error if not.
    std::function<std::string(const Bench&)> run;
};

/// In order, since some read the traces that earlier ones leave.
std::vector<Trial> allTrials(bool usesManagedMemory);

}  // namespace slicescope::self_test
