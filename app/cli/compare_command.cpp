#include <charconv>
#include <cmath>

#include "analysis/features/compare/comparison_report.h"
#include "analysis/features/registry.h"
#include "analysis/io/export/output.h"
#include "analysis/io/load/load_trace.h"
#include "analysis/render/html/html_report.h"
#include "analysis/render/writers.h"
#include "app/cli/commands.h"
#include "app/cli/tell.h"
#include "app/cli/trace_arguments.h"
#include "collector/base/error.h"

namespace slicescope {
namespace {

namespace fs = std::filesystem;

/// One trace is in memory at a time.
compare::RunSummary summariseFile(const std::string& file, const std::string& name,
                                  const CompareArguments& arguments) {
    Trace trace = loadTrace(sourcesOf({file}, {}, arguments.interval));
    try {
        return compare::summarise(name, analyse(std::move(trace), {.frames = arguments.frames}));
    } catch (const Error& error) {
        throw Error("in " + file + ", " + error.what());
    }
}

/// Without its folder, unless that alone tells it from another.
std::string nameOf(const std::string& file, const std::vector<std::string>& files) {
    const fs::path name = fs::path(file).filename();
    const auto isNamesake = [&](const std::string& other) {
        return other != file && fs::path(other).filename() == name;
    };
    return std::ranges::any_of(files, isNamesake) ? file : name.string();
}

void writeOneTable(const Report& report, const CompareArguments& arguments, const Output& output) {
    const Table& table = *report.table(arguments.table.empty() ? "frames" : arguments.table);
    output.write(arguments.format == "csv"    ? csvOf(table)
                 : arguments.format == "json" ? jsonOf(table)
                                              : textOf(table, 0));
    const Table& doubts = *report.table("problems");
    std::vector<Problem> problems;
    problems.reserve(doubts.rows.size());
    for (const Row& row : doubts.rows) {
        problems.push_back({std::get<std::string>(doubts.cell(row, "kind")), 1,
                            std::get<std::string>(doubts.cell(row, "message"))});
    }
    warnOfProblems(true, problems);
}

}  // namespace

std::vector<std::string> gateMetricNames() {
    std::vector<std::string> names{compare::kAutoMetric};
    for (const compare::MetricTraits& traits : compare::kMetrics) {
        if (traits.worse != compare::Worse::Neither) {
            names.emplace_back(traits.name);
        }
    }
    return names;
}

std::optional<double> parsePercentage(const std::string& text) {
    double percent = 0;
    const char* const end = text.data() + text.size();
    const auto [rest, error] = std::from_chars(text.data(), end, percent);
    const bool isValid =
        error == std::errc() && std::string_view(rest, end) == "%" && std::isfinite(percent) && percent >= 0;
    return isValid ? std::optional(percent / 100) : std::nullopt;
}

int runCompare(const CompareArguments& arguments) {
    std::vector<std::string> files{arguments.base};
    std::error_code ignored;
    // A shell pattern may well name the base again, and a run that counted twice would hide noise.
    for (const std::string& file : arguments.furtherBaselines) {
        if (std::ranges::none_of(files,
                                 [&](const auto& seen) { return fs::equivalent(seen, file, ignored); })) {
            files.push_back(file);
        }
    }
    const std::size_t baselines = files.size();
    files.insert(files.end(), arguments.others.begin(), arguments.others.end());
    if (std::ranges::any_of(
            files, [&](const auto& file) { return fs::equivalent(file, arguments.output, ignored); })) {
        throw Error(arguments.output + " is one of the runs. Choose another name with -o.");
    }
    const Output output({arguments.output, arguments.force, {files.begin(), files.end()}});
    std::vector<compare::RunSummary> runs;
    runs.reserve(files.size());
    for (const std::string& file : files) {
        runs.push_back(summariseFile(file, nameOf(file, files), arguments));
    }
    const ComparisonReport built =
        buildComparison(std::span(runs).first(baselines), std::span(runs).subspan(baselines),
                        compare::metricNamed(arguments.metric), arguments.failAbove);
    if (arguments.format == "csv" || !arguments.table.empty()) {
        writeOneTable(built.report, arguments, output);
    } else {
        output.write(arguments.format == "json"   ? jsonOf(built.report.summary, built.report.tables)
                     : arguments.format == "html" ? htmlOfComparison(built.report)
                                                  : textOfComparison(built.report));
    }
    if (built.result == GateResult::Passed) {
        return 0;
    }
    if (arguments.format != "text" || !arguments.table.empty() || !arguments.output.empty()) {
        tell(built.report.summary.front());
    }
    return built.result == GateResult::Regressed ? kExitRegression : kExitFailed;
}

}  // namespace slicescope
