#pragma once

#include "analysis/sharing/edges.h"
#include "analysis/sharing/switch_records.h"

namespace slicescope::inference {

/// Two switches and a rival's stay do not fit into less, so a shorter silence hides nobody.
inline constexpr Nanos kShortestAbsence = 200'000;

/// What inference works from: one GPU's tenants, with groups, flags and demand already set.
struct Evidence {
    const Trace& trace;
    const Sharing& sharing;
    /// All of the GPU's tenants.
    std::vector<TenantId> tenants;
    /// Those of them that have no switch records.
    std::vector<TenantId> unmeasured;
    std::span<const RecordedStay> recorded;
};

/// How many other groups had work throughout the span, and so took a whole turn in each round. Nothing
/// if one had work for only a part of it.
std::optional<int> busyRivals(const Evidence& evidence, TenantId group, Span span);

/// An instant at which a group is known to have held the GPU.
struct Sighting {
    Nanos time = 0;
    TenantId group = 0;
    /// Whether the group had a kernel in flight just before, and just after.
    bool wasBusy = false;
    bool busy = false;
    /// The kernel edge. Absent for the start or end of a recorded stay.
    std::optional<Edge> edge;
};

/// The kernel edges of unmeasured tenants and the recorded stays of the others, in order of time.
class SightingStream {
public:
    /// Recorded stays are shortened at both ends by `inset`, to the part in which kernels can run.
    explicit SightingStream(const Evidence& evidence, Nanos inset = 0);

    std::optional<Sighting> next() {
        if (changing_ != kNone) {
            noteChange();
        }
        if (!stays_.empty() && (!nextEdge_ || nextRecordedTime() < nextEdge_->time)) {
            return nextRecorded();
        }
        if (!nextEdge_) {
            return std::nullopt;
        }
        const Edge edge = *std::exchange(nextEdge_, edges_.next());
        const TenantId group = sharing_.tenants[edge.tenant].group;
        const bool wasBusy = inFlight_[group] > 0;
        const bool busy = (inFlight_[group] += edge.isStart ? 1 : -1) > 0;
        changing_ = busy != wasBusy ? group : kNone;
        latestTime_ = edge.time;
        return Sighting{edge.time, group, wasBusy, busy, edge};
    }

    /// The unmeasured groups that had a kernel in flight just before the latest sighting.
    const std::vector<TenantId>& busyGroups() const { return busyGroups_; }

private:
    Nanos nextRecordedTime() const;
    Sighting nextRecorded();
    void noteChange() {
        const TenantId group = std::exchange(changing_, kNone);
        if (inFlight_[group] > 0) {
            busyGroups_.push_back(group);
        } else if (busyGroups_.back() == group) {
            busyGroups_.pop_back();
        } else {
            std::erase(busyGroups_, group);
        }
    }

    const Sharing& sharing_;
    EdgeStream edges_;
    std::optional<Edge> nextEdge_;
    std::span<const RecordedStay> stays_;
    bool insideStay_ = false;
    Nanos inset_;
    std::vector<int> inFlight_;
    std::vector<TenantId> busyGroups_;
    /// The group that the latest sighting made busy or idle, if any.
    TenantId changing_ = kNone;
    Nanos latestTime_ = kAllTime.start;
};

}  // namespace slicescope::inference
