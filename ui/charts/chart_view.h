#pragma once

#include <QWidget>

#include "analysis/table/chart.h"
#include "ui/common/document.h"

class QComboBox;
class QCustomPlot;
class QLabel;

namespace slicescope {

/// One of several charts, with a choice between them. A click shows the nearest point's evidence.
class ChartView : public QWidget {
public:
    /// The name becomes the plot's object name.
    ChartView(const QString& name, SharedDocument document, ShowEvidence showEvidence);

    void setCharts(std::vector<Chart> charts);
    /// Holds the chart's caption. It is for the caller to place, since it reads better across a whole tab.
    QLabel* caption() const { return caption_; }

protected:
    void changeEvent(QEvent* event) override;

private:
    void draw();
    void showNearest(QPointF place);

    SharedDocument document_;
    ShowEvidence showEvidence_;
    std::vector<Chart> charts_;
    QComboBox* choice_;
    QCustomPlot* plot_;
    QLabel* message_;
    QLabel* caption_;
};

}  // namespace slicescope
