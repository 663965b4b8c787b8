#pragma once

#include "analysis/features/registry.h"
#include "collector/base/error.h"

// What a trial's trace must hold. Each check returns what it found if that is right, and throws Error if not.
namespace slicescope::self_test {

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
