#include "ui/charts/stacked_bar.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include "ui/common/colours.h"
#include "ui/common/qt_text.h"

namespace slicescope {

StackedBar::StackedBar(std::vector<Part> parts) : parts_(std::move(parts)) {
    setObjectName("bar");
    setFixedHeight(fontMetrics().height() + 2);
    setCursor(Qt::PointingHandCursor);
    QStringList labels;
    for (const Part& part : parts_) {
        labels << part.label;
    }
    setAccessibleName(labels.join(", "));
}

QRect StackedBar::placeOf(std::size_t part) const {
    double before = 0;
    for (std::size_t index = 0; index < part; ++index) {
        before += parts_[index].share;
    }
    const int left = qRound(before * width());
    return {left, 0, qRound((before + parts_[part].share) * width()) - left, height()};
}

const StackedBar::Part* StackedBar::partAt(QPoint point) const {
    for (std::size_t index = 0; index < parts_.size(); ++index) {
        if (placeOf(index).contains(point)) {
            return &parts_[index];
        }
    }
    return nullptr;
}

void StackedBar::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setPen(QColor(kTextOnColour));
    for (std::size_t index = 0; const Part& part : parts_) {
        const QRect place = placeOf(index++);
        painter.fillRect(place.adjusted(0, 0, place.width() > 3 ? -1 : 0, 0), part.colour);
        // Without its percentage, if that makes it fit.
        for (const QString& text : {part.label, part.label.section(' ', 0, -2)}) {
            if (fontMetrics().horizontalAdvance(text) + 4 < place.width()) {
                painter.drawText(place, Qt::AlignCenter, text);
                break;
            }
        }
    }
}

bool StackedBar::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) {
        return QWidget::event(event);
    }
    const auto* const help = static_cast<QHelpEvent*>(event);
    const Part* const part = partAt(help->pos());
    QToolTip::showText(help->globalPos(),
                       part != nullptr ? plainTooltip(part->label + '\n' + qt(part->meaning)) : QString(),
                       this);
    return true;
}

void StackedBar::mouseReleaseEvent(QMouseEvent* event) {
    if (const Part* const part = partAt(event->pos());
        part != nullptr && part->onClick && event->button() == Qt::LeftButton) {
        part->onClick();
    }
}

}  // namespace slicescope
