#pragma once

#include <QTabWidget>
#include <map>
#include <set>

#include "ui/common/document.h"
#include "ui/common/latest_job.h"
#include "ui/tables/range_report.h"

class QLineEdit;

namespace slicescope {

class ChartView;
class GapBreakdown;
class TableView;

/// The tables and charts beneath the timeline.
class ReportTabs : public QTabWidget {
public:
    ReportTabs(SharedDocument document, ShowEvidence showEvidence);

    void showReport(const std::shared_ptr<const RangeReport>& shared, Span range);
    /// Selects the row that sums the event up, in its kind's table.
    void pointAt(EventRef event);
    void focusOnFilter();
    bool busy() const;

private:
    /// For the report's table of that name.
    TableView* addTable(const std::string& name);
    QWidget* timeSlicesPage();
    /// Takes names and titles. It opens on the first table that has rows.
    QTabWidget* tableGroup(std::initializer_list<std::pair<const char*, const char*>> tables);
    void buildShownTable();

    SharedDocument document_;
    ShowEvidence showEvidence_;
    std::map<std::string, TableView*> tables_;
    TableView* matrix_;
    QLineEdit* filter_;
    ChartView* stays_;
    ChartView* latencies_;
    ChartView* addresses_;
    GapBreakdown* gaps_;
    /// Those that have yet to open on a table with rows.
    std::vector<QTabWidget*> unopenedGroups_;
    /// The tables that a usual report leaves out are dear, so each waits until its tab is shown.
    std::set<std::string> due_;
    Span range_;
    LatestJob tableJob_;
};

}  // namespace slicescope
