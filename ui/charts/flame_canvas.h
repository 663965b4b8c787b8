#pragma once

#include <QWidget>

#include "analysis/table/flame_graph.h"
#include "ui/common/document.h"

namespace slicescope {

/// Draws a flame graph from the top down. A click widens a box to the whole width, and a double click shows
/// it on the timeline.
class FlameCanvas : public QWidget {
public:
    explicit FlameCanvas(ShowEvidence showEvidence);

    void setGraph(FlameGraph graph);
    const FlameGraph& graph() const { return graph_; }
    /// Empty for a box that is outside the part in view.
    QRect placeOf(const FlameGraph::Box& box) const;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    int rowHeight() const { return fontMetrics().height() + 2; }
    const FlameGraph::Box* boxAt(QPoint point) const;

    ShowEvidence showEvidence_;
    FlameGraph graph_;
    /// The part of the graph's total that fills the width.
    Span shown_;
    const FlameGraph::Box* pressed_ = nullptr;
};

}  // namespace slicescope
