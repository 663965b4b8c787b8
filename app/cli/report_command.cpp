#include "app/cli/report_command.h"

#include "analysis/report/format.h"
#include "analysis/report/html/html_report.h"
#include "analysis/report/json_writer.h"
#include "analysis/report/text_writer.h"
#include "app/cli/output.h"
#include "collector/events/error.h"

namespace slicescope {
namespace {

Span rangeOf(const ReportArguments& arguments, Span trace) {
    if (arguments.from && *arguments.from > trace.length()) {
        const std::string name = arguments.sources.size() == 1 ? arguments.sources.front().path : "the trace";
        throw Error(name + " ends after " + formatDuration(trace.length()) + ". Give an earlier --from.");
    }
    return {arguments.from ? trace.start + *arguments.from : kAllTime.start,
            arguments.to ? trace.start + *arguments.to : kAllTime.end};
}

/// Without folders, which mean nothing to whoever a page is sent to.
std::string nameOf(const std::vector<TraceSource>& sources) {
    std::vector<std::string> names;
    names.reserve(sources.size());
    for (const TraceSource& source : sources) {
        names.push_back(std::filesystem::path(source.path).filename().string());
    }
    return listed(names);
}

}  // namespace

int runReport(const ReportArguments& arguments) {
    for (const TraceSource& source : arguments.sources) {
        if (std::error_code ignored; std::filesystem::equivalent(source.path, arguments.output, ignored)) {
            throw Error(arguments.output + " is the trace itself. Choose another name with -o.");
        }
    }
    const Output output(arguments.output, arguments.force);
    const Analysis analysis = analyse(loadTrace(arguments.sources), arguments.analysis);
    const Span range = rangeOf(arguments, analysis.trace.span());
    const bool json = arguments.format == "json";
    const bool html = arguments.format == "html";
    if (arguments.table.empty()) {
        const Report report = buildReport(analysis, range);
        output.write(html   ? htmlOf(analysis, range, report, nameOf(arguments.sources))
                     : json ? jsonOf(report)
                            : textOf(report));
    } else {
        const Report report = buildReport(analysis, range, {arguments.table});
        const Table& table = report.tables.front();
        output.write(html   ? htmlOf(analysis, range, table, nameOf(arguments.sources))
                     : json ? jsonOf(table)
                            : textOf(table, report.traceSpan.start));
    }
    return 0;
}

std::string summaryOf(const std::filesystem::path& file) {
    return textOf(buildReport(analyse(loadTrace(file))));
}

}  // namespace slicescope
