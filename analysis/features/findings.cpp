#include "analysis/features/findings.h"

#include <fmt/format.h>

#include "analysis/features/chip/chip_findings.h"
#include "analysis/features/findings_absent.h"
#include "analysis/features/memory/memory_findings.h"
#include "analysis/features/sharing/sharing_findings.h"
#include "analysis/features/stalls/communication_findings.h"
#include "analysis/features/stalls/gap_findings.h"
#include "analysis/features/stalls/stream_findings.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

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
                                           scope.trace.gpuProcess(finding.gpuProcess).gpu(), count);
        }
    }
}

/// Each finding gets no more than those before it have left of its process's steady part.
void chargeNoTimeTwice(const Scope& scope, std::vector<Finding>& findings) {
    std::map<ProcessId, Nanos> left;
    for (Finding& finding : findings) {
        if (finding.process != kNone) {
            const Nanos steady = scope.analysis.steadyPartOf(finding.process).clippedTo(scope.range).length();
            Nanos& own = left.try_emplace(finding.process, steady).first->second;
            finding.cost = std::min(finding.cost, own);
            own -= finding.cost;
        }
    }
    std::erase_if(findings, [&](const Finding& finding) {
        return finding.awaitsCost ? !matters(scope, finding.gpuProcess, finding.cost) : finding.cost == 0;
    });
}

/// What was measured comes before what was played again, and so has the first claim on the time.
std::vector<Finding> findAll(const Scope& scope) {
    std::vector<Finding> findings;
    for (const auto find : {sharingFindings, memoryFindings, chipFindings}) {
        std::ranges::move(find(scope), std::back_inserter(findings));
    }
    std::ranges::move(gapFindings(scope, findings), std::back_inserter(findings));
    for (const auto find : {communicationFindings, streamFindings}) {
        std::ranges::move(find(scope), std::back_inserter(findings));
    }
    dropRepeatsOnOtherGpus(scope, findings);
    chargeNoTimeTwice(scope, findings);
    for (Finding& finding : findings) {
        const auto series = std::ranges::find(scope.analysis.frames, finding.process, &FrameSeries::process);
        if (!finding.frames && series != scope.analysis.frames.end()) {
            finding.frames = estimateFrames(
                scope, finding.gpuProcess != kNone ? finding.gpuProcess : series->gpuProcess, finding.cost);
        }
        if (finding.awaitsCost) {
            stateCost(scope, finding);
        }
    }
    std::ranges::stable_sort(findings, std::greater(), &Finding::cost);
    return findings;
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
                                       {"fixed_frame_ns", "", Unit::Duration, Shown::JsonOnly},
                                       {"frame_name", "", Unit::Text, Shown::JsonOnly},
                                       {"frame_measure", "", Unit::Text, Shown::JsonOnly}});
    table.whyEmpty = explainNoFindings(scope);
    for (const Finding& finding : findAll(scope)) {
        table.rows.push_back(scope.processRow(
            finding.process,
            {finding.id, finding.cost, finding.worst.start, finding.worst.end, finding.message,
             finding.advice, finding.frames ? Cell(finding.frames->now) : Cell(),
             finding.frames ? Cell(finding.frames->fixed) : Cell(),
             finding.frames ? Cell(finding.frames->series->name) : Cell(),
             finding.frames ? Cell(finding.frames->isLatency ? "latency" : "period") : Cell()},
            finding.worst));
    }
    return table;
}

}  // namespace slicescope
