#pragma once

#include "analysis/sharing/switch_records.h"

namespace slicescope::inference {

/// Completes one GPU's stays: the recorded ones, those inferred for tenants without records, and those
/// of unrecorded rivals. Sets `held` for the inferred tenants, and every time slice not yet measured.
void completeResidency(const Trace& trace, GpuId gpu, std::span<const RecordedStay> recorded,
                       std::optional<Nanos> givenSlice, Sharing& sharing);

}  // namespace slicescope::inference
