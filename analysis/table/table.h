#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analysis/model/span.h"

// A table is described once, and every output shows that description.
namespace slicescope {

enum class Unit {
    Text,
    /// A number that names something, such as a pid.
    Id,
    Count,
    Duration,
    /// An instant on the trace's clock.
    Time,
    Bytes,
    /// From 0 to 1, shown as a percentage.
    Fraction,
    Decimal,
    Joules,
    Watts,
    /// With seven digits, as nvprof prints its totals.
    PreciseDuration,
    PreciseBytes,
};

/// How far a column gets among the outputs for people. JSON has every column.
/// To save width, a terminal shows a Heading once, above the rows that share its value.
enum class Shown { JsonOnly, WhereThereIsRoom, Heading, Always };

/// Text that some outputs show in a way of their own.
/// People see the title of a cause in place of its id, and that of a gap with its colour.
enum class Holds { Anything, KernelName, Cause, GapCause };

struct Column {
    /// In JSON, a dot nests: `time_slice.source` is `source` in the object `time_slice`.
    std::string key;
    std::string title;
    Unit unit = Unit::Text;
    Shown shown = Shown::Always;
    /// For people, where an empty cell means that the column does not apply rather than "unknown".
    std::string_view ifEmpty;
    Holds holds = Holds::Anything;
    /// Shown on hover.
    std::string_view meaning;

    bool holdsCause() const { return holds == Holds::Cause || holds == Holds::GapCause; }
};

struct Table;

/// `std::monostate` is unknown. Strings are safe to print. A table in a cell is a JSON list.
using Cell =
    std::variant<std::monostate, bool, std::int64_t, double, std::string, std::shared_ptr<const Table>>;

template <class Value>
Cell cellOf(const std::optional<Value>& value) {
    return value ? Cell(*value) : Cell();
}

inline Cell textOrNull(const std::string& text) { return text.empty() ? Cell() : Cell(text); }

struct Row {
    std::vector<Cell> cells;
    /// The process that the row is about, if any.
    ProcessId process = kNone;
    /// Where on the timeline to see it: the worst instance, for a row that sums many.
    std::optional<Span> evidence;
    /// Keeps it in a report that leaves its process out.
    bool concernsShownProcess = false;
};

enum class Layout {
    Grid,
    /// A grid in which a column has the name of the row's process, so that none is added.
    NamesItsProcess,
    /// Every figure is shaded by its size.
    Matrix,
    /// Each row is a finding, and is shown as prose.
    Findings,
    /// Each row is a process, and is shown with a bar at the top of a report.
    Summary,
};

/// What people see in place of a cell, where that is not just the cell in its column's unit.
using ShownCell = std::optional<std::string> (*)(const Table& table, const Row& row, std::size_t column);

struct Table {
    /// Its JSON key, and its name for `--table`.
    std::string name;
    std::string title;
    std::vector<Column> columns;
    std::vector<Row> rows;
    /// Shown in place of the rows when there are none.
    std::string whyEmpty;
    /// Shown beneath the rows.
    std::string note;
    Layout layout = Layout::Grid;
    ShownCell shownCell = nullptr;
    /// Having no rows is a result, and not only a lack of data.
    bool isNewsWhenEmpty = false;
    /// How many rows a terminal shows beside other tables. None, if they say what it holds.
    std::size_t summaryRows = 10;

    /// The column must exist.
    Column& column(std::string_view key) {
        return columns.at(std::ranges::find(columns, key, &Column::key) - columns.begin());
    }
    const Cell& cell(const Row& row, std::string_view key) const {
        return row.cells.at(std::ranges::find(columns, key, &Column::key) - columns.begin());
    }
};

}  // namespace slicescope
