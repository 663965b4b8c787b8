#include "analysis/features/registry.h"

#include "analysis/features/chip/readings.h"
#include "analysis/features/frames/frame_report.h"
#include "analysis/model/names.h"
#include "analysis/model/parallel.h"

namespace slicescope {
namespace {

EventCounts countEvents(const Scope& scope) {
    const Trace& trace = scope.trace;
    const Span range = scope.range;
    EventCounts counts;
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        if (!scope.shows(gpuProcess.process())) {
            continue;
        }
        counts.kernels += std::ssize(startingIn(gpuProcess.kernels(), range));
        counts.copies += std::ranges::count_if(startingIn(gpuProcess.transfers(), range), &Transfer::isCopy);
        counts.memsets +=
            std::ranges::count_if(startingIn(gpuProcess.transfers(), range), &Transfer::isMemset);
    }
    for (ProcessId process = 0; process < trace.catalog().processes().size(); ++process) {
        counts.calls += scope.shows(process) ? std::ssize(startingIn(trace.host(process).calls(), range)) : 0;
    }
    counts.samples = countInstants(trace, range);
    counts.inferences = std::ranges::count_if(startingIn(trace.jobs(), range), [&](const Job& job) {
        return job.kind == Job::Kind::Compute && scope.shows(job.process);
    });
    counts.layers = std::ranges::count_if(trace.catalog().layers(),
                                          [&](const Layer& layer) { return scope.shows(layer.process); });
    return counts;
}

std::optional<Nanos> wallStartOf(const Trace& trace) {
    const std::optional<Nanos> offset = trace.catalog().fact(facts::kClock) == TraceClock::Wall
                                            ? 0
                                            : trace.catalog().fact(facts::kWallClockOffset);
    Nanos start = 0;
    const bool isKnown =
        offset && !trace.span().empty() && !__builtin_add_overflow(trace.span().start, *offset, &start);
    return isKnown ? std::optional(start) : std::nullopt;
}

std::vector<std::string> tableNames(bool usualOnly) {
    std::vector<std::string> names;
    for (const TableSpec* spec : allTables()) {
        if (spec->isUsual || !usualOnly) {
            names.push_back(spec->name);
        }
    }
    return names;
}

std::vector<Problem> problemsOf(const Scope& scope) {
    std::vector<Problem> problems;
    for (const Problem& problem : scope.trace.problems()) {
        problems.push_back({printable(problem.kind), problem.count, printable(problem.message)});
    }
    for (const Feature& feature : allFeatures()) {
        if (feature.problems != nullptr) {
            std::ranges::move(feature.problems(scope), std::back_inserter(problems));
        }
    }
    return problems;
}

void describe(const Scope& scope, Report& report) {
    for (const Summary* summary : allParts(&Feature::summaries)) {
        std::vector<std::string> paragraphs = summary->describe(scope);
        std::erase(paragraphs, "");
        report.summary.insert(summary->leads ? report.summary.begin() : report.summary.end(),
                              paragraphs.begin(), paragraphs.end());
        report.leadingParagraphs += summary->leads ? paragraphs.size() : 0;
    }
}

}  // namespace

const std::vector<Feature>& allFeatures() {
    static const auto features = []<std::size_t... Index>(std::index_sequence<Index...>) {
        return std::vector<Feature>{featureOf<static_cast<FeatureId>(Index)>()...};
    }(std::make_index_sequence<static_cast<std::size_t>(FeatureId::Count)>());
    return features;
}

std::vector<const TableSpec*> allTables() {
    std::vector<const TableSpec*> tables;
    for (const Feature& feature : allFeatures()) {
        tables.insert(tables.end(), feature.tables.begin(), feature.tables.end());
    }
    return tables;
}

std::vector<std::string> allTableNames() { return tableNames(false); }

std::vector<std::string> usualTableNames() { return tableNames(true); }

Analysis analyse(Trace trace, AnalysisOptions options) {
    return analyse(std::make_shared<const Trace>(std::move(trace)), std::move(options));
}

Analysis analyse(std::shared_ptr<const Trace> trace, AnalysisOptions options) {
    Analysis analysis(std::move(trace), std::move(options));
    for (const Feature& feature : allFeatures()) {
        if (feature.checkOptions != nullptr) {
            feature.checkOptions(analysis);
        }
    }
    return analysis;
}

Table buildTable(const Scope& scope, const TableSpec& spec) {
    Table table{.name = spec.name,
                .title = spec.title,
                .columns = columnsOf(spec.columns),
                .layout = spec.layout,
                .shownCell = spec.shownCell};
    spec.fill(scope, table);
    const auto hidden = std::erase_if(table.rows, [&](const Row& row) { return !scope.showsRow(row); });
    if (hidden > 0 && table.rows.empty()) {
        table.whyEmpty = "Only processes that --pid leaves out have any.";
    }
    return table;
}

Report buildReport(const Analysis& analysis, Span range, const std::vector<std::string>& tableNames,
                   std::span<const ProcessId> processes) {
    const Scope scope(analysis, range, processes);
    std::vector<const TableSpec*> specs = allTables();
    std::erase_if(specs,
                  [&](const TableSpec* spec) { return std::ranges::count(tableNames, spec->name) == 0; });
    Report report{analysis.trace.span(), analysis.trace.complete()};
    report.host = printable(analysis.trace.catalog().fact(facts::kHost));
    report.wallStart = wallStartOf(analysis.trace);
    report.tables.resize(specs.size());
    runInParallel(
        [&] {
            forEachInParallel(
                specs.size(),
                [&](std::size_t task) {
                    // The first table is the summary, which would only wait for the others.
                    const std::size_t index = (task + 1) % specs.size();
                    report.tables[index] = buildTable(scope, *specs[index]);
                },
                "Summing up");
        },
        [&] {
            if (tableNames.size() != 1) {
                // Loops can be found while the tables still wait for the turns.
                framesOf(analysis);
            }
            report.counts = countEvents(scope);
            report.problems = problemsOf(scope);
            if (tableNames.size() != 1) {
                describe(scope, report);
            }
        });
    return report;
}

}  // namespace slicescope
