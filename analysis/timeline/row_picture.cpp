#include "analysis/timeline/row_picture.h"

#include <unordered_map>

#include "analysis/features/chip/readings.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"
#include "analysis/timeline/details.h"
#include "analysis/timeline/running_time.h"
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

std::int64_t highestOf(const Curve& curve, const Readings& samples) {
    std::int64_t highest = samples.front().value;
    const std::span<const std::int64_t> all = curve.samples.values();
    const std::size_t first = samples.values().data() - all.data();
    const std::size_t end = first + samples.size();
    for (std::size_t at = first; at < end;) {
        const bool takesBlock = at % Curve::kPeakBlock == 0 && at + Curve::kPeakBlock <= end;
        highest = std::max(highest, takesBlock ? curve.peaks[at / Curve::kPeakBlock] : all[at]);
        at += takesBlock ? Curve::kPeakBlock : 1;
    }
    return highest;
}

/// A column shows its highest sample, so that no spike is lost, and between samples the line that joins them.
RowPicture levelsOf(const Curve& curve, const Viewport& viewport) {
    const Readings& samples = curve.samples;
    if (samples.empty()) {
        return {.remark = curve.remark};
    }
    RowPicture picture;
    const std::uint32_t colour = *curve.track->paintOf(0).colour;
    viewport.forEachCell(viewport.range, cellLengthOf(viewport), [&](Span cell) {
        std::optional<double> value;
        if (const Readings within = samples.within(cell); !within.empty()) {
            value = static_cast<double>(highestOf(curve, within));
        } else if (const Integral sum = integrate(samples, cell); sum.covered > 0) {
            value = sum.area / static_cast<double>(sum.covered);
        }
        if (value) {
            const double level =
                fractionOf(*value - static_cast<double>(curve.floor), curve.fullScale - curve.floor);
            picture.columns.push_back(
                {{extentOf(cell, viewport), Ink::Level, colour}, 0, std::clamp(level, 0.0, 1.0)});
        }
    });
    return picture;
}

/// A pale box, filled as far as its kernels ran.
void addStay(RowPicture& picture, Box box, const RunningTime& running, Span stay, const Viewport& viewport) {
    std::pair<Nanos, Nanos> last{kAllTime.start, 0};
    double filled = 0;
    viewport.forEachCell(stay, cellLengthOf(viewport), [&](Span cell) {
        const Span part = cell.clippedTo(stay);
        const Nanos before = last.first == part.start ? last.second : running.before(part.start);
        last = {part.end, running.before(part.end)};
        if (last.second > before) {
            const BusyColumn& column =
                picture.columns.emplace_back(BusyColumn{{extentOf(part, viewport), box.ink, box.colour},
                                                        0,
                                                        fractionOf(last.second - before, part.length())});
            filled += column.to * column.extent.width();
        }
    });
    box.ink = Ink::Held;
    box.isMostlyEmpty = 2 * filled < box.extent.width();
    picture.boxes.push_back(std::move(box));
}

/// The most of a cell that a strip's short events can have kept busy.
Nanos mostBusyIn(const Strip& strip, const LodIndex::Sample& cell) {
    if (strip.running != nullptr) {
        return strip.running->within(cell.span);
    }
    // A kernel that is switched out keeps nothing busy.
    return (cell.tags & kInterleavedTag) != 0 ? strip.onGpu->coverage(cell.span) : cell.span.length();
}

RowPicture eventsOf(const Timeline& timeline, const TimelineRow& row, const Viewport& viewport,
                    const PictureStyle& style) {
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
                const double busy = fractionOf(std::min(sample.busy, mostBusyIn(strip, sample)), cellLength);
                const double top = row.isGpu() ? filled[sample.span.start] += busy : busy;
                addColumn(timeline, picture, {shape, top - busy, top}, strip.sharers);
            } else if (!strip.sharers.empty()) {
                addColumn(timeline, picture, {shape, 0, 1}, strip.sharers);
            } else if (Box box{shape, boxLabel(row, event, shape.extent.width())}; strip.running != nullptr) {
                addStay(picture, std::move(box), *strip.running, sample.span, viewport);
            } else {
                picture.boxes.push_back(std::move(box));
                if (strip.onGpu != nullptr) {
                    addHoles(picture, shape, *strip.onGpu, sample.span.clippedTo(viewport.range), viewport);
                }
            }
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
    RowPicture picture =
        row.curve ? levelsOf(*row.curve, viewport) : eventsOf(timeline, row, viewport, style);
    const SpanSet& paused = row.process != kNone ? timeline.analysis().trace.host(row.process).pausedOnGpu()
                                                 : viewport.folds->set();
    for (const Span pause : touching(paused.spans(), viewport.range)) {
        if (const Extent extent = extentOf(pause, viewport); extent.width() > 1) {
            extend(picture.paused, extent);
        }
    }
    return picture;
}

}  // namespace slicescope
