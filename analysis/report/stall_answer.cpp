#include "analysis/report/stall_answer.h"

#include <fmt/format.h>

#include <numeric>

#include "analysis/model/statistics.h"
#include "analysis/report/finding.h"
#include "analysis/report/format.h"
#include "analysis/report/gap_tables.h"
#include "analysis/report/stall_names.h"

namespace slicescope {
namespace {

Nanos steadyIdleOf(const StallTotals& totals) {
    return std::reduce(totals.steadyGaps.begin(), totals.steadyGaps.end());
}

std::string describeGaps(const Scope& scope, TenantId id) {
    constexpr std::size_t kMostCauses = 3;
    const StallTotals& totals = scope.stalls[id];
    const Nanos idle = steadyIdleOf(totals);
    std::array<std::size_t, kGapCauses> order{};
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t cause) { return totals.steadyGaps.at(cause); });
    std::vector<std::string> causes;
    for (const std::size_t cause : std::span(order).first(kMostCauses)) {
        if (20 * totals.steadyGaps.at(cause) >= idle) {
            causes.push_back(fmt::format("{} {}", formatDuration(totals.steadyGaps.at(cause)),
                                         nameOf(static_cast<GapCause>(cause)).phrase));
        }
    }
    std::string text =
        fmt::format("{} had no kernel running for {} of its steady part: {}.", scope.tenantLabel(id),
                    formatPercent(fractionOf(idle, totals.steady.length())), listed(causes));
    const Rhythm& rhythm = scope.analysis.stalls[id].rhythm;
    if (rhythm.beat > 0 &&
        fractionOf(totals.of(GapCause::Headroom).total, totals.steady.length()) >= kLeastCost) {
        text += fmt::format(
            " Its frames start on a steady beat of {}, so it is taken to wait for its input. If it is really "
            "working or loading data then, that time is lost.",
            formatDuration(rhythm.beat));
    }
    return text;
}

std::string describePipeline(const Scope& scope, TenantId id) {
    const Pipeline& pipeline = scope.stalls[id].pipeline;
    if (pipeline.order == IssueOrder::None ||
        fractionOf(pipeline.possibleOverlap(), scope.stalls[id].steady.length()) < kLeastCost) {
        return "";
    }
    const char* const order =
        pipeline.order == IssueOrder::DepthFirst     ? "depth-first, one stream after another"
        : pipeline.order == IssueOrder::BreadthFirst ? "breadth-first, one step after another"
                                                     : "in a mixed order";
    return fmt::format("{} issues to {} {}. Its copies overlapped its kernels for {} of a possible {}.",
                       scope.tenantLabel(id), counted(std::ssize(pipeline.streams), "stream"), order,
                       formatDuration(pipeline.overlapped), formatDuration(pipeline.possibleOverlap()));
}

}  // namespace

std::vector<std::string> describeStalls(const Scope& scope) {
    constexpr std::size_t kMostTenants = 4;
    std::vector<TenantId> tenants(scope.stalls.size());
    std::iota(tenants.begin(), tenants.end(), 0);
    std::erase_if(tenants,
                  [&](TenantId id) { return scope.stalls[id].steady.empty() || !scope.showsTenant(id); });
    if (tenants.empty()) {
        return {};
    }
    std::ranges::stable_sort(tenants, std::greater(),
                             [&](TenantId id) { return steadyIdleOf(scope.stalls[id]); });
    std::vector<std::string> paragraphs;
    for (const TenantId id : std::span(tenants).first(std::min(tenants.size(), kMostTenants))) {
        if (fractionOf(steadyIdleOf(scope.stalls[id]), scope.stalls[id].steady.length()) >= kLeastCost) {
            paragraphs.push_back(describeGaps(scope, id));
        }
        paragraphs.push_back(describePipeline(scope, id));
    }
    paragraphs.push_back(describeMissingCalls(scope));
    std::erase(paragraphs, "");
    return paragraphs;
}

}  // namespace slicescope
