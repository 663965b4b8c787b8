#include "ui/charts/flame_canvas.h"

#include <QHelpEvent>
#include <QPainter>
#include <QTextDocument>
#include <QToolTip>

#include "analysis/model/statistics.h"
#include "analysis/table/format.h"
#include "ui/common/colours.h"
#include "ui/common/qt_text.h"

namespace slicescope {

FlameCanvas::FlameCanvas(ShowEvidence showEvidence) : showEvidence_(std::move(showEvidence)) {
    setObjectName("flames");
    setAccessibleName("Flame graph");
}

void FlameCanvas::setGraph(FlameGraph graph) {
    graph_ = std::move(graph);
    shown_ = {0, graph_.total};
    pressed_ = nullptr;
    const auto deepest = std::ranges::max_element(graph_.boxes, {}, &FlameGraph::Box::depth);
    setMinimumHeight(deepest != graph_.boxes.end() ? (deepest->depth + 1) * rowHeight() : 0);
    update();
}

QRect FlameCanvas::placeOf(const FlameGraph::Box& box) const {
    const Span part = Span{box.offset, box.offset + box.time}.clippedTo(shown_);
    const auto xOf = [&](Nanos time) {
        return qRound(width() * fractionOf(time - shown_.start, shown_.length()));
    };
    return part.empty() ? QRect()
                        : QRect(xOf(part.start), box.depth * rowHeight(), xOf(part.end) - xOf(part.start),
                                rowHeight());
}

const FlameGraph::Box* FlameCanvas::boxAt(QPoint point) const {
    const auto found = std::ranges::find_if(
        graph_.boxes, [&](const FlameGraph::Box& box) { return placeOf(box).contains(point); });
    return found != graph_.boxes.end() ? &*found : nullptr;
}

void FlameCanvas::paintEvent(QPaintEvent* event) {
    constexpr int kNarrowestText = 24;
    QPainter painter(this);
    if (graph_.boxes.empty()) {
        painter.setPen(palette().placeholderText().color());
        painter.drawText(rect().adjusted(12, 0, -12, 0), Qt::AlignCenter | Qt::TextWordWrap,
                         qt(graph_.whyEmpty));
    }
    painter.setPen(QColor(kTextOnColour));
    for (const FlameGraph::Box& box : graph_.boxes) {
        const QRect place = placeOf(box);
        if (place.intersects(event->rect())) {
            painter.fillRect(place.adjusted(0, 0, place.width() > 2 ? -1 : 0, -1),
                             QColor(flameRgb(box.kind)));
        }
        if (const QRect inside = place.adjusted(3, 0, -3, -1);
            place.intersects(event->rect()) && place.width() >= kNarrowestText) {
            const std::string text = box.depth == 0 ? box.name + ": " + formatDuration(box.time) : box.name;
            painter.drawText(inside, Qt::AlignVCenter,
                             fontMetrics().elidedText(qt(text), Qt::ElideRight, inside.width()));
        }
    }
}

bool FlameCanvas::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) {
        return QWidget::event(event);
    }
    const auto* const help = static_cast<QHelpEvent*>(event);
    const FlameGraph::Box* const box = boxAt(help->pos());
    const std::string text = box == nullptr
                                 ? ""
                                 : box->name + (box->detail.empty() ? "" : '\n' + box->detail) + '\n' +
                                       formatDuration(box->time) + ", " +
                                       formatPercent(fractionOf(box->time, graph_.total)) +
                                       "\nClick to widen it; double-click to see it on the timeline.";
    QToolTip::showText(help->globalPos(),
                       text.empty() ? QString() : Qt::convertFromPlainText(qt(text), Qt::WhiteSpaceNormal),
                       this);
    return true;
}

void FlameCanvas::mousePressEvent(QMouseEvent* event) {
    pressed_ = boxAt(event->pos());
    const Span part =
        pressed_ != nullptr ? Span{pressed_->offset, pressed_->offset + pressed_->time} : shown_;
    shown_ = part == shown_ ? Span{0, graph_.total} : part;
    update();
}

void FlameCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
    // The first click may have moved it from under the pointer.
    const FlameGraph::Box* const box = pressed_ != nullptr ? pressed_ : boxAt(event->pos());
    if (box != nullptr && !box->evidence.empty()) {
        showEvidence_(box->evidence, box->process);
    }
}

}  // namespace slicescope
