#include <fmt/format.h>

#include <cmath>

#include "analysis/features/stalls/stall_names.h"
#include "analysis/render/html/markup.h"
#include "analysis/render/html/parts.h"
#include "analysis/table/format.h"

namespace slicescope::html {
namespace {

constexpr std::size_t kCellBytes = 500;
constexpr std::size_t kLongestUnbroken = 24;

bool isOneOf(std::string_view key, std::initializer_list<std::string_view> keys) {
    return std::ranges::find(keys, key) != keys.end();
}

std::optional<double> numberIn(const Cell& cell) {
    if (const auto* whole = std::get_if<std::int64_t>(&cell)) {
        return static_cast<double>(*whole);
    }
    const auto* real = std::get_if<double>(&cell);
    return real != nullptr && std::isfinite(*real) ? std::optional(*real) : std::nullopt;
}

class TableWriter {
public:
    TableWriter(const Table& table, const TableStyle& style)
        : table_(table),
          style_(style),
          trace_(style.timeline != nullptr ? &style.timeline->analysis().trace : nullptr) {
        for (std::size_t index = 0; index < table.columns.size(); ++index) {
            const Column& column = table.columns[index];
            if (column.title == "Full name") {
                fullName_ = index;
            } else if (isShown(index)) {
                shown_.push_back(index);
            }
        }
        namesProcess_ = trace_ != nullptr && table.layout != Layout::NamesItsProcess;
        findBars();
    }

    std::string write() const {
        std::string rows;
        Budget budget(style_.mostBytes);
        std::size_t count = 0;
        while (count < table_.rows.size() && budget.spend(rowOf(table_.rows[count]), rows)) {
            ++count;
        }
        std::string markup = fmt::format(
            "<div class=\"table\" data-name=\"{}\" data-rows=\"{}\">{}\n<div class=\"scroll\"><table>\n"
            "<thead><tr>{}</tr></thead>\n<tbody>\n{}</tbody></table></div>\n",
            escaped(table_.name), style_.rowsAtFirst,
            style_.hasTitle ? "<h3>" + escaped(table_.title) + "</h3>" : "", headings(), rows);
        if (count < table_.rows.size()) {
            markup += note(fmt::format("This page holds the first {} of {}. {}",
                                       formatCount(static_cast<std::int64_t>(count)),
                                       counted(std::ssize(table_.rows), "row"), style_.whereAll));
        }
        return markup + note(table_.note) + "</div>\n";
    }

private:
    bool isShown(std::size_t index) const {
        const Column& column = table_.columns[index];
        if (column.shown == Shown::JsonOnly) {
            return column.key == "gpu" && trace_ != nullptr && trace_->catalog().gpus().size() > 1;
        }
        const auto isBlank = [&](const Row& row) {
            const auto* text = std::get_if<std::string>(&row.cells[index]);
            return text != nullptr ? text->empty() : std::holds_alternative<std::monostate>(row.cells[index]);
        };
        return column.shown != Shown::WhereThereIsRoom || !std::ranges::all_of(table_.rows, isBlank);
    }

    /// The figure that ranks the rows gets a bar; in the matrix, every figure is shaded.
    void findBars() {
        for (const std::string_view key : {"change", "steady_share", "share", "total_ns", "ns", "busy_ns"}) {
            for (const std::size_t index : shown_) {
                if (!bar_ && table_.columns[index].key == key && table_.rows.size() > 1) {
                    bar_ = index;
                }
            }
        }
        // Where nothing changed, the greatest change must not look large.
        greatest_ = bar_ && table_.columns[*bar_].key == "change" ? 0.25 : 0;
        for (const Row& row : table_.rows) {
            for (const std::size_t index : shown_) {
                if (bar_ == index || isMatrix()) {
                    greatest_ = std::max(greatest_, std::abs(numberIn(row.cells[index]).value_or(0)));
                }
            }
        }
    }

    bool isMatrix() const { return table_.layout == Layout::Matrix; }
    bool isProcess(const Column& column) const { return namesProcess_ && column.key == "pid"; }

    /// `t` is text, and `x` gives way where there is no room.
    std::string classesOf(const Column& column) const {
        return std::string(column.unit == Unit::Text || isProcess(column) ? " t" : "") +
               (column.shown == Shown::WhereThereIsRoom ? " x" : "");
    }

    static std::string attributeOf(const std::string& classes) {
        return classes.empty() ? "" : " class=\"" + classes.substr(1) + '"';
    }

