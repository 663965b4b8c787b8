#include "analysis/io/export/report_file.h"

#include <fmt/format.h>

#include "analysis/io/export/bookmarks.h"
#include "analysis/io/export/exporters.h"
#include "analysis/render/html/html_report.h"
#include "analysis/render/writers.h"
#include "analysis/table/format.h"
#include "collector/base/error.h"

namespace slicescope {
namespace {

/// Without folders, which mean nothing to whoever a page is sent to.
std::string pageTitleOf(const ReportRequest& request) {
    std::vector<std::string> names;
    names.reserve(request.files.size());
    for (const std::filesystem::path& file : request.files) {
        names.push_back(file.filename().string());
    }
    return listed(names);
}

void addBookmarks(const ReportRequest& request, Report& report) {
    try {
        report.bookmarks = readBookmarks(bookmarkFileOf(request.files));
    } catch (const Error& error) {
        report.problems.push_back({"notes_unread", 1, capitalised(printable(error.what()))});
    }
}

}  // namespace

Report writeReport(const Scope& scope, const ReportRequest& request, const WriteBytes& write) {
    const std::string& format = request.format;
    if (request.table == kEventsTable) {
        writeEventsCsv(Cut(scope.trace, scope.range, scope.shown), write);
        return {.complete = scope.trace.complete(), .problems = scope.trace.problems()};
    }
    if (request.table.empty() && format != "csv") {
        Report report = buildReport(scope, scope.range, usualTableNames(), scope.shown);
        if (format == "html") {
            addBookmarks(request, report);
        }
        write(format == "html"   ? htmlOf(scope, scope.range, report, pageTitleOf(request))
              : format == "json" ? jsonOf(report)
                                 : textOf(report));
        return report;
    }
    Report report =
        buildReport(scope, scope.range, {request.table.empty() ? "kernels" : request.table}, scope.shown);
    const Table& table = report.tables.front();
    write(format == "csv"    ? csvOf(table)
          : format == "json" ? jsonOf(table)
          : format == "html" ? htmlOf(scope, scope.range, report, table, pageTitleOf(request))
                             : textOf(report, table));
    return report;
}

std::vector<ProcessId> processesWithPids(const Trace& trace, std::span<const std::int64_t> pids,
                                         const std::string& name) {
    const std::vector<Process>& processes = trace.catalog().processes();
    std::vector<ProcessId> chosen;
    std::vector<std::string> labels;
    for (ProcessId id = 0; id < processes.size(); ++id) {
        labels.push_back(trace.processLabel(id));
        if (std::ranges::count(pids, processes[id].pid) > 0) {
            chosen.push_back(id);
        }
    }
    for (const std::int64_t pid : pids) {
        if (std::ranges::count(processes, pid, &Process::pid) == 0) {
            throw Error(fmt::format("{} has no process with pid {}. {}", name, pid,
                                    labels.empty() ? "Leave --pid out." : "It has " + listed(labels) + "."));
        }
    }
    return chosen;
}

}  // namespace slicescope
