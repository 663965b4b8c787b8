#include "analysis/io/query/row_table.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/table/format.h"

namespace slicescope {
namespace {

Unit unitOfName(std::string_view name) {
    if (name == "start_ns" || name == "end_ns" || name == "time_ns") {
        return Unit::Time;
    }
    return name.ends_with("_ns") ? Unit::Duration : name.ends_with("bytes") ? Unit::Bytes : Unit::Id;
}

Cell cellOfValue(const sqlite::Value& value) {
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
        return *number;
    }
    if (const auto* real = std::get_if<double>(&value)) {
        return *real;
    }
    const auto* text = std::get_if<std::string_view>(&value);
    return text != nullptr ? Cell(printable(*text)) : Cell();
}

/// A query's real numbers may be of any size, and its times need not be the trace's.
std::optional<std::string> shownValue(const Table& table, const Row& row, std::size_t column) {
    const Unit unit = table.columns[column].unit;
    if (const auto* real = std::get_if<double>(&row.cells[column])) {
        return unit == Unit::Duration && std::abs(*real) < 1e18 ? formatDuration(std::llround(*real))
                                                                : fmt::format("{:.6g}", *real);
    }
    const auto* number = std::get_if<std::int64_t>(&row.cells[column]);
    return number != nullptr && unit == Unit::Time && !row.evidence ? std::optional(std::to_string(*number))
                                                                    : std::nullopt;
}

/// Of the first of those columns that the row has a whole number in.
std::optional<std::int64_t> numberIn(const Table& table, const Row& row,
                                     std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) {
        const bool isThere = std::ranges::count(table.columns, key, &Column::key) > 0;
        if (const auto* number = isThere ? std::get_if<std::int64_t>(&table.cell(row, key)) : nullptr) {
            return *number;
        }
    }
    return std::nullopt;
}

void placeRow(const Table& table, const Trace& trace, Row& row) {
    const std::vector<Process>& processes = trace.catalog().processes();
    if (const auto id = numberIn(table, row, {"process"}); id >= 0 && id < std::ssize(processes)) {
        row.process = ProcessId(*id);
    } else if (const auto pid = numberIn(table, row, {"pid"});
               pid && std::ranges::count(processes, *pid, &Process::pid) == 1) {
        row.process = ProcessId(std::ranges::find(processes, *pid, &Process::pid) - processes.begin());
    }
    const Span whole = trace.span();
    const std::optional<Nanos> start = numberIn(table, row, {"start_ns", "time_ns"});
    if (start && *start >= whole.start && *start <= whole.end) {
        const Nanos length = std::clamp<Nanos>(
            numberIn(table, row, {"duration_ns", "latency_ns"}).value_or(0), 0, whole.end - *start);
        row.evidence = {*start, std::clamp(numberIn(table, row, {"end_ns"}).value_or(*start + length), *start,
                                           whole.end)};
    }
}

}  // namespace

Table tabulateRows(sqlite::UserQuery& query, const Trace& trace, std::size_t mostRows) {
    Table table{
        .name = "query", .title = "Query", .whyEmpty = "The query gave no rows.", .shownCell = shownValue};
    for (const std::string& name : query.columnNames()) {
        table.columns.push_back({printable(name), printable(name), unitOfName(name), Shown::Always, "NULL"});
    }
    while (query.step()) {
        if (table.rows.size() == mostRows) {
            table.note = fmt::format("These are the first {} rows; slicescope query gives all.",
                                     formatCount(std::ssize(table.rows)));
            break;
        }
        Row& row = table.rows.emplace_back();
        for (int column = 0; column < std::ssize(table.columns); ++column) {
            if (std::holds_alternative<std::string>(
                    row.cells.emplace_back(cellOfValue(query.value(column))))) {
                table.columns[column].unit = Unit::Text;
            }
        }
        placeRow(table, trace, row);
    }
    return table;
}

}  // namespace slicescope
