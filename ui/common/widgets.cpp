#include "ui/common/widgets.h"

#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QScrollArea>
#include <QVBoxLayout>

#include "ui/common/colours.h"

namespace slicescope {

QLabel* plainLabel(const QString& text) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setWordWrap(true);
    label->setText(text);
    // One long word must not widen the window.
    label->setMinimumWidth(1);
    return label;
}

QLabel* headingLabel(const QString& text) {
    QLabel* label = plainLabel(text);
    QFont font = label->font();
    font.setBold(true);
    label->setFont(font);
    return label;
}

QLabel* quietLabel(const QString& text) {
    QLabel* label = plainLabel(text);
    label->setForegroundRole(QPalette::PlaceholderText);
    return label;
}

QLabel* bannerLabel(bool failure) {
    QLabel* label = plainLabel();
    QPalette palette = label->palette();
    palette.setColor(QPalette::Window, QColor(failure ? 0xfbdcd9 : 0xfdf0c4));
    palette.setColor(QPalette::WindowText, QColor(kTextOnColour));
    label->setPalette(palette);
    label->setAutoFillBackground(true);
    label->setContentsMargins(8, 5, 8, 5);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->hide();
    return label;
}

QLineEdit* searchField(const QString& name, const QString& hint) {
    auto* field = new QLineEdit;
    field->setObjectName(name);
    field->setAccessibleName(hint);
    field->setPlaceholderText(hint);
    field->setClearButtonEnabled(true);
    return field;
}

void focusOn(QLineEdit& field) {
    field.setFocus();
    field.selectAll();
}

void styleAsPage(QScrollArea& area) {
    area.setWidgetResizable(true);
    area.setFrameShape(QFrame::NoFrame);
    area.setBackgroundRole(QPalette::Base);
    area.setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
}

QPalette withVisibleTickBox(const QPalette& original) {
    QPalette palette = original;
    palette.setColor(QPalette::Window, blend(original.text().color(), original.base().color(), 0.4F));
    return palette;
}

QCheckBox* tickBox(const QString& text) {
    auto* box = new QCheckBox(text);
    box->setPalette(withVisibleTickBox(box->palette()));
    return box;
}

QVBoxLayout* freshPage(QScrollArea& area) {
    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins(10, 8, 10, 8);
    area.setWidget(page);
    return layout;
}

QLabel* selectable(QLabel* label) {
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setAlignment(Qt::AlignTop);
    return label;
}

void popUpMenu(QWidget& owner, QPoint onScreen, const std::function<void(QMenu&)>& fill) {
    auto* menu = new QMenu(&owner);
    menu->setObjectName("context_menu");
    menu->setAttribute(Qt::WA_DeleteOnClose);
    fill(*menu);
    menu->isEmpty() ? menu->deleteLater() : menu->popup(onScreen);
}

}  // namespace slicescope
