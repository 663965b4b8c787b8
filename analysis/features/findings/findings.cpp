#include "analysis/features/findings/findings.h"

#include <fmt/format.h>

#include "analysis/features/findings/costs.h"
#include "analysis/features/findings/findings.h"
#include "analysis/features/registry.h"
#include "analysis/features/what_if/remedies.h"
#include "analysis/table/format.h"
#include "analysis/table/terms.h"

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
            Nanos& own =
                left.try_emplace(finding.process, recordedTimeOf(scope, finding.process)).first->second;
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

std::string headlineOf(const Scope& scope, const Finding& finding) {
    return std::string(causeOf(finding.id).title) +
           (finding.cost > 0 ? " cost " + formatDuration(finding.cost) : "") +
           (finding.process != kNone ? " in " + scope.trace.processLabel(finding.process) : "");
}

/// Each with its full stop.
std::vector<std::string_view> sentencesOf(std::string_view text) {
    std::vector<std::string_view> sentences;
    while (!text.empty()) {
        const std::size_t stop = text.find(". ");
        sentences.push_back(text.substr(0, stop == std::string_view::npos ? stop : stop + 1));
        text.remove_prefix(std::min(text.size(), sentences.back().size() + 1));
    }
    return sentences;
}

void fillFindings(const Scope& scope, Table& table) {
    table.whyEmpty = explainNoFindings(scope);
    for (const Finding& finding : findingsOf(scope)) {
        table.rows.push_back(scope.processRow(
            finding.process,
            {finding.id, finding.cost, finding.worst.start, finding.worst.end, finding.message,
             finding.advice, finding.frames ? Cell(finding.frames->now) : Cell(),
             finding.frames ? Cell(finding.frames->fixed) : Cell(),
             finding.frames ? Cell(finding.frames->series) : Cell(),
             finding.frames ? Cell(finding.frames->isLatency ? "latency" : "period") : Cell(),
             headlineOf(scope, finding)},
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
         {{"frame_measure", "", Text, JsonOnly}, "What frame_ns is: period, or latency for a paced series"},
         {{"headline", "", Text, JsonOnly}, "The finding in one line", NeverNull}}),
    .fill = fillFindings,
    .layout = Layout::Findings};

const std::vector<Finding>& findingsOf(const Scope& scope) { return scope.once(findAll); }

std::vector<FreshAdvice> adviceOnce(const Table& findings) {
    std::vector<FreshAdvice> all;
    std::map<std::string_view, std::size_t> givenBy;
    for (const Row& row : findings.rows) {
        FreshAdvice& advice = all.emplace_back();
        for (const std::string_view sentence :
             sentencesOf(std::get<std::string>(findings.cell(row, "advice")))) {
            if (const auto [given, isNew] = givenBy.try_emplace(sentence, all.size()); isNew) {
                advice.text.append(advice.text.empty() ? "" : " ").append(sentence);
            } else if (!advice.earlier) {
                advice.earlier = given->second;
            }
        }
    }
    return all;
}

template <>
Feature featureOf<FeatureId::Findings>() {
    return {.tables = {&kFindingsTable}};
}

}  // namespace slicescope
