#pragma once

#include "analysis/features/stalls/stall_types.h"
#include "analysis/table/terms.h"

// The words for causes, and for the work that they are about.
namespace slicescope {

struct CauseName : Cause {
    /// For a gap: what follows an amount of time in a sentence.
    std::string_view phrase;
};

const CauseName& nameOf(GapCause cause);
const Cause& nameOf(HoldCause cause);
/// Takes an id of the table `gaps`.
GapCause causeNamed(std::string_view id);

/// Such as `kernel conv in stream 13` or `download of 4.00 MiB in the default stream`. Safe to print.
std::string workLabel(const Trace& trace, const GpuProcess& gpuProcess, WorkId work);

}  // namespace slicescope
