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
      overlaps_(new TableView("overlaps", document_, showEvidence_)),
      matrix_(new TableView("wait_matrix", document_, showEvidence_)),
      stays_(new ChartView("stays", document_, showEvidence_)),
      latencies_(new ChartView("latencies", document_, showEvidence_)) {
    setObjectName("tabs");
    setDocumentMode(true);
    addTab(addTable("kernels"), "&Kernels");
    addTab(overlaps_, "&Overlaps");
    addTab(timeSlicesPage(), "&Time slices");
    addTab(addTable("copies"), "&Copies");
    addTab(framesPage(), "F&rames");
    addTab(addTable("footprints"), "&SM footprint");
    connect(this, &QTabWidget::currentChanged, this, [this] { listOverlapsIfShown(); });
}

TableView* ReportTabs::addTable(const std::string& name) {
    return tables_[name] = new TableView(qt(name), document_, showEvidence_);
}

QWidget* ReportTabs::timeSlicesPage() {
    auto* waits = new QTabWidget;
    waits->setDocumentMode(true);
    waits->addTab(matrix_, "Who waited for whom");
    waits->addTab(addTable("blame"), "Behind which kernels");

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
    for (const auto& [name, view] : tables_) {
        if (const Table* table = report.report.table(name)) {
            view->setTable(*table);
        }
    }
    matrix_->setTable(waitMatrix(document_->analysis.trace, *report.report.table("waits")));
    stays_->setCharts(report.stays);
    latencies_->setCharts(report.latencies);
    overlapsJob_.discard();
    overlaps_->setMessage("Working…");
    overlapsDue_ = range;
    listOverlapsIfShown();
}

void ReportTabs::listOverlapsIfShown() {
    if (currentWidget() != overlaps_ || !overlapsDue_) {
        return;
    }
    const Span range = *std::exchange(overlapsDue_, std::nullopt);
    overlapsJob_.start(
        [document = document_, range] { return buildReport(document->analysis, range, {"overlaps"}); },
        [this](Report report) { overlaps_->setTable(std::move(report.tables.front())); },
        [this](const std::string& line) { overlaps_->setMessage(qt(line)); });
}

}  // namespace slicescope
