#include "analysis/features/summary/summary_line.h"

#include <fmt/format.h>

#include "analysis/features/stalls/stall_names.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

std::string formatRate(double perSecond) {
    if (perSecond >= 99'999.5) {
        return formatCount(std::llround(perSecond / 1000)) + "k/s";
    }
    if (perSecond >= 999.5) {
        return formatCount(std::llround(perSecond)) + "/s";
    }
    return perSecond >= 0.9995 ? fmt::format("{:.{}f}/s", perSecond,
                                             perSecond >= 99.95   ? 0
                                             : perSecond >= 9.995 ? 1
                                                                  : 2)
                               : fmt::format("{:.2g}/s", perSecond);
}

std::vector<SummaryLine::Part> partsOf(const Table& time) {
    std::vector<SummaryLine::Part> parts;
    for (const Row& row : time.rows) {
        const Cause& cause = causeOf(std::get<std::string>(time.cell(row, "cause")));
        parts.push_back({&cause, cause.id == "kernels" ? std::nullopt : std::optional(causeNamed(cause.id)),
                         std::get<double>(time.cell(row, "share"))});
    }
    return parts;
}

SummaryLine lineOf(const Table& table, const Row& row, const Table* findings) {
    const auto text = [&](std::string_view key, Unit unit = Unit::Text) {
        return formatCell(table.cell(row, key), unit, 0);
    };
    const auto has = [&](std::string_view key) { return table.cell(row, key) != Cell(); };
    const auto time = [&](std::string_view key) { return has(key) ? text(key, Unit::Duration) : "–"; };

    SummaryLine line{row.process, text("name") + ' ' + text("pid", Unit::Id)};
    line.frame = has("frame") ? text("frame") : "";
    line.figures = {has("rate_hz") ? formatRate(std::get<double>(table.cell(row, "rate_hz"))) : "–",
                    time("period_ns"), time("p50_ns"),
                    has("gpu_share") ? text("gpu_share", Unit::Fraction) : "?"};
    if (has("deadline_misses") && text("deadline_misses") != "0") {
        line.late = text("deadline_misses", Unit::Count) + " late";
    }
    line.parts = partsOf(*std::get<std::shared_ptr<const Table>>(table.cell(row, "time")));
    line.change = text("change");
    if (has("then_ns")) {
        line.gain = fmt::format("{} {} → {}", text("measure"), time("now_ns"), time("then_ns"));
    }
    if (findings != nullptr && has("finding")) {
        line.finding =
            std::ranges::find_if(findings->rows,
                                 [&](const Row& one) {
                                     return one.process == row.process &&
                                            findings->cell(one, "id") == table.cell(row, "finding");
                                 }) -
            findings->rows.begin();
    }
    return line;
}

}  // namespace

std::string SummaryLine::Part::label() const {
    return fmt::format("{} {}", cause->title, formatPercent(share));
}

std::vector<SummaryLine> summaryLinesOf(const Report& report) {
    std::vector<SummaryLine> lines;
    const Table* const table = report.table("summary");
    for (const Row& row : table != nullptr ? std::span(table->rows) : std::span<const Row>()) {
        lines.push_back(lineOf(*table, row, report.findings()));
    }
    return lines;
}

}  // namespace slicescope
