#include "analysis/features/registry.h"
#include "analysis/io/export/exporters.h"
#include "analysis/io/export/output.h"
#include "analysis/io/query/query.h"
#include "analysis/render/html/html_report.h"
#include "analysis/render/writers.h"
#include "analysis/table/format.h"
#include "app/cli/commands.h"
#include "app/cli/tell.h"

namespace slicescope {
namespace {

/// Without folders, which mean nothing to whoever a page is sent to.
std::string titleOf(const std::vector<TraceSource>& sources) {
    std::vector<std::string> names;
    names.reserve(sources.size());
    for (const TraceSource& source : sources) {
        names.push_back(source.path.filename().string());
    }
    return listed(names);
}

}  // namespace

int runReport(const ReportArguments& arguments) {
    const Output output(arguments.destination());
    const Analysis analysis = analyse(loadTrace(arguments.sources), arguments.analysis);
    const Span range = arguments.rangeIn(analysis.trace);
    const std::vector<ProcessId> processes = arguments.processesIn(analysis.trace);
    const bool json = arguments.format == "json";
    const bool html = arguments.format == "html";
    if (arguments.table.empty()) {
        const Report report = buildReport(analysis, range, usualTableNames(), processes);
        output.write(html   ? htmlOf(analysis, range, report, titleOf(arguments.sources))
                     : json ? jsonOf(report)
                            : textOf(report));
        return 0;
    }
    const Report report = buildReport(analysis, range, {arguments.table}, processes);
    const Table& table = report.tables.front();
    if (arguments.format == "csv" || json) {
        output.write(json ? jsonOf(table) : csvOf(table));
        warnOfProblems(report.complete, report.problems);
    } else {
        output.write(html ? htmlOf(analysis, range, report, table, titleOf(arguments.sources))
                          : textOf(report, table));
    }
    return 0;
}

std::string summaryOf(const std::filesystem::path& file) {
    return textOf(buildReport(analyse(loadTrace(file))));
}

int runQuery(const QueryArguments& arguments) {
    const Output output(arguments.destination());
    checkQuery(arguments.sql);
    const Analysis analysis = analyse(loadTrace(arguments.sources), arguments.analysis);
    const RowFormat format = arguments.format == "json"  ? RowFormat::Json
                             : arguments.format == "csv" ? RowFormat::Csv
                                                         : RowFormat::Text;
    output.stream([&](const WriteBytes& write) { answerQuery(analysis, arguments.sql, format, write); });
    warnOfProblems(analysis.trace.complete(), analysis.trace.problems());
    return 0;
}

int runExport(const ExportArguments& arguments) {
    const Output output(arguments.destination());
    if (arguments.format == "sscope") {
        // Refuses a pipe before any work is done.
        output.file();
    }
    const Analysis analysis = analyse(loadTrace(arguments.sources));
    const Trace& trace = analysis.trace;
    const Cut cut(trace, arguments.rangeIn(trace), arguments.processesIn(trace));
    if (arguments.format == "sscope") {
        saveTrace(cut, output);
    } else if (arguments.format == "csv") {
        output.stream([&](const WriteBytes& write) { writeEventsCsv(cut, write); });
    } else if (arguments.format == "pprof" || arguments.format == "folded") {
        const Scope scope(analysis, cut.range(), arguments.processesIn(trace));
        const std::optional<Weight> weight = enumNamed<Weight>(arguments.weight);
        output.stream([&](const WriteBytes& write) {
            arguments.format == "pprof" ? writePprof(scope, weight, write)
                                        : writeFolded(scope, weight.value_or(Weight::Cpu), write);
        });
    } else {
        const PerfettoFormat format =
            arguments.format == "perfetto" ? PerfettoFormat::Json : PerfettoFormat::Protobuf;
        output.stream([&](const WriteBytes& write) { writePerfetto(cut, analysis, format, write); });
    }
    warnOfProblems(trace.complete(), trace.problems());
    return 0;
}

}  // namespace slicescope
