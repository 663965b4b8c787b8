#include "ui/tables/report_tabs.h"

#include <QLabel>
#include <QLineEdit>
#include <QSplitter>
#include <QVBoxLayout>

#include "analysis/features/what_if/what_if_report.h"
#include "analysis/timeline/details.h"
#include "ui/charts/chart_view.h"
#include "ui/charts/flame_view.h"
#include "ui/charts/gap_breakdown.h"
#include "ui/charts/what_if_view.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/tables/table_view.h"

namespace slicescope {
namespace {

QSplitter* sideBySide(QWidget* left, int leftShare, QWidget* right) {
    auto* splitter = new QSplitter;
    splitter->addWidget(left);
    splitter->addWidget(right);
    // Sizes beyond any screen's are shared out in proportion.
    splitter->setSizes({leftShare * 100, (100 - leftShare) * 100});
    return splitter;
}

}  // namespace

ReportTabs::ReportTabs(SharedDocument document, ShowEvidence showEvidence)
    : document_(std::move(document)),
      showEvidence_(std::move(showEvidence)),
      filter_(searchField("table_filter", "Filter the tables")) {
    setObjectName("tabs");
    setDocumentMode(true);
    for (const Tab* tab : allParts(&Feature::tabs)) {
        const int index = addTab(pageOf(*tab), tab->title);
        if (tab->opensFirst != nullptr && tab->opensFirst(document_->analysis.trace)) {
            setCurrentIndex(index);
        }
    }
    filter_->setFixedWidth(19 * fontMetrics().horizontalAdvance('0'));
    // A corner is as wide as its widget's hint, which for a bare field ignores the fixed width.
    auto* corner = new QHBoxLayout(new QWidget);
    corner->setContentsMargins(0, 0, 4, 2);
    corner->addWidget(filter_);
    setCornerWidget(corner->parentWidget());
    connect(filter_, &QLineEdit::textChanged, this, [this](const QString& text) {
        for (const auto& [spec, view] : tables_) {
            view->setFilter(text);
        }
        for (const FigureViews& views : figures_) {
            if (views.matrix != nullptr) {
                views.matrix->setFilter(text);
            }
        }
    });
    connect(this, &QTabWidget::currentChanged, this, [this] { buildShownTable(); });
}

QWidget* ReportTabs::tablesOf(const Tab& tab, TableView* matrix) {
    const auto viewOf = [this](const Tab::Pane& pane) {
        return tables_[pane.table] = new TableView(qt(pane.table->name), document_, showEvidence_);
    };
    if (tab.panes.size() == 1 && matrix == nullptr) {
        return viewOf(tab.panes.front());
    }
    auto* group = new QTabWidget;
    group->setDocumentMode(true);
    if (matrix != nullptr) {
        group->addTab(matrix, "Who waited for whom");
    }
    for (const Tab::Pane& pane : tab.panes) {
        group->addTab(viewOf(pane), pane.title);
    }
    connect(group, &QTabWidget::currentChanged, this, [this] { buildShownTable(); });
    return unopenedGroups_.emplace_back(group);
}

QWidget* ReportTabs::pageOf(const Tab& tab) {
    const FigureViews& views = figures_.emplace_back(FigureViews{
        tab.figures.charts != nullptr ? new ChartView(tab.chartsName, document_, showEvidence_) : nullptr,
        tab.figures.bars != nullptr ? new GapBreakdown(document_, showEvidence_) : nullptr,
        tab.figures.matrix != nullptr ? new TableView("wait_matrix", document_, showEvidence_) : nullptr,
        tab.figures.flames != nullptr ? new FlameView(document_, tab.figures.flames, showEvidence_)
                                      : nullptr});
    QWidget* content = tablesOf(tab, views.matrix);
    for (QWidget* figure : std::initializer_list<QWidget*>{views.charts, views.bars, views.flames}) {
        content = figure != nullptr ? sideBySide(figure, tab.figureWidth, content) : content;
    }
    if (std::string_view(tab.title) == kWhatIfTitle) {
        content = sideBySide(whatIf_ = new WhatIfView(document_), tab.figureWidth, content);
    }
    if (!tab.hasCaptionAbove) {
        return content;
    }
    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    views.charts->caption()->setContentsMargins(6, 4, 6, 4);
    layout->addWidget(views.charts->caption());
    layout->addWidget(content, 1);
    return page;
}

void ReportTabs::focusOnFilter() { focusOn(*filter_); }

bool ReportTabs::busy() const {
    return tableJob_.running() || whatIf_->busy() ||
           std::ranges::any_of(
               figures_,
               [](const FigureViews& views) { return views.flames != nullptr && views.flames->busy(); }) ||
           std::ranges::any_of(tables_, [](const auto& entry) { return entry.second->busy(); });
}

void ReportTabs::pointAt(EventRef event) {
    if (const auto cell = briefDetailsOf(event).countedIn) {
        const auto nameOf = [](const auto& entry) { return entry.first->name; };
        std::ranges::find(tables_, cell->table, nameOf)
            ->second->selectRowWith(event.process(), cell->key, cell->value);
    }
}

void ReportTabs::showReport(const std::shared_ptr<const RangeReport>& shared, Span range) {
    const RangeReport& report = *shared;
    tableJob_.discard();
    range_ = range;
    whatIf_->setRange(range);
    for (const auto& [spec, view] : tables_) {
        if (const Table* table = report.report.table(spec->name)) {
            view->setTable(std::shared_ptr<const Table>(shared, table));
        } else {
            view->setMessage("Working…");
            due_.insert(spec);
        }
    }
    for (std::size_t tab = 0; tab < figures_.size(); ++tab) {
        const auto& [charts, bars, matrix, flames] = figures_[tab];
        if (flames != nullptr) {
            flames->setRange(range);
        }
        if (charts != nullptr) {
            charts->setCharts(report.figures[tab].charts);
        }
        if (bars != nullptr) {
            bars->setBars(report.figures[tab].bars);
        }
        if (matrix != nullptr) {
            matrix->setTable(report.figures[tab].matrix);
        }
    }
    for (QTabWidget* group : std::exchange(unopenedGroups_, {})) {
        for (int tab = group->count() - 1; tab >= 0; --tab) {
            if (static_cast<TableView*>(group->widget(tab))->hasRows()) {
                group->setCurrentIndex(tab);
            }
        }
    }
    buildShownTable();
}

void ReportTabs::buildShownTable() {
    const auto shown = std::ranges::find_if(
        due_, [this](const TableSpec* spec) { return tables_[spec]->isVisibleTo(this); });
    if (shown == due_.end()) {
        return;
    }
    const TableSpec* spec = *shown;
    tableJob_.start(
        [document = document_, range = range_, spec] {
            return buildTable({document->analysis, range}, *spec);
        },
        [this, spec](Table table) {
            due_.erase(spec);
            tables_[spec]->setTable(std::move(table));
        },
        [this, spec](const std::string& line) { tables_[spec]->setMessage(qt(line)); });
}

}  // namespace slicescope
