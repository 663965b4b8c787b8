#pragma once

#include <map>

#include "analysis/model/trace_builder.h"

namespace slicescope::test {

inline constexpr Nanos kUs = 1000;
inline constexpr Nanos kMs = 1'000'000;

struct Work {
    std::string_view name = "work";
    int stream = 7;
    int gpu = 0;
    /// When its launch call returned; 0 for no call.
    Nanos launchedAt = 0;
    /// 0 is the process's main thread.
    int tid = 0;
};

/// Writes a trace by hand. Processes, GPUs, streams and threads exist from their first mention.
/// A time of 0 is invalid, as it is in CUPTI.
class Scene {
public:
    Scene() : sink_(builder_) {}
    /// Feeds another sink instead; finish() is then of no use.
    explicit Scene(EventSink& sink) : sink_(sink) {}

    Scene& kernel(int pid, Nanos start, Nanos end, const Work& work = {});
    Scene& copy(int pid, Nanos start, Nanos end, const Work& work = {},
                TransferKind kind = TransferKind::HostToDevice, std::int64_t bytes = 1024);
    /// A pair of switch records.
    Scene& stay(int pid, Nanos start, Nanos end, int gpu = 0);
    Scene& range(int pid, Nanos start, Nanos end, std::string_view name, int tid = 0);
    Scene& call(int pid, Nanos start, Nanos end, std::string_view function, int tid = 0);

    ProcessId process(int pid);
    ContextId context(int pid, int gpu = 0);
    EventSink& sink() { return sink_; }
    Trace finish() { return builder_.finish(); }

private:
    ThreadId thread(int pid, int tid) { return sink_.catalog().threadOf(process(pid), tid == 0 ? pid : tid); }
    std::uint32_t issue(int pid, const Work& work, std::string_view function);

    TraceBuilder builder_;
    EventSink& sink_;
    std::map<int, ProcessId> processes_;
    std::uint32_t correlation_ = 0;
};

}  // namespace slicescope::test
