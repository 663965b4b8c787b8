#include "ui/charts/change_picture.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include "analysis/model/statistics.h"
#include "ui/common/colours.h"
#include "ui/common/qt_text.h"

namespace slicescope {

ChangePicture::ChangePicture() {
    setObjectName("change_picture");
    setAccessibleName("A frame before and after the change");
}

void ChangePicture::setPictures(std::optional<FramePictures> pictures, const QColor& colour) {
    pictures_ = std::move(pictures);
    colour_ = colour;
    setFixedHeight(pictures_ ? topOf(pictures_->after) +
                                   rowHeight() * (static_cast<int>(pictures_->after.rows.size()) + 1)
                             : 0);
    update();
}

int ChangePicture::topOf(const FramePicture& picture) const {
    return &picture == &pictures_->before
               ? 0
               : rowHeight() * (static_cast<int>(pictures_->before.rows.size()) + 1) + 5;
}

double ChangePicture::xOf(Nanos time) const {
    return namesWidth() +
           (width() - namesWidth() - 4) * std::clamp(fractionOf(time, pictures_->extent()), 0.0, 1.0);
}

QRectF ChangePicture::placeOf(const FramePicture& picture, const FramePicture::Box& box) const {
    const double start = xOf(box.span.start);
    const double length = xOf(box.span.end) - start;
    return {start, static_cast<double>(topOf(picture) + (static_cast<int>(box.row) + 1) * rowHeight()),
            std::max(0.6, length > 3 ? length - 1 : length), rowHeight() - 1.0};
}

void ChangePicture::paintFrame(QPainter& painter, const FramePicture& picture) const {
    const int row = rowHeight();
    const int top = topOf(picture);
    const QString title = fontMetrics().elidedText(qt(picture.title), Qt::ElideMiddle, width() / 3);
    painter.setPen(palette().text().color());
    painter.drawText(QRect(0, top, width(), row), Qt::AlignVCenter, title);
    painter.setPen(palette().placeholderText().color());
    painter.drawText(
        QRect(std::max(namesWidth(), fontMetrics().horizontalAdvance(title) + 10), top, width(), row),
        Qt::AlignVCenter, qt(picture.caption()));
    for (int index = 0; const std::string& name : picture.rows) {
        painter.drawText(QRect(0, top + ++index * row, namesWidth(), row), Qt::AlignVCenter, qt(name));
    }
    painter.setPen(QColor(kTextOnColour));
    // So that short boxes are as pale as they are sparse.
    painter.setRenderHint(QPainter::Antialiasing);
    for (const FramePicture::Box& box : picture.boxes) {
        const QRectF place = placeOf(picture, box);
        painter.fillRect(place, QColor(toneRgb(box.tone, colour_.rgb() & RGB_MASK)));
        if (place.width() > 3 * row) {
            painter.drawText(
                place.adjusted(2, 0, 0, 0), Qt::AlignVCenter,
                fontMetrics().elidedText(qt(box.label), Qt::ElideRight, static_cast<int>(place.width()) - 3));
        }
    }
    painter.setPen(QPen(palette().text().color(), 1, Qt::DashLine));
    painter.drawLine(QLineF(xOf(picture.next), top + row, xOf(picture.next),
                            top + row * (static_cast<int>(picture.rows.size()) + 1)));
}

void ChangePicture::paintEvent(QPaintEvent* /*event*/) {
    if (pictures_) {
        QPainter painter(this);
        paintFrame(painter, pictures_->before);
        paintFrame(painter, pictures_->after);
    }
}

bool ChangePicture::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip || !pictures_) {
        return QWidget::event(event);
    }
    const auto* const help = static_cast<QHelpEvent*>(event);
    QString text;
    for (const FramePicture* const picture : {&pictures_->before, &pictures_->after}) {
        for (const FramePicture::Box& box : picture->boxes) {
            if (placeOf(*picture, box).adjusted(-1, 0, 1, 0).contains(help->pos())) {
                text = plainTooltip(qt(box.label + '\n' + formatDuration(box.span.length())));
            }
        }
    }
    QToolTip::showText(help->globalPos(), text, this);
    return true;
}

}  // namespace slicescope
