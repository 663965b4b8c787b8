#pragma once

#include "analysis/features/stalls/stall_types.h"
#include "analysis/table/table.h"

namespace slicescope {

/// A process's steady part on one GPU. What its parts leave of the whole is the time of its kernels.
struct GapBar {
    struct Part {
        GapCause cause = GapCause::Unknown;
        double share = 0;
        /// Such as `Late host 40%`.
        std::string label;
        Span longest;
    };

    ProcessId process = kNone;
    /// Safe to print.
    std::string title;
    /// The greatest first.
    std::vector<Part> parts;
};

/// Takes the table `gaps`.
std::vector<GapBar> gapBars(const Trace& trace, const Table& gaps);

}  // namespace slicescope
