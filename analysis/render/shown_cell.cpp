#include "analysis/render/shown_cell.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/table/format.h"

namespace slicescope {

std::string shownCell(const Table& table, const Row& row, std::size_t column, Nanos origin) {
    const Cell& cell = row.cells[column];
    if (table.name == "counters" && table.cell(row, "unit") == Cell("mW")) {
        if (const auto* milliwatts = std::get_if<double>(&cell)) {
            // A Jetson's rails draw fractions of a watt.
            return fmt::format("{:.{}f}", *milliwatts / 1000, std::abs(*milliwatts) < 10'000 ? 3 : 1);
        }
        if (table.columns[column].key == "unit") {
            return "W";
        }
    }
    return formatCell(cell, table.columns[column], origin);
}

}  // namespace slicescope
