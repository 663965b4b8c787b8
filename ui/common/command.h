#pragma once

#include <QAction>
#include <QWidget>
#include <functional>

namespace slicescope {

/// Gives a widget or a menu an action that any of `keys` triggers.
inline QAction* addCommand(QWidget& owner, const QString& title, const QList<QKeySequence>& keys,
                           const std::function<void()>& act) {
    auto* action = new QAction(title, &owner);
    action->setShortcuts(keys);
    QObject::connect(action, &QAction::triggered, &owner, act);
    owner.addAction(action);
    return action;
}

/// An item whose title may hold any name.
inline QAction* addMenuItem(QWidget& menu, QString title, const std::function<void()>& act) {
    return addCommand(menu, title.replace('&', "&&"), {}, act);
}

}  // namespace slicescope
