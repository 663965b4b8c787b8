#include <QApplication>
#include <QProcess>
#include <QStyleHints>
#include <QToolTip>

#include "ui/common/colours.h"

namespace slicescope {
namespace {

/// Qt before 6.5 does not know GNOME's preference, and shows only KDE's in its palette.
bool systemIsDark() {
#if QT_VERSION >= QT_VERSION_CHECK(6, 5, 0)
    if (const Qt::ColorScheme scheme = QGuiApplication::styleHints()->colorScheme();
        scheme != Qt::ColorScheme::Unknown) {
        return scheme == Qt::ColorScheme::Dark;
    }
#endif
    static const bool isDark = [] {
        if (isDarkPalette(QGuiApplication::palette()) ||
            qEnvironmentVariable("GTK_THEME").contains("dark", Qt::CaseInsensitive)) {
            return true;
        }
        constexpr int kTimeoutMs = 300;
        QProcess gnome;
        gnome.start("gsettings", {"get", "org.gnome.desktop.interface", "color-scheme"});
        return gnome.waitForFinished(kTimeoutMs) && gnome.readAllStandardOutput().contains("prefer-dark");
    }();
    return isDark;
}

QPalette paletteOf(bool isDark) {
    const QColor window(isDark ? 0x2a2e34 : 0xf0f1f3);
    const QColor base(isDark ? 0x1c1f23 : 0xffffff);
    const QColor text(isDark ? 0xe4e7eb : 0x15181c);
    QPalette palette(isDark ? QColor(0x363b43) : window, window);
    for (const QPalette::ColorRole role :
         {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, blend(text, window, 0.6F));
    }
    palette.setColor(QPalette::Base, base);
    palette.setColor(QPalette::ToolTipBase, base);
    palette.setColor(QPalette::AlternateBase, blend(base, text, 0.04F));
    palette.setColor(QPalette::PlaceholderText, blend(text, base, isDark ? 0.22F : 0.32F));
    palette.setColor(QPalette::Highlight, QColor(isDark ? 0x3d7fc4 : 0x1f6cb8));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Link, QColor(isDark ? 0x7db8f5 : 0x1f6cb8));
    return palette;
}

}  // namespace

void applyTheme(Theme theme) {
    // Asked in any case, since the system's palette can be read only before it is replaced.
    const bool isSystemDark = systemIsDark();
    const QPalette palette = paletteOf(theme == Theme::Dark || (theme == Theme::System && isSystemDark));
    // The one style that takes all its colours from the palette.
    QApplication::setStyle("Fusion");
    QApplication::setPalette(palette);
    QToolTip::setPalette(palette);
}

}  // namespace slicescope
