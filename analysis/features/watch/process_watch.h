#pragma once

#include "analysis/features/frames/frames.h"
#include "analysis/features/watch/incident.h"
#include "analysis/features/watch/metrics.h"
#include "analysis/features/watch/steadiness.h"
#include "analysis/table/analysis.h"

namespace slicescope {

struct WatchNews {
    std::vector<Incident> incidents;
    /// Lines for the user.
    std::vector<std::string> notices;
};

/// Follows one process's frames through a row of traces that overlap. Each frame counts once, in the first
/// trace that has it whole.
class ProcessWatch {
public:
    /// A program may take this long from its last frame to its exit, and that is no stall.
    static constexpr Nanos kTimeToExit = 5 * kSecond;

    /// One of those traces.
    struct Look {
        const Analysis& analysis;
        ProcessId process;
        /// What lies between the last look and then was not kept. Mostly it is empty.
        Span missed;
        /// All its work up to then is in the trace.
        Nanos arrived;
        Nanos now;
        /// No more of it will come.
        bool isLast;
    };

    /// Takes the value of its label `program`. With no `stall`, a regular loop gets one of its own; 0 is
    /// none.
    ProcessWatch(std::uint32_t key, std::string program, std::optional<Nanos> stall, Nanos since)
        : key_(key), program_(std::move(program)), stall_(stall), framesUntil_(since) {}

    const std::string& program() const { return program_; }
    /// Where the next trace should begin.
    Nanos wantsFrom(Nanos now) const;
    void look(const Look& look, Metrics& metrics, WatchNews& news);

private:
    void followFrames(const Look& look, Metrics& metrics, WatchNews& news);
    void countFrames(const Look& look, const FrameSeries& series, Nanos until, Metrics& metrics,
                     WatchNews& news);
    void judge(const Look& look, const FrameSeries& series, const Frame& frame, WatchNews& news);
    void followWork(const Look& look, WatchNews& news);
    void reportPauses(const Look& look, WatchNews& news);
    void noteEnd(const Look& look, WatchNews& news) const;
    std::optional<Nanos> stallOf(const Look& look) const;
    bool mayStall() const { return stall_ ? *stall_ != 0 : steadiness_.isSteady(); }
    Incident incidentOf(const Look& look, Incident::Reason reason, Span span, const std::string& words) const;

    const std::uint32_t key_;
    const std::string program_;
    const std::optional<Nanos> stall_;
    /// Frames that ended before then have been counted.
    Nanos framesUntil_;
    std::int64_t frames_ = 0;
    Nanos firstFrameAt_ = 0;
    /// Nothing before it is an incident, since a program warms up, and an attach holds it up.
    Nanos settledAt_ = kAllTime.end;
    /// Of its main series, as it was last seen.
    std::optional<Nanos> period_;
    std::optional<Nanos> regularStep_;
    bool hasToldOfFrames_ = false;
    /// 0 until it has done work.
    Nanos firstWorkAt_ = 0;
    Nanos lastWorkEnd_ = 0;
    Steadiness steadiness_;
    bool hasToldOfBursts_ = false;
    /// Pauses that are over. Each waits for the frame round it, which says more if it is an incident itself.
    std::vector<Span> pauses_;
    std::vector<Span> lastBadFrames_;
    bool isStalled_ = false;
    std::int64_t looks_ = 0;
};

}  // namespace slicescope
