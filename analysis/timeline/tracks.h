#pragma once

#include "analysis/timeline/timeline.h"

// Sorts an analysis's events into the lanes that the timeline's rows show. Where there are `windows`, events
// that reach into none of them are left out.
namespace slicescope {

/// Such as a thread, a stream or a series of frames: one label, and a row for each lane.
struct Track {
    std::string label;
    std::string note;
    Owner owner;
    std::vector<LodIndex> lanes;

    Nanos busy() const { return lanes.front().summarise(0, lanes.front().lane().size()).busy; }
};

std::vector<GpuProcessId> gpuProcessesOf(const Trace& trace, ProcessId process);

TimelineRow gpuRow(const Analysis& analysis, GpuId gpu);

std::vector<Track> frameTracks(const Analysis& analysis, ProcessId process);
std::vector<Track> rangeTracks(const Trace& trace, ProcessId process, const SpanSet& windows);
std::vector<Track> callTracks(const Trace& trace, ProcessId process, const SpanSet& windows);
/// Fills the gaps of its processes, which the lanes then index. Of very many, the shortest are left out.
std::vector<Track> gapTracks(const Analysis& analysis, ProcessId process, const SpanSet& windows,
                             std::span<std::vector<Gap>> gaps);
std::vector<Track> streamTracks(const Analysis& analysis, ProcessId process, const SpanSet& windows);
std::vector<Track> transferTracks(const Trace& trace, ProcessId process, const SpanSet& windows);
std::vector<Track> handOverTracks(const Analysis& analysis, ProcessId process, const SpanSet& windows);
std::vector<Track> memoryTracks(const Trace& trace, ProcessId process, const SpanSet& windows);
/// The parts of a process's inferences.
std::vector<Track> inferenceTracks(const Trace& trace, ProcessId process);
/// One for each core, with the jobs of all processes.
std::vector<Track> dlaTracks(const Trace& trace);

}  // namespace slicescope
