#pragma once

#include <set>

#include "collector/events/event_sink.h"
#include "collector/sources/chip/instruments.h"

namespace slicescope {

/// Gives gauges their counters. Those of an NVML GPU get theirs, and its name, once the trace has that GPU.
class CounterBook {
public:
    CounterBook(std::shared_ptr<const Instruments> instruments, EventSink& sink);

    /// Catches up with the catalog's GPUs. Returns NVML's UUIDs for them, if there were new ones.
    std::optional<std::set<std::string>> matchGpus();
    /// Takes one whose counter is the index of its gauge.
    void add(Sample sample);

private:
    void addCounters(const std::string& gpuUuid, GpuId gpu);

    std::shared_ptr<const Instruments> instruments_;
    EventSink& sink_;
    /// By gauge.
    std::vector<CounterId> counters_;
    std::set<std::string> matched_;
    GpuId nextGpu_ = 0;
    std::string limits_;
};

}  // namespace slicescope
