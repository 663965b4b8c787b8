#include "ui/tables/topic_page.h"

#include <QLabel>
#include <QTabBar>
#include <QTabWidget>
#include <QVBoxLayout>

#include "analysis/features/what_if/what_if_report.h"
#include "ui/charts/chart_view.h"
#include "ui/charts/flame_view.h"
#include "ui/charts/gap_breakdown.h"
#include "ui/charts/what_if_view.h"
#include "ui/common/qt_text.h"
#include "ui/tables/instances_view.h"
#include "ui/tables/table_view.h"

namespace slicescope {
namespace {

QVBoxLayout* tightColumn(QWidget* owner) {
    auto* layout = new QVBoxLayout(owner);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    return layout;
}

}  // namespace

TopicPage::TopicPage(const std::vector<std::pair<const Tab*, std::size_t>>& tabs, SharedDocument document,
                     const ShowEvidence& showEvidence)
    : document_(std::move(document)), splitter_(new QSplitter), group_(new QTabWidget) {
    tightColumn(this)->addWidget(splitter_, 1);
    group_->setDocumentMode(true);
    group_->setTabBarAutoHide(true);
    // Sizes beyond any screen's are shared out in proportion.
    QList<int> sizes;
    for (const auto& [tab, place] : tabs) {
        addPart(*tab, place, showEvidence);
        sizes << 10'000 * tab->figureWidth / (100 - tab->figureWidth);
    }
    splitter_->addWidget(group_);
    splitter_->setSizes(sizes << 10'000);
    connect(group_, &QTabWidget::currentChanged, this, [this] { followPane(); });
    followPane();
}

void TopicPage::addPart(const Tab& tab, std::size_t place, const ShowEvidence& showEvidence) {
    const auto& [charts, bars, matrix, flames] = tab.figures;
    const Part& part = parts_.emplace_back(Part{
        &tab, place, charts != nullptr ? new ChartView(tab.chartsName, document_, showEvidence) : nullptr,
        bars != nullptr ? new GapBreakdown(document_, showEvidence) : nullptr,
        flames != nullptr ? new FlameView(document_, flames, showEvidence) : nullptr, new QWidget});
    whatIf_ = tab.hasPredictions ? new WhatIfView(document_) : whatIf_;
    QVBoxLayout* const column = tightColumn(part.holder);
    for (QWidget* figure : std::initializer_list<QWidget*>{part.charts, part.bars, part.flames,
                                                           tab.hasPredictions ? whatIf_ : nullptr}) {
        if (figure != nullptr) {
            column->addWidget(figure);
        }
    }
    splitter_->addWidget(part.holder);
    if (tab.hasCaptionAbove) {
        part.charts->caption()->setContentsMargins(6, 4, 6, 4);
        static_cast<QVBoxLayout*>(layout())->insertWidget(0, part.charts->caption());
    }
    if (matrix != nullptr) {
        addPane(nullptr, "Who waited for whom", showEvidence);
    }
    for (const Tab::Pane& pane : tab.panes) {
        addPane(pane.table, pane.title, showEvidence);
    }
}

void TopicPage::addPane(const TableSpec* spec, const QString& title, const ShowEvidence& showEvidence) {
    auto* const view =
        new TableView(spec != nullptr ? qt(spec->name) : "wait_matrix", document_, showEvidence);
    auto* const instances = spec != nullptr && spec->instances != nullptr
                                ? new InstancesView(*spec, document_, showEvidence)
                                : nullptr;
    panes_.push_back({spec, view, instances, parts_.size() - 1});
    QWidget* page = view;
    if (instances != nullptr) {
        auto* const both = new QSplitter;
        both->addWidget(view);
        both->addWidget(instances);
        both->setSizes({4200, 5800});
        view->onChoice = [this, instances](const std::shared_ptr<const Table>& table, const Row* row) {
            instances->showRow(table, row, range_);
        };
        page = both;
    } else if (spec == &kCriticalPathTable && whatIf_ != nullptr) {
        view->onChoice = [this](const std::shared_ptr<const Table>& table, const Row* row) {
            if (row != nullptr) {
                whatIf_->chooseRow(*table, *row);
            }
        };
    }
    group_->setTabToolTip(group_->addTab(page, title),
                          spec != nullptr ? meaningTooltip(spec->meaning) : QString());
}

const TopicPage::Pane& TopicPage::paneInFront() const { return panes_[group_->currentIndex()]; }

void TopicPage::bringToFront(const Pane& pane) {
    isOpened_ = true;
    group_->setCurrentIndex(static_cast<int>(&pane - panes_.data()));
}

bool TopicPage::hasRows() const {
    return std::ranges::any_of(panes_, [](const Pane& pane) { return pane.view->hasRows(); });
}

bool TopicPage::busy() const {
    return tableJob_.running() || (whatIf_ != nullptr && whatIf_->busy()) ||
           std::ranges::any_of(
               parts_, [](const Part& part) { return part.flames != nullptr && part.flames->busy(); }) ||
           std::ranges::any_of(panes_, [](const Pane& pane) {
               return pane.view->busy() || (pane.instances != nullptr && pane.instances->busy());
           });
}

void TopicPage::showReport(const std::shared_ptr<const RangeReport>& shared, Span range) {
    tableJob_.discard();
    range_ = range;
    if (whatIf_ != nullptr) {
        whatIf_->setRange(range);
    }
    for (int index = 0; const Pane& pane : panes_) {
        const Table* const table = pane.spec != nullptr ? shared->report.table(pane.spec->name)
                                                        : &shared->figures[parts_[pane.part].place].matrix;
        if (table != nullptr) {
            pane.view->setTable(std::shared_ptr<const Table>(shared, table));
        } else {
            pane.view->setMessage("Working…");
            due_.insert(pane.spec);
        }
        group_->tabBar()->setTabTextColor(
            index++, table != nullptr && table->rows.empty() ? QColor(Qt::gray) : QColor());
    }
    for (const Part& part : parts_) {
        if (part.flames != nullptr) {
            part.flames->setRange(range);
        }
        if (part.charts != nullptr) {
            part.charts->setCharts(shared->figures[part.place].charts);
        }
        if (part.bars != nullptr) {
            part.bars->setBars(shared->figures[part.place].bars);
        }
    }
    const auto filled = std::ranges::find_if(panes_, [](const Pane& pane) { return pane.view->hasRows(); });
    if (!std::exchange(isOpened_, true) && filled != panes_.end()) {
        bringToFront(*filled);
    }
    followPane();
}

void TopicPage::showEvent(QShowEvent* /*event*/) { buildShownTable(); }

void TopicPage::followPane() {
    for (const Part& part : parts_) {
        const bool isBlank = part.holder->layout()->count() == 0 ||
                             (part.charts != nullptr && part.charts->isHidden()) ||
                             (part.bars != nullptr && part.bars->isHidden());
        part.holder->setHidden(isBlank || &part != &parts_[paneInFront().part]);
    }
    buildShownTable();
}

void TopicPage::buildShownTable() {
    const Pane& pane = paneInFront();
    if (!isVisible() || !due_.contains(pane.spec)) {
        return;
    }
    tableJob_.start([document = document_, range = range_,
                     spec = pane.spec] { return buildTable(document->scopeOf(range), *spec); },
                    [this, pane](Table table) {
                        due_.erase(pane.spec);
                        pane.view->setTable(std::move(table));
                    },
                    [pane](const std::string& line) { pane.view->setMessage(qt(line)); });
}

}  // namespace slicescope
