#include <set>

#include "analysis/features/memory/allocations.h"
#include "analysis/features/memory/managed_memory.h"
#include "analysis/features/memory/memory_report.h"
#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

constexpr double kMib = 1 << 20;
constexpr std::int64_t kPage = 4096;
/// Shorter gaps between addresses are kept: they lie within one of the driver's blocks.
constexpr std::int64_t kBridge = std::int64_t{2} << 20;
constexpr double kColumns = 300;
constexpr double kRows = 80;

enum Look : std::size_t { kToGpu, kToCpu, kGpuFault, kCpuFault, kLooks };

struct Touch {
    Look look = kToGpu;
    Span time;
    /// Of addresses.
    Span place;
};

Span placeOf(std::uint64_t address, std::int64_t bytes) {
    constexpr std::uint64_t kAddressBits = (std::uint64_t{1} << 56) - 1;
    const auto start = static_cast<std::int64_t>(address & kAddressBits);
    return {start, start + std::max(bytes, kPage)};
}

std::optional<Look> lookOf(MemoryEvent::Kind kind) {
    switch (kind) {
        case MemoryEvent::Kind::MigrationToDevice:
        case MemoryEvent::Kind::MigrationToPeer: return kToGpu;
        case MemoryEvent::Kind::MigrationToHost: return kToCpu;
        case MemoryEvent::Kind::GpuFaultGroup: return kGpuFault;
        case MemoryEvent::Kind::CpuFault:
        case MemoryEvent::Kind::SampledFault: return kCpuFault;
        default: return std::nullopt;
    }
}

/// Of each look, in order of time.
std::vector<Touch> touchesOf(const Analysis& analysis, ProcessId process, Span range) {
    std::vector<Touch> touches;
    for (const MemoryEvent& event : startingIn(analysis.trace.host(process).memoryEvents(), range)) {
        if (const std::optional<Look> look = lookOf(event.kind); look && event.address != 0) {
            touches.push_back(
                {*look, spanOf(event), placeOf(event.address, *look <= kToCpu ? amountOf(event) : 0)});
        }
    }
    const ProcessMemory& memory = memoryOf(analysis)[process];
    for (const HandOver& handOver :
         handOversIn(memory, hasCounters(analysis.trace, process) ? Span{} : range)) {
        if (handOver.allocation != kNone) {
            const Allocation& allocation = memory.allocations[handOver.allocation];
            touches.push_back({handOver.direction == HandOver::Direction::ToGpu ? kToGpu : kToCpu,
                               spanOf(handOver), placeOf(allocation.address, allocation.bytes)});
        }
    }
    return touches;
}

SpanSet usedAddresses(const std::vector<Touch>& touches) {
    std::vector<Span> places(touches.size());
    std::ranges::transform(touches, places.begin(), &Touch::place);
    std::ranges::sort(places, {}, &Span::start);
    SpanSet used;
    for (const Span& place : places) {
        used.append(place, kBridge);
    }
    return used;
}

Chart chartOf(const Analysis& analysis, ProcessId process, Span range) {
    const Trace& trace = analysis.trace;
    Chart chart{
        .title = trace.processLabel(process), .xTitle = "Time (ms)", .yTitle = "Address (MiB, packed)"};
    chart.whyEmpty = "No fault, migration or hand-over with an address lies in this range.";
    const std::vector<Touch> touches = touchesOf(analysis, process, range);
    if (touches.empty()) {
        return chart;
    }
    const SpanSet used = usedAddresses(touches);
    const Nanos size = used.coverage({0, used.spans().back().end});
    const auto [first, last] =
        std::ranges::minmax(touches, {}, [](const Touch& touch) { return touch.time.start; });
    const Span shown{first.time.start, last.time.start + 1};

    const bool migrates = hasCounters(trace, process);
    const std::array<const char*, kLooks> names{migrates ? "Migrated to GPU" : "Handed to GPU",
                                                migrates ? "Migrated to CPU" : "Handed to CPU", "GPU fault",
                                                "CPU fault"};
    for (std::size_t look = 0; look < kLooks; ++look) {
        chart.series.push_back({names[look], process, ChartSeries::Style::Dots, {}, look});
    }
    std::set<std::array<int, 4>> taken;
    for (const Touch& touch : touches) {
        const Nanos offset = used.coverage({0, touch.place.start});
        const std::array spot{
            static_cast<int>(touch.look),
            static_cast<int>(kColumns * fractionOf(touch.time.start - shown.start, shown.length())),
            static_cast<int>(kRows * fractionOf(offset, size)),
            static_cast<int>(kRows * fractionOf(offset + touch.place.length(), size))};
        if (taken.insert(spot).second) {
            chart.series[touch.look].points.push_back(
                {static_cast<double>(touch.time.start - trace.span().start) / 1e6,
                 static_cast<double>(offset) / kMib, touch.time,
                 touch.look <= kToCpu ? static_cast<double>(touch.place.length()) / kMib : 0});
        }
    }
    std::erase_if(chart.series, [](const ChartSeries& series) { return series.points.empty(); });
    return chart;
}

}  // namespace

std::vector<Chart> addressCharts(const Analysis& analysis, Span range) {
    std::vector<Chart> charts;
    for (ProcessId process = 0; process < analysis.trace.catalog().processes().size(); ++process) {
        if (!analysis.trace.host(process).memoryEvents().empty()) {
            charts.push_back(chartOf(analysis, process, range));
        }
    }
    return charts;
}

}  // namespace slicescope
