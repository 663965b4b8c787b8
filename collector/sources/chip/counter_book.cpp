#include "collector/sources/chip/counter_book.h"

namespace slicescope {

CounterBook::CounterBook(std::shared_ptr<const Instruments> instruments, EventSink& sink)
    : instruments_(std::move(instruments)), sink_(sink), counters_(instruments_->gauges.size(), kNone) {
    addCounters("", kNone);
}

void CounterBook::addCounters(const std::string& gpuUuid, GpuId gpu) {
    for (std::size_t index = 0; index < counters_.size(); ++index) {
        if (const Gauge& gauge = instruments_->gauges[index]; gauge.gpuUuid == gpuUuid) {
            Counter counter = gauge.counter;
            if (gpu != kNone) {
                counter.belongTo(gpu);
            }
            counters_[index] = sink_.catalog().addCounter(std::move(counter));
        }
    }
}

std::optional<std::set<std::string>> CounterBook::matchGpus() {
    Catalog& catalog = sink_.catalog();
    const auto& known = instruments_->gpuLimits;
    if (known.empty() || nextGpu_ == catalog.gpus().size()) {
        return std::nullopt;
    }
    for (; nextGpu_ < catalog.gpus().size(); ++nextGpu_) {
        const GpuId gpu(nextGpu_);
        // A MIG instance has a UUID of its own, but on a machine with one GPU it is part of that.
        const auto same = known.size() == 1 ? known.begin() : known.find(catalog.gpus()[nextGpu_].uuid);
        if (same == known.end()) {
            Counter lacking{Quantity::GpuLoad, "", "NVML",
                            "NVML has no GPU with its UUID, as for a MIG instance. Use a whole GPU."};
            lacking.belongTo(gpu);
            catalog.addCounter(lacking);
        } else if (matched_.insert(same->first).second) {
            addCounters(same->first, gpu);
            if (!same->second.text.empty()) {
                limits_ += (limits_.empty() ? "" : "; ") + same->second.text;
                catalog.setFact(facts::kClockLimits, limits_);
            }
            if (const std::int64_t speed = same->second.linkSpeed; speed > 0) {
                catalog.setFact(facts::kLinkSpeed,
                                std::min(speed, catalog.fact(facts::kLinkSpeed).value_or(speed)));
            }
        }
    }
    return matched_;
}

void CounterBook::add(Sample sample) {
    sample.counter = counters_[sample.counter];
    if (sample.counter == kNone) {
        return;
    }
    if (!sink_.catalog().counters()[sample.counter].whyUnavailable.empty()) {
        sink_.catalog().editCounter(sample.counter).whyUnavailable.clear();
    }
    sink_.add(sample);
}

}  // namespace slicescope
