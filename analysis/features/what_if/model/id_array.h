#pragma once

#include <cstdint>
#include <vector>

namespace slicescope::what_if {

/// A value for each of a run of ids, which need not begin at 0. So one program of a crowd is changed and
/// played at the cost of its own tasks.
template <class Value>
class IdArray {
public:
    IdArray() = default;
    IdArray(std::uint32_t first, std::uint32_t end, const Value& value = {})
        : first_(first), values_(end - first, value) {}

    IdArray part(std::uint32_t first, std::uint32_t end) const {
        IdArray made;
        made.first_ = first;
        made.values_.assign(values_.begin() + (first - first_), values_.begin() + (end - first_));
        return made;
    }

    void append(const Value& value) { values_.push_back(value); }
    Value& operator[](std::uint32_t id) { return values_.at(id - first_); }
    const Value& operator[](std::uint32_t id) const { return values_.at(id - first_); }
    const std::vector<Value>& values() const { return values_; }

private:
    std::uint32_t first_ = 0;
    std::vector<Value> values_;
};

}  // namespace slicescope::what_if
