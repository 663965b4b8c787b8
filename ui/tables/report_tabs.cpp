#include "ui/tables/report_tabs.h"

#include <QLabel>
#include <QLineEdit>
#include <QSplitter>
#include <QVBoxLayout>

#include "analysis/render/charts/wait_matrix.h"
#include "analysis/timeline/details.h"
#include "ui/charts/chart_view.h"
#include "ui/charts/gap_breakdown.h"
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
      matrix_(new TableView("wait_matrix", document_, showEvidence_)),
      filter_(searchField("table_filter", "Filter the tables")),
      stays_(new ChartView("stays", document_, showEvidence_)),
      latencies_(new ChartView("latencies", document_, showEvidence_)),
      addresses_(new ChartView("addresses", document_, showEvidence_)),
      gaps_(new GapBreakdown(document_, showEvidence_)) {
    setObjectName("tabs");
    setDocumentMode(true);
    addTab(addTable("kernels"), "&Kernels");
    addTab(addTable("overlaps"), "&Overlaps");
    addTab(timeSlicesPage(), "&Time slices");
    addTab(sideBySide(gaps_, 36, tableGroup({{"gaps", "By cause"}, {"gap_list", "Each gap"}})), "Ga&ps");
    addTab(tableGroup({{"holds", "What held them"},
                       {"hold_list", "Each wait"},
                       {"streams", "Each stream"},
                       {"pipelines", "Copies beside kernels"}}),
           "Stre&ams");
    addTab(addTable("copies"), "&Copies");
    QWidget* memory = sideBySide(addresses_, 40,
                                 tableGroup({{"migrations", "Migrations"},
                                             {"unified_memory", "Totals"},
                                             {"allocations", "Allocations"},
                                             {"hand_overs", "Hand-overs"}}));
    addTab(memory, "&Memory");
    addTab(sideBySide(latencies_, 40, addTable("frames")), "F&rames");
    QWidget* chip = tableGroup({{"inferences", "Inferences"},
                                {"layers", "Layers"},
                                {"counters", "Counters"},
                                {"energy", "Energy"},
                                {"dla_jobs", "DLA jobs"}});
    addTab(chip, "Ch&ip");
    addTab(addTable("footprints"), "&SM footprint");
    filter_->setFixedWidth(19 * fontMetrics().horizontalAdvance('0'));
    // A corner is as wide as its widget's hint, which for a bare field ignores the fixed width.
    auto* corner = new QHBoxLayout(new QWidget);
    corner->setContentsMargins(0, 0, 4, 2);
    corner->addWidget(filter_);
    setCornerWidget(corner->parentWidget());
    connect(filter_, &QLineEdit::textChanged, this, [this](const QString& text) {
        matrix_->setFilter(text);
        for (const auto& [name, view] : tables_) {
            view->setFilter(text);
        }
    });
    const Trace& trace = document_->analysis.trace;
    if (trace.gpuSpan().empty()) {
        const bool isLog =
            !trace.jobs().empty() || !trace.catalog().counters().empty() || !trace.catalog().layers().empty();
        setCurrentWidget(isLog ? chip : memory);
    }
    connect(this, &QTabWidget::currentChanged, this, [this] { buildShownTable(); });
}

TableView* ReportTabs::addTable(const std::string& name) {
    return tables_[name] = new TableView(qt(name), document_, showEvidence_);
}

QTabWidget* ReportTabs::tableGroup(std::initializer_list<std::pair<const char*, const char*>> tables) {
    auto* group = new QTabWidget;
    group->setDocumentMode(true);
    for (const auto& [name, title] : tables) {
        group->addTab(addTable(name), title);
    }
    connect(group, &QTabWidget::currentChanged, this, [this] { buildShownTable(); });
    return unopenedGroups_.emplace_back(group);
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

void ReportTabs::focusOnFilter() { focusOn(*filter_); }

bool ReportTabs::busy() const {
    return tableJob_.running() ||
           std::ranges::any_of(tables_, [](const auto& entry) { return entry.second->busy(); });
}

void ReportTabs::pointAt(EventRef event) {
    if (const auto cell = briefDetailsOf(event).countedIn) {
        tables_[cell->table]->selectRowWith(event.process(), cell->key, cell->value);
    }
}

void ReportTabs::showReport(const std::shared_ptr<const RangeReport>& shared, Span range) {
    const RangeReport& report = *shared;
    tableJob_.discard();
    range_ = range;
    for (const auto& [name, view] : tables_) {
        if (const Table* table = report.report.table(name)) {
            view->setTable(std::shared_ptr<const Table>(shared, table));
        } else {
            view->setMessage("Working…");
            due_.insert(name);
        }
    }
    matrix_->setTable(waitMatrix(document_->analysis.trace, *report.report.table("waits")));
    gaps_->setBars(report.gaps);
    stays_->setCharts(report.stays);
    latencies_->setCharts(report.latencies);
    // With nothing to draw, the tables say why, and can use the room.
    const bool hasAddresses =
        std::ranges::any_of(report.addresses, [](const Chart& chart) { return !chart.series.empty(); });
    addresses_->setCharts(hasAddresses ? report.addresses : std::vector<Chart>());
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
        due_, [this](const std::string& name) { return tables_[name]->isVisibleTo(this); });
    if (shown == due_.end()) {
        return;
    }
    const std::string& name = *shown;
    tableJob_.start([document = document_, range = range_,
                     name] { return std::move(buildReport(document->analysis, range, {name}).tables.at(0)); },
                    [this, name](Table table) {
                        due_.erase(name);
                        tables_[name]->setTable(std::move(table));
                    },
                    [this, name](const std::string& line) { tables_[name]->setMessage(qt(line)); });
}

}  // namespace slicescope
