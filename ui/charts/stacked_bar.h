#pragma once

#include <QWidget>
#include <functional>
#include <vector>

namespace slicescope {

/// Shares of a whole, side by side. Each is named where there is room, and explains itself on hover.
class StackedBar : public QWidget {
public:
    struct Part {
        double share = 0;
        QColor colour;
        QString label;
        std::string_view meaning;
        /// May be empty.
        std::function<void()> onClick;
    };

    explicit StackedBar(std::vector<Part> parts);

    QRect placeOf(std::size_t part) const;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    const Part* partAt(QPoint point) const;

    std::vector<Part> parts_;
};

}  // namespace slicescope
