#pragma once

#include "collector/probe/driver.h"
#include "collector/probe/observation.h"

namespace slicescope::probe {

/// One process's use of the GPU. It frees nothing, since the process ends with it. Failures throw Error.
class Watcher {
public:
    /// Does all that is slow, so that both processes can then start at once.
    Watcher(int ordinal, bool forceShortBlocks, Observation& observation);

    /// Keeps the GPU busy for about that long, and completes the observation.
    void watch(Nanos duration);

private:
    /// Enough that the context never runs dry while this thread waits for a CPU.
    static constexpr std::size_t kLaunchesInFlight = 4;

    void check(CUresult result, const char* action, const char* remedy) const;
    int attribute(CUdevice_attribute which) const;
    void findDevice();
    void describeDevice();
    void createContext();
    void loadKernel();
    void shapeLaunches();
    void launch(std::size_t index);

    Driver driver_;
    int ordinal_;
    Observation& observation_;
    CUdevice device_ = 0;
    CUfunction kernel_ = nullptr;
    CUdeviceptr log_ = 0;
    KernelArguments arguments_;
    std::array<CUevent, kLaunchesInFlight> launchEnded_{};
};

}  // namespace slicescope::probe
