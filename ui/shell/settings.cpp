#include "ui/shell/settings.h"

#include <fmt/format.h>

#include "analysis/features/frames/process_options.h"
#include "collector/base/shell_word.h"

namespace slicescope {

Settings settingsOf(const Document& document) {
    Settings settings{document.analysis.options};
    for (const ProcessId process : document.shown) {
        settings.pids.push_back(document.analysis.trace.catalog().processes()[process].pid);
    }
    return settings;
}

std::string optionNameOf(const Trace& trace, ProcessId process) {
    const Process& described = trace.catalog().processes()[process];
    const bool isPlain =
        described.name == printable(described.name) && described.name.find('=') == std::string::npos;
    return isPlain && processesNamed(trace, described.name).size() == 1 ? described.name
                                                                        : std::to_string(described.pid);
}

std::string optionTextOf(Nanos time) {
    for (const auto& [unit, name] : {std::pair(kSecond, "s"), {1'000'000, "ms"}, {1000, "us"}}) {
        if (time % unit == 0) {
            return std::to_string(time / unit) + name;
        }
    }
    return std::to_string(time) + "ns";
}

Settings withFrameMarker(const Document& document, ProcessId process, const std::string& name) {
    const Trace& trace = document.analysis.trace;
    Settings settings = settingsOf(document);
    std::vector<std::string>& markers = settings.analysis.frames;
    std::erase_if(markers, [&](const std::string& text) {
        const std::vector<FrameMarker> read = frameMarkersOf(trace, std::span(&text, 1));
        // One for all processes would otherwise be left with none to apply to.
        return !read.empty() && (processesNamed(trace, read[0].process) == std::vector{process} ||
                                 (read[0].process.empty() && trace.gpuProcesses().size() == 1));
    });
    if (!name.empty()) {
        markers.push_back(optionNameOf(trace, process) + '=' + name);
    }
    return settings;
}

std::string commandFor(const std::string& program, const Inputs& inputs, const Document& document, Span range,
                       const std::string& table) {
    std::string line = program;
    for (const std::filesystem::path& file : inputs.files) {
        // An offset names its file as that was typed.
        line += ' ' +
                shellWord(inputs.options.empty() ? std::filesystem::absolute(file).lexically_normal() : file);
    }
    for (const std::string& word : inputs.options) {
        line += ' ' + shellWord(word);
    }
    const auto add = [&](const char* option, const std::string& value) {
        line += fmt::format(" {}{}{}", option, value.starts_with('-') ? '=' : ' ', shellWord(value));
    };
    const Span whole = document.analysis.trace.span();
    if (const Span part = range.clippedTo(whole); part != whole && !part.empty()) {
        add("--from", optionTextOf(part.start - whole.start));
        add("--to", optionTextOf(part.end - whole.start));
    }
    const Settings settings = settingsOf(document);
    for (const std::int64_t pid : settings.pids) {
        add("--pid", std::to_string(pid));
    }
    for (const std::string& marker : settings.analysis.frames) {
        add("--frame", marker);
    }
    for (const Deadline& deadline : settings.analysis.deadlines) {
        add("--deadline",
            (deadline.process.empty() ? "" : deadline.process + '=') + optionTextOf(deadline.time));
    }
    for (const auto& [option, time] : {std::pair("--slice", settings.analysis.slice),
                                       {"--coherency-cost", settings.analysis.coherencyCost}}) {
        if (time) {
            add(option, optionTextOf(*time));
        }
    }
    if (!table.empty()) {
        add("--table", table);
    }
    return line;
}

}  // namespace slicescope
