#pragma once

#include <QWidget>

#include "analysis/table/feature.h"
#include "ui/common/document.h"
#include "ui/common/latest_job.h"

class QCheckBox;
class QComboBox;

namespace slicescope {

class FlameCanvas;

/// A flame graph, with the choice of what makes a stack wide.
class FlameView : public QWidget {
public:
    FlameView(SharedDocument document, decltype(Drawings::flames) build, const ShowEvidence& showEvidence);

    void setRange(Span range);
    bool busy() const { return job_.running(); }

protected:
    void showEvent(QShowEvent* event) override;

private:
    /// Only once it can be seen.
    void rebuild();

    SharedDocument document_;
    decltype(Drawings::flames) build_;
    QComboBox* weight_;
    QCheckBox* libraries_;
    FlameCanvas* canvas_;
    Span range_ = kAllTime;
    bool isStale_ = true;
    /// Until the user chooses, it takes the first weight that has a graph.
    bool isChosen_ = false;
    LatestJob job_;
};

}  // namespace slicescope
