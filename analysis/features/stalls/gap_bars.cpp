#include "analysis/features/stalls/gap_bars.h"

#include <fmt/format.h>

#include <map>

#include "analysis/features/stalls/stall_names.h"
#include "analysis/table/format.h"

namespace slicescope {

std::vector<GapBar> gapBars(const Trace& trace, const Table& gaps) {
    std::map<std::pair<ProcessId, std::int64_t>, GapBar> byGpuProcess;
    for (const Row& row : gaps.rows) {
        if (const double share = std::get<double>(gaps.cell(row, "steady_share")); share > 0) {
            const GapCause cause = causeNamed(std::get<std::string>(gaps.cell(row, "cause")));
            byGpuProcess[{row.process, std::get<std::int64_t>(gaps.cell(row, "gpu"))}].parts.push_back(
                {cause, share, fmt::format("{} {}", nameOf(cause).title, formatPercent(share)),
                 row.evidence.value_or(Span{})});
        }
    }
    std::vector<GapBar> bars;
    for (auto& [gpuProcess, bar] : byGpuProcess) {
        double idle = 0;
        for (const GapBar::Part& part : bar.parts) {
            const bool isUnseen = part.cause == GapCause::Paused ||
                                  (part.cause == GapCause::Unknown &&
                                   !trace.host(gpuProcess.first).missingWork().unknown.empty());
            idle += isUnseen ? 0 : part.share;
        }
        bars.push_back(
            {gpuProcess.first,
             fmt::format(
                 "{}{}: idle for {}", trace.processLabel(gpuProcess.first),
                 trace.catalog().gpus().size() > 1 ? fmt::format(" on GPU {}", gpuProcess.second) : "",
                 formatPercent(idle)),
             std::move(bar.parts)});
    }
    return bars;
}

}  // namespace slicescope
