#pragma once

#include <QWidget>
#include <optional>

#include "analysis/table/frame_picture.h"

namespace slicescope {

/// A frame above the same after a change, or in another run, on one scale.
class ChangePicture : public QWidget {
public:
    ChangePicture();

    /// Takes the colour of kernels.
    void setPictures(std::optional<FramePictures> pictures, const QColor& colour);
    const std::optional<FramePictures>& pictures() const { return pictures_; }

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    int rowHeight() const { return fontMetrics().height() + 1; }
    int topOf(const FramePicture& picture) const;
    int namesWidth() const { return fontMetrics().horizontalAdvance("Thread 0000000"); }
    double xOf(Nanos time) const;
    QRectF placeOf(const FramePicture& picture, const FramePicture::Box& box) const;
    void paintFrame(QPainter& painter, const FramePicture& picture) const;

    std::optional<FramePictures> pictures_;
    QColor colour_;
};

}  // namespace slicescope
