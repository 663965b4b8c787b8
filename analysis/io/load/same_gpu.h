#pragma once

#include "analysis/model/trace.h"

namespace slicescope {

/// What one file saw of one of its GPUs.
struct GpuInFile {
    const Trace* trace = nullptr;
    GpuId gpu = 0;
    /// Puts its times on the clock that the files share.
    Nanos shift = 0;
};

enum class Sameness : std::uint8_t {
    /// Different GPUs, or not busy at the same time, when it does not matter.
    Separate,
    /// Perhaps one GPU, but nothing shows it.
    Unproven,
    /// Their kernels take turns, which those of two GPUs would not.
    ByTurns,
    ByUuid,
    /// One run that was given twice, such as a capture and its export. It would contend with itself.
    Duplicate,
};

/// A device's number proves nothing: CUDA_VISIBLE_DEVICES makes any GPU number 0.
Sameness compareGpus(const GpuInFile& a, const GpuInFile& b);

}  // namespace slicescope
