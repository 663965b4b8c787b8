#pragma once

#include <QTabWidget>

#include "analysis/features/what_if/critical_path.h"
#include "ui/tables/range_report.h"

class QLineEdit;
class QMenu;

namespace slicescope {

class SqlView;
class TopicPage;

/// The tables and charts beneath the timeline.
class ReportTabs : public QTabWidget {
public:
    /// `extendMenu` adds to the context menu of any row.
    ReportTabs(const SharedDocument& document, const ShowEvidence& showEvidence,
               const std::function<void(QMenu&, const Table&, const Row&)>& extendMenu);

    /// The first opens the first tab that has rows, unless another has been chosen.
    void showReport(const std::shared_ptr<const RangeReport>& shared, Span range);
    /// Selects the row, and leaves the tabs as they are.
    void pointAt(const TableCell& cell, ProcessId process);
    /// Takes any name that `--table` does. One that has no tab comes as a query.
    void showTable(const std::string& name);
    /// Empty where the tab in front shows none of the report's.
    std::string tableInFront() const;
    void showWhatIf(ProcessId process, const what_if::Subject& subject);
    void focusOnFilter();
    bool busy() const;

private:
    std::vector<TopicPage*> pages_;
    SqlView* sql_;
    QLineEdit* filter_;
    bool isChosen_ = false;
    std::set<TopicPage*> hideWhenEmpty_;
};

}  // namespace slicescope
