// What TimelineView does for the keys and the menus.

#include <QAction>
#include <QScrollBar>

#include "analysis/timeline/search.h"
#include "ui/common/command.h"
#include "ui/timeline/timeline_view.h"

namespace slicescope {

void TimelineView::addCommands() {
    const auto separate = [this] {
        addAction(new QAction(this));
        actions().back()->setSeparator(true);
    };
    addCommand(*this, "Zoom in", {Qt::Key_W, Qt::Key_Plus, Qt::Key_Equal}, [this] { zoom(kZoomStep); });
    addCommand(*this, "Zoom out", {Qt::Key_S, Qt::Key_Minus}, [this] { zoom(1 / kZoomStep); });
    addCommand(*this, "Pan left", {Qt::Key_A}, [this] { pan(-kPanStep); });
    addCommand(*this, "Pan right", {Qt::Key_D}, [this] { pan(kPanStep); });
    addCommand(*this, "Fit the selection", {Qt::Key_F, Qt::Key_Z}, [this] { fit(); });
    addCommand(*this, "Fit the GPU's work", {Qt::Key_G},
               [this] { jumpTo(around(state_.timeline.openingRange(), kFitMargin)); });
    addCommand(*this, "Fit the whole trace", {Qt::Key_0}, [this] { jumpTo(bounds_); });
    separate();
    addCommand(*this, "Next event", {Qt::Key_Period}, [this] { step(true); });
    addCommand(*this, "Previous event", {Qt::Key_Comma}, [this] { step(false); });
    addCommand(*this, "Event in the row above", {Qt::CTRL | Qt::Key_Up}, [this] { stepAcross(-1); });
    addCommand(*this, "Event in the row below", {Qt::CTRL | Qt::Key_Down}, [this] { stepAcross(1); });
    addCommand(*this, "Next overlap", {Qt::Key_O}, [this] { stepToOverlap(true); });
    addCommand(*this, "Previous overlap", {Qt::SHIFT | Qt::Key_O}, [this] { stepToOverlap(false); });
    addCommand(*this, "Select the event's range, or the view", {Qt::Key_R}, [this] {
        const Span span = state_.selected ? state_.selected->event.time() : state_.viewport.range;
        selectRange(Span{span.start, std::max(span.end, span.start + 1)});
    });
    addCommand(*this, "Clear the selection", {Qt::Key_Escape}, [this] {
        select(std::nullopt);
        selectRange(std::nullopt);
    });
    separate();
    addCommand(*this, "Pin or unpin the event's row", {Qt::CTRL | Qt::Key_P}, [this] {
        if (state_.selected) {
            state_.stack.togglePin(state_.selected->row);
            arrange();
        }
    });
    addCommand(*this, "Fold or unfold all rows", {Qt::Key_X}, [this] {
        state_.stack.toggleAll();
        arrange();
    });
}

void TimelineView::fit() {
    if (state_.range && !state_.selected) {
        jumpTo(around(*state_.range, kFitMargin));
    } else if (state_.selected) {
        jumpTo(around(state_.selected->event.time(), 0.25));
    } else {
        jumpTo(around(state_.timeline.openingRange(), kFitMargin));
    }
}

void TimelineView::step(bool later) {
    if (!state_.selected) {
        stepAcross(1);
    } else if (const auto next = pickBeside(state_.timeline, *state_.selected, later)) {
        goTo(*next);
    }
}

void TimelineView::stepAcross(int direction) {
    const std::vector<RowStack::Line>& lines = state_.stack.lines();
    const Span view = state_.viewport.range;
    const Span near = state_.selected ? state_.selected->event.time().clippedTo(view) : view;
    const RowStack::Line* from = state_.selected ? state_.stack.lineOf(state_.selected->row) : nullptr;
    for (std::ptrdiff_t at = from != nullptr ? from - lines.data() + direction : 0;
         at >= 0 && at < std::ssize(lines); at += direction) {
        const auto pick = lines[at].kind == RowStack::Line::Kind::More
                              ? std::nullopt
                              : pickNear(state_.timeline, lines[at].row, near.start + near.length() / 2);
        if (pick) {
            goTo(*pick);
            return;
        }
    }
}

void TimelineView::stepToOverlap(bool later) {
    const Span view = state_.viewport.range;
    if (const auto kernel =
            overlapBeside(state_.timeline, selectedEvent(), later ? view.start : view.end, later)) {
        jumpToEvent(*kernel);
    }
}

void TimelineView::jumpToEvent(EventRef event) {
    constexpr int kNarrowest = 6;
    if (const std::optional<Pick> pick = pickOf(state_.timeline, event)) {
        emit leaving();
        if (const Span span = event.time();
            !span.empty() && span.length() < state_.viewport.lengthOf(kNarrowest)) {
            showRange(padded(span, 10));
        } else if (span.length() > state_.viewport.range.length()) {
            showRange(around(span, 0.25));
        }
        goTo(*pick);
    }
}

void TimelineView::goTo(const Pick& pick) {
    select(pick);
    const Span span = pick.event.time();
    if (!state_.viewport.range.contains(span.start) && span.clippedTo(state_.viewport.range).empty()) {
        showRange(state_.viewport.centredOn(span.start));
    }
    if (state_.stack.lineOf(pick.row) == nullptr) {
        state_.stack.reveal(pick.row);
        arrange();
    }
    scrollTo(pick.row);
}

void TimelineView::scrollTo(std::size_t row) {
    const RowStack::Line* line = state_.stack.lineOf(row);
    if (line != nullptr && line->top >= state_.stack.pinnedHeight()) {
        const int least = line->bottom() - state_.rows.height();
        scrollBar_->setValue(
            std::min(std::max(state_.scroll, least), line->top - state_.stack.pinnedHeight()));
    }
}

}  // namespace slicescope
