#include <fmt/format.h>

#include "analysis/features/stalls/stall_names.h"
#include "analysis/features/summary/summary_line.h"
#include "analysis/render/html/markup.h"
#include "analysis/render/html/parts.h"
#include "analysis/table/format.h"

namespace slicescope::html {
namespace {

constexpr double kLeastInBar = 0.005;

Rgb rgbOfPart(const Timeline& timeline, ProcessId process, const SummaryLine::Part& part) {
    return part.gap ? gapRgb(*part.gap) : processRgb(timeline.colourOf(process));
}

std::string summaryRowOf(const Timeline& timeline, const SummaryLine& line) {
    std::string markup = "<tr><td>" + swatch(processRgb(timeline.colourOf(line.process))) + "<b>" +
                         escaped(line.label, 48) + "</b> <small>" + escaped(line.frame, 24) + "</small>" +
                         (line.late.empty() ? "" : " <em>" + escaped(line.late) + "</em>") + "</td>";
    for (const std::string& figure : line.figures) {
        markup += "<td>" + escaped(figure) + "</td>";
    }
    markup += R"(<td class="t"><div class="stack">)";
    for (const SummaryLine::Part& part : line.parts) {
        if (part.share >= kLeastInBar) {
            markup += fmt::format(R"(<span style="--c:{};flex:{:.1f}"{}></span>)",
                                  cssColour(rgbOfPart(timeline, line.process, part)), 100 * part.share,
                                  hoverOf(part.label() + ". " + std::string(part.cause->meaning)));
        }
    }
    const std::string change = escaped(line.change);
    return markup + R"(</div></td><td class="t w">)" +
           (line.finding ? fmt::format(R"(<a href="#finding-{}">{}</a>)", *line.finding + 1, change)
                         : change) +
           " <small>" + prose(line.gain) + "</small></td></tr>\n";
}

}  // namespace

std::string glanceOf(const Timeline& timeline, const Report& report) {
    constexpr std::size_t kMostLines = 12;
    const std::vector<SummaryLine> lines = summaryLinesOf(report);
    if (lines.empty()) {
        return {};
    }
    const std::vector<Column>& columns = report.table("summary")->columns;
    const auto hover = [&](std::string_view key) {
        return hoverOf(std::ranges::find(columns, key, &Column::key)->meaning);
    };
    std::string markup = R"(<div class="glance"><div class="scroll"><table><thead><tr><th>Process</th>)";
    for (const char* key : kSummaryColumns) {
        markup +=
            fmt::format("<th{}>{}</th>", hover(key), std::ranges::find(columns, key, &Column::key)->title);
    }
    markup += fmt::format(
        R"(<th class="t"{}>Where the time goes</th><th class="t">What to change</th></tr></thead><tbody>)",
        hover("time"));
    std::set<GapCause> causes;
    for (const SummaryLine& line : std::span(lines).first(std::min(lines.size(), kMostLines))) {
        markup += summaryRowOf(timeline, line);
        for (const SummaryLine::Part& part : line.parts) {
            if (part.gap && part.share >= kLeastInBar) {
                causes.insert(*part.gap);
            }
        }
    }
    std::string items = "<li>Kernels have their process's colour.</li>";
    for (const GapCause cause : causes) {
        items += keyItem(swatch(gapRgb(cause)), nameOf(cause).title, nameOf(cause).meaning);
    }
    return markup + "</tbody></table></div>" + legend(items) +
           note(lines.size() > kMostLines
                    ? fmt::format("--table summary has {} more.", lines.size() - kMostLines)
                    : "") +
           "</div>\n";
}

}  // namespace slicescope::html
