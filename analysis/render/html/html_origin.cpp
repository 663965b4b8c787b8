#include <fmt/format.h>

#include <charconv>
#include <chrono>

#include "analysis/render/html/markup.h"
#include "analysis/render/html/parts.h"
#include "analysis/table/format.h"

namespace slicescope::html {
namespace {

std::optional<Nanos> nanosIn(const std::string& text) {
    Nanos value = 0;
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && *rest == '\0' && kAllTime.contains(value) ? std::optional(value)
                                                                             : std::nullopt;
}

/// Empty where the trace has no wall clock.
std::string dateOf(const Trace& trace) {
    using namespace std::chrono;
    const std::optional<Nanos> offset = nanosIn(trace.catalog().factText(kNone, facts::kWallClockOffset.key));
    if (!offset || trace.span().empty()) {
        return {};
    }
    const sys_time<nanoseconds> start(nanoseconds(*offset + trace.span().start));
    const year_month_day date(floor<days>(start));
    const hh_mm_ss time(floor<minutes>(start) - floor<days>(start));
    return fmt::format("{}-{:02}-{:02} {:02}:{:02} UTC", static_cast<int>(date.year()),
                       static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                       time.hours().count(), time.minutes().count());
}

/// `cupti_version` becomes `CUPTI version`.
std::string labelOf(std::string_view key) {
    std::string label;
    while (!key.empty()) {
        std::string word(key.substr(0, key.find('_')));
        key.remove_prefix(std::min(key.size(), word.size() + 1));
        constexpr std::array kAcronyms{"cupti", "nvtx", "mps", "gpu", "dla", "um", "sm", "cuda", "l4t"};
        if (std::ranges::find(kAcronyms, word) != kAcronyms.end()) {
            for (char& letter : word) {
                letter = capitalised({letter}).front();
            }
        }
        label += (label.empty() ? "" : " ") + word;
    }
    return capitalised(label);
}

/// For each key and value, the processes that have it; none for the trace's own.
using SharedFacts = std::map<std::pair<std::string, std::string>, std::vector<ProcessId>>;

SharedFacts sharedFacts(const Catalog& catalog) {
    SharedFacts facts;
    for (const auto& [key, value] : catalog.allFacts()) {
        std::vector<ProcessId>& owners = facts[{key.second, value}];
        if (key.first != kNone) {
            owners.push_back(key.first);
        }
    }
    for (ProcessId id = 0; id < catalog.processes().size(); ++id) {
        if (const std::string& command = catalog.processes()[id].command; !command.empty()) {
            facts[{"command", command}].push_back(id);
        }
    }
    return facts;
}

/// Empty where it holds for all.
std::string ownersOf(const Trace& trace, const std::vector<ProcessId>& owners) {
    if (owners.size() == trace.catalog().processes().size()) {
        return {};
    }
    std::vector<std::string> labels;
    labels.reserve(owners.size());
    for (const ProcessId owner : owners) {
        labels.push_back(elided(trace.processLabel(owner), 40));
    }
    return listed(labels);
}

std::string factsOf(const Trace& trace) {
    Table table{"facts", "Facts", {{"fact", "Fact"}, {"value", "Value"}, {"of", "Of", Unit::Text}}};
    std::string capabilities;
    Budget budget(8000);
    for (const auto& [fact, processes] : sharedFacts(trace.catalog())) {
        const auto& [key, value] = fact;
        const std::string owners = ownersOf(trace, processes);
        if ((value == "yes" || value == "no") &&
            budget.spend(fmt::format(R"(<li class="{}">{}{}{}</li>)", value, escaped(labelOf(key), 60),
                                     value == "no" ? ": no" : "",
                                     owners.empty() ? "" : " <small>" + escaped(owners) + "</small>"),
                         capabilities)) {
            continue;
        }
        const bool isLength = key.ends_with("_ns") && !key.ends_with("_since_ns") &&
                              key != facts::kWallClockOffset.key && nanosIn(value);
        table.rows.push_back({{labelOf(isLength ? key.substr(0, key.size() - 3) : key),
                               isLength        ? formatDuration(*nanosIn(value))
                               : value.empty() ? "none"
                                               : value,
                               !owners.empty()     ? owners
                               : processes.empty() ? "the trace"
                                                   : "every process"}});
    }
    return (capabilities.empty()
                ? ""
                : "<h3>Capabilities and settings</h3>\n<ul class=\"chips\">" + capabilities + "</ul>\n") +
           tableOf(table, {.rowsAtFirst = 20, .whereAll = "A .sscope file has all in its table facts."});
}

std::string emptyTablesOf(const Report& report) {
    std::string items;
    for (const Table& table : report.tables) {
        if (table.rows.empty() && table.layout != Layout::Findings && !table.whyEmpty.empty()) {
            items +=
                fmt::format("<dt>{}</dt><dd>{}</dd>\n", escaped(table.title), escaped(table.whyEmpty, 500));
        }
    }
    return items.empty() ? "" : "<h3>Not in this report</h3>\n<dl class=\"absent\">\n" + items + "</dl>\n";
}

}  // namespace

std::string describeOrigin(const Trace& trace) {
    const Catalog& catalog = trace.catalog();
    std::vector<std::string> gpus;
    for (const Gpu& gpu : catalog.gpus()) {
        if (!gpu.name.empty() && std::ranges::find(gpus, gpu.name) == gpus.end()) {
            gpus.push_back(gpu.name);
        }
    }
    const std::string source = catalog.factText(kNone, facts::kImportedFrom.key);
    const std::string version = catalog.fact(facts::kVersion);
    std::string text;
    for (const std::string& part : {listed(gpus), catalog.fact(facts::kHost), dateOf(trace),
                                    !source.empty()    ? "Imported from " + source
                                    : !version.empty() ? "Recorded by Slicescope " + version
                                                       : ""}) {
        text += (text.empty() || part.empty() ? "" : " · ") + part;
    }
    return text;
}

std::string warningsOf(const Report& report, bool areListedBelow) {
    const std::size_t most = areListedBelow ? 3 : 50;
    std::string markup =
        report.complete ? "" : "<p><b>This trace is incomplete, so its figures may be too low.</b></p>";
    for (const Problem& problem : std::span(report.problems).first(std::min(most, report.problems.size()))) {
        markup += "<p>" + prose(describeProblem(problem)) + "</p>";
    }
    if (report.problems.size() > most) {
        const std::string more =
            counted(static_cast<std::int64_t>(report.problems.size() - most), "more problem");
        markup += "<p>" + (areListedBelow ? "<a href=\"#trace\">" + more + "</a>" : more) + "</p>";
    }
    return markup.empty() ? "" : "<div class=\"warning\">" + markup + "</div>\n";
}

std::string originOf(const Trace& trace, const Report& report) {
    const std::string state = !report.complete          ? "The trace is incomplete."
                              : report.problems.empty() ? "The trace is complete, and lists no problem."
                                                        : "The trace is complete.";
    return "<p>" + state + "</p>\n" +
           tableOf(report.problemsTable(), {.whereAll = "The text report has all."}) + factsOf(trace) +
           emptyTablesOf(report);
}

}  // namespace slicescope::html
