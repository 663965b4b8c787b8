#pragma once

#include "analysis/model/lod_index.h"
#include "collector/events/events.h"

namespace slicescope {

class RunningTime;
class Track;

/// Where the rows of one kind of track go, and how they look.
struct RowStyle {
    enum class Place { Gpus, Heading, Process, Chip };
    enum class Overview { Always, WithWork, Never };

    /// What a count of its rows says, such as `stream row`.
    std::string_view noun;
    Place place = Place::Process;
    /// How many rows a group shows at first: beside other processes, and with no neighbour to bury.
    std::size_t room = 0;
    std::size_t roomAlone = 0;
    /// For still pictures: its rows in a close-up, whether a rival's show there, and when the overview has
    /// it.
    std::size_t roomCloseUp = 3;
    bool showsForRivals = false;
    Overview overview = Overview::WithWork;
    /// A row's height beyond that of its text, and the room above and below its shapes.
    int padding = 4;
    int inset = 1;
    /// Whether a box's length says more than its label.
    bool showsLength = false;
    /// Its events lie between others. They explain evidence in words, and give way to work of the same time.
    bool isIdleTime = false;
    /// Its events repeat those of other rows, and give way to all of them.
    bool isDerived = false;
};

inline constexpr RowStyle kHeadingStyle{
    .noun = "heading", .place = RowStyle::Place::Heading, .padding = 7, .inset = 7};

/// Of the marks above and below a row's shapes, which a lane asks for with these tags.
inline constexpr int kMarkHeight = 3;
inline constexpr LodIndex::Tags kConcurrentTag = 1;
inline constexpr LodIndex::Tags kInterleavedTag = 2;
inline constexpr LodIndex::Tags kLateTag = 4;

/// One lane of a track.
struct Strip {
    const Track* track;
    LodIndex index;
    /// If set, boxes are hatched outside it. kInterleavedTag needs it.
    const SpanSet* onGpu = nullptr;
    /// If there are any, each shape is divided among their colours.
    std::vector<ProcessId> sharers;
    /// If set, its events are stays, which are filled only as far as these kernels ran.
    const RunningTime* running = nullptr;
};

/// A track's values over time.
struct Curve {
    const Track* track;
    Readings samples;
    /// The values at the bottom and at the top of the row.
    std::int64_t floor = 0;
    std::int64_t fullScale = 0;
    /// Shown if there are no samples.
    std::string remark;
    /// The highest value of each kPeakBlock samples.
    std::vector<std::int64_t> peaks;

    static constexpr std::size_t kPeakBlock = 64;
};

/// One line of the timeline.
struct TimelineRow {
    const RowStyle* style;
    ProcessId process = kNone;
    /// Empty where the row continues the one above, with what overlaps or nests in it.
    std::string label;
    /// A second, lesser label.
    std::string note;
    /// Where not all rows of a section fit, the lowest come first.
    std::int64_t rank = 0;
    /// Drawn over each other. Only a GPU's row and a process's heading can have several.
    std::vector<Strip> strips;
    /// In place of strips.
    std::optional<Curve> curve;
    /// Of a GPU's row: the processes that used it.
    std::vector<ProcessId> users;

    bool isHeading() const { return style->place == RowStyle::Place::Heading; }
    bool isGpu() const { return style->place == RowStyle::Place::Gpus; }
};

}  // namespace slicescope
