#pragma once

#include <QKeyEvent>
#include <QLabel>
#include <QMouseEvent>
#include <QPointer>
#include <functional>

namespace slicescope {

/// A link whose text stays plain, as Qt's own, which are markup, would not.
class LinkLabel : public QLabel {
public:
    LinkLabel(const QString& text, std::function<void()> follow) : follow_(std::move(follow)) {
        setObjectName("link");
        setTextFormat(Qt::PlainText);
        setText(text);
        setMinimumWidth(1);
        setForegroundRole(QPalette::Link);
        setCursor(Qt::PointingHandCursor);
        setFocusPolicy(Qt::TabFocus);
    }

protected:
    void mouseReleaseEvent(QMouseEvent* event) override {
        if (event->button() == Qt::LeftButton && rect().contains(event->pos())) {
            followLater();
        }
    }

    void keyPressEvent(QKeyEvent* event) override {
        const bool follows =
            event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter || event->key() == Qt::Key_Space;
        follows ? followLater() : QLabel::keyPressEvent(event);
    }

    void focusInEvent(QFocusEvent* /*event*/) override { underline(true); }
    void focusOutEvent(QFocusEvent* /*event*/) override { underline(false); }

private:
    /// Where it leads may replace the page that it is on.
    void followLater() {
        QMetaObject::invokeMethod(
            window(),
            [self = QPointer(this), follow = follow_] {
                if (self) {
                    follow();
                }
            },
            Qt::QueuedConnection);
    }

    void underline(bool isOn) {
        QFont changed = font();
        changed.setUnderline(isOn);
        setFont(changed);
    }

    std::function<void()> follow_;
};

}  // namespace slicescope
