#pragma once

#include "analysis/features/sharing/live_table.h"
#include "analysis/features/watch/process_watch.h"

namespace slicescope {

/// Reads the last seconds of a recording again and again, keeps its metrics, and reports its incidents.
class Lookout {
public:
    /// A process that an agent records, or did within the trace.
    struct Seen {
        /// The same in every trace.
        std::uint32_t key = 0;
        Watched watched;
    };

    /// ProcessWatch says what `stall` means.
    explicit Lookout(std::optional<Nanos> stall) : stall_(stall) {}

    /// Where the next trace should begin.
    Nanos wantsFrom(Nanos now) const;
    /// `keptFrom` is where the trace begins if it should have begun earlier.
    WatchNews look(const Analysis& analysis, const std::vector<Seen>& processes, Nanos now,
                   Nanos keptFrom = 0);
    Metrics& metrics() { return metrics_; }

private:
    struct Followed {
        ProcessWatch frames;
        /// Its use of the GPU has been counted up to then.
        Nanos countedUntil = 0;
    };
    /// By ProcessId: the value of the label `program`.
    using Programs = std::map<ProcessId, std::string>;

    std::string freeLabelFor(const std::string& name);
    void countUse(const Analysis& analysis, const Programs& programs, Span range,
                  std::span<const ProcessId> processes);
    void setGauges(const Analysis& analysis, const Programs& programs);

    std::optional<Nanos> stall_;
    std::map<std::uint32_t, Followed> followed_;
    Nanos lastLook_ = 0;
    bool hasMissedAny_ = false;
    Metrics metrics_;
};

}  // namespace slicescope
