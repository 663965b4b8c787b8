#pragma once

#include "analysis/features/frames/draft.h"
#include "analysis/features/frames/lanes.h"

namespace slicescope::frames {

/// What the NVTX ranges and PyTorch's annotations tell of a lane's loop.
class RangeFrames {
public:
    /// Both must outlive it. Ranges of threads that are `strangers`, and so run other lanes, tell nothing.
    RangeFrames(const WorkList& list, const Lane& lane, const std::vector<bool>& strangers);
    RangeFrames(const RangeFrames&) = delete;
    RangeFrames& operator=(const RangeFrames&) = delete;
    ~RangeFrames();

    /// The ranges of that name, at any depth. Empty if none holds any of the lane's work.
    std::vector<DraftSeries> named(const std::string& wanted) const;
    /// The program's own ranges that leave no doubt: they repeat, and hold nearly all the work meanwhile.
    std::vector<DraftSeries> certain() const;
    /// Takes the loops found in the launches, and gives those or the ranges that mark the loop better.
    std::vector<DraftSeries> weighAgainst(std::vector<DraftSeries> loops) const;

private:
    struct Repeat;

    std::vector<Repeat> findRepeats() const;
    Repeat measure(std::string_view name, std::span<const Range* const> ranges) const;
    DraftSeries draftOf(const Repeat& repeat) const;
    std::vector<DraftSeries> severalLoops() const;

    const WorkList& list_;
    const Lane& lane_;
    /// Sorted by start.
    std::vector<const Range*> ranges_;
    /// By position in the lane, and one more: the time and the number of the kernels before it.
    std::vector<Nanos> weightBefore_;
    std::vector<std::uint32_t> kernelsBefore_;
    std::vector<Repeat> repeats_;
};

/// The name, less its counter, that PyTorch's profiler gives each step that the program has told it of.
inline constexpr const char* kTorchStep = "ProfilerStep";

}  // namespace slicescope::frames
