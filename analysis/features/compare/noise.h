#pragma once

#include <functional>
#include <optional>
#include <span>

// How far two equal runs may differ by chance.
namespace slicescope::compare {

/// A figure of one run.
struct Estimate {
    double value = 0;
    /// Its standard error, from the scatter of `blocks` stretches of the run. Unset if the run is too short.
    std::optional<double> error;
    std::size_t blocks = 0;
};

/// The figure of `count` successive values, beginning with number `first`.
using Statistic = std::function<double(std::size_t first, std::size_t count)>;

/// Neighbouring values are alike, as clocks and rivals change slowly, so their own scatter would promise
/// too much. The error comes from a few long blocks instead, each of at least `leastPerBlock` values.
Estimate estimateInBlocks(std::size_t count, const Statistic& statistic, std::size_t leastPerBlock = 2);

/// There must be a value.
Estimate estimateMean(std::span<const double> values);
Estimate estimateQuantile(std::span<const double> values, double fraction);

/// The difference that two equal runs exceed once in a hundred times, going by what is within them.
std::optional<double> noiseWithin(const Estimate& base, const Estimate& other);

/// Adds to such a noise what usually changes only from one run to the next, such as temperature and memory
/// layout.
double withUsualScatter(double within, double base);

/// The distance from the mean of two or more runs that one more of them exceeds once in twenty times.
double noiseAmong(std::span<const double> runs);

}  // namespace slicescope::compare
