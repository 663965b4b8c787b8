#include <fmt/format.h>

#include "analysis/model/statistics.h"
#include "analysis/render/html/markup.h"
#include "analysis/render/html/parts.h"
#include "analysis/table/format.h"

namespace slicescope::html {

std::string flamesOf(const FlameGraph& graph, std::string_view title, std::size_t mostBytes) {
    constexpr int kMostRows = 20;
    constexpr double kNarrowestShare = 0.002;
    std::vector<const FlameGraph::Box*> boxes;
    for (const FlameGraph::Box& box : graph.boxes) {
        if (box.depth < kMostRows && fractionOf(box.time, graph.total) >= kNarrowestShare) {
            boxes.push_back(&box);
        }
    }
    // So that the budget costs only the narrowest, and never a box that has another beneath it.
    std::ranges::stable_sort(boxes, std::greater(), &FlameGraph::Box::time);
    Budget budget(mostBytes);
    std::string markup;
    int rows = 0;
    for (const FlameGraph::Box* box : boxes) {
        const double share = fractionOf(box->time, graph.total);
        const std::string name = escaped(box->name, 90);
        if (!budget.spend(
                fmt::format(
                    R"(<span style="--c:{};--d:{};left:{:.2f}%;width:{:.2f}%" title="{}: {}, {}">{}</span>)",
                    cssColour(flameRgb(box->kind)), box->depth, 100 * fractionOf(box->offset, graph.total),
                    100 * share, name, formatDuration(box->time), formatPercent(share),
                    share > 0.02 ? name : ""),
                markup)) {
            break;
        }
        rows = std::max(rows, box->depth + 1);
    }
    return markup.empty() ? ""
                          : fmt::format(
                                "<figure><figcaption>{}: {}</figcaption><div class=\"flames\" "
                                "style=\"--d:{}\">{}</div></figure>\n",
                                escaped(title), formatDuration(graph.total), rows, markup);
}

}  // namespace slicescope::html
