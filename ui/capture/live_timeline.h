#pragma once

#include <QTemporaryDir>
#include <QWidget>

#include "ui/common/document.h"
#include "ui/common/latest_job.h"

class QCheckBox;
class QLabel;
class QSplitter;

namespace slicescope {

/// The last seconds of a recording, renewed until it is frozen. Touching the timeline freezes it too.
class LiveTimeline : public QWidget {
public:
    LiveTimeline();

    /// For the recorder's `--live`. Empty if there is no place for it.
    QString file() const { return folder_.isValid() ? folder_.filePath("live.sscope") : QString(); }
    /// Shows what the recorder has put there, and so asks for the next.
    void refresh();
    void reset();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void showDocument(const SharedDocument& document);

    QTemporaryDir folder_;
    QCheckBox* isFrozen_;
    QLabel* state_;
    QSplitter* views_ = nullptr;
    LatestJob job_;
};

}  // namespace slicescope
