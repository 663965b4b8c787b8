#pragma once

#include <QSplitter>

#include "analysis/table/feature.h"
#include "ui/common/document.h"
#include "ui/common/latest_job.h"

namespace slicescope {

class ChartView;
class TableView;

/// What one row of a table sums up: a histogram, and each instance with the slowest first. It hides while no
/// row is chosen.
class InstancesView : public QSplitter {
public:
    InstancesView(const TableSpec& spec, SharedDocument document, const ShowEvidence& showEvidence);

    /// The row is one of the table's, or null.
    void showRow(const std::shared_ptr<const Table>& table, const Row* row, Span range);
    bool busy() const;

protected:
    void showEvent(QShowEvent* event) override;

private:
    /// Only once it can be seen.
    void rebuild();

    const TableSpec& spec_;
    SharedDocument document_;
    ChartView* histogram_;
    TableView* list_;
    std::shared_ptr<const Table> table_;
    const Row* row_ = nullptr;
    Span range_;
    bool isStale_ = false;
    LatestJob job_;
};

}  // namespace slicescope
