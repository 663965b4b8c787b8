#include <fmt/format.h>

#include <map>

#include "analysis/model/names.h"
#include "analysis/model/statistics.h"
#include "analysis/render/writers.h"
#include "analysis/table/format.h"
#include "app/cli/probe/probe_reports.h"

namespace slicescope {
namespace {

using probe::RoundTrip;
using Skipped = RoundTrip::Skipped;

/// By size, the fastest first.
using Ranking = std::map<std::int64_t, std::vector<RoundTrip>>;

/// By Skipped.
constexpr std::array kWhySkipped{"", "this GPU has no managed memory", "this GPU cannot map host memory",
                                 "that is over an eighth of the free memory",
                                 "the driver had no room for it"};

std::string kindOf(const RoundTrip& trip) {
    return probe::kBufferKindNames[static_cast<std::size_t>(trip.kind)];
}

Ranking rank(std::span<const RoundTrip> trips) {
    Ranking ranking;
    for (const RoundTrip& trip : trips) {
        if (trip.skipped == Skipped::No) {
            ranking[trip.bytes].push_back(trip);
        }
    }
    for (auto& [bytes, kinds] : ranking) {
        std::ranges::stable_sort(kinds, {}, &RoundTrip::total);
    }
    return ranking;
}

std::string describeBest(const Ranking& ranking, const std::string& gpu) {
    if (ranking.empty()) {
        return fmt::format("No buffer could be timed on {}.", gpu);
    }
    std::vector<std::pair<std::string, std::vector<std::string>>> sizesOfWinner;
    std::vector<std::string> close;
    for (const auto& [bytes, kinds] : ranking) {
        if (sizesOfWinner.empty() || sizesOfWinner.back().first != kindOf(kinds.front())) {
            sizesOfWinner.push_back({kindOf(kinds.front()), {}});
        }
        sizesOfWinner.back().second.push_back(formatBytes(bytes));
        if (kinds.size() > 1 && fractionOf(kinds[1].total, kinds[0].total) < 1.05) {
            close.push_back(fmt::format("{} at {}", kindOf(kinds[1]), formatBytes(bytes)));
        }
    }
    if (sizesOfWinner.size() == 1 && ranking.size() > 1) {
        sizesOfWinner.front().second = {"every size"};
    }
    std::string winners;
    for (const auto& [kind, sizes] : sizesOfWinner) {
        winners += fmt::format("{}{} at {}", winners.empty() ? "" : "; ", kind, listed(sizes));
    }
    return fmt::format(
        "On {}, the fastest buffer for a round trip from the CPU through a kernel and back is {}.{}", gpu,
        winners, close.empty() ? "" : " Within 5% of it: " + listed(close) + ".");
}

std::string describeSkipped(std::span<const RoundTrip> trips) {
    std::map<Skipped, std::vector<std::string>> byReason;
    for (const RoundTrip& trip : trips) {
        const std::string what = trip.skipped == Skipped::LittleFreeMemory ? formatBytes(trip.bytes)
                                 : trip.skipped == Skipped::AllocationFailed
                                     ? kindOf(trip) + " at " + formatBytes(trip.bytes)
                                     : kindOf(trip);
        if (trip.skipped != Skipped::No && std::ranges::count(byReason[trip.skipped], what) == 0) {
            byReason[trip.skipped].push_back(what);
        }
    }
    std::string text;
    for (const auto& [reason, items] : byReason) {
        text += fmt::format("{}Skipped {}: {}.", text.empty() ? "" : " ", listed(items),
                            kWhySkipped.at(static_cast<std::size_t>(reason)));
    }
    return text;
}

std::string describeCoherency(const probe::MemoryObservation& observation,
                              const std::optional<probe::CoherencyCost>& cost) {
    if (observation.concurrentManagedAccess) {
        return "There is no coherency cost to calibrate: this GPU has concurrent managed access.";
    }
    if (!cost) {
        return "The coherency cost is unknown: it takes the kind managed, at 1 MiB or more.";
    }
    return fmt::format(
        "Managed memory that is attached globally adds {} per MiB to each launch and its sync, and {} for "
        "being there at all, even if the kernel does not use it.",
        formatDuration(cost->perMebibyte), formatDuration(cost->perLaunch));
}

Table roundTripsTable(const Ranking& ranking) {
    using enum Unit;
    Table table{.name = "round_trips",
                .title = "Round trips, the fastest first",
                .columns = {{"bytes", "Size", Bytes},
                            {"kind", "Kind"},
                            {"rank", "", Count, Shown::JsonOnly},
                            {"total_ns", "Total", Duration},
                            {"cpu_write_ns", "CPU write", Duration},
                            {"launch_ns", "Launch", Duration},
                            {"kernel_ns", "Kernel", Duration},
                            {"sync_ns", "Sync", Duration},
                            {"cpu_read_ns", "CPU read", Duration},
                            {"rounds", "", Count, Shown::JsonOnly}},
                .whyEmpty = "Every buffer was skipped.",
                .note = "Measured medians. Sync is the wait besides the kernel, and includes copies."};
    for (const auto& [bytes, kinds] : ranking) {
        for (std::int64_t place = 1; const RoundTrip& trip : kinds) {
            table.rows.push_back({{bytes, kindOf(trip), place++, trip.total, trip.cpuWrite, trip.launch,
                                   trip.kernel, trip.sync, trip.cpuRead, trip.rounds}});
        }
    }
    return table;
}

Table skippedTable(std::span<const RoundTrip> trips) {
    Table table{.name = "skipped", .columns = {{"bytes"}, {"kind"}, {"reason"}}};
    for (const RoundTrip& trip : trips) {
        if (trip.skipped != Skipped::No) {
            table.rows.push_back(
                {{trip.bytes, kindOf(trip), kWhySkipped.at(static_cast<std::size_t>(trip.skipped))}});
        }
    }
    return table;
}

Table launchCostsTable(std::span<const probe::LaunchCost> costs) {
    Table table{.name = "launch_costs",
                .title = "An empty kernel beside managed memory",
                .columns = {{"managed_bytes", "Attached globally", Unit::Bytes},
                            {"time_ns", "Launch and sync", Unit::Duration}}};
    for (const probe::LaunchCost& cost : costs) {
        table.rows.push_back({{cost.managedBytes, cost.time}});
    }
    return table;
}

}  // namespace

std::string memoryProbeReport(const probe::MemoryObservation& observation, int device, bool asJson) {
    const std::span<const RoundTrip> trips = observation.roundTrips.view();
    const Ranking ranking = rank(trips);
    const auto cost = probe::fitCoherencyCost(observation.launchCosts.view());
    const std::string name = printable(observation.device.name.data());
    std::vector<std::string> summary{describeBest(ranking, fmt::format("GPU {} ({})", device, name)),
                                     describeSkipped(trips), describeCoherency(observation, cost)};
    std::erase(summary, "");
    const Table roundTrips = roundTripsTable(ranking);
    const Table launchCosts = launchCostsTable(observation.launchCosts.view());
    if (asJson) {
        const Table probed{
            .name = "memory_probe",
            .columns = {{"device"}, {"name"}, {"coherency_ns_per_mib"}, {"coherency_ns_per_launch"}},
            .rows = {{{std::int64_t{device}, name, cost ? Cell(cost->perMebibyte) : Cell(),
                       cost ? Cell(cost->perLaunch) : Cell()}}}};
        return jsonOf(summary, std::array{probed, roundTrips, skippedTable(trips), launchCosts});
    }
    std::string text;
    for (const std::string& paragraph : summary) {
        text += wrapped(paragraph) + '\n';
    }
    text += textOf(roundTrips, 0);
    if (cost) {
        text += '\n' + textOf(launchCosts, 0);
    }
    if (cost && cost->perMebibyte > 0) {
        text += fmt::format(
            "\nTo use this cost for a trace from this GPU:\n  slicescope report --coherency-cost {}ns FILE\n",
            cost->perMebibyte);
    }
    return text;
}

}  // namespace slicescope
