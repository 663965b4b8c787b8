#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/features/stalls/stall_types.h"
#include "analysis/table/report.h"
#include "analysis/table/terms.h"

namespace slicescope {

/// One row of the table `summary`, in the words that every output shows. All of it is safe to print.
struct SummaryLine {
    struct Part {
        const Cause* cause;
        /// Unset for the time of its kernels.
        std::optional<GapCause> gap;
        double share = 0;

        /// Such as `Late host 40%`.
        std::string label() const;
    };

    ProcessId process = kNone;
    std::string label;
    /// The name of its main series; empty if it has none.
    std::string frame;
    /// The figures under kSummaryColumns.
    std::vector<std::string> figures;
    /// Such as `3 late`; empty if no frame missed a deadline.
    std::string late;
    /// They add up to the whole.
    std::vector<Part> parts;
    std::string change;
    /// Such as `period 11.3 ms → 5.33 ms`; empty if the change has none.
    std::string gain;
    /// Its row in the table of findings, if the change mends one.
    std::optional<std::size_t> finding;
};

/// The keys of the figures that a line shows.
inline constexpr std::array kSummaryColumns{"rate_hz", "period_ns", "p50_ns", "gpu_share"};

/// Empty if the report lacks that table.
std::vector<SummaryLine> summaryLinesOf(const Report& report);

}  // namespace slicescope
