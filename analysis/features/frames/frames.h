#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/features/frames/pacing.h"
#include "analysis/features/frames/work.h"
#include "analysis/features/sharing/sharing_types.h"

namespace slicescope {

/// One iteration of a program. Its four parts add up to its latency, `end - start`.
struct Frame {
    /// When the host began it.
    Nanos start = 0;
    /// When the last GPU work that it launched ended.
    Nanos end = 0;
    /// Its own kernels were on the GPU.
    Nanos onGpu = 0;
    /// Another process held the GPU while this one had work for it.
    Nanos lost = 0;
    /// Only its copies and memsets were running.
    Nanos copying = 0;
    /// None of its work was running: the host was busy, or its process's other work came first.
    Nanos idle = 0;
    Nanos firstLaunch = 0;
    /// From the end of the frame before to its own. Unset in the warm-up, and across a break or unrecorded
    /// time.
    std::optional<Nanos> period;
    std::uint32_t kernels = 0;
    /// Its part of FrameSeries::runs.
    std::uint32_t firstRun = 0;
    std::uint32_t runs = 0;
    /// Another loop ran between the frame before and this one.
    bool followsBreak = false;
};

/// Work with consecutive ids. Most frames are a few of these.
struct WorkRun {
    frames::WorkId first = 0;
    std::uint32_t count = 0;
};

struct FrameSeries {
    enum class Origin { Nvtx, LaunchPattern };

    ProcessId process = 0;
    /// The name of the program's own range, or else `step` or `token`. Safe to print.
    std::string name;
    Origin origin = Origin::Nvtx;
    /// Sorted by start.
    std::vector<Frame> frames;
    GpuProcessId gpuProcess = 0;
    /// How many of the first frames are warm-up.
    std::size_t warmUp = 0;
    Pace pace;
    /// Its clock sets each frame's first launch, and not its start.
    bool waitsWithin = false;
    std::vector<WorkRun> runs;

    std::span<const WorkRun> workOf(const Frame& frame) const {
        return std::span(runs).subspan(frame.firstRun, frame.runs);
    }
    std::span<const Frame> steady() const { return std::span(frames).subspan(warmUp); }
};

/// The mean of the periods that these frames have; nothing if none has one.
std::optional<Nanos> periodOf(std::span<const Frame> frames);

/// Finds the iterations of each process's loops, from its ranges and its launches. `wanted` is empty or has a
/// text for each process, which if not empty names the range, or is part of the name of the kernel, that
/// begins a frame. A process's series come together, the busiest first. `sharing` is asked for while the
/// loops are being found, since only their timing needs it.
std::vector<FrameSeries> findFrames(const Trace& trace, const std::function<const Sharing&()>& sharing,
                                    std::span<const std::string> wanted = {});

}  // namespace slicescope
