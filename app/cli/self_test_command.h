#pragma once

#include "app/cli/result_file.h"

namespace slicescope {

struct SelfTestArguments {
    bool managed = false;
    std::string cupti;
    OutputArguments output;
};

/// The name of a report that was given none.
std::string freeSelfTestName();

int runSelfTest(const SelfTestArguments& arguments);

struct WorkloadArguments {
    /// From probe::kBufferKindNames.
    std::string memory = "copied";
    /// Unset to run until SIGTERM.
    std::optional<Nanos> duration;
};

/// The CUDA program that the self-test records.
int runWorkload(const WorkloadArguments& arguments);

}  // namespace slicescope
