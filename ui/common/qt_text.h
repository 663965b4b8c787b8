#pragma once

#include <QFile>
#include <QString>
#include <filesystem>
#include <string>

namespace slicescope {

inline QString qt(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

inline std::filesystem::path pathOf(const QString& file) { return QFile::encodeName(file).toStdString(); }

/// Qt takes a tooltip for markup if it looks like some, as C++ names do.
inline QString plainTooltip(const QString& text) {
    constexpr qsizetype kLongest = 600;
    constexpr qsizetype kLongestLine = 130;
    const QString shown = text.size() > kLongest ? text.left(kLongest) + "…" : text;
    const bool wraps = shown.section('\n', 0, 0).size() > kLongestLine;
    return QString("<p style='white-space:%1'>%2</p>").arg(wraps ? "pre-wrap" : "pre", shown.toHtmlEscaped());
}

/// The same for a term's meaning, which may be empty.
inline QString meaningTooltip(std::string_view meaning) {
    return meaning.empty() ? QString() : "<p>" + qt(meaning).toHtmlEscaped() + "</p>";
}

/// Lets a C++ name wrap, though it has few spaces.
inline QString breakable(const std::string& name, qsizetype longestRun = 24) {
    constexpr QChar kZeroWidthSpace(0x200b);
    QString text;
    qsizetype run = 0;
    for (const QChar character : qt(name)) {
        text += character;
        run = character.isSpace() ? 0 : run + 1;
        const bool endsPart = character == '_' || character == '<' || (character == '(' && run > 1);
        if (!character.isHighSurrogate() && (run >= longestRun || (endsPart && run > longestRun / 2))) {
            text += kZeroWidthSpace;
            run = 0;
        }
    }
    return text;
}

}  // namespace slicescope
