#pragma once

#include <QPalette>
#include <QString>

class QCheckBox;
class QLabel;
class QLineEdit;
class QScrollArea;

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

}  // namespace slicescope
