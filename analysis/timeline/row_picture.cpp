#include "analysis/timeline/row_picture.h"

#include "analysis/features/chip/readings.h"
#include "analysis/features/memory/memory_report.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/model/names.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"
#include "analysis/timeline/search.h"
#include "analysis/timeline/stall_details.h"

namespace slicescope {
namespace {

constexpr int kNarrowestLabel = 36;
constexpr int kNarrowestLength = 56;
constexpr int kNarrowestDoubleLabel = 170;

Nanos cellLengthOf(const Viewport& viewport) { return std::max<Nanos>(1, viewport.lengthOf(kColumnWidth)); }

Ink inkOf(const Analysis& analysis, EventRef event) {
    switch (event.content) {
        case Content::Stays:
            return sharingOf(analysis).gpus[event.owner].stays[event.index].guessed ? Ink::Uncertain
                                                                                    : Ink::Solid;
        case Content::Frames:
        case Content::Ranges: return Ink::Tint;
        case Content::HandOvers:
            return memoryOf(analysis)[event.owner].handOvers[event.index].direction ==
                           HandOver::Direction::ToGpu
                       ? Ink::Solid
                       : Ink::Tint;
        case Content::Calls: {
            const Call& call = analysis.trace.host(event.owner).calls()[event.index];
            return analysis.trace.kindOf(call) == CallKind::Sync ? Ink::Wait : Ink::Call;
        }
        case Content::Gaps: return Ink::Gap;
        default: return Ink::Solid;
    }
}

std::uint32_t colourOf(const Timeline& timeline, EventRef event, Colouring colouring) {
    if (event.content == Content::Gaps) {
        return static_cast<std::uint32_t>(timeline.gapOf(event).cause);
    }
    if (colouring == Colouring::Process || !isWork(event.content)) {
        return timeline.colourOf(timeline.processOf(event));
    }
    const Trace& trace = timeline.analysis().trace;
    const frames::Work work = frames::workOf(trace, trace.gpuProcess(event.owner), workIdOf(trace, event));
    // Any number will do, but kNone.
    return colouring == Colouring::Stream ? std::uint32_t{work.stream}
                                          : static_cast<std::uint32_t>(work.identity % 1009);
}

Shape shapeOf(const Timeline& timeline, EventRef event, Extent extent, const PictureStyle& style) {
    const bool isJudged = style.highlight != nullptr && NameFilter::covers(event.content);
    if (isJudged && !style.highlight->accepts(event)) {
        return {extent, Ink::Faded};
    }
    // Calls are grey, and a match would not stand out so.
    const Ink ink =
        isJudged && event.content != Content::Gaps ? Ink::Solid : inkOf(timeline.analysis(), event);
    return {extent, ink, colourOf(timeline, event, style.colouring)};
}

std::string boxLabel(const Timeline& timeline, EventRef event, int width) {
    if (width < kNarrowestLabel || event.content == Content::Demand) {
        return {};
    }
    if (event.content != Content::Stays && event.content != Content::Frames) {
        return timeline.labelOf(event);
    }
    if (width < kNarrowestLength) {
        return {};
    }
    // The colour and the row already say whose it is, so where room is short its length matters more.
    const std::string length = formatDuration(timeline.timeOf(event).length());
    return width < kNarrowestDoubleLabel ? length : timeline.labelOf(event) + ": " + length;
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

/// The colours of the MPS clients that hold the GPU together in a stay; empty if it is one process's.
std::vector<std::uint32_t> coloursSharing(const Timeline& timeline, EventRef event) {
    const Analysis& analysis = timeline.analysis();
    std::vector<std::uint32_t> colours;
    const GpuProcessId holder = sharingOf(analysis).gpus[event.owner].stays[event.index].gpuProcess;
    for (const GpuProcessId id : analysis.trace.gpuProcessesOn(event.owner)) {
        if (sharingOf(analysis).gpuProcesses[id].group == holder) {
            colours.push_back(timeline.colourOf(analysis.trace.gpuProcess(id).process()));
        }
    }
    return colours.size() > 1 ? colours : std::vector<std::uint32_t>();
}

/// Divides the column into a band for each colour, if there are any.
void addColumn(RowPicture& picture, BusyColumn column, std::span<const std::uint32_t> colours) {
    if (colours.empty()) {
        picture.columns.push_back(column);
        return;
    }
    const double band = fractionOf(column.to - column.from, colours.size());
    for (const std::uint32_t colour : colours) {
        column.colour = colour;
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
RowPicture levelsOf(const Trace& trace, const TimelineRow& row, const Viewport& viewport) {
    const std::span<const Sample> samples = trace.samples(row.counter);
    RowPicture picture;
    if (samples.empty()) {
        picture.remark = "Unavailable. " + printable(trace.catalog().counters()[row.counter].whyUnavailable);
        return picture;
    }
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
            const double level = std::clamp(*value / static_cast<double>(row.fullScale), 0.0, 1.0);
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
    const Analysis& analysis = timeline.analysis();
    if (row.counter != kNone) {
        return levelsOf(analysis.trace, row, viewport);
    }
    const Nanos cellLength = cellLengthOf(viewport);
    const bool hatched = row.content == Content::Kernels || row.content == Content::Demand;
    RowPicture picture;
    // The processes on a GPU share its columns, one above the other.
    std::unordered_map<Nanos, double> filled;
    for (const Strip& strip : row.strips) {
        const auto sharers =
            row.content == Content::Stays
                ? coloursSharing(timeline, {row.content, strip.owner, strip.index.lane().indexAt(0)})
                : std::vector<std::uint32_t>();
        for (const LodIndex::Sample& sample : strip.index.sample(viewport.range, cellLength)) {
            const EventRef event{row.content, strip.owner, strip.index.lane().indexAt(sample.longest)};
            const Shape shape = shapeOf(timeline, event, extentOf(sample.span, viewport), style);
            addMarks(picture, sample.tags, shape.extent);
            if (sample.isCell) {
                // A kernel that is switched out keeps nothing busy.
                const Nanos most =
                    (sample.tags & kInterleavedTag) != 0
                        ? sharingOf(analysis).gpuProcesses[strip.owner].held.coverage(sample.span)
                        : cellLength;
                const double busy = fractionOf(std::min(sample.busy, most), cellLength);
                const double top = row.content == Content::Stays ? filled[sample.span.start] += busy : busy;
                addColumn(picture, {shape, top - busy, top}, sharers);
                continue;
            }
            if (!sharers.empty()) {
                addColumn(picture, {shape, 0, 1}, sharers);
                continue;
            }
            picture.boxes.push_back({shape, boxLabel(timeline, event, shape.extent.width())});
            if (hatched) {
                addHoles(picture, shape, sharingOf(analysis).gpuProcesses[strip.owner].held,
                         sample.span.clippedTo(viewport.range), viewport);
            }
        }
    }
    return picture;
}

}  // namespace slicescope
