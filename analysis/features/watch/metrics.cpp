#include "analysis/features/watch/metrics.h"

#include <fmt/format.h>

#include "analysis/table/format.h"

namespace slicescope {
namespace {

struct Family {
    std::string_view name;
    std::string_view type;
    std::string_view help;
};

/// In the order of Metric.
constexpr std::array<Family, 18> kFamilies{{
    {"program_pid", "gauge", "The pid of each program that is being watched."},
    {"gpu_seconds_total", "counter", "The time in which the program's kernels ran on the GPU."},
    {"gpu_unproven_seconds_total", "counter",
     "The part of that which an unrecorded rival may as well have had."},
    {"gpu_lost_seconds_total", "counter", "The time for which a rival kept the program's work off the GPU."},
    {"kernels_total", "counter", "The kernels that the program ran."},
    {"frame_latency_seconds", "histogram", "From a frame's start to the end of its last GPU work."},
    {"frame_period_seconds", "gauge", "The mean time from one frame's end to the next, of late."},
    {"frame_deadline_seconds", "gauge", "The program's deadline."},
    {"deadline_misses_total", "counter", "The frames whose latency exceeded the deadline."},
    {"device_memory_bytes", "gauge", "What the program holds of the GPU's memory."},
    {"gpu_load_ratio", "gauge", "The GPU's load, as the chip reports it."},
    {"gpu_clock_hertz", "gauge", "The GPU's clock."},
    {"power_watts", "gauge", "The power of each rail. One rail may feed others."},
    {"temperature_celsius", "gauge", "The temperature at each sensor."},
    {"incidents_total", "counter", "Late frames, stalls, crashes and requests to save."},
    {"saves_total", "counter", "The stretches that were saved, that failed, or that a limit held back."},
    {"recording_complete", "gauge", "Whether no record of the last seconds is known to be lost."},
    {"updated_timestamp_seconds", "gauge", "When these figures were last renewed."},
}};
static_assert(kFamilies.size() == static_cast<std::size_t>(Metric::UpdatedAt) + 1);

/// In seconds, with the periods of 60 and 30 frames a second among them.
constexpr std::array kBuckets{0.001, 0.002, 0.003, 0.005, 0.0075, 0.01, 0.0167, 0.025, 0.0334,
                              0.05,  0.075, 0.1,   0.2,   0.5,    1.0,  2.0,    5.0};

const Family& familyOf(Metric metric) { return kFamilies.at(static_cast<std::size_t>(metric)); }

std::string labelsText(const Metrics::Labels& labels) {
    std::string text;
    for (const auto& [label, value] : labels) {
        text += fmt::format("{}{}=\"", text.empty() ? "" : ",", label);
        for (const char byte : printable(value)) {
            text += byte == '"' || byte == '\\' ? std::string{'\\', byte} : std::string{byte};
        }
        text += '"';
    }
    return text;
}

std::string lineOf(const Family& family, std::string_view suffix, const std::string& labels, double value) {
    return fmt::format("slicescope_{}{}{} {}\n", family.name, suffix,
                       labels.empty() ? "" : "{" + labels + "}", value);
}

}  // namespace

Metrics::Series& Metrics::seriesOf(Metric metric, const Labels& labels) {
    return series_[metric][labelsText(labels)];
}

void Metrics::add(Metric counter, const Labels& labels, double more) {
    seriesOf(counter, labels).value += more;
}

void Metrics::set(Metric gauge, const Labels& labels, double value) { seriesOf(gauge, labels).value = value; }

void Metrics::observe(Metric histogram, const Labels& labels, double value) {
    Series& series = seriesOf(histogram, labels);
    series.value += value;
    series.counts.resize(kBuckets.size() + 1);
    ++series.counts[std::ranges::lower_bound(kBuckets, value) - kBuckets.begin()];
}

void Metrics::clearGauges() {
    std::erase_if(series_, [](const auto& entry) { return familyOf(entry.first).type == "gauge"; });
}

void Metrics::readChip(const Trace& trace, Nanos since) {
    for (const CounterId id : allIds<CounterId>(trace.catalog().counters().size())) {
        const Counter& counter = trace.catalog().counters()[id];
        if (trace.samples(id).empty() || trace.samples(id).back().time < since) {
            continue;
        }
        const double value =
            static_cast<double>(trace.samples(id).back().value) / unitOf(counter.quantity).scale;
        // A Jetson's one GPU has no number.
        const Labels gpu{{"gpu", std::to_string(counter.gpu != kNone ? counter.gpu : GpuId())}};
        switch (counter.quantity) {
            case Quantity::GpuLoad: set(Metric::GpuLoad, gpu, value / 100); break;
            case Quantity::GpuClock: set(Metric::GpuClock, gpu, value * 1e6); break;
            case Quantity::Power:
            case Quantity::TotalPower: set(Metric::Power, {{"rail", counter.name}}, value); break;
            case Quantity::Temperature: set(Metric::Temperature, {{"sensor", counter.name}}, value); break;
            default: break;
        }
    }
}

std::string Metrics::admit(std::string_view label, std::string_view name) {
    constexpr std::size_t kMostValues = 48;
    constexpr std::size_t kMostCharacters = 64;
    std::set<std::string>& values = admitted_[std::string(label)];
    const std::string value = elided(printable(name), kMostCharacters);
    return values.contains(value) || values.size() < kMostValues ? *values.insert(value).first : "other";
}

std::string Metrics::text() const {
    std::string text;
    for (const auto& [metric, all] : series_) {
        const Family& family = familyOf(metric);
        text += fmt::format("# HELP slicescope_{0} {1}\n# TYPE slicescope_{0} {2}\n", family.name,
                            family.help, family.type);
        for (const auto& [labels, series] : all) {
            double count = 0;
            for (std::size_t bucket = 0; bucket < series.counts.size(); ++bucket) {
                count += static_cast<double>(series.counts[bucket]);
                const std::string bound =
                    bucket < kBuckets.size() ? fmt::to_string(kBuckets[bucket]) : "+Inf";
                text += lineOf(family, "_bucket", fmt::format("{},le=\"{}\"", labels, bound), count);
            }
            text += series.counts.empty() ? lineOf(family, "", labels, series.value)
                                          : lineOf(family, "_sum", labels, series.value) +
                                                lineOf(family, "_count", labels, count);
        }
    }
    return text;
}

}  // namespace slicescope
