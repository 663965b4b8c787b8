#include "analysis/features/compare/noise.h"

#include <array>
#include <numbers>
#include <numeric>

#include "analysis/model/statistics.h"

namespace slicescope::compare {
namespace {

constexpr std::size_t kLeastBlocks = 4;
constexpr std::size_t kMostBlocks = 8;

// Two-sided quantiles of Student's t, from one degree of freedom. The last serves beyond, erring wide.
using Quantiles = std::array<double, 14>;
constexpr Quantiles kT95{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365,
                         2.306,  2.262, 2.228, 2.201, 2.179, 2.160, 2.145};
constexpr Quantiles kT99{63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499,
                         3.355,  3.250, 3.169, 3.106, 3.055, 3.012, 2.977};

double studentT(const Quantiles& quantiles, std::size_t freedom) {
    return quantiles[std::clamp<std::size_t>(freedom, 1, quantiles.size()) - 1];
}

double average(std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double variance(std::span<const double> values) {
    const double mean = average(values);
    double sum = 0;
    for (const double value : values) {
        sum += (value - mean) * (value - mean);
    }
    return sum / static_cast<double>(values.size() - 1);
}

}  // namespace

Estimate estimateInBlocks(std::size_t count, const Statistic& statistic, std::size_t leastPerBlock) {
    Estimate estimate{statistic(0, count)};
    const std::size_t blocks = std::min(count / leastPerBlock, kMostBlocks);
    if (blocks < kLeastBlocks) {
        return estimate;
    }
    std::vector<double> figures;
    for (std::size_t block = 0; block < blocks; ++block) {
        const std::size_t first = count * block / blocks;
        figures.push_back(statistic(first, count * (block + 1) / blocks - first));
    }
    estimate.error = std::sqrt(variance(figures) / static_cast<double>(blocks));
    estimate.blocks = blocks;
    return estimate;
}

Estimate estimateMean(std::span<const double> values) {
    return estimateInBlocks(values.size(), [&](std::size_t first, std::size_t count) {
        return average(values.subspan(first, count));
    });
}

Estimate estimateQuantile(std::span<const double> values, double fraction) {
    const auto ofBlock = [&](std::size_t first, std::size_t count) {
        const auto block = values.subspan(first, count);
        std::vector<double> copy(block.begin(), block.end());
        return quantile(copy, fraction);
    };
    // A block shows a tail only if it is long enough to reach into it.
    return estimateInBlocks(values.size(), ofBlock, std::lround(1 / (1 - fraction)));
}

std::optional<double> noiseWithin(const Estimate& base, const Estimate& other) {
    if (!base.error || !other.error) {
        return std::nullopt;
    }
    const double ofBase = *base.error * *base.error;
    const double ofOther = *other.error * *other.error;
    const double both = ofBase + ofOther;
    if (both == 0) {
        return 0;
    }
    // Welch's degrees of freedom, since one run may scatter far more than the other.
    const double freedom = both * both /
                           (ofBase * ofBase / static_cast<double>(base.blocks - 1) +
                            ofOther * ofOther / static_cast<double>(other.blocks - 1));
    return studentT(kT99, static_cast<std::size_t>(freedom + 1e-9)) * std::sqrt(both);
}

double withUsualScatter(double within, double base) {
    // The standard deviation of equal runs; docs/methods/measurements.md has the measurements.
    constexpr double kUsualScatter = 0.02;
    constexpr double kOnceInTwenty = 1.96;
    return std::hypot(within, kOnceInTwenty * std::numbers::sqrt2 * kUsualScatter * base);
}

double noiseAmong(std::span<const double> runs) {
    return studentT(kT95, runs.size() - 1) *
           std::sqrt(variance(runs) * (1 + 1 / static_cast<double>(runs.size())));
}

}  // namespace slicescope::compare
