#pragma once

#include <QPalette>
#include <QPoint>
#include <QString>
#include <functional>

class QCheckBox;
class QLabel;
class QLineEdit;
class QMenu;
class QScrollArea;
class QVBoxLayout;
class QWidget;

// Qt's small widgets, as every view has them.
namespace slicescope {

/// Wraps, and shows whatever it is given as it is.
QLabel* plainLabel(const QString& text = {});
QLabel* headingLabel(const QString& text = {});
/// For remarks, in a fainter colour.
QLabel* quietLabel(const QString& text = {});
/// A hidden strip across the window, for a failure or else a warning.
QLabel* bannerLabel(bool failure);

/// Fusion outlines a tick box with a shade of the window's colour, which vanishes in a dark palette.
QPalette withVisibleTickBox(const QPalette& original);
QCheckBox* tickBox(const QString& text);

/// For a filter or a search. The name becomes its object name, and the hint shows while it is empty.
QLineEdit* searchField(const QString& name, const QString& hint);
/// Selects its text too, so that typing replaces it.
void focusOn(QLineEdit& field);
/// Gives the area the look of a page: no frame, the colour of paper, and content as wide as itself.
void styleAsPage(QScrollArea& area);
/// Replaces what the area showed.
QVBoxLayout* freshPage(QScrollArea& area);
QLabel* selectable(QLabel* label);
/// Shows a menu that deletes itself, unless `fill` leaves it empty.
void popUpMenu(QWidget& owner, QPoint onScreen, const std::function<void(QMenu&)>& fill);

}  // namespace slicescope
