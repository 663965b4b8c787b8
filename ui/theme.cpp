#include "ui/theme.h"

#include <QLabel>
#include <array>

#include "analysis/model/span.h"

namespace slicescope {

QColor processColour(std::uint32_t place) {
    // The lighter of Okabe and Ito's colours for colour-blind readers, and four of Paul Tol's.
    constexpr std::array<QRgb, 8> kColours{0x56b4e9, 0xe69f00, 0x44bb99, 0xcc79a7,
                                           0xf0e442, 0xee8866, 0x99ddff, 0xaaaa00};
    if (place == kNone) {
        return {0xa0, 0xa0, 0xa0};
    }
    const auto round = static_cast<float>(place / kColours.size() % 3);
    return blend(QColor(kColours[place % kColours.size()]), Qt::white, 0.25F * round);
}

QColor gapColour(GapCause cause) {
    switch (cause) {
        case GapCause::SyncWakeup: return 0xf4a6d7;
        case GapCause::HostLate: return 0xff8a70;
        case GapCause::LaunchBound: return 0xffd24d;
        case GapCause::PageableCopy: return 0xd9a86c;
        case GapCause::ImplicitSync: return 0xc49cf0;
        case GapCause::Sync: return 0xf6dcc8;
        case GapCause::Copy: return 0x9fdcd3;
        case GapCause::Event: return 0xb9c2f5;
        case GapCause::Rival: return 0x7f9fd8;
        case GapCause::UntracedRival: return 0x9aa7bd;
        case GapCause::Migration: return 0x6fc2a0;
        case GapCause::ModuleLoad: return 0xc9c98a;
        case GapCause::Profiler: return 0xc7b3b3;
        case GapCause::Dispatch: return 0xcfdde8;
        case GapCause::Headroom: return 0xcdebb5;
        case GapCause::SetUp:
        case GapCause::Paused: return 0xe4e4e4;
        case GapCause::Unknown: break;
    }
    return 0xb0b0b0;
}

QPixmap processSwatch(std::uint32_t place) {
    QPixmap swatch(10, 10);
    swatch.fill(processColour(place));
    return swatch;
}

QColor blend(const QColor& from, const QColor& to, float share) {
    const auto mix = [share](float a, float b) { return a + (b - a) * share; };
    return QColor::fromRgbF(mix(from.redF(), to.redF()), mix(from.greenF(), to.greenF()),
                            mix(from.blueF(), to.blueF()));
}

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
    QPalette palette = label->palette();
    const QColor quiet = blend(palette.text().color(), palette.base().color(), 0.35F);
    palette.setColor(QPalette::WindowText, quiet);
    palette.setColor(QPalette::Text, quiet);
    palette.setColor(QPalette::ButtonText, quiet);
    label->setPalette(palette);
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

QString plainTooltip(const QString& text) {
    constexpr qsizetype kLongest = 600;
    constexpr qsizetype kLongestLine = 130;
    const QString shown = text.size() > kLongest ? text.left(kLongest) + "…" : text;
    const bool wraps = shown.section('\n', 0, 0).size() > kLongestLine;
    return QString("<p style='white-space:%1'>%2</p>").arg(wraps ? "pre-wrap" : "pre", shown.toHtmlEscaped());
}

}  // namespace slicescope
