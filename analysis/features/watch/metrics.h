#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "analysis/model/trace.h"

namespace slicescope {

enum class Metric : std::uint8_t {
    Pid,
    GpuTime,
    UnprovenTime,
    LostTime,
    Kernels,
    Latency,
    Period,
    Deadline,
    Misses,
    DeviceMemory,
    GpuLoad,
    GpuClock,
    Power,
    Temperature,
    Incidents,
    Saves,
    Complete,
    UpdatedAt,
};

/// What `watch` tells Prometheus. Counters last for as long as it runs, and gauges until they are cleared.
class Metrics {
public:
    using Labels = std::vector<std::pair<std::string_view, std::string>>;

    void add(Metric counter, const Labels& labels, double more);
    void set(Metric gauge, const Labels& labels, double value);
    void observe(Metric histogram, const Labels& labels, double value);
    void clearGauges();
    /// The latest reading of each counter of the chip that was sampled since then.
    void readChip(const Trace& trace, Nanos since);

    /// The name as a value of that label. Each label has only so many, and all later ones are `other`.
    std::string admit(std::string_view label, std::string_view name);

    /// In Prometheus's text format, version 0.0.4.
    std::string text() const;

private:
    struct Series {
        double value = 0;
        /// Of a histogram: how many fell into each bucket, and not into an earlier one.
        std::vector<std::int64_t> counts;
    };

    Series& seriesOf(Metric metric, const Labels& labels);

    /// By their labels, as the format has them.
    std::map<Metric, std::map<std::string, Series>> series_;
    std::map<std::string, std::set<std::string>, std::less<>> admitted_;
};

inline double secondsOf(Nanos time) { return static_cast<double>(time) / kSecond; }

}  // namespace slicescope
