#pragma once

#include <set>

#include "analysis/report/layout/timeline.h"

namespace slicescope {

/// Of the marks above and below a row's shapes.
inline constexpr int kMarkHeight = 3;

int heightOf(Content content, int textHeight);
/// The room that a row leaves above and below its shapes.
int insetOf(Content content);
/// Such as `stream row`.
std::string nounOf(Content content);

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

    RowStack(const Timeline& timeline, int textHeight);

    const std::vector<Line>& lines() const { return lines_; }
    int height() const { return lines_.empty() ? 0 : lines_.back().bottom(); }
    /// The GPUs' rows stay in view while the rest scrolls, unless they are many.
    int pinnedHeight() const;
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

private:
    void arrange();

    const Timeline& timeline_;
    int textHeight_;
    /// The rows of the Heading and More lines that are unfolded.
    std::set<std::size_t> open_;
    bool foldedByHand_ = false;
    std::vector<Line> lines_;
};

}  // namespace slicescope
