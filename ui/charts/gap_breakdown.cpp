#include "ui/charts/gap_breakdown.h"

#include <QGridLayout>
#include <QLabel>
#include <QToolButton>

#include "analysis/features/stalls/stall_names.h"
#include "analysis/table/format.h"
#include "ui/charts/stacked_bar.h"
#include "ui/common/colours.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"

namespace slicescope {

GapBreakdown::GapBreakdown(SharedDocument document, ShowEvidence showEvidence)
    : document_(std::move(document)), showEvidence_(std::move(showEvidence)) {
    setObjectName("gap_breakdown");
    styleAsPage(*this);
}

void GapBreakdown::setBars(const std::vector<GapBar>& bars) {
    constexpr double kLeastInKey = 0.001;
    auto* page = new QWidget;
    auto* grid = new QGridLayout(page);
    grid->setContentsMargins(8, 4, 8, 4);
    grid->setSpacing(1);
    grid->setColumnStretch(0, 1);
    grid->setColumnStretch(1, 1);
    constexpr std::size_t kMostBars = 8;
    for (const GapBar& bar : std::span(bars).first(std::min(bars.size(), kMostBars))) {
        grid->addWidget(headingLabel(qt(bar.title)), grid->rowCount(), 0, 1, 2);
        std::vector<StackedBar::Part> parts;
        double running = 1;
        for (const GapBar::Part& part : bar.parts) {
            parts.push_back(
                {part.share, gapColour(part.cause), qt(part.label), nameOf(part.cause).meaning,
                 [this, longest = part.longest, process = bar.process] { showEvidence_(longest, process); }});
            running -= part.share;
        }
        parts.push_back({running, processColour(document_->timeline.colourOf(bar.process)),
                         qt("Kernels " + formatPercent(running)), meaningOf("Kernels")});
        grid->addWidget(new StackedBar(std::move(parts)), grid->rowCount(), 0, 1, 2);
        const int top = grid->rowCount();
        for (int index = 0; index < std::ssize(bar.parts) && bar.parts[index].share >= kLeastInKey; ++index) {
            const GapBar::Part& part = bar.parts[index];
            QPixmap swatch(12, 12);
            swatch.fill(gapColour(part.cause));
            auto* key = new QToolButton;
            key->setAutoRaise(true);
            key->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
            key->setIcon(swatch);
            key->setIconSize(swatch.size());
            key->setText(qt(part.label));
            key->setToolTip(qt(nameOf(part.cause).meaning) + ". Click to see the longest.");
            connect(key, &QToolButton::clicked, this, [this, longest = part.longest, process = bar.process] {
                showEvidence_(longest, process);
            });
            grid->addWidget(key, top + index / 2, index % 2, Qt::AlignLeft);
        }
    }
    if (bars.size() > kMostBars) {
        grid->addWidget(quietLabel("The table has the other processes."), grid->rowCount(), 0, 1, 2);
    }
    grid->setRowStretch(grid->rowCount(), 1);
    setWidget(page);
    setHidden(bars.empty());
}

}  // namespace slicescope
