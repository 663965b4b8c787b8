#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "collector/events/catalog.h"

namespace slicescope::compare {

enum class Metric {
    FrameMedian,
    FrameP99,
    FramePeriod,
    FrameDrops,
    FrameOnGpu,
    KernelWall,
    KernelOnGpu,
    LayerTime,
    RangeOnHost,
    RangeOnGpu,
    CallTime,
    GpuLoad,
    EmcLoad,
    GpuClock,
    EmcClock,
    DlaClock,
    CpuClock,
    Power,
    Energy,
    EnergyPerFrame,
};

enum class Topic { Frames, Kernels, Layers, Ranges, Calls, Chip };
enum class Worse { Higher, Lower, Neither };

struct MetricTraits {
    /// For --metric and JSON.
    std::string_view name;
    /// Within its topic's table.
    std::string_view label;
    /// Within a sentence.
    std::string_view phrase;
    Topic topic = Topic::Frames;
    Worse worse = Worse::Higher;
    /// The sampled quantity whose unit it has. Dropped frames are millionths, and the others nanoseconds, or
    /// microjoules on the chip.
    Quantity quantity = Quantity::Unknown;
};

/// By Metric.
inline constexpr std::array<MetricTraits, 20> kMetrics{{
    {"frame_p50", "latency", "median latency"},
    {"frame_p99", "p99", "p99 latency"},
    {"frame_period", "period", "period"},
    {"frame_drops", "dropped", "share of dropped frames"},
    {"frame_on_gpu", "on GPU", "GPU time per frame"},
    {"kernel_wall", "wall", "wall time per launch", Topic::Kernels},
    {"kernel_on_gpu", "on GPU", "GPU time per launch", Topic::Kernels},
    {"layer_time", "mean", "layer time", Topic::Layers},
    {"range_host", "host", "host time", Topic::Ranges},
    {"range_gpu", "GPU", "kernel time", Topic::Ranges},
    {"call_time", "total", "time", Topic::Calls},
    {"gpu_load", "GPU load", "GPU load", Topic::Chip, Worse::Neither, Quantity::GpuLoad},
    {"emc_load", "EMC load", "EMC load", Topic::Chip, Worse::Higher, Quantity::EmcLoad},
    {"gpu_clock", "GPU clock", "GPU clock", Topic::Chip, Worse::Lower, Quantity::GpuClock},
    {"emc_clock", "EMC clock", "EMC clock", Topic::Chip, Worse::Lower, Quantity::EmcClock},
    {"dla_clock", "DLA clock", "DLA clock", Topic::Chip, Worse::Lower, Quantity::DlaClock},
    {"cpu_clock", "CPU clock", "CPU clock", Topic::Chip, Worse::Lower, Quantity::CpuClock},
    {"power", "power", "power", Topic::Chip, Worse::Higher, Quantity::Power},
    {"energy", "energy", "energy", Topic::Chip},
    {"energy_per_frame", "energy per frame", "energy per frame", Topic::Chip},
}};

/// In place of a metric: those figures of the frames that a user would feel.
inline constexpr const char* kAutoMetric = "auto";

inline const MetricTraits& traitsOf(Metric metric) { return kMetrics[static_cast<std::size_t>(metric)]; }

inline std::optional<Metric> metricNamed(std::string_view name) {
    const auto* const found = std::ranges::find(kMetrics, name, &MetricTraits::name);
    return found == kMetrics.end() ? std::nullopt
                                   : std::optional(static_cast<Metric>(found - kMetrics.begin()));
}

}  // namespace slicescope::compare
