#pragma once

#include <ranges>
#include <vector>

#include "analysis/model/event_arrays.h"
#include "analysis/model/span.h"

namespace slicescope {

struct SampleAt {
    const Nanos* times = nullptr;
    const std::int64_t* values = nullptr;
    CounterId counter = 0;

    Sample operator()(std::size_t index) const { return {times[index], values[index], counter}; }
};

/// Consecutive samples of one counter, sorted by time. Its iterators last only as long as it does.
class Readings
    : public std::ranges::transform_view<std::ranges::iota_view<std::uint32_t, std::uint32_t>, SampleAt> {
public:
    Readings() = default;
    Readings(SampleAt at, std::size_t size)
        : transform_view(std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(size)), at), at_(at) {}

    Sample operator[](std::size_t index) const { return at_(index); }
    std::span<const Nanos> times() const { return {at_.times, size()}; }
    std::span<const std::int64_t> values() const { return {at_.values, size()}; }
    /// The index of the first at or after that time.
    std::size_t firstFrom(Nanos time) const {
        return static_cast<std::size_t>(std::ranges::lower_bound(times(), time) - times().begin());
    }
    Readings within(Span range) const {
        const std::size_t first = firstFrom(range.start);
        return {{at_.times + first, at_.values + first, at_.counter},
                std::max(firstFrom(range.end), first) - first};
    }

private:
    SampleAt at_;
};

/// The samples of all counters. Those that are read together share their times, so that a sample takes 8
/// bytes, and a day of tegrastats less room than its text.
class SampleStore {
public:
    void append(const Sample& sample);
    /// Samples of one time keep their order.
    void sort();
    Readings of(CounterId counter) const;

private:
    struct Column {
        EventArray<std::int64_t> values;
        /// Where its times begin among the shared ones.
        std::size_t first = 0;
        /// Empty until it misses one of the shared times.
        EventArray<Nanos> ownTimes;
    };

    EventArray<Nanos> sharedTimes_;
    std::vector<Column> columns_;
};

}  // namespace slicescope
