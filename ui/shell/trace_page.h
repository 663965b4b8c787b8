#pragma once

#include <QWidget>

#include "analysis/io/export/saving.h"
#include "ui/common/document.h"
#include "ui/common/latest_job.h"
#include "ui/shell/settings.h"
#include "ui/timeline/timeline_view.h"

class QLabel;
class QMenu;

namespace slicescope {

class BookmarkList;
class DetailsView;
class FindingsView;
class ReportTabs;
class SummaryView;
class TimelineBar;

/// Every view of one open trace, kept in step with each other. Its actions() belong in a menu.
class TracePage : public QWidget {
public:
    struct Surroundings {
        Inputs inputs;
        Saver saver;
        /// Replaces the page, but not before this call has returned.
        std::function<void(const Settings&)> apply;
        std::function<void(const QString&)> showStatus;
        std::function<void(const QString&)> showFailure;
    };

    TracePage(SharedDocument document, Surroundings around);

    TimelineView& timeline() const { return *timeline_; }
    ReportTabs& tabs() const { return *tabs_; }
    bool busy() const;

protected:
    void mousePressEvent(QMouseEvent* event) override;

private:
    /// What going back brings back.
    struct Place {
        TimelineView::Place onTimeline;
        std::string table;

        bool operator==(const Place&) const = default;
    };

    void arrangeViews();
    void report(std::optional<Span> range);
    void showBanner(const QStringList& lines);

    Place place() const;
    /// Before going elsewhere. Several such steps in answer to one click count as one.
    void remember();
    void travel(std::vector<Place>& from, std::vector<Place>& to);
    void follow(const Lead& lead, ProcessId process);
    void showTable(const std::string& name);

    // trace_menus.cpp
    void addCommands();
    void addProcessItems(QMenu& menu, ProcessId process);
    void addEventItems(QMenu& menu, EventRef event);
    void addRowItems(QMenu& menu, const Table& table, const Row& row);
    /// For a kernel or a range, by the row that sums it up.
    void addSubjectItems(QMenu& menu, const TableCell& cell, ProcessId process);
    void showTimelineMenu(QPoint onScreen, ProcessId process);
    void copyCommand(bool isForWindow);

    SharedDocument document_;
    Surroundings around_;
    QLabel* banner_;
    TimelineView* timeline_;
    QAction* back_ = nullptr;
    QAction* forward_ = nullptr;
    /// Those that every menu of the timeline ends with.
    QList<QAction*> viewActions_;
    TimelineBar* bar_ = nullptr;
    ReportTabs* tabs_ = nullptr;
    SummaryView* summary_ = nullptr;
    BookmarkList* bookmarks_ = nullptr;
    FindingsView* findings_ = nullptr;
    DetailsView* details_ = nullptr;
    std::vector<Place> earlier_;
    std::vector<Place> later_;
    bool hasJustLeft_ = false;
    std::optional<Span> reportedRange_;
    LatestJob reportJob_;
};

}  // namespace slicescope
