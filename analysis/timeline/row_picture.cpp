#include "analysis/timeline/row_picture.h"

#include <unordered_map>

#include "analysis/features/chip/readings.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"
#include "analysis/timeline/details.h"
#include "analysis/timeline/search.h"

namespace slicescope {
namespace {

constexpr int kNarrowestLabel = 36;
constexpr int kNarrowestLength = 56;
constexpr int kNarrowestDoubleLabel = 170;

Nanos cellLengthOf(const Viewport& viewport) { return std::max<Nanos>(1, viewport.lengthOf(kColumnWidth)); }

Shape shapeOf(const Timeline& timeline, EventRef event, Extent extent, const PictureStyle& style) {
    Paint paint = event.track->paintOf(event.index);
    if (style.highlight != nullptr && style.highlight->testOf(*event.track)) {
        if (!style.highlight->testOf(*event.track)(event.index)) {
            return {extent, Ink::Faded};
        }
        // Calls are grey, and a match would not stand out so.
        paint.ink = paint.colour ? paint.ink : Ink::Solid;
    }
    if (style.colouring != Colouring::Process) {
        if (const std::optional<frames::Work> work = workOf(timeline.analysis().trace, event)) {
            // Any number will do, but kNone.
            paint.colour = style.colouring == Colouring::Stream
                               ? std::uint32_t{work->stream}
                               : static_cast<std::uint32_t>(work->identity % 1009);
        }
    }
    return {extent, paint.ink, paint.colour ? *paint.colour : timeline.colourOf(event.process())};
}

std::string boxLabel(const TimelineRow& row, EventRef event, int width) {
    if (width < kNarrowestLabel || row.isHeading()) {
        return {};
    }
    if (!row.style->showsLength) {
        return event.label();
    }
    if (width < kNarrowestLength) {
        return {};
    }
    // The colour and the row already say whose it is, so where room is short its length matters more.
    const std::string length = formatDuration(event.time().length());
    return width < kNarrowestDoubleLabel ? length : event.label() + ": " + length;
}

void extend(std::vector<Extent>& marks, Extent extent) {
    if (!marks.empty() && extent.left <= marks.back().right) {
        marks.back().right = std::max(marks.back().right, extent.right);
    } else {
        marks.push_back(extent);
    }
}

/// Takes a step of at least a cell at a time, however many holes there are: short ones are summed up
/// by cell, as short events are.
void addHoles(RowPicture& picture, Shape shape, const SpanSet& held, Span range, const Viewport& viewport) {
    const Nanos cellLength = cellLengthOf(viewport);
    for (Nanos time = range.start; time < range.end;) {
        const auto ahead = touching(held.spans(), {time, range.end});
        if (!ahead.empty() && ahead.front().start <= time) {
            time = ahead.front().end;
            continue;
        }
        Span step{time, ahead.empty() ? range.end : ahead.front().start};
        if (step.length() < cellLength) {
            step = cellAround(time, cellLength).clippedTo(range);
        }
        shape.extent = extentOf(step, viewport);
        picture.switchedOut.push_back({shape, fractionOf(held.coverage(step), step.length()), 1});
        time = step.end;
    }
}

/// Divides the column into a band for each sharer, if there are any.
void addColumn(const Timeline& timeline, RowPicture& picture, BusyColumn column,
               std::span<const ProcessId> sharers) {
    if (sharers.empty()) {
        picture.columns.push_back(column);
        return;
    }
    const double band = fractionOf(column.to - column.from, sharers.size());
    for (const ProcessId process : sharers) {
        column.colour = timeline.colourOf(process);
        column.to = column.from + band;
        picture.columns.push_back(column);
        column.from = column.to;
    }
}

void addMarks(RowPicture& picture, LodIndex::Tags tags, Extent extent) {
    for (const auto& [tag, marks] :
         {std::pair(kConcurrentTag, &picture.concurrent), std::pair(kInterleavedTag, &picture.interleaved),
          std::pair(kLateTag, &picture.late)}) {
        if ((tags & tag) != 0) {
            extend(*marks, extent);
        }
    }
}

/// A column shows its highest sample, so that no spike is lost, and between samples the line that joins them.
RowPicture levelsOf(const Curve& curve, const Viewport& viewport) {
    const std::span<const Sample> samples = curve.samples;
    if (samples.empty()) {
        return {.remark = curve.remark};
    }
    RowPicture picture;
    const Nanos cellLength = cellLengthOf(viewport);
    for (Span cell = cellAround(viewport.range.start, cellLength); cell.start < viewport.range.end;
         cell = {cell.end, cell.end + cellLength}) {
        std::optional<double> value;
        if (const std::span<const Sample> within = samplesIn(samples, cell); !within.empty()) {
            value = static_cast<double>(std::ranges::max(within, {}, &Sample::value).value);
        } else if (const Integral sum = integrate(samples, cell); sum.covered > 0) {
            value = sum.area / static_cast<double>(sum.covered);
        }
        if (value) {
            const double level = std::clamp(*value / static_cast<double>(curve.fullScale), 0.0, 1.0);
            picture.columns.push_back({{extentOf(cell, viewport), Ink::Level}, 0, level});
        }
    }
    return picture;
}

}  // namespace

Extent extentOf(Span span, const Viewport& viewport) {
    const int left = viewport.xOf(span.start);
    return {left, std::max(left + 1, viewport.xOf(span.end))};
}

RowPicture pictureOf(const Timeline& timeline, const TimelineRow& row, const Viewport& viewport,
                     const PictureStyle& style) {
    if (row.curve) {
        return levelsOf(*row.curve, viewport);
    }
    const Nanos cellLength = cellLengthOf(viewport);
    RowPicture picture;
    // The processes on a GPU share its columns, one above the other.
    std::unordered_map<Nanos, double> filled;
    for (const Strip& strip : row.strips) {
        for (const LodIndex::Sample& sample : strip.index.sample(viewport.range, cellLength)) {
            const EventRef event{strip.track, strip.index.lane().indexAt(sample.longest)};
            const Shape shape = shapeOf(timeline, event, extentOf(sample.span, viewport), style);
            addMarks(picture, sample.tags, shape.extent);
            if (sample.isCell) {
                // A kernel that is switched out keeps nothing busy.
                const Nanos most =
                    (sample.tags & kInterleavedTag) != 0 ? strip.onGpu->coverage(sample.span) : cellLength;
                const double busy = fractionOf(std::min(sample.busy, most), cellLength);
                const double top = row.isGpu() ? filled[sample.span.start] += busy : busy;
                addColumn(timeline, picture, {shape, top - busy, top}, strip.sharers);
                continue;
            }
            if (!strip.sharers.empty()) {
                addColumn(timeline, picture, {shape, 0, 1}, strip.sharers);
                continue;
            }
            picture.boxes.push_back({shape, boxLabel(row, event, shape.extent.width())});
            if (strip.onGpu != nullptr) {
                addHoles(picture, shape, *strip.onGpu, sample.span.clippedTo(viewport.range), viewport);
            }
        }
    }
    return picture;
}

}  // namespace slicescope
