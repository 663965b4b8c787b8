#pragma once

#include "analysis/timeline/timeline.h"
#include "analysis/timeline/viewport.h"

namespace slicescope {

/// Events narrower than this many pixels are summed up into columns.
inline constexpr int kColumnWidth = 2;

/// From `left` up to, but not including, `right`; never empty.
struct Extent {
    int left = 0;
    int right = 0;

    int width() const { return right - left; }
    bool operator==(const Extent&) const = default;
};

struct Shape {
    Extent extent;
    Ink ink = Ink::Solid;
    /// As Timeline::colourOf gives it, but for a gap, its cause.
    std::uint32_t colour = kNone;
};

struct Box : Shape {
    /// Empty where there is no room for one.
    std::string label;
    /// Of a stay: its label lies mostly on what its kernels left unfilled.
    bool isMostlyEmpty = false;
};

/// Filled between two shares of the row's height, which differ by how busy the time was.
struct BusyColumn : Shape {
    double from = 0;
    double to = 0;
};

/// All there is to draw in a row. Its size follows the viewport's width, not the number of events.
struct RowPicture {
    std::vector<BusyColumn> columns;
    std::vector<Box> boxes;
    /// The parts of boxes in which their process was off the GPU, from the top down.
    std::vector<BusyColumn> switchedOut;
    std::vector<Extent> concurrent;
    std::vector<Extent> interleaved;
    /// Frames that missed the deadline.
    std::vector<Extent> late;
    /// When its process was not being recorded, or for a row of none, when nothing was.
    std::vector<Extent> paused;
    /// Why a counter has no samples.
    std::string remark;
};

Extent extentOf(Span span, const Viewport& viewport);

/// What decides the colour of kernels and transfers.
enum class Colouring { Process, Kernel, Stream };

class NameFilter;

struct PictureStyle {
    Colouring colouring = Colouring::Process;
    /// If set, what it turns down is faded. A column goes by its longest event.
    const NameFilter* highlight = nullptr;
};

RowPicture pictureOf(const Timeline& timeline, const TimelineRow& row, const Viewport& viewport,
                     const PictureStyle& style = {});

}  // namespace slicescope
