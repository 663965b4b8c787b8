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
        std::vector<ProcessId> processes =
            processesNamed(trace, equals == std::string::npos ? "" : text.substr(0, equals));
        if (std::string name = text.substr(processes.empty() ? 0 : equals + 1); !name.empty()) {
            markers.push_back({std::move(name), std::move(processes)});
        }
    }
    return markers;
}

std::vector<std::string> namesByProcess(const Trace& trace, std::span<const FrameMarker> markers) {
    std::vector<std::string> names;
    for (const ProcessId process : allIds<ProcessId>(trace.catalog().processes().size())) {
        names.push_back(trace.catalog().fact(process, facts::kFrameMarker));
    }
    for (const FrameMarker& marker : markers) {
        if (marker.processes.empty()) {
            std::ranges::fill(names, marker.name);
        }
    }
    for (const FrameMarker& marker : markers) {
        for (const ProcessId process : marker.processes) {
            names[process] = marker.name;
        }
    }
    return names;
}

void checkMarkersWereFound(const Trace& trace, std::span<const FrameMarker> markers,
                           std::span<const FrameSeries> frames) {
    const std::vector<std::string> names = namesByProcess(trace, markers);
    for (const FrameMarker& marker : markers) {
        const auto isItsOwn = [&](const FrameSeries& series) {
            return names[series.process] == marker.name &&
                   (marker.processes.empty() || std::ranges::count(marker.processes, series.process) > 0);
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
        const bool mayMeanAProcess = marker.processes.empty() && marker.name.find('=') != std::string::npos;
        throw Error(fmt::format(
            "no NVTX range that launches GPU work{} is named '{}', and no kernel's name contains it. {}",
            marker.processes.empty() ? "" : " in " + trace.processLabel(marker.processes.front()),
            printable(marker.name),
            mayMeanAProcess
                ? "Nor does it begin with the name or pid of a process. " + describeProcesses(trace)
                : "Leave --frame out to have frames found."));
    }
}

std::vector<std::optional<Nanos>> deadlinesByProcess(const Trace& trace,
                                                     std::span<const Deadline> deadlines) {
    std::vector<std::optional<Nanos>> times;
    for (const ProcessId process : allIds<ProcessId>(trace.catalog().processes().size())) {
        const std::optional<Nanos> stored = trace.catalog().fact(process, facts::kDeadline);
        times.push_back(stored > 0 ? stored : std::nullopt);
    }
    for (const Deadline& deadline : deadlines) {
        if (deadline.process.empty()) {
            std::ranges::fill(times, deadline.time);
        }
    }
    for (const Deadline& deadline : deadlines) {
        const std::vector<ProcessId> processes = processesNamed(trace, deadline.process);
        if (processes.empty() && !deadline.process.empty()) {
            throw Error(fmt::format("--deadline: no process has the name or pid '{}'. {}",
                                    printable(deadline.process), describeProcesses(trace)));
        }
        for (const ProcessId process : processes) {
            times[process] = deadline.time;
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
    // What is said of one process comes last, to overrule what is said of all.
    for (const bool isOwn : {false, true}) {
        const auto note = [&](const std::string& process, const auto& fact, const auto& value) {
            for (const ProcessId id : allIds<ProcessId>(catalog.processes().size())) {
                if (isOwn ? goesBy(catalog.processes()[id], process) : process.empty()) {
                    catalog.setFact(id, fact, value);
                }
            }
        };
        for (const Deadline& deadline : options.deadlines) {
            note(deadline.process, facts::kDeadline, deadline.time);
        }
        for (const std::string& marker : options.frames) {
            const std::string process = processInMarker(catalog, marker);
            note(process, facts::kFrameMarker, marker.substr(process.empty() ? 0 : process.size() + 1));
        }
    }
}

}  // namespace slicescope
