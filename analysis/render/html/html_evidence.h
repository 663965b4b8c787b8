#pragma once

#include "analysis/render/html/markup.h"
#include "analysis/table/report.h"
#include "analysis/timeline/timeline.h"

namespace slicescope::html {

/// A report's findings and its timeline pictures, which share one small index and one budget.
class Evidence {
public:
    Evidence(const Analysis& analysis, Span range, const Report& report);

    const Timeline& timeline() const { return timeline_; }
    /// The user's bookmarks in the range, with a picture of each of the first.
    std::string notes() const;
    /// A line for each of the costliest findings, which opens to its advice and a picture of its worst
    /// instance.
    std::string findings() const;
    /// The whole range, and with no findings to show it closely, a typical frame.
    std::string overview() const;

private:
    struct CloseUp {
        ProcessId process = kNone;
        Span subject;
        Span window;
    };

    /// What the pictures show, which is all that the timeline indexes.
    struct Plan {
        Plan(const Analysis& analysis, Span range, const Report& report);
        SpanSet windows() const;

        Span whole;
        bool wholeHasWork = false;
        /// By the row of the finding.
        std::map<std::size_t, CloseUp> findings;
        std::optional<CloseUp> frame;
        std::vector<std::pair<const Bookmark*, CloseUp>> bookmarks;
    };

    std::string pictureOf(const CloseUp& closeUp, std::string_view what) const;

    const Report& report_;
    Plan plan_;
    Timeline timeline_;
};

}  // namespace slicescope::html
