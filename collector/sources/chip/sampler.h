#pragma once

#include <set>
#include <thread>

#include "collector/sources/chip/instruments.h"

namespace slicescope {

struct SamplingPace {
    std::chrono::nanoseconds period;
    /// Whether the period grows where it would cost over 0.8% of a core.
    bool isThrifty = false;
};

/// Finds and reads the gauges on a thread of its own, since a driver may take any time to answer.
class Sampler {
public:
    Sampler(std::function<Instruments()> find, SamplingPace pace);
    Sampler(const Sampler&) = delete;
    Sampler& operator=(const Sampler&) = delete;
    ~Sampler() { awaitStop(); }

    /// Null until they are found. Only the sampler may call their readers.
    std::shared_ptr<const Instruments> instruments() const;
    /// Those since the last call. A sample's counter is the index of its gauge.
    std::vector<Sample> take();
    /// Leaves NVML's other GPUs alone from now on.
    void watchOnly(std::set<std::string> gpuUuids);

    /// It reads once more, and ends.
    void askToStop();
    /// Gives up on a thread that is stuck in a driver.
    void awaitStop();

private:
    struct Shared;
    static void run(Shared& shared, const std::function<Instruments()>& find, SamplingPace pace);

    std::shared_ptr<Shared> shared_;
    std::thread thread_;
};

}  // namespace slicescope
