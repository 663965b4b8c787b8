#pragma once

#include <map>

#include "collector/events/facts.h"
#include "collector/sources/stacks/code_map.h"
#include "collector/sources/stacks/raw_stack.h"

// What the sampler has seen, in the system's own numbers.
namespace slicescope {

/// Who had the core or the GIL that a thread was waiting for.
struct Rival {
    pid_t pid = 0;
    pid_t tid = 0;
    /// Empty for a thread of the same process.
    std::string name;

    bool operator==(const Rival&) const = default;
};

struct SeenSpan {
    Nanos start = 0;
    Nanos end = 0;
    ThreadState state = ThreadState::Unknown;
    std::uint32_t cpu = kNone;
    Rival rival;
};

struct SeenSample {
    Nanos time = 0;
    ThreadState state = ThreadState::Unknown;
    /// Shared by the samples of one sleep.
    std::shared_ptr<const RawStack> stack;
};

struct SeenThread {
    /// Set when it has changed.
    std::string name;
    std::vector<SeenSpan> spans;
    std::vector<SeenSample> samples;
};

/// How a process is being sampled, and where its code is.
struct ProcessView {
    std::shared_ptr<const CodeMap> code;
    /// When that was last known to be up to date.
    Nanos codeCheckedAt = 0;
    python::Symbol evaluator;
    std::string pythonVersion;
    std::optional<Availability> pythonStacks;
    std::optional<Availability> nativeStacks;
    std::optional<StateSource> states;
    Nanos period = 0;
    std::int64_t tornStacks = 0;
    std::int64_t lostSamples = 0;
};

/// What was seen of one process since it was last asked.
struct Harvest {
    ProcessView view;
    /// By the id that the process itself has for each.
    std::map<pid_t, SeenThread> threads;
};

}  // namespace slicescope
