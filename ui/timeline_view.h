#pragma once

#include <QWidget>

#include "ui/document.h"
#include "ui/timeline_painter.h"

class QScrollBar;

namespace slicescope {

/// The timeline: turns the mouse and the keys into a TimelineState. Its actions() belong in a menu.
class TimelineView : public QWidget {
    Q_OBJECT

public:
    explicit TimelineView(SharedDocument document);

    const TimelineState& state() const { return state_; }
    void showRange(Span range);
    void selectRange(std::optional<Span> range);
    void showEvidence(Span evidence, ProcessId process);

signals:
    void selectionChanged();
    void rangeChanged();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    /// Click becomes Range once the pointer moves.
    enum class Drag { None, Click, Range, Pan, Overview };

    void addActions();
    void arrange();
    const RowStack::Line* lineAt(QPoint point) const;
    std::optional<Pick> pickUnder(QPoint point) const;
    QString tooltipAt(QPoint point) const;
    void select(const std::optional<Pick>& pick);
    void step(bool later);
    void zoom(double factor);
    /// Unlike showRange(), it can be undone.
    void jumpTo(Span range);
    void fit();
    void centreOn(Nanos time);

    SharedDocument document_;
    TimelineState state_;
    Span bounds_;
    QScrollBar* scrollBar_;
    std::vector<Span> earlierViews_;

    Drag drag_ = Drag::None;
    QPoint pressedAt_;
    Viewport viewportAtPress_;
    /// The pointer's x among the rows, which the zoom keys hold still.
    std::optional<int> pointer_;
};

}  // namespace slicescope