    std::string headings() const {
        std::string markup;
        for (const std::size_t index : shown_) {
            const Column& column = table_.columns[index];
            markup += fmt::format("<th{}{}>{}</th>", attributeOf(classesOf(column)), hoverOf(column.meaning),
                                  isProcess(column)     ? "Process"
                                  : column.key == "gpu" ? "GPU"
                                                        : escaped(column.title, 60));
        }
        return markup;
    }

    std::string contentOf(const Row& row, std::size_t index) const {
        const Column& column = table_.columns[index];
        const Cell& cell = row.cells[index];
        std::string text = shownCell(table_, row, index, origin());
        if (isProcess(column) && row.process != kNone) {
            return escaped(trace_->processLabel(row.process), 48);
        }
        if (const auto* id = std::get_if<std::string>(&cell); id != nullptr && column.holdsCause()) {
            return (column.holds == Holds::GapCause ? swatch(gapRgb(causeNamed(*id))) : "") +
                   fmt::format("<span{}>{}</span>", hoverOf(causeOf(*id).meaning), escaped(text));
        }
        if (column.key == "why_unavailable" && std::holds_alternative<std::monostate>(cell)) {
            return {};
        }
        if (column.key == "verdict") {
            return fmt::format(R"(<span class="badge" data-is="{0}">{0}</span>)", escaped(text));
        }
        if (column.key == "change" && numberIn(cell)) {
            return formatChange(*numberIn(cell));
        }
        if (column.holds == Holds::KernelName && fullName_) {
            const auto* full = std::get_if<std::string>(&row.cells[*fullName_]);
            if (full != nullptr && *full != text) {
                return fmt::format("<details><summary>{}</summary>{}</details>", escaped(text, 100),
                                   escaped(*full, kCellBytes));
            }
        }
        if (isOneOf(column.key, {"direction", "sharing", "kind", "issue_order", "limited_by"})) {
            std::ranges::replace(text, '_', ' ');
        }
        const bool isProse = isOneOf(column.key, {"message", "advice", "why_unavailable", "value", "name"});
        return escaped(text, isProse ? kCellBytes : kLabelBytes);
    }

    std::string cellOf(const Row& row, std::size_t index) const {
        const Column& column = table_.columns[index];
        const Cell& cell = row.cells[index];
        std::string classes = classesOf(column);
        std::string attributes;
        if (const auto* whole = std::get_if<std::int64_t>(&cell)) {
            attributes = fmt::format(" data-v=\"{}\"", *whole - (column.unit == Unit::Time ? origin() : 0));
        } else if (const std::optional<double> real = numberIn(cell)) {
            attributes = fmt::format(" data-v=\"{:.6g}\"", *real);
        } else if (const auto* text = std::get_if<std::string>(&cell)) {
            classes += text->size() > kLongestUnbroken ? " w" : "";
        } else if (std::holds_alternative<std::monostate>(cell)) {
            classes += " u";
        }
        if (numberIn(cell) && greatest_ > 0 && (bar_ == index || isMatrix())) {
            classes += isMatrix() ? " heat" : " bar";
            attributes += fmt::format(" style=\"--s:{:.2f}\"", std::abs(*numberIn(cell)) / greatest_);
        }
        const bool hasSwatch = index == shown_.front() && row.process != kNone && trace_ != nullptr;
        return fmt::format("<td{}{}>{}{}</td>", attributeOf(classes), attributes,
                           hasSwatch ? swatch(processRgb(style_.timeline->colourOf(row.process))) : "",
                           contentOf(row, index));
    }

    std::string rowOf(const Row& row) const {
        std::string markup = "<tr>";
        for (const std::size_t index : shown_) {
            markup += cellOf(row, index);
        }
        return markup + "</tr>\n";
    }

    Nanos origin() const { return trace_ != nullptr ? trace_->span().start : 0; }

    const Table& table_;
    const TableStyle& style_;
    const Trace* trace_;
    std::vector<std::size_t> shown_;
    /// It unfolds from the short name, rather than taking a column.
    std::optional<std::size_t> fullName_;
    std::optional<std::size_t> bar_;
    double greatest_ = 0;
    bool namesProcess_ = false;
};

}  // namespace

std::string tableOf(const Table& table, const TableStyle& style) {
    return table.rows.empty() ? "" : TableWriter(table, style).write();
}

}  // namespace slicescope::html
