#pragma once

#include "analysis/features/sharing/sharing.h"
#include "analysis/features/sharing/usage.h"
#include "tests/support/simulator.h"

namespace slicescope::test {

/// A simulated run, its analysis, and the truth to hold that against.
struct Played {
    explicit Played(const Machine& machine, std::uint32_t seed = 1,
                    std::optional<Nanos> givenSlice = std::nullopt) {
        Scene scene;
        truths = simulate(machine, seed, scene);
        trace = scene.finish();
        sharing = analyseSharing(trace, givenSlice);
        usage = measureUsage(trace, sharing, kAllTime);
    }

    const TimeSlice& slice() const { return sharing.gpus.at(0).timeSlice; }
    const ProgramTruth& truthOf(GpuProcessId id) const {
        return truths.at(trace.catalog().processes()[trace.gpuProcess(id).process()].pid - 1);
    }
    Nanos lostToUnrecorded(GpuProcessId id) const {
        return usage[id].waitedFor.contains(kNone) ? usage[id].waitedFor.at(kNone).total() : 0;
    }

    std::vector<ProgramTruth> truths;
    Trace trace;
    Sharing sharing;
    std::vector<Usage> usage;
};

}  // namespace slicescope::test
