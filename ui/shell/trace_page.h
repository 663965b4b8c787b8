#pragma once

#include <QWidget>

#include "ui/common/document.h"
#include "ui/common/latest_job.h"

class QLabel;

namespace slicescope {

class ReportTabs;
class SidePanel;
class TimelineBar;
class TimelineView;

/// Every view of one open trace, kept in step with each other. Its actions() belong in a menu.
class TracePage : public QWidget {
public:
    explicit TracePage(SharedDocument document);

    TimelineView& timeline() const { return *timeline_; }
    bool busy() const;

private:
    void report(std::optional<Span> range);
    void showBanner(const QStringList& lines);

    SharedDocument document_;
    QLabel* banner_;
    TimelineView* timeline_;
    TimelineBar* bar_;
    ReportTabs* tabs_ = nullptr;
    SidePanel* side_ = nullptr;
    std::optional<Span> reportedRange_;
    LatestJob reportJob_;
};

}  // namespace slicescope
