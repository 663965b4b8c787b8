#pragma once

#include <QWidget>

#include "ui/common/document.h"
#include "ui/common/latest_job.h"

class QLabel;
class QLineEdit;

namespace slicescope {

class TimelineView;

/// Above the timeline: the filter of its rows, the search, and the choice of colours. Its actions() belong
/// in a menu.
class TimelineBar : public QWidget {
public:
    /// It has buttons for those two actions.
    TimelineBar(SharedDocument document, TimelineView& timeline, QAction* back, QAction* forward);

    bool busy() const { return searchJob_.running(); }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    enum class Step { None, Next, Previous };

    QLineEdit* addField(const QString& name, const QString& hint);
    void search(Step step);

    SharedDocument document_;
    TimelineView& timeline_;
    QLineEdit* rows_ = nullptr;
    QLineEdit* text_ = nullptr;
    QLabel* count_;
    LatestJob searchJob_;
};

}  // namespace slicescope
