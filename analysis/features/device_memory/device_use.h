#pragma once

#include "analysis/table/analysis.h"
#include "collector/events/device_ledger.h"

namespace slicescope {

/// What one process held of one GPU's memory, over the whole trace.
struct DeviceUse {
    /// From its time until the next one's.
    struct Level {
        Nanos start = 0;
        /// In live allocations.
        std::int64_t used = 0;
        /// With what pools keep in reserve.
        std::int64_t held = 0;
    };

    /// The latest at or before that time, or else the first.
    const Level& levelAt(Nanos time) const;
    /// Those that are in force within the span; at least one.
    std::span<const Level> levelsIn(Span span) const;
    /// Replays the events up to and including that time.
    DeviceLedger ledgerAt(Nanos time) const;

    ProcessId process = 0;
    GpuId gpu = kNone;
    std::vector<const DeviceMemory*> events;
    /// How many of the first only state what was there before the recording.
    std::size_t opening = 0;
    /// What releases show to have been live at first.
    DeviceLedger::ByType atFirst{};
    /// One for each instant with events, after one for the time before them.
    std::vector<Level> levels;
};

/// By process, and then by GPU.
const std::vector<DeviceUse>& deviceUsesOf(const Analysis& analysis);

/// The most that was held and, among equals, used.
const DeviceUse::Level& peakOf(std::span<const DeviceUse::Level> levels);

/// Allocations that were made by one function within one range.
struct SiteUse {
    /// Safe to print, and empty if unknown.
    std::string site;
    std::string library;
    std::string range;
    /// What it had live at each of the two times.
    std::array<std::int64_t, 2> bytes{};
    /// Made within the span.
    std::int64_t allocations = 0;
    std::int64_t allocated = 0;
    /// When the largest of those was.
    std::optional<Nanos> example;
    bool isPooled = false;
};

/// Their bytes add up to what was held at each time: two of them stand for pools' reserves, and for
/// allocations of which nothing is known.
std::vector<SiteUse> findSites(const Analysis& analysis, const DeviceUse& use, Span span,
                               std::array<Nanos, 2> times);

}  // namespace slicescope
