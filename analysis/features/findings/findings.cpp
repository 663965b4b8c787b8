#include "analysis/features/findings/findings.h"

#include <fmt/format.h>

#include "analysis/features/findings/costs.h"
#include "analysis/features/findings/findings.h"
#include "analysis/features/registry.h"
#include "analysis/features/what_if/remedies.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace columns;

/// One host keeps all its GPUs waiting at once, so of one cause, only the GPU that it cost most counts.
void dropRepeatsOnOtherGpus(const Scope& scope, std::vector<Finding>& findings) {
    std::map<std::pair<ProcessId, std::string>, std::pair<Nanos, GpuProcessId>> costliest;
    std::map<std::pair<ProcessId, std::string>, int> gpus;
    for (const Finding& finding : findings) {
        if (finding.gpuProcess != kNone) {
            auto& most = costliest[{finding.process, finding.id}];
            most = std::max(most, {finding.cost, finding.gpuProcess});
            ++gpus[{finding.process, finding.id}];
        }
    }
    std::erase_if(findings, [&](const Finding& finding) {
        return finding.gpuProcess != kNone &&
               costliest[{finding.process, finding.id}].second != finding.gpuProcess;
    });
    for (Finding& finding : findings) {
        if (const int count = gpus[{finding.process, finding.id}]; count > 1) {
            finding.message += fmt::format(" This is on GPU {}, the worst of {} that show it.",
                                           scope.trace.gpuOf(finding.gpuProcess), count);
        }
    }
}

/// Each finding gets no more than those before it have left of its process's steady part.
void chargeNoTimeTwice(const Scope& scope, std::vector<Finding>& findings) {
    std::map<ProcessId, Nanos> left;
    for (Finding& finding : findings) {
        if (finding.process != kNone) {
            const Nanos steady = steadyPartOf(scope, finding.process).clippedTo(scope.range).length();
            Nanos& own = left.try_emplace(finding.process, steady).first->second;
            finding.cost = std::min(finding.cost, own);
            own -= finding.cost;
        }
    }
    std::erase_if(findings,
                  [&](const Finding& finding) { return !isWorthTelling(scope, finding, finding.cost); });
}

std::vector<Finding> findAll(const Scope& scope) {
    std::vector<Finding> findings;
    for (const Finder* finder : allParts(&Feature::finders)) {
        std::ranges::move(finder->find(scope, findings), std::back_inserter(findings));
    }
    dropRepeatsOnOtherGpus(scope, findings);
    what_if::priceFindings(scope, findings);
    chargeNoTimeTwice(scope, findings);
    for (Finding& finding : findings) {
        const auto series = std::ranges::find(framesOf(scope), finding.process, &FrameSeries::process);
        if (finding.costsTime && !finding.frames && series != framesOf(scope).end()) {
            const GpuProcessId id = finding.gpuProcess != kNone ? finding.gpuProcess : series->gpuProcess;
            finding.frames = estimateFrames(scope, id, shareOfRun(scope, id, finding.cost));
        }
        stateCost(scope, finding);
    }
    std::ranges::stable_sort(findings, std::greater(), &Finding::cost);
    return findings;
}

void fillFindings(const Scope& scope, Table& table) {
    table.whyEmpty = explainNoFindings(scope);
    for (const Finding& finding : findAll(scope)) {
        table.rows.push_back(scope.processRow(
            finding.process,
            {finding.id, finding.cost, finding.worst.start, finding.worst.end, finding.message,
             finding.advice, finding.frames ? Cell(finding.frames->now) : Cell(),
             finding.frames ? Cell(finding.frames->fixed) : Cell(),
             finding.frames ? Cell(finding.frames->series) : Cell(),
             finding.frames ? Cell(finding.frames->isLatency ? "latency" : "period") : Cell()},
            finding.worst));
    }
}

}  // namespace

static const TableSpec kFindingsTable{
    .name = "findings",
    .title = "Findings",
    .meaning =
        "What cost a process at least 2% of its steady part, the costliest first, and then what costs no "
        "time yet.",
    .columns = ofProcess(
        {{{"id", "Finding"}, "The kind of finding, such as time_slicing", NeverNull},
         {{"cost_ns", "Cost", Duration},
          "How much sooner the steady part would have ended without it",
          NeverNull},
         {{"start_ns", "", Time, JsonOnly}, "The start of its worst instance", NeverNull},
         {{"end_ns", "", Time, JsonOnly}, "The end of its worst instance", NeverNull},
         {{"message", "Message"}, "What happened", NeverNull},
         {{"advice", "Advice"}, "What to do", NeverNull},
         {{"frame_ns", "", Duration, JsonOnly}, "The period or the median latency now, as in frames"},
         {{"fixed_frame_ns", "", Duration, JsonOnly}, "An estimate of it with the cause remedied"},
         {{"frame_name", "", Text, JsonOnly}, "The series of frames that frame_ns is of"},
         {{"frame_measure", "", Text, JsonOnly}, "What frame_ns is: period, or latency for a paced series"}}),
    .fill = fillFindings,
    .layout = Layout::Findings};

std::string findingHeadline(const Table& findings, const Row& row) {
    const Nanos cost = std::get<Nanos>(findings.cell(row, "cost_ns"));
    return findingTitle(std::get<std::string>(findings.cell(row, "id"))) +
           (cost > 0 ? " cost " + formatDuration(cost) : "");
}

std::string findingTitle(std::string id) {
    std::ranges::replace(id, '_', ' ');
    if (id.starts_with("um ")) {
        return "Unified-memory" + id.substr(2);
    }
    if (id.starts_with("dla ") || id.starts_with("gil ") || id.starts_with("cpu ")) {
        std::transform(id.begin(), id.begin() + 3, id.begin(),
                       [](char letter) { return letter - 'a' + 'A'; });
    }
    return capitalised(std::move(id));
}

template <>
Feature featureOf<FeatureId::Findings>() {
    return {.tables = {&kFindingsTable}};
}

}  // namespace slicescope
