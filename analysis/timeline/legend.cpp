#include "analysis/timeline/legend.h"

#include "analysis/features/stalls/stall_names.h"

namespace slicescope {
namespace {

std::string labelOfColour(Ink ink, std::uint32_t colour) {
    switch (ink) {
        case Ink::Gap: return std::string(nameOf(static_cast<GapCause>(colour)).title);
        case Ink::State: return wordsForState(static_cast<ThreadState>(colour));
        case Ink::Held: return "had the GPU";
        case Ink::Uncertain: return "order unknown";
        default: return "unrecorded";
    }
}

}  // namespace

std::string wordsForState(ThreadState state) {
    return state == ThreadState::Gil        ? "waiting for the GIL"
           : state == ThreadState::Runnable ? "waiting for a core"
           : state == ThreadState::OffCpu   ? "off the CPU"
                                            : std::string(nameOf(state));
}

void Legend::addShape(const Shape& shape, double width) {
    const bool isPaused =
        shape.ink == Ink::Gap && shape.colour == static_cast<std::uint32_t>(GapCause::Paused);
    if ((shape.ink == Ink::Gap && !isPaused) || shape.ink == Ink::State ||
        (shape.ink == Ink::Solid && shape.colour == kNone)) {
        widths_[{shape.ink, shape.colour}] += width;
    } else if (shape.ink == Ink::Held || shape.ink == Ink::Uncertain) {
        widths_[{shape.ink, 0}] += width;
    }
}

void Legend::add(const TimelineRow& row, const RowPicture& picture) {
    for (const Box& box : picture.boxes) {
        addShape(box, box.ink != Ink::Held || box.isMostlyEmpty ? box.extent.width() : 0);
    }
    for (const BusyColumn& column : picture.columns) {
        addShape(column, column.extent.width() * (column.to - column.from));
    }
    hasSwitchedKernel_ |= !picture.switchedOut.empty() && row.style != &kHeadingStyle;
    const bool hasShapes = !picture.boxes.empty() || !picture.columns.empty();
    for (const auto& [mark, isShown] : {std::pair(Mark::Kernel, hasShapes && row.isGpu()),
                                        {Mark::BusyShare, !picture.columns.empty() && !row.curve},
                                        {Mark::SwitchedOut, !picture.switchedOut.empty()},
                                        {Mark::Concurrent, !picture.concurrent.empty()},
                                        {Mark::Interleaved, !picture.interleaved.empty()},
                                        {Mark::Late, !picture.late.empty()},
                                        {Mark::Paused, !picture.paused.empty()}}) {
        if (isShown) {
            marks_.insert(mark);
        }
    }
}

std::vector<Legend::Entry> Legend::entries() const {
    constexpr std::array kLabels{"on the GPU",  "",     "busy share", "switched out", "concurrent",
                                 "interleaved", "late", "paused"};
    std::vector<Entry> entries;
    entries.reserve(marks_.size() + widths_.size());
    for (const Mark mark : marks_) {
        entries.push_back({mark == Mark::SwitchedOut && !hasSwitchedKernel_
                               ? "waiting for the GPU"
                               : kLabels.at(static_cast<std::size_t>(mark)),
                           mark,
                           {{}, Ink::Solid, 0}});
    }
    std::vector<std::pair<std::pair<Ink, std::uint32_t>, double>> colours(widths_.begin(), widths_.end());
    std::ranges::stable_sort(colours, std::greater(), [](const auto& colour) { return colour.second; });
    for (const auto& [paint, width] : colours) {
        if (width >= kColumnWidth) {
            entries.push_back(
                {labelOfColour(paint.first, paint.second), Mark::Colour, {{}, paint.first, paint.second}});
        }
    }
    return entries;
}

}  // namespace slicescope
