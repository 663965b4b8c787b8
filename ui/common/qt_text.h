#pragma once

#include <QFile>
#include <QString>
#include <filesystem>
#include <string>

namespace slicescope {

inline QString qt(const std::string& text) { return QString::fromStdString(text); }

inline std::filesystem::path pathOf(const QString& file) { return QFile::encodeName(file).toStdString(); }

/// Qt takes a tooltip for markup if it looks like some, as C++ names do.
inline QString plainTooltip(const QString& text) {
    constexpr qsizetype kLongest = 600;
    constexpr qsizetype kLongestLine = 130;
    const QString shown = text.size() > kLongest ? text.left(kLongest) + "…" : text;
    const bool wraps = shown.section('\n', 0, 0).size() > kLongestLine;
    return QString("<p style='white-space:%1'>%2</p>").arg(wraps ? "pre-wrap" : "pre", shown.toHtmlEscaped());
}

}  // namespace slicescope
