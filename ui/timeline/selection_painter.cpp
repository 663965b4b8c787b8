#include <QPainter>

#include "analysis/table/format.h"
#include "ui/common/colours.h"
#include "ui/common/qt_text.h"
#include "ui/timeline/timeline_painter.h"

namespace slicescope {
namespace {

constexpr QRgb kLaunchColour = 0xff9b5cfc;

std::optional<QRect> placeOf(const TimelineState& state, const std::optional<Pick>& pick) {
    const RowStack::Line* line = pick ? state.stack.lineOf(pick->row) : nullptr;
    if (line == nullptr) {
        return std::nullopt;
    }
    return rectOf(extentOf(pick->event.time(), state.viewport), state.bandOf(*line));
}

QPen penOf(const QColor& colour, Qt::PenStyle style = Qt::SolidLine) {
    return {colour, 2, style, Qt::FlatCap, Qt::MiterJoin};
}

/// From the middle of the blocker, up or down to the work's row, and along that to its start.
void paintArrow(QPainter& painter, const QRect& blocker, const QRect& work) {
    constexpr int kHead = 7;
    const QPoint tip(work.left() - 1, work.center().y());
    const int x = std::min(std::max(blocker.center().x(), blocker.right() - 3 * kHead), tip.x() - 2 * kHead);
    const bool isAbove = blocker.top() < work.top();
    const int y = blocker.top() == work.top() ? tip.y() : isAbove ? blocker.bottom() : blocker.top();
    const std::array path{QPoint(std::max(x, blocker.left()), y), QPoint(x, y), QPoint(x, tip.y()),
                          tip - QPoint(kHead, 0)};
    painter.drawPolyline(path.data(), path.size());
    const std::array head{tip, tip + QPoint(-kHead, -4), tip + QPoint(-kHead, 4)};
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setBrush(painter.pen().color());
    painter.setPen(Qt::NoPen);
    painter.drawPolygon(head.data(), head.size());
}

}  // namespace

void paintCursor(QPainter& painter, const QPalette& palette, const TimelineState& state) {
    if (!state.pointer) {
        return;
    }
    const Nanos origin = state.timeline.analysis().trace.span().start;
    const Nanos time = state.viewport.timeAt(*state.pointer);
    std::string text = timeLabel(std::max<Nanos>(0, time - origin), state.viewport.lengthOf(5) + 1,
                                 state.viewport.range.end - origin);
    if (const Span event = state.selected ? state.selected->event.time() : Span{time, time};
        time < event.start) {
        text += ", " + formatDuration(event.start - time) + " before";
    } else if (time > event.end) {
        text += ", " + formatDuration(time - event.end) + " after";
    }
    const int x = state.rows.left() + *state.pointer;
    const int width = painter.fontMetrics().horizontalAdvance(qt(text)) + 12;
    const QRect tag(x + width > state.ruler.right() ? x - width : x, state.ruler.top() + 2, width,
                    state.ruler.height() - 3);
    QColor line = palette.text().color();
    painter.fillRect(tag, line);
    painter.setPen(palette.base().color());
    painter.drawText(tag, Qt::AlignCenter, qt(text));
    line.setAlpha(110);
    painter.fillRect(x, state.rows.top(), 1, state.rows.height(), line);
}

void paintSelection(QPainter& painter, const QColor& outline, const TimelineState& state) {
    const std::optional<QRect> selected = placeOf(state, state.selected);
    if (!selected) {
        return;
    }
    painter.save();
    painter.setPen(penOf(outline));
    painter.drawRect(*selected);
    if (const std::optional<QRect> launch = placeOf(state, state.launch)) {
        painter.setPen(QColor(kLaunchColour));
        painter.drawRect(*launch);
        const std::array path{launch->bottomRight(), QPoint(selected->left(), launch->bottom()),
                              selected->topLeft()};
        painter.drawPolyline(path.data(), path.size());
    }
    if (state.wait) {
        const QRect wait = rectOf(extentOf(*state.wait, state.viewport), state.rows).intersected(state.rows);
        painter.setPen(penOf(kAlarm, Qt::DotLine));
        painter.drawLine(wait.left(), selected->bottom(), wait.right(), selected->bottom());
    }
    if (const std::optional<QRect> blocker = placeOf(state, state.blocker)) {
        painter.setPen(penOf(kAlarm));
        painter.drawRect(*blocker);
        paintArrow(painter, *blocker, *selected);
    }
    painter.restore();
}

}  // namespace slicescope
