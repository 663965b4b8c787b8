#pragma once

#include <QColor>
#include <QFile>
#include <QPalette>
#include <QPixmap>
#include <QString>
#include <cstdint>
#include <filesystem>
#include <string>

#include "analysis/report/layout/palette.h"

class QCheckBox;
class QLabel;
class QLineEdit;
class QScrollArea;

// How things look in every view, and how text from a trace is kept from being read as markup.
namespace slicescope {

/// Takes what Timeline::colourOf gives.
QColor processColour(std::uint32_t place);
QPixmap processSwatch(std::uint32_t place);
QColor gapColour(GapCause cause);
QColor blend(const QColor& from, const QColor& to, float share);

inline constexpr QRgb kTextOnColour = 0xff15181c;
/// Stands out from a light and from a dark ground.
inline constexpr QRgb kAlarm = 0xffe03c2e;

inline bool isDarkPalette(const QPalette& palette) {
    return palette.base().color().lightness() < palette.text().color().lightness();
}

inline QString qt(const std::string& text) { return QString::fromStdString(text); }

inline std::filesystem::path pathOf(const QString& file) { return QFile::encodeName(file).toStdString(); }

/// Wraps, and shows whatever it is given as it is.
QLabel* plainLabel(const QString& text = {});
QLabel* headingLabel(const QString& text = {});
/// For remarks, in a fainter colour.
QLabel* quietLabel(const QString& text = {});
/// A hidden strip across the window, for a failure or else a warning.
QLabel* bannerLabel(bool failure);
/// Qt takes a tooltip for markup if it looks like some, as C++ names do.
QString plainTooltip(const QString& text);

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
