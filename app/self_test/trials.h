#pragma once

#include <functional>

#include "analysis/features/registry.h"
#include "app/self_test/bench.h"
#include "collector/base/error.h"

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

/// Takes the trace of `record`, and throws Skipped if an attach would not use CUPTI there.
void skipUnlessCuptiCanAttach(const Trace& recorded);

// What a trial's trace must hold. Each check returns what it found if that is right, and throws Error if not.

inline void require(bool holds, const std::string& otherwise) {
    if (!holds) {
        throw Error(otherwise);
    }
}

std::string checkSamples(const Trace& trace);
std::string checkMappedMemory(const Report& report);
/// By CUPTI's counters where there are some, and by hand-overs where not, as on a Jetson up to Orin.
std::string checkManagedMemory(const Analysis& analysis);
std::string checkTegrastatsLog(const Report& report);

}  // namespace slicescope::self_test
