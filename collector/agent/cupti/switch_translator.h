#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "collector/agent/cupti/clock_converters.h"
#include "collector/agent/cupti/switch_record.h"
#include "collector/agent/describer.h"
#include "collector/agent/gpu_timer.h"

namespace slicescope::agent {

/// Sends context switches. CUPTI converts every other time for us, but leaves theirs on the GPU's own
/// clock (seen in 13.1 to 13.5), which is only roughly the wall clock, and drifts.
class SwitchTranslator {
public:
    SwitchTranslator(Describer& describer, Outbox& outbox) : describer_(describer), outbox_(outbox) {}

    void add(const SwitchRecord& record);
    /// Sends those whose GPU is known by now. To be called regularly, as it also samples the clocks.
    void send();

private:
    struct GpuClock {
        GpuTimer timer;
        DriftingClockConverter converter;
    };

    bool isRepeat(const SwitchRecord& record);
    const std::optional<GpuClock>& clockOf(const wire::Uuid& gpu);
    Nanos timeOf(const SwitchRecord& record, const GpuClock& clock) const;

    Describer& describer_;
    Outbox& outbox_;
    const Nanos startedAt_ = readClock(CLOCK_MONOTONIC);
    std::vector<SwitchRecord> waiting_;
    /// Time, context and operation.
    std::set<std::tuple<std::uint64_t, std::uint32_t, std::uint32_t>> latest_;
    /// Empty for a GPU whose clock cannot be read.
    std::map<wire::Uuid, std::optional<GpuClock>> clocks_;
};

}  // namespace slicescope::agent
