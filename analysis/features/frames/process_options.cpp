#include "analysis/features/frames/process_options.h"

#include <fmt/format.h>

#include "analysis/model/names.h"
#include "analysis/table/format.h"
#include "collector/base/error.h"

namespace slicescope {
namespace {

std::string describeProcesses(const Trace& trace) {
    std::vector<std::string> labels;
    labels.reserve(trace.catalog().processes().size());
    for (ProcessId id = 0; id < trace.catalog().processes().size(); ++id) {
        labels.push_back(trace.processLabel(id));
    }
    return labels.empty() ? "The trace has no process." : "The trace has " + listed(labels) + ".";
}

/// The last option that names the process, or else the last that names none. Null if there is neither.
template <class Option>
const Option* optionFor(const Process& process, std::span<const Option> options) {
    const Option* own = nullptr;
    const Option* forAll = nullptr;
    for (const Option& option : options) {
        own = goesBy(process, option.process) ? &option : own;
        forAll = option.process.empty() ? &option : forAll;
    }
    return own != nullptr ? own : forAll;
}

FrameMarker markerOf(const std::string& text, const std::string& process) {
    return {process, text.substr(process.empty() ? 0 : process.size() + 1)};
}

}  // namespace

bool goesBy(const Process& process, std::string_view nameOrPid) {
    return !nameOrPid.empty() && (nameOrPid == process.name || nameOrPid == std::to_string(process.pid));
}

std::vector<ProcessId> processesNamed(const Trace& trace, std::string_view text) {
    std::vector<ProcessId> found;
    for (ProcessId id = 0; const Process& process : trace.catalog().processes()) {
        if (goesBy(process, text)) {
            found.push_back(id);
        }
        ++id;
    }
    return found;
}

std::vector<FrameMarker> frameMarkersOf(const Trace& trace, std::span<const std::string> texts) {
    std::vector<FrameMarker> markers;
    for (const std::string& text : texts) {
        const std::size_t equals = text.find('=');
        const std::string word = equals == std::string::npos ? "" : text.substr(0, equals);
        if (FrameMarker marker = markerOf(text, processesNamed(trace, word).empty() ? "" : word);
            !marker.name.empty()) {
            markers.push_back(std::move(marker));
        }
    }
    return markers;
}

std::vector<std::string> namesByProcess(const Trace& trace, std::span<const FrameMarker> markers) {
    std::vector<std::string> names;
    for (const ProcessId process : allIds<ProcessId>(trace.catalog().processes().size())) {
        const FrameMarker* const marker = optionFor(trace.catalog().processes()[process], markers);
        names.push_back(marker != nullptr ? marker->name
                                          : trace.catalog().fact(process, facts::kFrameMarker));
    }
    return names;
}

void checkMarkersWereFound(const Trace& trace, std::span<const FrameMarker> markers,
                           std::span<const FrameSeries> frames) {
    const std::vector<std::string> names = namesByProcess(trace, markers);
    for (const FrameMarker& marker : markers) {
        const std::vector<ProcessId> processes = processesNamed(trace, marker.process);
        const auto isItsOwn = [&](const FrameSeries& series) {
            return names[series.process] == marker.name &&
                   (processes.empty() || std::ranges::count(processes, series.process) > 0);
        };
        if (std::ranges::any_of(frames, isItsOwn)) {
            continue;
        }
        if (!names.empty() && std::ranges::count(names, marker.name) == 0) {
            throw Error(
                fmt::format("--frame {} applies to no process, because another --frame does. Give each "
                            "process one, as PROCESS=NAME.",
                            printable(marker.name)));
        }
        const bool mayMeanAProcess = processes.empty() && marker.name.find('=') != std::string::npos;
        throw Error(fmt::format(
            "no NVTX range that launches GPU work{} is named '{}', and no kernel's name contains it. {}",
            processes.empty() ? "" : " in " + trace.processLabel(processes.front()), printable(marker.name),
            mayMeanAProcess
                ? "Nor does it begin with the name or pid of a process. " + describeProcesses(trace)
                : "Leave --frame out to have frames found."));
    }
}

std::vector<std::optional<Nanos>> deadlinesByProcess(const Trace& trace,
                                                     std::span<const Deadline> deadlines) {
    for (const Deadline& deadline : deadlines) {
        if (!deadline.process.empty() && processesNamed(trace, deadline.process).empty()) {
            throw Error(fmt::format("--deadline: no process has the name or pid '{}'. {}",
                                    printable(deadline.process), describeProcesses(trace)));
        }
    }
    std::vector<std::optional<Nanos>> times;
    for (const ProcessId process : allIds<ProcessId>(trace.catalog().processes().size())) {
        if (const Deadline* const deadline = optionFor(trace.catalog().processes()[process], deadlines)) {
            times.emplace_back(deadline->time);
        } else {
            const std::optional<Nanos> stored = trace.catalog().fact(process, facts::kDeadline);
            times.push_back(stored > 0 ? stored : std::nullopt);
        }
    }
    return times;
}

std::string processInMarker(const Catalog& catalog, const std::string& marker) {
    const std::size_t equals = marker.find('=');
    if (equals == std::string::npos) {
        return "";
    }
    const std::string word = marker.substr(0, equals);
    const auto isNamed = [&](const Process& process) { return goesBy(process, word); };
    const auto beginsAlike = [start = word + '='](const std::string& text) {
        return text.starts_with(start);
    };
    return std::ranges::any_of(catalog.processes(), isNamed) ||
                   std::ranges::none_of(catalog.strings(), beginsAlike)
               ? word
               : "";
}

void noteSettings(const AnalysisOptions& options, Catalog& catalog) {
    std::vector<FrameMarker> markers;
    markers.reserve(options.frames.size());
    for (const std::string& text : options.frames) {
        markers.push_back(markerOf(text, processInMarker(catalog, text)));
    }
    for (const ProcessId id : allIds<ProcessId>(catalog.processes().size())) {
        if (const auto* const deadline = optionFor<Deadline>(catalog.processes()[id], options.deadlines)) {
            catalog.setFact(id, facts::kDeadline, deadline->time);
        }
        if (const auto* const marker = optionFor<FrameMarker>(catalog.processes()[id], markers)) {
            catalog.setFact(id, facts::kFrameMarker, marker->name);
        }
    }
}

}  // namespace slicescope
