#include "analysis/features/registry.h"
#include "analysis/io/export/exporters.h"
#include "analysis/io/export/output.h"
#include "analysis/io/export/report_file.h"
#include "analysis/io/load/partial_trace.h"
#include "analysis/io/query/query.h"
#include "analysis/render/writers.h"
#include "app/cli/commands.h"
#include "app/cli/tell.h"

namespace slicescope {

int runReport(const ReportArguments& arguments) {
    const Output output(arguments.destination());
    const Analysis analysis = analyse(loadTrace(arguments.sources), arguments.analysis);
    const Scope scope(analysis, arguments.rangeIn(analysis.trace), arguments.processesIn(analysis.trace));
    const ReportRequest request{
        arguments.format, arguments.table, {arguments.files.begin(), arguments.files.end()}};
    Report report;
    output.stream([&](const WriteBytes& write) { report = writeReport(scope, request, write); });
    if (arguments.format == "csv" || (arguments.format == "json" && !arguments.table.empty())) {
        warnOfProblems(report.complete, report.problems);
    }
    return 0;
}

std::string summaryOf(const std::filesystem::path& file) {
    return briefTextOf(buildReport(analyse(loadTrace(file)), kAllTime, {"summary", "findings"}),
                       file.string());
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
    // The other formats also hold what the analysis of the whole has found.
    const bool isPlainCut = (arguments.format == "sscope" || arguments.format == "csv") &&
                            (arguments.from || arguments.to) && arguments.sources.size() == 1 &&
                            !arguments.sources[0].offset;
    std::optional<Trace> part =
        isPlainCut ? loadAround(arguments.sources[0].path,
                                {arguments.from.value_or(0), arguments.to.value_or(kAllTime.end)})
                   : std::nullopt;
    const Analysis analysis = analyse(part ? std::move(*part) : loadTrace(arguments.sources));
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
    // Launches at the edges of a part lack their work only because that was not read.
    part ? warnOfProblems(trace.catalog().complete(), trace.catalog().problems())
         : warnOfProblems(trace.complete(), trace.problems());
    return 0;
}

}  // namespace slicescope
