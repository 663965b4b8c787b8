#include "ui/tables/report_tabs.h"

#include <QHBoxLayout>
#include <QLineEdit>

#include "analysis/features/sharing/sharing_report.h"
#include "ui/charts/what_if_view.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/tables/sql_view.h"
#include "ui/tables/table_view.h"
#include "ui/tables/topic_page.h"

namespace slicescope {
namespace {

/// The matrix is the table of waits in another shape.
std::string tableOf(const TopicPage::Pane& pane) {
    return pane.spec != nullptr ? pane.spec->name : kWaitsTable.name;
}

/// Null if the page has no such table.
const TopicPage::Pane* paneNamed(const TopicPage& page, const std::string& name) {
    const auto found = std::ranges::find_if(
        page.panes(), [&](const TopicPage::Pane& pane) { return tableOf(pane) == name; });
    return found != page.panes().end() ? &*found : nullptr;
}

}  // namespace

ReportTabs::ReportTabs(const SharedDocument& document, const ShowEvidence& showEvidence,
                       const std::function<void(QMenu&, const Table&, const Row&)>& extendMenu)
    : sql_(new SqlView(document, showEvidence)), filter_(searchField("table_filter", "Filter the tables")) {
    setObjectName("tabs");
    setDocumentMode(true);
    std::vector<TableView*> views{&sql_->rows()};
    const std::vector<const Tab*> all = allParts(&Feature::tabs);
    for (std::size_t place = 0; place < all.size();) {
        const Tab& first = *all[place];
        std::vector<std::pair<const Tab*, std::size_t>> ofTitle;
        for (; place < all.size() && std::string_view(all[place]->title) == first.title; ++place) {
            ofTitle.emplace_back(all[place], place);
        }
        TopicPage* const page = pages_.emplace_back(new TopicPage(ofTitle, document, showEvidence));
        setTabVisible(addTab(page, first.title), !first.hidesWhenEmpty);
        if (first.hidesWhenEmpty) {
            hideWhenEmpty_.insert(page);
        }
        std::ranges::transform(page->panes(), std::back_inserter(views), &TopicPage::Pane::view);
    }
    addTab(sql_, "S&QL");
    filter_->setFixedWidth(19 * fontMetrics().horizontalAdvance('0'));
    // A corner is as wide as its widget's hint, which for a bare field ignores the fixed width.
    auto* corner = new QHBoxLayout(new QWidget);
    corner->setContentsMargins(0, 0, 4, 2);
    corner->addWidget(filter_);
    setCornerWidget(corner->parentWidget());
    for (TableView* const view : views) {
        view->extendMenu = extendMenu;
        connect(filter_, &QLineEdit::textChanged, view, &TableView::setFilter);
    }
    connect(this, &QTabWidget::currentChanged, this, [this] { isChosen_ = true; });
}

void ReportTabs::focusOnFilter() { focusOn(*filter_); }

bool ReportTabs::busy() const { return sql_->busy() || std::ranges::any_of(pages_, &TopicPage::busy); }

void ReportTabs::showReport(const std::shared_ptr<const RangeReport>& shared, Span range) {
    for (TopicPage* const page : pages_) {
        page->showReport(shared, range);
        if (hideWhenEmpty_.contains(page)) {
            setTabVisible(indexOf(page), page->hasRows());
        }
    }
    if (const auto filled = std::ranges::find_if(pages_, &TopicPage::hasRows);
        !std::exchange(isChosen_, true) && filled != pages_.end()) {
        setCurrentWidget(*filled);
    }
}

void ReportTabs::pointAt(const TableCell& cell, ProcessId process) {
    for (const TopicPage* const page : pages_) {
        if (const TopicPage::Pane* const pane = paneNamed(*page, cell.table)) {
            pane->view->selectRowWith(process, cell.key, cell.value);
        }
    }
}

void ReportTabs::showTable(const std::string& name) {
    isChosen_ = true;
    for (TopicPage* const page : pages_) {
        if (const TopicPage::Pane* const pane = paneNamed(*page, name)) {
            page->bringToFront(*pane);
            return setCurrentWidget(page);
        }
    }
    setCurrentWidget(sql_);
    if (std::ranges::count(allTableNames(), name) > 0) {
        sql_->run(qt("SELECT * FROM report_" + name));
    }
}

std::string ReportTabs::tableInFront() const {
    const auto page = std::ranges::find(pages_, currentWidget());
    return page == pages_.end() ? "" : tableOf((*page)->paneInFront());
}

void ReportTabs::showWhatIf(ProcessId process, const what_if::Subject& subject) {
    TopicPage* const page = *std::ranges::find_if(pages_, &TopicPage::whatIf);
    page->whatIf()->choose(process, subject);
    setCurrentWidget(page);
}

}  // namespace slicescope
