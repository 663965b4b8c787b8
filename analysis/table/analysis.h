#pragma once

#include "analysis/model/trace.h"
#include "analysis/table/memo.h"

namespace slicescope {

struct Deadline {
    Nanos time = 0;
    /// A pid or a name; empty for every process that has no deadline of its own.
    std::string process;
};

struct AnalysisOptions {
    /// A time slice that the user knows, to use instead of an inferred one.
    std::optional<Nanos> slice;
    /// Each is `[PROCESS=]NAME`: the NVTX range or kernel that marks a frame. Otherwise frames are found.
    std::vector<std::string> frames;
    /// Frames that take longer are counted as misses.
    std::vector<Deadline> deadlines;
    /// What keeping one MiB of managed memory coherent adds to a launch and its sync.
    std::optional<Nanos> coherencyCost;
    /// From a caller that knows better than the trace why a GPU shows no slice, as the probe does.
    std::string whyNoSlice;
};

/// A trace with what has been worked out for the whole of it. Each feature offers its results through a
/// function such as sharingOf(), which computes them when they are first asked for.
struct Analysis {
    Analysis() : Analysis(Trace()) {}
    Analysis(Trace loaded, AnalysisOptions given = {})
        : Analysis(std::make_shared<const Trace>(std::move(loaded)), std::move(given)) {}
    Analysis(std::shared_ptr<const Trace> loaded, AnalysisOptions given)
        : shared(std::move(loaded)), trace(*shared), options(std::move(given)) {}
    Analysis(Analysis&&) = default;
    /// A reference cannot be assigned, so the whole is made anew.
    Analysis& operator=(Analysis&& other) noexcept {
        std::destroy_at(this);
        return *std::construct_at(this, std::move(other));
    }

    /// For another analysis of the same trace, with other options.
    std::shared_ptr<const Trace> shared;
    const Trace& trace;
    AnalysisOptions options;
    Memo memo;

    template <class Result>
    const Result& once(Result (*compute)(const Analysis&)) const {
        return memo.get(compute, *this);
    }
};

}  // namespace slicescope
