#include "analysis/render/html/html_report.h"

#include <fmt/format.h>

#include "analysis/features/sharing/sharing_report.h"
#include "analysis/render/html/html_evidence.h"
#include "analysis/render/html/page.h"
#include "analysis/render/html/parts.h"
#include "analysis/table/format.h"
#include "collector/base/progress.h"

namespace slicescope {
namespace {

using namespace html;

constexpr std::size_t kLoneTableBytes = 1'800'000;

std::string subtitleOf(const Trace& trace, Span range) {
    const Span whole = trace.span();
    const Span shown = range.clippedTo(whole);
    const std::string origin = describeOrigin(trace);
    return shown == whole
               ? origin
               : fmt::format("Only from {} to {} of {}{}{}", formatDuration(shown.start - whole.start),
                             formatDuration(shown.end - whole.start), formatDuration(whole.length()),
                             origin.empty() ? "" : " · ", origin);
}

std::string tilesOf(const Report& report, Span range) {
    std::string tiles;
    const auto add = [&](std::string_view label, const std::string& value) {
        tiles += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", label, value);
    };
    if (!report.traceSpan.empty()) {
        add("Length", formatDuration(range.clippedTo(report.traceSpan).length()));
    }
    const Table* processes = report.table(kProcessesTable.name);
    const EventCounts& counts = report.counts;
    for (const auto& [label, count] : std::initializer_list<std::pair<std::string_view, std::int64_t>>{
             {"Processes", processes != nullptr ? std::ssize(processes->rows) : 0},
             {"Kernels", counts.kernels},
             {"Copies", counts.copies},
             {"Memsets", counts.memsets},
             {"API calls", counts.calls},
             {"Samples", counts.samples},
             {"Inferences", counts.inferences},
             {"Layers", counts.layers}}) {
        if (count > 0) {
            add(label, formatCount(count));
        }
    }
    return tiles.empty() ? "" : "<dl class=\"tiles\">" + tiles + "</dl>\n";
}

std::string flameGraphsOf(const Section& section, const Analysis& analysis, Span range,
                          const Report& report) {
    std::set<ProcessId> listed;
    for (const TableSpec* spec : section.tables) {
        for (const Row& row : report.table(spec->name) != nullptr ? std::span(report.table(spec->name)->rows)
                                                                  : std::span<const Row>()) {
            listed.insert(row.process);
        }
    }
    const Scope scope(analysis, range, std::vector(listed.begin(), listed.end()));
    std::string markup;
    for (const Weight weight :
         listed.empty() ? std::vector<Weight>() : std::vector{Weight::Idle, Weight::Gpu, Weight::Cpu}) {
        markup += flamesOf(section.figures.flames(scope, weight, false),
                           kWeightTitles.at(static_cast<std::size_t>(weight)),
                           section.figureBytes / kWeightTitles.size());
    }
    return markup.empty() ? ""
                          : markup + note(
                                         "Each box calls those beneath it. The program's own code is orange, "
                                         "and most frames of libraries are "
                                         "left out; the window and the export for pprof have all.");
}

std::string sectionOf(const Section& section, const Timeline& timeline, Span range, const Report& report) {
    const Analysis& analysis = timeline.analysis();
    const auto& [charts, bars, matrix, flames] = section.figures;
    const auto styleOf = [&](const TableSpec& spec, const char* lists) {
        TableStyle style{.timeline = &timeline, .whereAll = "--table " + spec.name + lists};
        style.mostBytes = spec.htmlBytes.value_or(style.mostBytes);
        return style;
    };
    std::string markup = matrix != nullptr ? tableOf(matrix(analysis.trace, report),
                                                     styleOf(*section.tables.front(), " lists all."))
                                           : "";
    // Beneath another table, even one that is named like the section needs its title.
    const std::string_view heading = markup.empty() ? section.title : "";
    markup +=
        charts != nullptr ? chartsOf(timeline, charts(analysis, range, report), section.figureBytes) : "";
    markup += bars != nullptr ? barsOf(timeline, bars(analysis.trace, report), section.figureBytes) : "";
    markup += flames != nullptr ? flameGraphsOf(section, analysis, range, report) : "";
    for (const TableSpec* spec : section.tables) {
        if (const Table* table = report.table(spec->name)) {
            TableStyle style = styleOf(*spec, " lists more.");
            style.hasTitle = table->title != heading;
            markup += tableOf(*table, style);
        }
    }
    return markup;
}

}  // namespace

std::string htmlOf(const Analysis& analysis, Span range, const Report& report, std::string_view name) {
    reportProgress("Drawing");
    const Trace& trace = analysis.trace;
    const Evidence evidence(analysis, range, report);
    Page page(name, subtitleOf(trace, range));
    const std::string glance = glanceOf(evidence.timeline(), report);
    const auto rest = report.summary.begin() + static_cast<std::ptrdiff_t>(report.leadingParagraphs);
    const std::string inWords = tilesOf(report, range) + summaryOf({rest, report.summary.end()});
    page.addLead(summaryOf({report.summary.begin(), rest}) + glance + warningsOf(report) +
                 (glance.empty() ? inWords : ""));
    page.addSection("findings", "Findings", evidence.findings());
    page.addSection("notes", "Notes", evidence.notes());
    page.addSection("timeline", "Timeline", evidence.overview());
    page.addSection("words", "In words", glance.empty() ? "" : inWords);
    for (const Section* section : allParts(&Feature::sections)) {
        page.addSection(section->anchor, section->title,
                        sectionOf(*section, evidence.timeline(), range, report));
    }
    page.addSection("trace", "The trace", originOf(trace, report));
    return page.finish();
}

std::string htmlOf(const Analysis& analysis, Span range, const Report& report, const Table& table,
                   std::string_view name) {
    const Timeline timeline(analysis, SpanSet());
    Page page(name, subtitleOf(analysis.trace, range));
    page.addLead(warningsOf(report, false));
    page.addSection("table", table.title,
                    table.rows.empty() ? note(table.whyEmpty.empty() ? "It has no rows." : table.whyEmpty)
                                       : tableOf(table, {.timeline = &timeline,
                                                         .mostBytes = kLoneTableBytes,
                                                         .rowsAtFirst = table.rows.size(),
                                                         .whereAll = "--format json has all.",
                                                         .hasTitle = false}));
    return page.finish();
}

}  // namespace slicescope
