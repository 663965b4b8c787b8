#pragma once

#include "analysis/features/compare/comparison.h"

// A comparison in words.
namespace slicescope {

/// With its unit.
std::string formatFigure(compare::Metric metric, double value);

/// What a row is about, short enough for a table: a kernel without its arguments, say.
std::string itemLabel(const compare::Difference& difference);
/// The metric within its table, in the words that a report has for the same counter.
std::string figureLabel(const compare::Difference& difference);

/// Such as `the median frame time of infer.py rose from 17.0 ms to 33.0 ms (+94%, noise 2.1%)`. It must be
/// in both runs.
std::string describeDifference(const compare::Difference& difference);

/// What changed, in paragraphs.
std::vector<std::string> describeComparison(const std::string& base, const std::string& other,
                                            const compare::Comparison& comparison,
                                            std::optional<compare::Metric> judged);

/// How much of its process's time a kernel or a layer gained or lost, for putting the greatest first.
double weightOf(const compare::Difference& difference);

}  // namespace slicescope
