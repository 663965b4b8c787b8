#include <fmt/format.h>

#include "analysis/features/findings/costs.h"
#include "analysis/features/findings/platform.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/sharing/usage.h"
#include "analysis/features/what_if/model/copy_speeds.h"
#include "analysis/features/what_if/prediction.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope::what_if {
namespace {

constexpr std::size_t kMostOfAKind = 3;

/// How much a kernel or a function can be sped up is not in the trace, so each is tried at half its time.
void addHalvings(const Scope& scope, ProcessId process, std::vector<Suggestion>& candidates) {
    const FrameSeries* const series = seriesIn(samplesOf(scope, process), process).front();
    std::set<std::string> kernels;
    std::size_t onHost = 0;
    for (const PathTotal& total : totalsOf(recordedPathsOf(scope, process))) {
        const Subject& subject = total.subject;
        const std::string label = subject.label();
        if (subject.kind == PathKind::Kernel && kernels.size() < kMostOfAKind &&
            subject.name.find(label) != std::string::npos && kernels.insert(label).second) {
            candidates.push_back({{.kernels = {{label, 0.5}}}, "Halve the kernel " + label});
        } else if (subject.by == HostName::Range && (series == nullptr || label != series->name) &&
                   onHost++ < kMostOfAKind) {
            candidates.push_back({{.ranges = {{subject.name, 0.5}}}, "Halve the range " + label});
        } else if (subject.by == HostName::Function && label == subject.name &&
                   label.find_first_of("[<") != 0 && onHost++ < kMostOfAKind) {
            candidates.push_back({{.functions = {{subject.name, 0.5}}}, "Halve the host's time in " + label});
        }
    }
}

void addLongestWait(const Scope& scope, ProcessId process, std::vector<Suggestion>& candidates) {
    std::map<FunctionId, std::pair<Nanos, const Call*>> waits;
    forEachWaitIn(samplesOf(scope, process), process, [&](const Call& call) {
        waits[call.function] = {waits[call.function].first + call.end - call.start, &call};
    });
    if (const auto most =
            std::ranges::max_element(waits, {}, [](const auto& wait) { return wait.second.first; });
        most != waits.end()) {
        const std::string place =
            placeOf(host::callOriginsOf(scope).siteOf(host::callOriginsOf(scope).of(*most->second.second)));
        const std::string name = place.empty() ? scope.trace.catalog().functionName(most->first) : place;
        candidates.push_back({{.syncs = {name}},
                              fmt::format("Do not wait {} {}, if the result can come later",
                                          place.empty() ? "in" : "at", printable(name))});
    }
}

void addOfGpu(const Scope& scope, GpuProcessId id, std::vector<Suggestion>& candidates) {
    const Trace& trace = scope.trace;
    if (Platform(trace, id).hasCuda(10000) != false) {
        candidates.push_back({{.graph = true}, "Launch as a CUDA graph"});
    }
    if (std::ranges::any_of(trace.gpuProcess(id).transfers(), isPageable)) {
        const bool isIntegrated = trace.catalog().gpus()[trace.gpuOf(id)].integrated.value_or(false);
        candidates.push_back(
            {{.pin = true},
             isIntegrated ? "Map the buffers instead of copying them" : "Pin the copies' memory"});
    }
    std::vector<std::pair<Nanos, GpuProcessId>> rivals;
    for (const auto& [rival, wait] : usageOf(scope)[id].waitedFor) {
        rivals.emplace_back(wait.total(), rival);
    }
    std::ranges::sort(rivals, std::greater());
    if (!rivals.empty()) {
        candidates.push_back({{.alone = true}, "Run alone on the GPU"});
    }
    for (const auto& [lost, rival] :
         std::span(rivals).first(rivals.size() > 1 ? std::min(rivals.size(), kMostOfAKind) : 0)) {
        const std::string name =
            rival == kNone ? std::string(kUntracedName)
                           : std::to_string(trace.catalog().processes()[trace.processOf(rival)].pid);
        candidates.push_back({{.without = {name}}, "Run without " + scope.labelOf(rival)});
    }
}

/// Adds the prediction, and tells whether it is worth making.
bool gains(const Scope& scope, ProcessId process, Suggestion& candidate) {
    auto prediction = predictFor(scope, process, planOf(scope, candidate.change, process), Detail::Likely);
    if (!prediction || !prediction->whyNot.empty()) {
        return false;
    }
    candidate.prediction = std::move(*prediction);
    // Less than the replay's error may be the chance of turns.
    return candidate.gain() >=
           std::max(kLeastCost, candidate.change.alone ? 0 : candidate.prediction.replayError);
}

void suggestFor(const Scope& scope, GpuProcessId id, std::vector<Suggestion>& suggestions) {
    const ProcessId process = scope.trace.processOf(id);
    std::vector<Suggestion> candidates;
    addHalvings(scope, process, candidates);
    addLongestWait(scope, process, candidates);
    addOfGpu(scope, id, candidates);
    for (Suggestion& candidate : candidates) {
        if (gains(scope, process, candidate)) {
            suggestions.push_back(std::move(candidate));
        }
    }
}

}  // namespace

double Suggestion::gain() const {
    const Forecast& main = prediction.main();
    return main.predicted ? 1 - fractionOf(main.predicted->likely, main.now()) : 0;
}

std::optional<Suggestion> suggestHalving(const Scope& scope, ProcessId process) {
    std::vector<Suggestion> candidates;
    if (!seriesIn(samplesOf(scope, process), process).empty()) {
        addHalvings(scope, process, candidates);
    }
    return !candidates.empty() && gains(scope, process, candidates.front())
               ? std::optional(std::move(candidates.front()))
               : std::nullopt;
}

std::vector<Suggestion> suggest(const Scope& scope) {
    constexpr std::size_t kMostProcesses = 8;
    std::vector<GpuProcessId> busiest = allIds<GpuProcessId>(scope.trace.gpuProcesses().size());
    std::ranges::stable_sort(busiest, std::greater(),
                             [&](GpuProcessId id) { return usageOf(scope)[id].onGpu; });
    std::set<ProcessId> seen;
    std::vector<Suggestion> suggestions;
    for (const GpuProcessId id : busiest) {
        const ProcessId process = scope.trace.processOf(id);
        if (scope.shows(id) && seen.size() < kMostProcesses &&
            !seriesIn(samplesOf(scope, process), process).empty() && seen.insert(process).second) {
            suggestFor(scope, id, suggestions);
        }
    }
    std::ranges::stable_sort(suggestions, std::greater(), &Suggestion::gain);
    return suggestions;
}

}  // namespace slicescope::what_if
