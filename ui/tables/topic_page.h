#pragma once

#include <QSplitter>

#include "ui/common/latest_job.h"
#include "ui/tables/range_report.h"

class QTabWidget;

namespace slicescope {

class ChartView;
class FlameView;
class GapBreakdown;
class InstancesView;
class TableView;
class WhatIfView;

/// One of the tabs beneath the timeline: the tables of a topic, with the figure that goes with the one in
/// front.
class TopicPage : public QWidget {
public:
    /// Takes the tabs of one title, with the place of each among all.
    TopicPage(const std::vector<std::pair<const Tab*, std::size_t>>& tabs, SharedDocument document,
              const ShowEvidence& showEvidence);

    void showReport(const std::shared_ptr<const RangeReport>& shared, Span range);

    /// All its tables, with null for the spec of a matrix.
    struct Pane {
        const TableSpec* spec;
        TableView* view;
        /// Null unless its rows can be opened.
        InstancesView* instances;
        std::size_t part;
    };

    const std::vector<Pane>& panes() const { return panes_; }
    const Pane& paneInFront() const;
    void bringToFront(const Pane& pane);
    /// Null for most.
    WhatIfView* whatIf() const { return whatIf_; }
    bool hasRows() const;
    bool busy() const;

protected:
    void showEvent(QShowEvent* event) override;

private:
    /// One feature's share of the page. The views that it lacks are null.
    struct Part {
        const Tab* tab;
        std::size_t place;
        ChartView* charts = nullptr;
        GapBreakdown* bars = nullptr;
        FlameView* flames = nullptr;
        QWidget* holder = nullptr;
    };

    void addPart(const Tab& tab, std::size_t place, const ShowEvidence& showEvidence);
    void addPane(const TableSpec* spec, const QString& title, const ShowEvidence& showEvidence);
    void followPane();
    void buildShownTable();

    SharedDocument document_;
    QSplitter* splitter_;
    QTabWidget* group_;
    std::vector<Part> parts_;
    std::vector<Pane> panes_;
    WhatIfView* whatIf_ = nullptr;
    bool isOpened_ = false;
    /// The tables that a usual report leaves out are dear, so each waits until it is shown.
    std::set<const TableSpec*> due_;
    Span range_;
    LatestJob tableJob_;
};

}  // namespace slicescope
