#pragma once

#include <QTabWidget>
#include <map>

#include "ui/document.h"
#include "ui/latest_job.h"
#include "ui/range_report.h"

namespace slicescope {

class ChartView;
class TableView;

/// The tables and charts beneath the timeline.
class ReportTabs : public QTabWidget {
public:
    ReportTabs(SharedDocument document, ShowEvidence showEvidence);

    void showReport(const RangeReport& report, Span range);
    bool busy() const { return overlapsJob_.running(); }

private:
    /// For the report's table of that name.
    TableView* addTable(const std::string& name);
    QWidget* timeSlicesPage();
    QWidget* framesPage();
    void listOverlapsIfShown();

    SharedDocument document_;
    ShowEvidence showEvidence_;
    std::map<std::string, TableView*> tables_;
    TableView* overlaps_;
    TableView* matrix_;
    ChartView* stays_;
    ChartView* latencies_;
    /// Listing overlaps is dear, so it waits until their tab is shown.
    std::optional<Span> overlapsDue_;
    LatestJob overlapsJob_;
};

}  // namespace slicescope
