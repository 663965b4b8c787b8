#pragma once

#include <QColor>
#include <QPalette>
#include <QPixmap>
#include <cstdint>

#include "analysis/timeline/palette.h"

namespace slicescope {

/// Takes what Timeline::colourOf gives.
inline QColor processColour(std::uint32_t place) { return processRgb(place); }

inline QColor gapColour(GapCause cause) { return gapRgb(cause); }

inline QPixmap processSwatch(std::uint32_t place) {
    QPixmap swatch(10, 10);
    swatch.fill(processColour(place));
    return swatch;
}

inline QColor blend(const QColor& from, const QColor& to, float share) {
    const auto mix = [share](float a, float b) { return a + (b - a) * share; };
    return QColor::fromRgbF(mix(from.redF(), to.redF()), mix(from.greenF(), to.greenF()),
                            mix(from.blueF(), to.blueF()));
}

inline constexpr QRgb kTextOnColour = 0xff15181c;
/// Stands out from a light and from a dark ground.
inline constexpr QRgb kAlarm = 0xffe03c2e;

inline bool isDarkPalette(const QPalette& palette) {
    return palette.base().color().lightness() < palette.text().color().lightness();
}

enum class Theme { System, Light, Dark };

/// For every window of the application, at once.
void applyTheme(Theme theme);

}  // namespace slicescope
