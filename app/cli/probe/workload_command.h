#pragma once

#include <optional>
#include <string>

#include "collector/events/events.h"

namespace slicescope {

struct WorkloadArguments {
    /// From probe::kBufferKindNames.
    std::string memory = "copied";
    /// Unset to run until SIGTERM.
    std::optional<Nanos> duration;
};

/// The CUDA program that the self-test records.
int runWorkload(const WorkloadArguments& arguments);

}  // namespace slicescope
