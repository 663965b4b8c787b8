#include <gtest/gtest.h>

#include <cmath>
#include <iostream>
#include <random>

#include "analysis/features/compare/comparison.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

/// Runs of 300 frames that scatter by 5%, each like the one before by `memory`, with a level of their own.
std::vector<compare::Estimate> simulateRuns(double memory, double levelScatter) {
    std::mt19937_64 random(1);
    std::normal_distribution<double> normal;
    std::vector<compare::Estimate> runs(1000);
    std::vector<double> frames(300);
    for (compare::Estimate& run : runs) {
        const double level = levelScatter * normal(random);
        double state = normal(random);
        for (double& frame : frames) {
            state = memory * state + std::sqrt(1 - memory * memory) * normal(random);
            frame = std::exp(level + 0.05 * state);
        }
        run = compare::estimateQuantile(frames, 0.5);
    }
    return runs;
}

/// How often a run that is slower by the factor is said to differ from the ones before it.
double rateOfDifferences(const std::vector<compare::Estimate>& runs, std::size_t baselines, double factor) {
    double found = 0;
    for (std::size_t first = 0; first < runs.size(); ++first) {
        std::vector<compare::RunSummary> summaries(baselines + 1);
        for (std::size_t index = 0; index <= baselines; ++index) {
            summaries[index].chip = {{.estimate = runs[(first + index) % runs.size()]}};
        }
        summaries.back().chip[0].estimate.value *= factor;
        *summaries.back().chip[0].estimate.error *= factor;
        const auto comparison = compareRuns(std::span(summaries).first(baselines), summaries.back());
        found += comparison.differences[0].exceedsNoise() ? 1 : 0;
    }
    return found / static_cast<double>(runs.size());
}

TEST(ComparisonNoise, EqualRunsSeldomDifferAndRealChangesAreFound) {
    struct Case {
        double memory;
        double levelScatter;
        std::size_t baselines;
        double mostFalse;
        double leastFound;
    };
    // The third, a drift as slow as the run, is what docs/methods/measurements.md gives as its limit.
    for (const Case& one :
         {Case{0, 0, 1, 0.01, 0.99}, Case{0.9, 0, 1, 0.01, 0.6}, Case{0.99, 0, 1, 0.15, 0.6},
          Case{0.5, 0.02, 1, 0.06, 0.85}, Case{0.5, 0.02, 2, 0.07, 0.1}, Case{0.5, 0.02, 3, 0.07, 0.45},
          Case{0.5, 0.02, 5, 0.07, 0.8}}) {
        const auto runs = simulateRuns(one.memory, one.levelScatter);
        const double ofEqual = rateOfDifferences(runs, one.baselines, 1);
        const double ofSlower = rateOfDifferences(runs, one.baselines, 1.1);
        std::cout << "autocorrelation " << one.memory << ", run to run " << one.levelScatter << ", baselines "
                  << one.baselines << ": equal runs differ " << ofEqual << ", 10% is found " << ofSlower
                  << '\n';
        EXPECT_LE(ofEqual, one.mostFalse);
        EXPECT_GE(ofSlower, one.leastFound);
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
