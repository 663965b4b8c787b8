#include "ui/tables/instances_view.h"

#include "ui/charts/chart_view.h"
#include "ui/common/qt_text.h"
#include "ui/tables/table_view.h"

namespace slicescope {

InstancesView::InstancesView(const TableSpec& spec, SharedDocument document, const ShowEvidence& showEvidence)
    : spec_(spec),
      document_(std::move(document)),
      histogram_(new ChartView(qt(spec.name + "_histogram"), document_, showEvidence)),
      list_(new TableView(qt(spec.name + "_instances"), document_, showEvidence)) {
    addWidget(histogram_);
    addWidget(list_);
    setSizes({4200, 5800});
    hide();
}

void InstancesView::showRow(const std::shared_ptr<const Table>& table, const Row* row, Span range) {
    if (row == row_) {
        return;
    }
    job_.discard();
    table_ = table;
    row_ = row;
    range_ = range;
    isStale_ = row != nullptr;
    setHidden(row == nullptr);
    rebuild();
}

bool InstancesView::busy() const { return job_.running() || list_->busy(); }

void InstancesView::showEvent(QShowEvent* /*event*/) { rebuild(); }

void InstancesView::rebuild() {
    if (!isVisible() || !std::exchange(isStale_, false)) {
        return;
    }
    list_->setMessage("Working…");
    job_.start([document = document_, list = spec_.instances, table = table_, row = row_,
                range = range_] { return list(document->scopeOf(range), *table, *row); },
               [this](Instances found) {
                   histogram_->setCharts({std::move(found.histogram)});
                   list_->setTable(std::move(found.list));
               },
               [this](const std::string& line) { list_->setMessage(qt(line)); });
}

}  // namespace slicescope
