#include "analysis/io/load/trace_limits.h"

#include "collector/events/limits.h"

namespace slicescope {
namespace {

constexpr double kNanosInADay = 86'400e9;
constexpr double kBytesInAPebibyte = 0x1p50;

void checkRivals(const Trace& trace, const std::filesystem::path& file) {
    std::vector<std::tuple<GpuId, Nanos, int>> changes;
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        if (!gpuProcess.kernels().empty()) {
            changes.emplace_back(gpuProcess.gpu(), gpuProcess.kernels().front().start, 1);
            changes.emplace_back(gpuProcess.gpu(), gpuProcess.kernels().back().end + 1, -1);
        }
    }
    std::ranges::sort(changes);
    int present = 0;
    for (const auto& [gpu, time, change] : changes) {
        present += change;
        limits::kRivals.check(present, file);
    }
}

}  // namespace

void checkCounts(const Catalog& catalog, const std::filesystem::path& file) {
    limits::kGpus.check(catalog.gpus().size(), file);
    limits::kProcesses.check(catalog.processes().size(), file);
    limits::kThreads.check(catalog.threads().size(), file);
    limits::kContexts.check(catalog.contexts().size(), file);
    limits::kStreams.check(catalog.streams().size(), file);
    limits::kCounters.check(catalog.counters().size(), file);
}

void checkTotals(const Trace& trace, const std::filesystem::path& file) {
    checkRivals(trace, file);
    // As doubles, which cannot overflow. They are only compared with the limits.
    double nanos = 0;
    double bytes = 0;
    trace.forEachArray([&]<class Event>(std::span<const Event> events) {
        for (const Event& event : events) {
            if constexpr (Lasting<Event>) {
                nanos += static_cast<double>(spanOf(event).length());
            }
            if constexpr (requires { Descriptor<Event>::isSummed; }) {
                if (!Descriptor<Event>::isSummed(event)) {
                    continue;
                }
            }
            forEachField<Event>([&](const auto& field) {
                if (field.role == Role::Amount) {
                    bytes += static_cast<double>(static_cast<std::int64_t>(event.*field.member));
                }
            });
        }
    });
    for (const Layer& layer : trace.catalog().layers()) {
        nanos += std::abs(static_cast<double>(layer.total));
    }
    limits::kEventDays.check(static_cast<std::uint64_t>(nanos / kNanosInADay), file);
    limits::kPebibytes.check(static_cast<std::uint64_t>(bytes / kBytesInAPebibyte), file);
}

std::optional<Span> findTimeWithoutStrays(const Trace& trace) {
    Span starts = trace.span().empty() ? Span{kAllTime.end, kAllTime.start} : trace.span();
    // The middle of the longest list of events.
    std::optional<Nanos> usual;
    std::size_t longest = 0;
    trace.forEachArray([&]<class Event>(std::span<const Event> events) {
        if constexpr (Timed<Event>) {
            if (!events.empty()) {
                starts = starts.hullWith({startOf(events.front()), startOf(events.back())});
            }
            if (events.size() > longest) {
                longest = events.size();
                usual = startOf(events[longest / 2]);
            }
        }
    });
    if (!usual) {
        return std::nullopt;
    }
    const Span kept{*usual - limits::kLongestEvent, *usual + limits::kLongestEvent};
    const bool holdsAll = kept.contains(starts.start) && kept.contains(starts.end);
    return holdsAll ? std::nullopt : std::optional(kept);
}

void StrayFilter::take(AnyEvent event) {
    std::visit(
        [&]<class Event>(const Event* one) {
            Event passed = *one;
            if constexpr (Timed<Event>) {
                startOf(passed) = kept_.contains(startOf(passed)) ? startOf(passed) : 0;
            }
            next_.add(passed);
        },
        event);
}

}  // namespace slicescope
