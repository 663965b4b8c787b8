#include "analysis/report/findings.h"

#include <fmt/format.h>

#include "analysis/model/statistics.h"
#include "analysis/report/chip_findings.h"
#include "analysis/report/format.h"
#include "analysis/report/gap_findings.h"
#include "analysis/report/memory_findings.h"
#include "analysis/report/sharing_findings.h"
#include "analysis/report/stall_names.h"
#include "analysis/report/stream_findings.h"

namespace slicescope {
namespace {

std::vector<Finding> findAll(const Scope& scope) {
    std::vector<Finding> findings;
    for (const auto find : {sharingFindings, memoryFindings, chipFindings, streamFindings}) {
        std::ranges::move(find(scope), std::back_inserter(findings));
    }
    std::ranges::move(gapFindings(scope, findings), std::back_inserter(findings));
    for (Finding& finding : findings) {
        const auto series = std::ranges::find(scope.analysis.frames, finding.process, &FrameSeries::process);
        if (!finding.frames && series != scope.analysis.frames.end()) {
            finding.frames = estimateFrames(scope, series->tenant, finding.cost);
        }
    }
    std::ranges::stable_sort(findings, std::greater(), &Finding::cost);
    return findings;
}

/// Names the greatest cause of gaps that is never a finding, lest it seem overlooked.
std::string describeOrdinaryGaps(const Scope& scope) {
    using enum GapCause;
    std::string text;
    double greatest = kLeastCost;
    for (TenantId id = 0; id < scope.stalls.size(); ++id) {
        const StallTotals& totals = scope.stalls[id];
        for (const GapCause cause : {Sync, Copy, Dispatch, Event}) {
            const double share =
                fractionOf(totals.steadyGaps.at(static_cast<std::size_t>(cause)), totals.steady.length());
            if (share >= greatest && scope.showsTenant(id)) {
                greatest = share;
                text = fmt::format(
                    " {} spent {} of its steady part {}, which is no flaw in itself.{}",
                    scope.tenantLabel(id), formatPercent(share), nameOf(cause).phrase,
                    cause == Sync
                        ? " If its next work does not need the result, it can launch that before it waits."
                        : "");
            }
        }
    }
    return text;
}

}  // namespace

std::string findingTitle(std::string id) {
    std::ranges::replace(id, '_', ' ');
    if (id.starts_with("um ")) {
        return "Unified-memory" + id.substr(2);
    }
    if (id.starts_with("dla ")) {
        return "DLA" + id.substr(3);
    }
    return capitalised(std::move(id));
}

Table findingsTable(const Scope& scope) {
    Table table = Scope::processTable("findings", "Findings",
                                      {{"id", "Finding"},
                                       {"cost_ns", "Cost", Unit::Duration},
                                       {"start_ns", "", Unit::Time, Shown::JsonOnly},
                                       {"end_ns", "", Unit::Time, Shown::JsonOnly},
                                       {"message", "Message"},
                                       {"advice", "Advice"},
                                       {"frame_ns", "", Unit::Duration, Shown::JsonOnly},
                                       {"fixed_frame_ns", "", Unit::Duration, Shown::JsonOnly}});
    table.whyEmpty =
        "Nothing found: no known flaw cost a process as much as 2% of its run, apart from what may be "
        "set-up." +
        describeOrdinaryGaps(scope);
    for (const Finding& finding : findAll(scope)) {
        table.rows.push_back(scope.processRow(
            finding.process,
            {finding.id, finding.cost, finding.worst.start, finding.worst.end, finding.message,
             finding.advice, finding.frames ? Cell(finding.frames->now) : Cell(),
             finding.frames ? Cell(finding.frames->fixed) : Cell()},
            finding.worst));
    }
    return table;
}

}  // namespace slicescope
