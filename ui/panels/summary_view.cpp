#include "ui/panels/summary_view.h"

#include <QGridLayout>
#include <QToolButton>

#include "ui/charts/stacked_bar.h"
#include "ui/common/colours.h"
#include "ui/common/link_label.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"

namespace slicescope {
namespace {

enum SummaryColumn {
    kSwatchColumn,
    kNameColumn,
    kFrameColumn,
    kFigureColumn,
    kLateColumn = kFigureColumn + kSummaryColumns.size(),
    kBarColumn,
    kChangeColumn
};

QLabel* unwrapped(QLabel* label, Qt::Alignment side = Qt::AlignLeft) {
    label->setWordWrap(false);
    label->setMinimumWidth(0);
    label->setAlignment(side | Qt::AlignVCenter);
    return label;
}

std::optional<Span> longestGapOf(const Report& report, ProcessId process, const Cause& cause) {
    const Table& gaps = *report.table("gaps");
    const auto row = std::ranges::find_if(gaps.rows, [&](const Row& one) {
        return one.process == process && gaps.cell(one, "cause") == Cell(std::string(cause.id));
    });
    return row != gaps.rows.end() ? row->evidence : std::nullopt;
}

}  // namespace

SummaryView::SummaryView(SharedDocument document, Leads leads)
    : document_(std::move(document)), leads_(std::move(leads)) {
    setObjectName("summary");
    styleAsPage(*this);
    hide();
}

QWidget* SummaryView::barOf(const Report& report, const SummaryLine& line) const {
    std::vector<StackedBar::Part> parts;
    for (const SummaryLine::Part& part : line.parts) {
        const bool isRival = part.gap == GapCause::Rival || part.gap == GapCause::UntracedRival;
        parts.push_back(
            {part.share,
             part.gap ? gapColour(*part.gap) : processColour(document_->timeline.colourOf(line.process)),
             qt(part.label()), part.cause->meaning,
             [this,
              table = !part.gap ? "kernels"
                      : isRival ? "waits"
                                : "gaps",
              longest = longestGapOf(report, line.process, *part.cause), process = line.process] {
                 if (longest) {
                     leads_.showEvidence(*longest, process);
                 }
                 leads_.showTable(table);
             }});
    }
    return new StackedBar(std::move(parts));
}

void SummaryView::addLine(QGridLayout& grid, const Report& report, const SummaryLine& line,
                          std::optional<Span> slowest) {
    const int row = grid.rowCount();
    auto* swatch = new QLabel;
    swatch->setPixmap(processSwatch(document_->timeline.colourOf(line.process)));
    grid.addWidget(swatch, row, kSwatchColumn);
    auto* name = new QToolButton;
    name->setObjectName("process");
    name->setAutoRaise(true);
    QFont bold = font();
    bold.setBold(true);
    name->setFont(bold);
    name->setText(fontMetrics()
                      .elidedText(qt(line.label), Qt::ElideMiddle, 22 * fontMetrics().horizontalAdvance('0'))
                      .replace('&', "&&") +
                  " ▾");
    name->setToolTip("Focus on it, or set its frames and its deadline");
    name->setFixedHeight(fontMetrics().height() + 4);
    connect(name, &QToolButton::clicked, this, [this, name, process = line.process] {
        popUpMenu(*this, name->mapToGlobal(name->rect().bottomLeft()),
                  [&](QMenu& menu) { leads_.fillMenu(menu, process); });
    });
    grid.addWidget(name, row, kNameColumn, Qt::AlignLeft);

    QLabel* const frame = unwrapped(quietLabel(qt(elided(line.frame, 12))), Qt::AlignRight);
    frame->setToolTip(plainTooltip(qt(line.frame)));
    grid.addWidget(frame, row, kFrameColumn);

    const bool hasSlowFrames =
        std::ranges::count(report.table("slow_frames")->rows, line.process, &Row::process) > 0;
    const auto showSlowest = [this, slowest, hasSlowFrames, process = line.process] {
        leads_.showEvidence(*slowest, process);
        leads_.showTable(hasSlowFrames ? "slow_frames" : "frames");
    };
    for (int column = kFigureColumn; const std::string& figure : line.figures) {
        const bool isLatency =
            std::string_view(kSummaryColumns.at(column - kFigureColumn)) == "p50_ns" && figure != "–";
        QLabel* const label = isLatency ? new LinkLabel(qt(figure), showSlowest) : plainLabel(qt(figure));
        label->setToolTip(isLatency ? "Show its slowest frame" : "");
        grid.addWidget(unwrapped(label, Qt::AlignRight), row, column++);
    }
    if (!line.late.empty()) {
        grid.addWidget(unwrapped(new LinkLabel(qt(line.late), showSlowest)), row, kLateColumn);
    }
    grid.addWidget(barOf(report, line), row, kBarColumn);

    const QString text = qt(line.change + (line.gain.empty() ? "" : "; " + line.gain));
    auto* change = new LinkLabel(text, [this, finding = line.finding] {
        finding ? leads_.openFinding(*finding) : leads_.showTable("suggestions");
    });
    change->setObjectName("change");
    change->setToolTip(plainTooltip(text));
    grid.addWidget(change, row, kChangeColumn);
}

void SummaryView::showReport(const Report& report) {
    constexpr std::size_t kMostLines = 64;
    constexpr int kLinesInView = 4;
    const std::vector<SummaryLine> lines = summaryLinesOf(report);
    // The timeline must not move under the pointer when a range has fewer processes.
    const bool isFirst = widget() == nullptr;
    const Table& table = *report.table("summary");
    auto* page = new QWidget;
    auto* grid = new QGridLayout(page);
    grid->setContentsMargins(8, 2, 8, 3);
    grid->setHorizontalSpacing(12);
    grid->setVerticalSpacing(1);
    grid->setColumnStretch(kBarColumn, 1);
    grid->setColumnMinimumWidth(kBarColumn, 24 * fontMetrics().horizontalAdvance('0'));
    const auto addHeading = [&](int column, std::string_view key, const char* title = nullptr) {
        const Column& described = *std::ranges::find(table.columns, key, &Column::key);
        QLabel* const label = unwrapped(quietLabel(title != nullptr ? title : qt(described.title)),
                                        column < kLateColumn ? Qt::AlignRight : Qt::AlignLeft);
        label->setToolTip(meaningTooltip(described.meaning));
        grid->addWidget(label, 0, column);
    };
    for (int column = kFigureColumn; const char* key : kSummaryColumns) {
        addHeading(column++, key);
    }
    addHeading(kFrameColumn, "frame");
    addHeading(kBarColumn, "time", "Where the time goes");
    addHeading(kChangeColumn, "change");
    for (std::size_t index = 0; index < std::min(lines.size(), kMostLines); ++index) {
        addLine(*grid, report, lines[index], table.rows[index].evidence);
    }
    grid->setRowStretch(grid->rowCount(), 1);
    setWidget(page);
    if (isFirst) {
        setFixedHeight(fontMetrics().height() + 7 +
                       std::min(static_cast<int>(lines.size()), kLinesInView) * (fontMetrics().height() + 5));
        setHidden(lines.empty());
    }
}

}  // namespace slicescope
