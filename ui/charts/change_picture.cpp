#include "ui/charts/change_picture.h"

#include <QPainter>

#include "analysis/model/statistics.h"
#include "analysis/table/format.h"
#include "ui/common/colours.h"
#include "ui/common/qt_text.h"

namespace slicescope {
namespace {

Nanos extentOf(const what_if::FramePicture& picture) {
    return std::max({picture.latency, picture.next, Nanos{1}});
}

}  // namespace

ChangePicture::ChangePicture() {
    setObjectName("change_picture");
    setAccessibleName("A frame before and after the change");
}

void ChangePicture::setPictures(std::optional<what_if::FramePictures> pictures, const QColor& colour) {
    pictures_ = std::move(pictures);
    colour_ = colour;
    setFixedHeight(pictures_ ? 2 * rowHeight() * (static_cast<int>(pictures_->after.rows.size()) + 1) + 6
                             : 0);
    update();
}

void ChangePicture::paintFrame(QPainter& painter, const what_if::FramePicture& picture, const QString& title,
                               int top, Nanos whole) const {
    const int row = rowHeight();
    const int left = fontMetrics().horizontalAdvance("Thread 0000000");
    const auto xOf = [&](Nanos time) {
        return left + (width() - left - 4) * std::clamp(fractionOf(time, whole), 0.0, 1.0);
    };
    painter.setPen(palette().text().color());
    painter.drawText(QRect(0, top, left, row), Qt::AlignVCenter, title);
    painter.setPen(palette().placeholderText().color());
    painter.drawText(QRect(left, top, width(), row), Qt::AlignVCenter,
                     qt("ends after " + formatDuration(picture.latency) +
                        "; the next begins at the dashes, after " + formatDuration(picture.next)));
    for (int index = 0; const std::string& name : picture.rows) {
        painter.drawText(QRect(0, top + ++index * row, left, row), Qt::AlignVCenter, qt(name));
    }
    for (const what_if::FramePicture::Box& box : picture.boxes) {
        const double start = xOf(box.span.start);
        const QRectF place(start, top + (static_cast<int>(box.row) + 1) * row,
                           std::max(0.6, xOf(box.span.end) - start - 1), row - 1);
        const QColor usual = box.kind == what_if::PathKind::Kernel ? colour_
                             : box.kind == what_if::PathKind::Copy ? gapColour(GapCause::Copy)
                                                                   : QColor(0xc4c9d1);
        painter.fillRect(place, box.isChanged ? gapColour(GapCause::LaunchBound) : usual);
        if (place.width() > 3 * row) {
            painter.setPen(QColor(kTextOnColour));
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
        const Nanos whole = std::max(extentOf(pictures_->before), extentOf(pictures_->after));
        paintFrame(painter, pictures_->before, "Now", 0, whole);
        paintFrame(painter, pictures_->after, "Then", height() / 2 + 2, whole);
    }
}

}  // namespace slicescope
