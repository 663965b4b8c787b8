#pragma once

#include <QAbstractButton>
#include <QKeyEvent>
#include <QPainter>
#include <QVBoxLayout>

#include "ui/common/colours.h"

namespace slicescope {

/// A button that holds wrapped text, with a coloured stripe.
class Card : public QAbstractButton {
public:
    explicit Card(const QColor& stripe) : stripe_(stripe), column_(new QVBoxLayout(this)) {
        setAttribute(Qt::WA_Hover);
        // A button's own policy would fix the height at what its text needs at its least width.
        setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Preferred);
        column_->setContentsMargins(12, 6, 6, 6);
        column_->setSpacing(3);
    }

    QVBoxLayout& column() const { return *column_; }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        const bool lit = isEnabled() && (underMouse() || hasFocus());
        painter.fillRect(rect(), blend(palette().base().color(), stripe_, lit ? 0.25F : 0.1F));
        painter.fillRect(0, 0, 4, height(), stripe_);
    }

    void keyPressEvent(QKeyEvent* event) override {
        if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
            click();
        } else {
            QAbstractButton::keyPressEvent(event);
        }
    }

private:
    QColor stripe_;
    QVBoxLayout* column_;
};

}  // namespace slicescope
