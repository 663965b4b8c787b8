#include "ui/timeline/timeline_state.h"

#include <QFontMetrics>

namespace slicescope {
namespace {

/// Wider than usual where a counter's name and scale need it.
int labelsWidth(const Timeline& timeline, const QFontMetrics& metrics) {
    // The indent, and the spaces between and after the two.
    constexpr int kSpaces = 40;
    const int digit = metrics.horizontalAdvance('0');
    int width = 26 * digit;
    for (const TimelineRow& row : timeline.rows()) {
        if (row.curve) {
            width = std::max(
                width, kSpaces + metrics.horizontalAdvance(QString::fromStdString(row.label + row.note)));
        }
    }
    return std::min(width, 36 * digit);
}

}  // namespace

void TimelineState::arrange(QSize size, const QFontMetrics& metrics, int margin) {
    const int text = metrics.height();
    const int labels = labelsWidth(timeline, metrics);
    const int width = std::max(1, size.width() - labels - margin);
    overview = {labels, 2, width, text + 2};
    ruler = {labels, overview.bottom() + 1, width, text + 8};
    legend = {0, size.height() - text - 8, size.width(), text + 8};
    rows = {labels, ruler.bottom() + 1, width, legend.top() - ruler.bottom() - 1};
    stack.unfoldToFill(rows.height());
    viewport.width = width;
    if (std::exchange(overviewport.width, width) != width) {
        overviewPictures.clear();
    }
}

QRect TimelineState::bandOf(const RowStack::Line& line) const {
    const int inset = timeline.rows()[line.row].style->inset;
    return {rows.left(), topOf(line) + inset, rows.width(), line.height - 2 * inset};
}

}  // namespace slicescope
