#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collector/events/events.h"
#include "collector/events/facts.h"
#include "collector/sources/chip_options.h"

namespace slicescope {

/// A process that is being recorded now.
struct LiveProcess {
    ProcessId process = 0;
    /// Work that was launched from then on may not have been delivered yet. 0 if all has.
    Nanos withheldSince = 0;
    /// The recorder has not read all that was delivered.
    bool isBehind = false;
};

/// What recording and attaching have in common.
struct CaptureOptions {
    /// The agent library.
    std::filesystem::path agent;
    TracerKind tracer = TracerKind::Auto;
    /// Overrides the choice of libcupti.
    std::filesystem::path cupti;
    /// GPU activity only.
    bool isLight = false;
    /// Their states and stacks, and the stacks of CUDA's calls.
    bool recordsThreads = false;
    MemoryMode memoryMode = MemoryMode::Auto;
    /// Only between the program's cudaProfilerStart and cudaProfilerStop.
    bool awaitsProfilerStart = false;
    /// Whether an attach to a saturated GPU first makes sure that the program's kernels end.
    bool checksDrain = true;
    /// It is to last for days. An attach takes its named targets again whenever they start, and the chip is
    /// sampled between their runs too.
    bool staysOn = false;
    std::chrono::nanoseconds delay{};
    std::optional<std::chrono::nanoseconds> duration;
    ChipOptions chip;

    /// Receives one line for each thing that the user should know at once.
    std::function<void(const std::string&)> warn;
    /// Called after SIGUSR1, once the events up to then have arrived.
    std::function<void()> onSaveSignal;
    /// Called ten times a second. Returns false to end the recording.
    std::function<bool(const std::vector<LiveProcess>&)> onProgress;
};

struct CaptureOutcome {
    /// Empty if something was recorded. If not, the sink has had no checkpoint.
    std::string whyEmpty;
    /// Empty unless the sink ran out of space, and closed itself.
    std::string storageFailure;
};

}  // namespace slicescope
