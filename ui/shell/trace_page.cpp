#include "ui/shell/trace_page.h"

#include <QAction>
#include <QLabel>
#include <QMouseEvent>
#include <QSplitter>
#include <QVBoxLayout>

#include "analysis/io/export/bookmarks.h"
#include "analysis/table/format.h"
#include "analysis/timeline/details.h"
#include "collector/base/error.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/panels/bookmark_list.h"
#include "ui/panels/details_view.h"
#include "ui/panels/findings_view.h"
#include "ui/panels/summary_view.h"
#include "ui/shell/editor.h"
#include "ui/shell/preferences.h"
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

TracePage::TracePage(SharedDocument document, Surroundings around)
    : document_(std::move(document)),
      around_(std::move(around)),
      banner_(bannerLabel(false)),
      timeline_(new TimelineView(document_)) {
    const ShowEvidence showEvidence = [this](Span evidence, ProcessId process) {
        timeline_->showEvidence(evidence, process);
    };
    addCommands();
    bar_ = new TimelineBar(document_, *timeline_, back_, forward_);
    addActions(bar_->actions());
    tabs_ = new ReportTabs(document_, showEvidence, std::bind_front(&TracePage::addRowItems, this));
    bookmarks_ = new BookmarkList(
        document_, {bookmarkFileOf(around_.inputs.files), around_.saver, showEvidence,
                    std::bind_front(&TimelineView::setBookmarks, timeline_), around_.showFailure});
    findings_ = new FindingsView(document_, showEvidence, bookmarks_);
    details_ = new DetailsView(document_, std::bind_front(&TracePage::follow, this));
    summary_ = new SummaryView(document_, {showEvidence, std::bind_front(&TracePage::showTable, this),
                                           std::bind_front(&FindingsView::open, findings_),
                                           std::bind_front(&TracePage::addProcessItems, this)});
    arrangeViews();

    connect(timeline_, &TimelineView::selectionChanged, this, [this] {
        const std::optional<EventRef> selected = timeline_->selectedEvent();
        details_->setEvent(selected);
        if (const auto cell = selected ? briefDetailsOf(*selected).countedIn : std::nullopt) {
            tabs_->pointAt(*cell, selected->process());
        }
    });
    connect(timeline_, &TimelineView::rangeChanged, this, [this] {
        if (timeline_->state().range != reportedRange_) {
            report(timeline_->state().range);
        }
    });
    connect(timeline_, &TimelineView::leaving, this, &TracePage::remember);
    connect(timeline_, &TimelineView::menuWanted, this, &TracePage::showTimelineMenu);
    report(std::nullopt);
}

void TracePage::arrangeViews() {
    auto* top = new QVBoxLayout(new QWidget);
    top->setContentsMargins({});
    top->setSpacing(0);
    top->addWidget(bar_);
    top->addWidget(timeline_, 1);
    // Sizes beyond any screen's are shared out in proportion.
    auto* left = new QSplitter(Qt::Vertical);
    left->addWidget(top->parentWidget());
    left->addWidget(tabs_);
    left->setSizes({6200, 3800});
    left->setCollapsible(0, false);
    auto* side = new QSplitter(Qt::Vertical);
    side->setMinimumWidth(240);
    side->setChildrenCollapsible(false);
    side->addWidget(findings_);
    side->addWidget(details_);
    side->setSizes({4200, 5800});
    auto* whole = new QSplitter;
    whole->addWidget(left);
    whole->addWidget(side);
    whole->setSizes({7400, 2600});
    whole->setCollapsible(0, false);
    preferences::remember(*left, "timeline_and_tabs");
    preferences::remember(*whole, "views_and_findings");

    banner_->setObjectName("warnings");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(1);
    layout->addWidget(summary_);
    layout->addWidget(banner_);
    layout->addWidget(whole, 1);
}

bool TracePage::busy() const { return reportJob_.running() || tabs_->busy() || bar_->busy(); }

TracePage::Place TracePage::place() const { return {timeline_->place(), tabs_->tableInFront()}; }

void TracePage::remember() {
    constexpr std::size_t kMostPlaces = 1000;
    if (std::exchange(hasJustLeft_, true)) {
        return;
    }
    QMetaObject::invokeMethod(
        this, [this] { hasJustLeft_ = false; }, Qt::QueuedConnection);
    if (earlier_.empty() || earlier_.back() != place()) {
        earlier_.push_back(place());
    }
    if (earlier_.size() > kMostPlaces) {
        earlier_.erase(earlier_.begin());
    }
    later_.clear();
    back_->setEnabled(true);
    forward_->setEnabled(false);
}

void TracePage::travel(std::vector<Place>& from, std::vector<Place>& to) {
    // A click that led to where the view already was has left such a place.
    while (!from.empty() && from.back() == place()) {
        from.pop_back();
    }
    if (!from.empty()) {
        to.push_back(place());
        timeline_->returnTo(from.back().onTimeline);
        tabs_->showTable(from.back().table);
        from.pop_back();
    }
    back_->setEnabled(!earlier_.empty());
    forward_->setEnabled(!later_.empty());
}

void TracePage::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::BackButton || event->button() == Qt::ForwardButton) {
        (event->button() == Qt::BackButton ? back_ : forward_)->trigger();
    }
}

void TracePage::showTable(const std::string& name) {
    remember();
    tabs_->showTable(name);
}

void TracePage::follow(const Lead& lead, ProcessId process) {
    if (const auto* const event = std::get_if<EventRef>(&lead)) {
        timeline_->jumpToEvent(*event);
    } else if (const auto* const cell = std::get_if<TableCell>(&lead)) {
        showTable(cell->table);
        tabs_->pointAt(*cell, process);
    } else if (const auto* const source = std::get_if<SourceLine>(&lead)) {
        try {
            openInEditor(*source, around_.inputs.files.front());
            around_.showFailure({});
        } catch (const Error& error) {
            around_.showFailure(qt(printable(error.what())));
        }
    }
}

void TracePage::report(std::optional<Span> range) {
    reportedRange_ = range;
    const Span span = range.value_or(kAllTime);
    reportJob_.start(
        [document = document_, span] { return std::make_shared<const RangeReport>(*document, span); },
        [this, range, span](const std::shared_ptr<const RangeReport>& result) {
            showBanner(warningsOf(result->report));
            summary_->showReport(result->report);
            findings_->showReport(result->report, range);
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
