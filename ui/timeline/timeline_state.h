#pragma once

#include <QRect>

#include "analysis/timeline/picking.h"
#include "analysis/timeline/row_picture.h"
#include "analysis/timeline/row_stack.h"

class QFontMetrics;

namespace slicescope {

/// What a timeline shows, and where in its widget.
struct TimelineState {
    TimelineState(const Timeline& shown, int textHeight, std::vector<ProcessId> processes = {})
        : timeline(shown), stack(shown, textHeight, std::move(processes)) {
        viewport.folds = overviewport.folds = &shown.folds();
    }

    /// Divides a widget of that size, leaving a margin on the right for a scroll bar.
    void arrange(QSize size, const QFontMetrics& metrics, int margin);
    /// Where a line of the stack is, given the scrolling.
    int topOf(const RowStack::Line& line) const {
        return rows.top() + line.top - (line.top < stack.pinnedHeight() ? 0 : scroll);
    }

    /// The part of a line that its events fill.
    QRect bandOf(const RowStack::Line& line) const;

    /// A bookmark's flag, on the ruler.
    QRect flagOf(Span bookmark) const;

    const Timeline& timeline;
    RowStack stack;
    Viewport viewport;
    /// The whole trace, over the same pixels.
    Viewport overviewport;
    int scroll = 0;

    /// From top to bottom. The labels are to the left of them.
    QRect overview;
    QRect ruler;
    QRect rows;
    QRect legend;

    std::optional<Pick> selected;
    /// The call that issued the selected event.
    std::optional<Pick> launch;
    /// The work that held it, and for how long.
    std::optional<Pick> blocker;
    std::optional<Span> wait;
    PictureStyle style;
    /// The pointer's x among the rows.
    std::optional<int> pointer;
    /// Of the whole trace, which seldom changes. The painter fills it when it is empty.
    mutable std::vector<RowPicture> overviewPictures;
    /// The painter notes where the legend has each term.
    mutable std::vector<std::pair<QRect, std::string>> legendTerms;
    /// With their notes.
    std::vector<std::pair<Span, std::string>> bookmarks;
    /// What the tables follow.
    std::optional<Span> range;
    /// What a table's row or a finding pointed at.
    std::optional<Span> evidence;
};

inline QRect rectOf(Extent extent, const QRect& band) {
    return {band.left() + extent.left, band.top(), extent.width(), band.height()};
}

}  // namespace slicescope
