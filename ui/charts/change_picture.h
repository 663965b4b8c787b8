#pragma once

#include <QWidget>

#include "analysis/features/what_if/frame_picture.h"

namespace slicescope {

/// A frame as it is, above the same after a change, on one scale.
class ChangePicture : public QWidget {
public:
    ChangePicture();

    /// Takes the process's colour.
    void setPictures(std::optional<what_if::FramePictures> pictures, const QColor& colour);
    const std::optional<what_if::FramePictures>& pictures() const { return pictures_; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    int rowHeight() const { return fontMetrics().height() + 1; }
    void paintFrame(QPainter& painter, const what_if::FramePicture& picture, const QString& title, int top,
                    Nanos whole) const;

    std::optional<what_if::FramePictures> pictures_;
    QColor colour_;
};

}  // namespace slicescope
