#pragma once

#include <unordered_map>

#include "analysis/features/memory/memory_report.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/model/lod_index.h"
#include "analysis/table/analysis.h"

namespace slicescope {

/// The id of whatever a Content names as the owner.
struct Owner {
    Owner(std::uint32_t number = 0) : index(number) {}
    template <class Row>
    Owner(StrongId<Row> id) : index(id) {}
    template <class Row>
    operator StrongId<Row>() const {
        return StrongId<Row>(index);
    }
    operator std::uint32_t() const { return index; }

    std::uint32_t index;
};

/// What a row shows. Each comment names the owner of the array that the row's lanes index.
enum class Content {
    /// A GPU.
    Stays,
    /// A process.
    Demand,
    /// A place in Analysis::frames.
    Frames,
    /// A process.
    Ranges,
    Calls,
    /// A process.
    Kernels,
    Transfers,
    Gaps,
    /// A process.
    HandOvers,
    Memory,
    /// These are the trace's own. Chip is only a heading.
    Chip,
    Jobs,
    /// A counter.
    Samples,
};

/// One event of an Analysis.
struct EventRef {
    Content content = Content::Kernels;
    Owner owner;
    std::uint32_t index = 0;

    bool operator==(const EventRef&) const = default;
};

/// The tags of a lane of kernels.
inline constexpr LodIndex::Tags kConcurrentTag = 1;
inline constexpr LodIndex::Tags kInterleavedTag = 2;
/// The tag of a lane of frames.
inline constexpr LodIndex::Tags kLateTag = 4;

struct Strip {
    Owner owner;
    LodIndex index;
};

struct TimelineRow {
    Content content = Content::Kernels;
    ProcessId process = kNone;
    /// Empty where the row continues the one above, with what overlaps or nests in it.
    std::string label;
    /// A second, lesser label.
    std::string note;
    /// Drawn over each other. Only a GPU's row and a process's heading can have several.
    std::vector<Strip> strips;
    /// A row of samples has this in place of strips, and the value at its top.
    CounterId counter = kNone;
    std::int64_t fullScale = 0;
};

/// A group's consecutive rows of one content, the busiest thread or stream first if they are many.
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

struct Track;

/// Every row of an analysis, indexed for drawing. The analysis must outlive it and stay in place.
class Timeline {
public:
    explicit Timeline(const Analysis& analysis);
    /// For a few still pictures: of the ranges, calls, gaps, work and memory events, it indexes only those
    /// that reach into a window. Stays, frames, jobs and samples are whole.
    Timeline(const Analysis& analysis, SpanSet windows);

    const Analysis& analysis() const { return analysis_; }
    /// First a row for each GPU that was used, then the groups' rows.
    const std::vector<TimelineRow>& rows() const { return rows_; }
    std::size_t gpuRows() const { return groups_.empty() ? rows_.size() : groups_.front().heading; }
    const std::vector<RowGroup>& groups() const { return groups_; }

    /// The process's place in a palette, or kNone for kNone.
    std::uint32_t colourOf(ProcessId process) const { return process == kNone ? kNone : colours_[process]; }
    /// The GPU's work, or everything where there is none.
    Span openingRange() const;

    const Gap& gapOf(EventRef event) const { return gaps_[event.owner][event.index]; }
    Span timeOf(EventRef event) const;
    /// kNone for the stay of an unrecorded process, and for what belongs to the chip.
    ProcessId processOf(EventRef event) const;
    /// Short, and safe to print.
    std::string labelOf(EventRef event) const;

private:
    void addGroup(ProcessId process, std::size_t roominess);
    void addChipGroup(std::size_t roominess);
    /// To the last group.
    void addSection(Content content, std::vector<Track> tracks, std::size_t room);
    void closeSection(std::size_t first, std::size_t room);

    const Analysis& analysis_;
    SpanSet windows_;
    /// By GpuProcessId.
    std::vector<std::vector<Gap>> gaps_;
    std::vector<TimelineRow> rows_;
    std::vector<RowGroup> groups_;
    std::vector<std::uint32_t> colours_;
    std::unordered_map<StringId, std::string> kernelLabels_;
};

}  // namespace slicescope
