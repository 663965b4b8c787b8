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
    // A narrow legend takes two lines.
    const int legendHeight = (size.width() < 90 * text ? 2 : 1) * (text - 2) + 6;
    legend = {0, size.height() - legendHeight, size.width(), legendHeight};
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

QRect TimelineState::flagOf(Span bookmark) const {
    constexpr int kSize = 9;
    const Extent extent = extentOf(bookmark, viewport);
    return {ruler.left() + extent.left, ruler.bottom() - kSize, std::max(extent.width(), kSize), kSize};
}

}  // namespace slicescope
