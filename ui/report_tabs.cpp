#include "ui/report_tabs.h"

#include <QLabel>
#include <QSplitter>
#include <QVBoxLayout>

#include "analysis/report/layout/wait_matrix.h"
#include "ui/chart_view.h"
#include "ui/table_view.h"
#include "ui/theme.h"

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
      matrix_(new TableView("wait_matrix", document_, showEvidence_)),
      stays_(new ChartView("stays", document_, showEvidence_)),
      latencies_(new ChartView("latencies", document_, showEvidence_)) {
    setObjectName("tabs");
    setDocumentMode(true);
    addTab(addTable("kernels"), "&Kernels");
    addTab(addTable("overlaps"), "&Overlaps");
    addTab(timeSlicesPage(), "&Time slices");
    addTab(addTable("copies"), "&Copies");
    addTab(framesPage(), "F&rames");
    addTab(addTable("footprints"), "&SM footprint");
    connect(this, &QTabWidget::currentChanged, this, [this] { buildShownTable(); });
}

TableView* ReportTabs::addTable(const std::string& name) {
    return tables_[name] = new TableView(qt(name), document_, showEvidence_);
}

QWidget* ReportTabs::timeSlicesPage() {
    auto* waits = new QTabWidget;
    waits->setDocumentMode(true);
    waits->addTab(matrix_, "Who waited for whom");
    waits->addTab(addTable("blame"), "Behind which kernels");
    connect(waits, &QTabWidget::currentChanged, this, [this] { buildShownTable(); });

    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    stays_->caption()->setContentsMargins(6, 4, 6, 4);
    layout->addWidget(stays_->caption());
    layout->addWidget(sideBySide(stays_, 50, waits), 1);
    return page;
}

QWidget* ReportTabs::framesPage() { return sideBySide(latencies_, 40, addTable("frames")); }

void ReportTabs::showReport(const RangeReport& report, Span range) {
    tableJob_.discard();
    range_ = range;
    for (const auto& [name, view] : tables_) {
        if (const Table* table = report.report.table(name)) {
            view->setTable(*table);
        } else {
            view->setMessage("Working…");
            due_.insert(name);
        }
    }
    matrix_->setTable(waitMatrix(document_->analysis.trace, *report.report.table("waits")));
    stays_->setCharts(report.stays);
    latencies_->setCharts(report.latencies);
    buildShownTable();
}

void ReportTabs::buildShownTable() {
    const auto shown = std::ranges::find_if(
        due_, [this](const std::string& name) { return tables_[name]->isVisibleTo(this); });
    if (shown == due_.end()) {
        return;
    }
    const std::string& name = *shown;
    tableJob_.start([document = document_, range = range_,
                     name] { return buildReport(document->analysis, range, {name}).tables.at(0); },
                    [this, name](Table table) {
                        due_.erase(name);
                        tables_[name]->setTable(std::move(table));
                    },
                    [this, name](const std::string& line) { tables_[name]->setMessage(qt(line)); });
}

}  // namespace slicescope
