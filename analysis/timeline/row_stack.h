#pragma once

#include <set>

#include "analysis/timeline/timeline.h"

namespace slicescope {

/// The rows that are on show, from top to bottom, as the user folds and unfolds them.
class RowStack {
public:
    struct Line {
        enum class Kind {
            Row,
            /// A process's heading, which folds its rows away.
            Heading,
            /// Stands for the rest of a long section, whose first row `row` is.
            More,
        };

        Kind kind = Kind::Row;
        std::size_t row = 0;
        int top = 0;
        int height = 0;
        bool open = false;
        /// For More only.
        std::string label;

        int bottom() const { return top + height; }
    };

    /// If any processes are named, it leaves out the others until one of their rows is revealed.
    RowStack(const Timeline& timeline, int textHeight, std::vector<ProcessId> shown = {});

    const std::vector<Line>& lines() const { return lines_; }
    int height() const { return lines_.empty() ? 0 : lines_.back().bottom(); }
    /// The pinned rows stay in view while the rest scrolls. So do the GPUs', unless they are many.
    int pinnedHeight() const { return pinnedHeight_; }
    bool isPinned(std::size_t row) const { return std::ranges::count(pinned_, row) > 0; }
    /// The lines that reach between the two heights.
    std::span<const Line> between(int top, int bottom) const;
    /// Null if the row is folded away.
    const Line* lineOf(std::size_t row) const;

    /// Unfolds the long sections that fit into the height, until toggle() or reveal() takes over.
    void unfoldToFill(int height);
    /// Folds or unfolds the Heading or More line that has this row.
    void toggle(std::size_t row);
    /// Unfolds whatever hides the row.
    void reveal(std::size_t row);
    /// Folds every process, or if all are folded, unfolds everything.
    void toggleAll();
    /// Of too many, the earliest is let go.
    void togglePin(std::size_t row);
    /// Shows the rows whose labels, or whose processes' names, hold the text; all for an empty one.
    void setFilter(std::string text);

private:
    bool isShown(const RowGroup& group) const;
    void arrange();
    void add(Line::Kind kind, std::size_t row);
    void addGroup(const RowGroup& group);
    void addMatchesOf(const RowGroup& group);

    const Timeline& timeline_;
    int textHeight_;
    std::vector<ProcessId> shown_;
    /// The rows of the Heading and More lines that are unfolded.
    std::set<std::size_t> open_;
    bool foldedByHand_ = false;
    std::vector<std::size_t> pinned_;
    std::string filter_;
    std::vector<Line> lines_;
    int pinnedHeight_ = 0;
};

}  // namespace slicescope
