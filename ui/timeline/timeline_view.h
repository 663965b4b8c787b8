#pragma once

#include <QWidget>

#include "ui/common/document.h"
#include "ui/timeline/timeline_state.h"

class QScrollBar;

namespace slicescope {

/// The timeline: turns the mouse and the keys into a TimelineState. Its actions() belong in a menu.
class TimelineView : public QWidget {
    Q_OBJECT

public:
    explicit TimelineView(SharedDocument document);

    const TimelineState& state() const { return state_; }
    /// All that going back brings back.
    struct Place {
        Span view;
        std::optional<Pick> selected;
        std::optional<Span> evidence;
        int scroll = 0;

        bool operator==(const Place&) const = default;
    };

    Place place() const { return {state_.viewport.range, state_.selected, state_.evidence, state_.scroll}; }
    void returnTo(const Place& place);

    /// The selected event's span, or else the selected range, or else the view.
    Span spanOfInterest() const;
    void setBookmarks(std::vector<std::pair<Span, std::string>> bookmarks);
    /// The selected event, or the selected range, or else the GPU's work.
    void fit();
    void showRange(Span range);
    void selectRange(std::optional<Span> range);
    void showEvidence(Span evidence, ProcessId process);
    /// Selects it, and brings it into view at a size that can be seen.
    void jumpToEvent(EventRef event);
    std::optional<EventRef> selectedEvent() const {
        return state_.selected ? std::optional(state_.selected->event) : std::nullopt;
    }

    void filterRows(const std::string& text);
    void setColouring(Colouring colouring);
    /// Fades what it turns down. Takes null too.
    void setHighlight(std::shared_ptr<const NameFilter> filter);

signals:
    void selectionChanged();
    void rangeChanged();
    /// Before a zoom or a jump that going back should undo.
    void leaving();
    /// With the event under the pointer selected. The process is that of its row, or kNone.
    void menuWanted(QPoint onScreen, slicescope::ProcessId process);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    static constexpr double kZoomStep = 1.5;
    static constexpr double kPanStep = 0.15;
    static constexpr double kFitMargin = 0.01;

    /// Click becomes Range once the pointer moves.
    enum class Drag { None, Click, Range, Pan, Overview };

    void addCommands();
    void arrange();
    const RowStack::Line* lineAt(QPoint point) const;
    std::optional<Pick> pickUnder(QPoint point) const;
    QString tooltipAt(QPoint point) const;
    void select(const std::optional<Pick>& pick);
    void step(bool later);
    void stepAcross(int direction);
    void stepToOverlap(bool later);
    void goTo(const Pick& pick);
    void scrollTo(std::size_t row);
    /// About the pointer. A run of such steps is undone as one.
    void zoom(double factor);
    /// By a share of the view; a positive one goes later.
    void pan(double share);
    /// Unlike showRange(), it can be undone.
    void jumpTo(Span range);
    /// With a margin on either side, as a share of it.
    Span around(Span span, double margin) const { return padded(span, margin, state_.timeline.folds()); }
    void askForMenu(QPoint point);

    SharedDocument document_;
    TimelineState state_;
    Span bounds_;
    QScrollBar* scrollBar_;
    bool isZooming_ = false;
    std::shared_ptr<const NameFilter> highlight_;

    Drag drag_ = Drag::None;
    QPoint pressedAt_;
    Viewport viewportAtPress_;
};

}  // namespace slicescope
