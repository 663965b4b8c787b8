#include <fmt/format.h>

#include "analysis/render/html/html_report.h"
#include "analysis/render/html/markup.h"
#include "analysis/render/html/page.h"
#include "analysis/render/html/parts.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace html;

constexpr std::size_t kTableBytes = 250'000;

std::string textIn(const Table& table, const Row& row, std::string_view key) {
    return formatCell(table.cell(row, key), Unit::Text, 0);
}

/// The other runs' names, and the baselines'.
std::pair<std::string, std::string> namesOf(const Table& runs) {
    std::vector<std::string> others;
    std::vector<std::string> bases;
    for (const Row& row : runs.rows) {
        (textIn(runs, row, "run") == "0" ? bases : others).push_back(textIn(runs, row, "name"));
    }
    return {listed(others), listed(bases)};
}

std::string cardOf(const Table& table, const Row& row, bool namesRun) {
    const auto text = [&](std::string_view key) { return escaped(textIn(table, row, key), 60); };
    const auto base = static_cast<double>(std::get<std::int64_t>(table.cell(row, "base")));
    const auto other = static_cast<double>(std::get<std::int64_t>(table.cell(row, "other")));
    const double greater = std::max({base, other, 1.0});
    const auto* process = std::get_if<std::string>(&table.cell(row, "process_name"));
    const bool namesProcess = process != nullptr && *process != textIn(table, row, "label");
    return fmt::format(
        R"(<figure class="change" data-is="{0}"><figcaption>{1}<small>{2}{3}</small></figcaption>)"
        R"(<p><b>{4}</b> <span class="badge" data-is="{0}">{0}</span></p>)"
        R"(<div><span>Base</span><i style="--s:{5:.3f}"></i>{6}</div>)"
        R"(<div><span>{7}</span><i style="--s:{8:.3f}"></i>{9}</div></figure>)"
        "\n",
        text("verdict"), escaped(capitalised(textIn(table, row, "figure"))),
        namesProcess ? text("process_name") + ": " : "", text("label"),
        formatChange(std::get<double>(table.cell(row, "change"))), base / greater, text("base_text"),
        namesRun ? "Run " + text("run") : "Other", other / greater, text("other_text"));
}

/// The first figures that changed by more than their noise, of the first table that has any.
std::string cardsOf(const Report& comparison) {
    constexpr int kMost = 6;
    const Table& runs = *comparison.table("runs");
    const bool namesRun = textIn(runs, runs.rows.back(), "run") != "1";
    for (const std::string_view name : {"frames", "chip", "layers", "kernels"}) {
        const Table& table = *comparison.table(name);
        std::string cards;
        for (int count = 0; const Row& row : table.rows) {
            const std::string verdict = textIn(table, row, "verdict");
            if (verdict != "noise" && verdict != "unknown" &&
                std::holds_alternative<double>(table.cell(row, "change")) && count++ < kMost) {
                cards += cardOf(table, row, namesRun);
            }
        }
        if (!cards.empty()) {
            return "<div class=\"changes\">\n" + cards + "</div>\n";
        }
    }
    return {};
}

}  // namespace

std::string htmlOfComparison(const Report& comparison) {
    const auto [others, bases] = namesOf(*comparison.table("runs"));
    Page page(others, "Compared with " + bases);
    std::span<const std::string> summary = comparison.summary;
    // A gate's verdict opens the summary.
    const Table* gate = comparison.table("gate");
    if (gate != nullptr) {
        page.addLead(fmt::format("<p class=\"gate\" data-is=\"{}\">{}</p>\n",
                                 escaped(textIn(*gate, gate->rows.front(), "result")),
                                 prose(summary.front())));
        summary = summary.subspan(1);
    }
    Budget budget(kTableBytes);
    std::string pictures;
    for (const FramePictures& both : comparison.pictures) {
        if (!budget.spend(figureOf(both), pictures)) {
            pictures += note("Further pictures are left out for size. The window shows them.");
            break;
        }
    }
    page.addLead(cardsOf(comparison) + pictures + summaryOf(summary));
    for (const Table& table : comparison.tables) {
        if (&table != gate) {
            const std::string heading = capitalised(table.name);
            page.addSection(table.name, heading,
                            table.rows.empty() && table.isNewsWhenEmpty
                                ? note(table.whyEmpty)
                                : tableOf(table, {.mostBytes = kTableBytes,
                                                  .rowsAtFirst = 20,
                                                  .whereAll = "--format json has all.",
                                                  .hasTitle = table.title != heading}));
        }
    }
    return page.finish();
}

}  // namespace slicescope
