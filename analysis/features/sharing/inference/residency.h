#pragma once

#include "analysis/features/sharing/demand.h"
#include "analysis/features/sharing/switch_records.h"

namespace slicescope::inference {

/// Completes one GPU's stays: the recorded ones, those inferred where records are lacking, and those
/// of unrecorded rivals. Completes `held` and `unproven`, and every time slice not yet measured.
void completeResidency(const Trace& trace, GpuId gpu, std::span<const RecordedStay> recorded,
                       std::span<const TurnCopy> copies, std::optional<Nanos> givenSlice, Sharing& sharing);

}  // namespace slicescope::inference
