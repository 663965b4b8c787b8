#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace slicescope {

/// The nearest-rank quantile, which is always one of the values. Reorders them; there must be one.
template <class Value>
Value quantile(std::vector<Value>& values, double fraction) {
    const auto rank = static_cast<std::ptrdiff_t>(std::ceil(fraction * static_cast<double>(values.size())));
    const auto position = values.begin() + std::clamp<std::ptrdiff_t>(rank - 1, 0, std::ssize(values) - 1);
    std::nth_element(values.begin(), position, values.end());
    return *position;
}

template <class Value>
Value median(std::vector<Value> values) {
    return quantile(values, 0.5);
}

template <class Value>
Value scaled(Value value, double factor) {
    return static_cast<Value>(static_cast<double>(value) * factor);
}

/// 0 if the whole is 0.
template <class Part, class Whole>
double fractionOf(Part part, Whole whole) {
    return whole == 0 ? 0.0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace slicescope
