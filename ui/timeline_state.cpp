#include "ui/timeline_state.h"

#include <QFontMetrics>

namespace slicescope {

void TimelineState::arrange(QSize size, const QFontMetrics& metrics, int margin) {
    const int text = metrics.height();
    const int labels = 26 * metrics.horizontalAdvance('0');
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
    const int inset = insetOf(timeline.rows()[line.row].content);
    return {rows.left(), topOf(line) + inset, rows.width(), line.height - 2 * inset};
}

}  // namespace slicescope
