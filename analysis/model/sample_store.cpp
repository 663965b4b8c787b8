#include "analysis/model/sample_store.h"

namespace slicescope {

void SampleStore::append(const Sample& sample) {
    columns_.resize(std::max<std::size_t>(columns_.size(), sample.counter + 1));
    Column& column = columns_[sample.counter];
    const std::span<const Nanos> shared = sharedTimes_.view();
    const std::size_t count = column.values.view().size();
    if (count == 0) {
        column.first = shared.size() - (!shared.empty() && shared.back() == sample.time ? 1 : 0);
    }
    if (!column.ownTimes.view().empty()) {
        column.ownTimes.append(sample.time);
    } else if (column.first + count == shared.size()) {
        sharedTimes_.append(sample.time);
    } else if (shared[column.first + count] != sample.time) {
        for (const Nanos time : shared.subspan(column.first, count)) {
            column.ownTimes.append(time);
        }
        column.ownTimes.append(sample.time);
    }
    column.values.append(sample.value);
}

void SampleStore::sort() {
    for (CounterId counter = 0; counter < columns_.size(); ++counter) {
        const Readings readings = of(counter);
        if (std::ranges::is_sorted(readings.times())) {
            continue;
        }
        std::vector<Sample> samples(readings.begin(), readings.end());
        std::ranges::stable_sort(samples, {}, &Sample::time);
        Column& column = columns_[counter] = {};
        for (const Sample& sample : samples) {
            column.ownTimes.append(sample.time);
            column.values.append(sample.value);
        }
    }
}

Readings SampleStore::of(CounterId counter) const {
    if (counter >= columns_.size()) {
        return {};
    }
    const Column& column = columns_[counter];
    const std::span<const Nanos> times =
        column.ownTimes.view().empty() ? sharedTimes_.view().subspan(column.first) : column.ownTimes.view();
    return {{times.data(), column.values.view().data(), counter}, column.values.view().size()};
}

}  // namespace slicescope
