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
class FlameView;
class GapBreakdown;
class TableView;
class WhatIfView;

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
    /// Those that a tab lacks are null.
    struct FigureViews {
        ChartView* charts = nullptr;
        GapBreakdown* bars = nullptr;
        TableView* matrix = nullptr;
        FlameView* flames = nullptr;
    };

    QWidget* pageOf(const Tab& tab);
    /// A group of several opens on the first that has rows.
    QWidget* tablesOf(const Tab& tab, TableView* matrix);
    void buildShownTable();

    SharedDocument document_;
    ShowEvidence showEvidence_;
    std::map<const TableSpec*, TableView*> tables_;
    std::vector<FigureViews> figures_;
    WhatIfView* whatIf_ = nullptr;
    QLineEdit* filter_;
    /// Those that have yet to open on a table with rows.
    std::vector<QTabWidget*> unopenedGroups_;
    /// The tables that a usual report leaves out are dear, so each waits until its tab is shown.
    std::set<const TableSpec*> due_;
    Span range_;
    LatestJob tableJob_;
};

}  // namespace slicescope
