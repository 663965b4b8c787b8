#include "ui/shell/trace_page.h"

#include <QLabel>
#include <QSplitter>
#include <QVBoxLayout>

#include "analysis/table/format.h"
#include "ui/common/command.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/shell/preferences.h"
#include "ui/shell/side_panel.h"
#include "ui/tables/report_tabs.h"
#include "ui/timeline/timeline_bar.h"
#include "ui/timeline/timeline_view.h"

namespace slicescope {
namespace {

QStringList warningsOf(const Report& report) {
    QStringList lines;
    if (!report.complete) {
        lines << "This trace is incomplete, so its figures may be too low.";
    }
    for (const Problem& problem : report.problems) {
        lines << qt(describeProblem(problem));
    }
    return lines;
}

}  // namespace

TracePage::TracePage(SharedDocument document)
    : document_(std::move(document)),
      banner_(bannerLabel(false)),
      timeline_(new TimelineView(document_)),
      bar_(new TimelineBar(document_, *timeline_)) {
    const ShowEvidence showEvidence = [this](Span evidence, ProcessId process) {
        timeline_->showEvidence(evidence, process);
    };
    tabs_ = new ReportTabs(document_, showEvidence);
    side_ = new SidePanel(document_, showEvidence);

    auto* top = new QVBoxLayout(new QWidget);
    top->setContentsMargins({});
    top->setSpacing(0);
    top->addWidget(bar_);
    top->addWidget(timeline_, 1);
    // Sizes beyond any screen's are shared out in proportion.
    auto* left = new QSplitter(Qt::Vertical);
    left->addWidget(top->parentWidget());
    left->addWidget(tabs_);
    left->setSizes({6700, 3300});
    left->setCollapsible(0, false);
    auto* whole = new QSplitter;
    whole->addWidget(left);
    whole->addWidget(side_);
    whole->setSizes({7400, 2600});
    whole->setCollapsible(0, false);

    preferences::remember(*left, "timeline_and_tabs");
    preferences::remember(*whole, "views_and_findings");

    addActions(bar_->actions());
    addCommand(*this, "Filter the tables", {Qt::CTRL | Qt::Key_L}, [this] { tabs_->focusOnFilter(); });
    addCommand(*this, "Go to the findings", {Qt::CTRL | Qt::Key_1}, [this] { side_->focusOnFindings(); });
    addCommand(*this, "Go to the timeline", {Qt::CTRL | Qt::Key_2}, [this] { timeline_->setFocus(); });
    addCommand(*this, "Go to the tabs", {Qt::CTRL | Qt::Key_3}, [this] { tabs_->setFocus(); });

    banner_->setObjectName("warnings");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(banner_);
    layout->addWidget(whole, 1);

    connect(timeline_, &TimelineView::selectionChanged, this, [this] {
        const std::optional<EventRef> selected = timeline_->selectedEvent();
        side_->showDetails(selected);
        if (selected) {
            tabs_->pointAt(*selected);
        }
    });
    connect(timeline_, &TimelineView::rangeChanged, this, [this] {
        if (timeline_->state().range != reportedRange_) {
            report(timeline_->state().range);
        }
    });
    report(std::nullopt);
}

bool TracePage::busy() const { return reportJob_.running() || tabs_->busy() || bar_->busy(); }

void TracePage::report(std::optional<Span> range) {
    reportedRange_ = range;
    const Span span = range.value_or(kAllTime);
    reportJob_.start([document = document_,
                      span] { return std::make_shared<const RangeReport>(document->analysis, span); },
                     [this, range, span](const std::shared_ptr<const RangeReport>& result) {
                         showBanner(warningsOf(result->report));
                         side_->showReport(result->report, range);
                         tabs_->showReport(result, span);
                     },
                     [this](const std::string& line) { showBanner({qt(line)}); });
}

void TracePage::showBanner(const QStringList& lines) {
    constexpr qsizetype kMostLines = 3;
    QStringList shown = lines.mid(0, kMostLines);
    if (lines.size() > kMostLines) {
        shown.back() +=
            qt(" `slicescope report` lists " + counted(lines.size() - kMostLines, "more problem") + ".");
    }
    banner_->setText(shown.join('\n'));
    banner_->setVisible(!lines.empty());
}

}  // namespace slicescope
