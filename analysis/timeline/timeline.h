#pragma once

#include "analysis/timeline/folds.h"
#include "analysis/timeline/track.h"

namespace slicescope {

/// A group's consecutive rows of one kind of track.
struct RowSection {
    std::size_t first = 0;
    std::size_t count = 0;
    /// How many are shown until the user asks for the rest.
    std::size_t shownAtFirst = 0;
};

struct RowGroup {
    std::size_t heading = 0;
    std::vector<RowSection> sections;
};

/// Every row of an analysis, indexed for drawing. The analysis must outlive it and stay in place.
class Timeline {
public:
    explicit Timeline(const Analysis& analysis);
    /// For a few still pictures: of the ranges, calls, gaps, work and memory events, it indexes only those
    /// that reach into a window. Stays, frames, jobs and samples are whole.
    Timeline(const Analysis& analysis, const SpanSet& windows);

    const Analysis& analysis() const { return analysis_; }
    /// Kind by kind, and then by owner.
    const Tracks& tracks() const { return tracks_; }
    /// First a row for each GPU that was used, then the groups' rows.
    const std::vector<TimelineRow>& rows() const { return rows_; }
    std::size_t gpuRows() const { return groups_.empty() ? rows_.size() : groups_.front().heading; }
    const std::vector<RowGroup>& groups() const { return groups_; }

    /// The process's place in a palette, or kNone for kNone.
    std::uint32_t colourOf(ProcessId process) const { return process == kNone ? kNone : colours_[process]; }
    /// The GPU's work, or everything where there is none.
    Span openingRange() const;
    const Folds& folds() const { return folds_; }

private:
    /// A section for each kind of track that has rows for the process, or for kNone, the chip.
    void addGroup(ProcessId process, std::string label, const SpanSet& windows, bool isAlone);

    const Analysis& analysis_;
    Folds folds_ = foldsOf(analysis_.trace);
    Tracks tracks_;
    std::vector<TimelineRow> rows_;
    std::vector<RowGroup> groups_;
    std::vector<std::uint32_t> colours_;
};

}  // namespace slicescope
