#pragma once

#include <cstdint>
#include <optional>

#include "collector/agent/clock.h"
#include "collector/base/open_file.h"
#include "collector/wire/messages.h"

namespace slicescope::agent {

/// Reads a GPU's own clock through the kernel driver, with no work on the GPU. CUDA has no call for it.
class GpuTimer {
public:
    /// For a GPU that this process uses. Empty where the driver is another, as on Tegra and WSL.
    static std::optional<GpuTimer> open(const wire::Uuid& uuid);

    std::optional<ClockSample> sample() const;

private:
    GpuTimer() = default;
    template <class Parameters>
    bool allocate(std::uint32_t parent, std::uint32_t object, Parameters parameters) const;
    template <class Parameters>
    std::optional<Parameters> ask() const;

    /// Closing it frees all that was allocated through it.
    OpenFile node_;
    std::uint32_t client_ = 0;
    std::uint32_t subdevice_ = 0;
};

}  // namespace slicescope::agent
