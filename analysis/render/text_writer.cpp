#include <fmt/format.h>

#include "analysis/features/findings/findings.h"
#include "analysis/render/text_summary.h"
#include "analysis/render/writers.h"
#include "analysis/table/format.h"
#include "collector/base/shell_word.h"

namespace slicescope {
namespace {

constexpr std::size_t kWidth = 80;
constexpr std::size_t kGutter = 2;

struct TextColumn {
    /// The title comes first.
    std::vector<std::string> cells;
    std::size_t width = 0;
    bool isText = false;
    /// What follows each cell, and outlasts its shortening.
    std::vector<std::string> marks{""};

    std::string padded(std::size_t row) const {
        const std::size_t room = width - std::min(width, charactersIn(marks[row]));
        const std::string cell = elided(elided(cells[row], room) + marks[row], width);
        const std::string padding(width - charactersIn(cell), ' ');
        return isText ? cell + padding : padding + cell;
    }
};

/// Shortens the widest text until the table fits. Figures are never cut.
void narrowToFit(std::vector<TextColumn>& columns) {
    constexpr std::size_t kNarrowest = 6;
    std::size_t total = kGutter * (columns.size() - 1);
    for (const TextColumn& column : columns) {
        total += column.width;
    }
    for (; total > kWidth; --total) {
        TextColumn& widest = *std::ranges::max_element(
            columns, {}, [](const TextColumn& column) { return column.isText ? column.width : 0; });
        if (!widest.isText || widest.width <= kNarrowest) {
            return;
        }
        --widest.width;
    }
}

std::string headingOf(const Table& table, const Row& row, Nanos origin) {
    std::string text;
    for (std::size_t index = 0; index < table.columns.size(); ++index) {
        const Column& column = table.columns[index];
        if (column.shown == Shown::Heading && !std::holds_alternative<std::monostate>(row.cells[index])) {
            text += (text.empty() ? "" : ", ") + column.title + ' ' +
                    formatCell(row.cells[index], column.unit, origin);
        }
    }
    return text;
}

/// One for each row. A terminal has no room for the full names, which the other outputs show.
std::vector<std::string> marksOf(const Table& table, std::span<const Row> rows, const Column& column) {
    if (column.holds != Holds::KernelName) {
        return std::vector<std::string>(rows.size());
    }
    std::vector<KernelName> kernels;
    for (const Row& row : rows) {
        kernels.push_back({formatCell(table.cell(row, column.key), Unit::Text, 0),
                           formatCell(table.cell(row, "name"), Unit::Text, 0)});
    }
    return markNamesakes(kernels);
}

std::string gridOf(const Table& table, std::span<const Row> rows, Nanos origin) {
    std::vector<TextColumn> columns;
    bool hasMarks = false;
    for (std::size_t index = 0; index < table.columns.size(); ++index) {
        const Column& described = table.columns[index];
        if (described.shown != Shown::Always) {
            continue;
        }
        TextColumn& column = columns.emplace_back(
            TextColumn{{described.title}, charactersIn(described.title), described.unit == Unit::Text});
        std::ranges::move(marksOf(table, rows, described), std::back_inserter(column.marks));
        for (const Row& row : rows) {
            const std::string& mark = column.marks[column.cells.size()];
            hasMarks = hasMarks || !mark.empty();
            column.cells.push_back(shownCell(table, row, index, origin));
            column.width = std::min(
                kWidth, std::max(column.width, charactersIn(column.cells.back()) + charactersIn(mark)));
        }
    }
    narrowToFit(columns);
    std::string text;
    std::string heading;
    for (std::size_t row = 0; row <= rows.size(); ++row) {
        if (std::string own = row == 0 ? "" : headingOf(table, rows[row - 1], origin); own != heading) {
            heading = std::move(own);
            text += heading + ":\n";
        }
        for (const TextColumn& column : columns) {
            text += column.padded(row) + std::string(kGutter, ' ');
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return hasMarks
               ? text + "Brackets tell apart kernels of one short name; --format json has the full names.\n"
               : text;
}

std::string findingsOf(const Table& table, std::span<const Row> rows) {
    const std::vector<FreshAdvice> advice = adviceOnce(table);
    std::string text;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const std::string lead = fmt::format("{}. ", index + 1);
        const std::string indent(lead.size(), ' ');
        const auto& [fresh, earlier] = advice[index];
        text += wrapped(std::get<std::string>(table.cell(rows[index], "headline")), lead);
        text += wrapped(std::get<std::string>(table.cell(rows[index], "message")), indent);
        text += wrapped(!earlier        ? fresh
                        : fresh.empty() ? fmt::format("The advice for {} applies.", *earlier)
                                        : fmt::format("The advice for {} applies. {}", *earlier, fresh),
                        indent);
    }
    return text;
}

std::string sectionOf(const Table& table, std::size_t mostRows, Nanos origin) {
    if (table.rows.empty()) {
        return table.title + '\n' + wrapped(table.whyEmpty);
    }
    const auto rows = std::span(table.rows).first(std::min(mostRows, table.rows.size()));
    std::string text =
        table.title + '\n' +
        (table.layout == Layout::Findings ? findingsOf(table, rows) : gridOf(table, rows, origin));
    if (rows.size() < table.rows.size()) {
        text += fmt::format("… and {} more: slicescope report --table {}\n",
                            formatCount(std::ssize(table.rows) - std::ssize(rows)), table.name);
    }
    return text + wrapped(table.note);
}

std::string warningsOf(const Report& report) {
    std::string text = report.complete
                           ? ""
                           : wrapped("The trace is incomplete, so its figures may be too low.", "Warning: ");
    for (const Problem& problem : report.problems) {
        text += wrapped(fmt::format("{} ({}: {})", problem.message, problem.kind, formatCount(problem.count)),
                        "Warning: ");
    }
    return text;
}

/// The summary, and what makes it doubtful.
std::string openingOf(const Report& report) {
    std::string text;
    for (const std::string& paragraph : std::span(report.summary).first(report.leadingParagraphs)) {
        text += wrapped(paragraph) + '\n';
    }
    for (const std::string& part : {summaryTextOf(report), warningsOf(report)}) {
        text += part.empty() ? "" : part + '\n';
    }
    return text;
}

std::string describeContents(const Report& report) {
    const EventCounts& counts = report.counts;
    std::vector<std::string> parts;
    for (const auto& [count, noun] :
         {std::pair(counts.samples, "sample"), std::pair(counts.inferences, "inference"),
          std::pair(counts.layers, "layer")}) {
        if (count > 0) {
            parts.push_back(counted(count, noun));
        }
    }
    if (parts.empty() || counts.kernels + counts.copies + counts.memsets + counts.calls > 0) {
        parts.insert(parts.begin(),
                     {counted(counts.kernels, "kernel"), counted(counts.copies, "copy", "copies"),
                      counted(counts.memsets, "memset"), counted(counts.calls, "API call")});
    }
    const bool timeless = report.traceSpan.empty() && counts.layers > 0;
    return fmt::format("The trace {}holds {}.",
                       timeless ? "" : "spans " + formatDuration(report.traceSpan.length()) + " and ",
                       listed(parts));
}

}  // namespace

std::string wrapped(std::string_view paragraph, std::string_view lead) {
    const std::size_t room = kWidth - charactersIn(lead);
    std::string text;
    std::size_t used = 0;
    while (!paragraph.empty()) {
        const std::string_view word = firstCharacters(paragraph.substr(0, wordEnd(paragraph)), room);
        paragraph.remove_prefix(word.size());
        paragraph.remove_prefix(paragraph.starts_with(' ') ? 1 : 0);
        if (text.empty()) {
            text = lead;
        } else if (used + 1 + charactersIn(word) > room) {
            text += '\n' + std::string(charactersIn(lead), ' ');
            used = 0;
        } else {
            text += ' ';
            ++used;
        }
        text += word;
        used += charactersIn(word);
    }
    return text.empty() ? text : text + '\n';
}

std::string textOf(const Report& report) {
    std::string text = openingOf(report);
    const Table* const findings = report.findings();
    if (findings != nullptr && (!findings->rows.empty() || report.counts.kernels > 0)) {
        text += sectionOf(*findings, findings->summaryRows, report.traceSpan.start) + '\n';
    }
    for (const std::string& paragraph : std::span(report.summary).subspan(report.leadingParagraphs)) {
        text += wrapped(paragraph) + '\n';
    }
    text += wrapped(describeContents(report));
    for (const Table& table : report.tables) {
        if (!table.rows.empty() && table.summaryRows > 0 && &table != findings) {
            text += '\n' + sectionOf(table, table.summaryRows, report.traceSpan.start);
        }
    }
    return text;
}

std::string briefTextOf(const Report& report, const std::string& file) {
    std::string text = openingOf(report);
    const Table& findings = *report.findings();
    if (!findings.rows.empty()) {
        text += findings.title + '\n';
    } else if (report.counts.kernels > 0) {
        text += wrapped(findings.whyEmpty);
    }
    const auto rows = std::span(findings.rows).first(std::min(findings.rows.size(), findings.summaryRows));
    for (int number = 1; const Row& row : rows) {
        text += wrapped(std::get<std::string>(findings.cell(row, "headline")), fmt::format("{}. ", number++));
    }
    if (rows.size() < findings.rows.size()) {
        text += fmt::format("… and {} more\n", findings.rows.size() - rows.size());
    }
    return text + (report.counts.kernels > 0 ? "\n" : "") + wrapped(describeContents(report)) +
           (rows.empty() ? "For more" : "For the evidence and the advice") + ": slicescope report " +
           printable(shellWord(file.starts_with('-') ? "./" + file : file)) + '\n';
}

std::string textOf(const Report& report, const Table& table) {
    return textOf(table, report.traceSpan.start) + warningsOf(report);
}

std::string textOfComparison(const Report& comparison) {
    std::string text;
    for (const std::string& paragraph : comparison.summary) {
        text += wrapped(paragraph) + '\n';
    }
    for (Table table : comparison.tables) {
        if (table.rows.size() > table.summaryRows) {
            table.note =
                fmt::format("… and {} more: --format json",
                            formatCount(static_cast<std::int64_t>(table.rows.size() - table.summaryRows)));
            table.rows.resize(table.summaryRows);
        }
        text += table.rows.empty() ? "" : textOf(table, 0) + '\n';
    }
    text.pop_back();
    return text;
}

std::string textOf(const Table& table, Nanos origin) { return sectionOf(table, table.rows.size(), origin); }

}  // namespace slicescope
