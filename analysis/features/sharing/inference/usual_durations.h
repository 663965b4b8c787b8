#pragma once

#include "analysis/features/sharing/inference/switch_gaps.h"
#include "analysis/model/machine_times.h"

namespace slicescope::inference {

/// How long a kernel takes when nothing interrupts it. Both are 0 if that is unknown, and they are
/// equal for a kernel that always takes the same time.
struct Usual {
    Nanos least = 0;
    Nanos most = 0;

    bool known() const { return least > 0; }
    /// Whether a launch took too much longer for mere variation.
    bool showsAbsence(Nanos duration) const {
        return known() && duration - most >= std::max(machine::kShortestAbsence, most / 10);
    }
};

/// Judges each kernel by nearby launches of the same kernel. One that took much longer than they did
/// was switched out for the difference.
class UsualDurations {
public:
    UsualDurations(const Evidence& evidence, const SwitchGaps& switchGaps);

    /// Unknown if the kernel ran beside another, is a whole graph, is rare, or is never seen uninterrupted.
    Usual of(GpuProcessId gpuProcess, std::uint32_t kernel) const {
        const Nanos least = gpuProcesses_[gpuProcess].shortest[kernel];
        return {least, least + least * gpuProcesses_[gpuProcess].spread[kernel] / kSpreadUnits};
    }
    Usual of(const Observation& observation) const {
        return observation.hasKernel() ? of(observation.edge->gpuProcess, observation.edge->kernel) : Usual{};
    }
    /// What such launches take on average; 0 where of() is unknown.
    Nanos typical(GpuProcessId gpuProcess, std::uint32_t kernel) const {
        const Nanos least = gpuProcesses_[gpuProcess].shortest[kernel];
        return least + least * gpuProcesses_[gpuProcess].surplus[kernel] / kSurplusUnits;
    }
    /// By how much an interrupted kernel typically overruns; 0 if none does.
    Nanos typicalAbsence(GpuProcessId gpuProcess) const { return gpuProcesses_[gpuProcess].typicalAbsence; }

private:
    class Estimator;
    static constexpr Nanos kSpreadUnits = 16;
    static constexpr Nanos kSurplusUnits = 128;

    /// Six bytes a kernel: 32 bits hold four seconds, and a longer kernel is of no use here.
    struct OfGpuProcess {
        std::vector<std::uint32_t> shortest;
        std::vector<std::uint8_t> spread;
        std::vector<std::uint8_t> surplus;
        Nanos typicalAbsence = 0;
    };
    std::vector<OfGpuProcess> gpuProcesses_;
};

}  // namespace slicescope::inference
