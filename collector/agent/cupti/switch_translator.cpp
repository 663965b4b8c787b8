#include "collector/agent/cupti/switch_translator.h"

namespace slicescope::agent {
namespace {

/// These two bound the agent's memory in a long recording.
constexpr std::size_t kMaxWaiting = std::size_t{1} << 16;
constexpr std::size_t kRemembered = std::size_t{1} << 13;
/// Far more than the error of a conversion, and far less than lies between the two clocks.
constexpr Nanos kSlack = 10'000'000'000;

}  // namespace

void SwitchTranslator::add(const SwitchRecord& record) {
    const bool isKnown = record.operation == SwitchRecord::kStart || record.operation == SwitchRecord::kEnd;
    if (!isKnown || isRepeat(record)) {
        return;
    }
    if (waiting_.size() < kMaxWaiting) {
        waiting_.push_back(record);
    } else {
        outbox_.countDropped(1);
    }
}

/// Now and then CUPTI delivers the switches of one flush twice.
bool SwitchTranslator::isRepeat(const SwitchRecord& record) {
    if (latest_.size() > kRemembered) {
        latest_.erase(latest_.begin());
    }
    return !latest_.emplace(record.timestamp, record.contextId, record.operation).second;
}

void SwitchTranslator::send() {
    for (auto& [gpu, clock] : clocks_) {
        if (const std::optional<ClockSample> sample = clock ? clock->timer.sample() : std::nullopt) {
            clock->converter.observe(*sample);
        }
    }
    std::erase_if(waiting_, [this](const SwitchRecord& record) {
        const std::optional<wire::Uuid> gpu = describer_.gpuOf(record.contextId);
        if (!gpu) {
            return false;
        }
        if (const std::optional<GpuClock>& clock = clockOf(*gpu)) {
            outbox_.send(wire::Switch{timeOf(record, *clock), record.contextId,
                                      record.operation == SwitchRecord::kStart ? 1U : 0U});
        }
        return true;
    });
}

const std::optional<SwitchTranslator::GpuClock>& SwitchTranslator::clockOf(const wire::Uuid& gpu) {
    const auto [entry, isNew] = clocks_.try_emplace(gpu);
    if (!isNew) {
        return entry->second;
    }
    std::optional<GpuTimer> timer = GpuTimer::open(gpu);
    if (const std::optional<ClockSample> first = timer ? timer->sample() : std::nullopt) {
        entry->second = GpuClock{std::move(*timer), DriftingClockConverter(*first)};
    } else {
        // Stays in the wrong place would give wrong answers that claim to be measured.
        outbox_.sendCapability("gpu_clock", false);
        outbox_.sendFact(facts::kSwitchRecords, false);
    }
    return entry->second;
}

Nanos SwitchTranslator::timeOf(const SwitchRecord& record, const GpuClock& clock) const {
    const auto given = static_cast<Nanos>(record.timestamp);
    const Nanos converted = clock.converter.toMonotonic(given);
    // A later CUPTI may convert them after all.
    const auto isRecent = [this](Nanos time) {
        return time > startedAt_ - kSlack && time < readClock(CLOCK_MONOTONIC) + kSlack;
    };
    return isRecent(converted) ? converted : (isRecent(given) ? given : 0);
}

}  // namespace slicescope::agent
