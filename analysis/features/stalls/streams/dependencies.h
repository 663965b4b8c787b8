#pragma once

#include <unordered_map>

#include "analysis/features/stalls/stall_types.h"
#include "collector/base/progress.h"

namespace slicescope::stalls {

using frames::Work;
using frames::WorkList;

/// Earlier work that CUDA's rules make a piece of work wait for.
struct Dependency {
    WorkId work = 0;
    /// OwnStream, Event or DefaultStream.
    HoldCause cause = HoldCause::OwnStream;
};

/// Follows a process's streams and events as its calls and its work are issued.
class Dependencies {
public:
    explicit Dependencies(const WorkList& list);

    struct Needs {
        /// Only those that the times bear out. Valid until the next call of add().
        std::span<const Dependency> earlier;
        /// It may also wait for an event that the trace does not describe.
        bool waitsBlindly = false;
    };

    void add(const Call& call);
    Needs add(WorkId id, const Work& work);
    /// The work that ended last, of each stream that this call waited for.
    std::vector<WorkId> awaitedBy(const Call& call) const;

private:
    struct StreamState {
        WorkId tail = kNone;
        Nanos lastIssued = kAllTime.start;
        std::vector<WorkId> awaited;
        bool waitsBlindly = false;
        bool isUnsynchronised = false;
        bool isAheadOfDefault = false;
    };

    const Sync* syncOf(const Call& call) const;
    void record(const Call& call);
    void wait(const Call& call);
    void followDefaultStream(WorkId id, const Work& work);
    void need(WorkId earlier, const Work& work, HoldCause cause);

    const WorkList& list_;
    const HostProcess& host_;
    /// By StreamId.
    std::vector<StreamState> streams_;
    /// By FunctionId: whether it makes a stream wait for graphics, another API or the host.
    std::vector<bool> waitsOutside_;
    /// Sorted by correlation.
    std::vector<const EventRecord*> records_;
    /// What each event's latest recording stands for.
    std::unordered_map<std::uint32_t, std::vector<WorkId>> events_;
    /// The streams that have had work since the last synchronisation of the device, and since the default
    /// stream last had any.
    std::vector<StreamId> unsynchronised_;
    std::vector<StreamId> aheadOfDefault_;
    WorkId defaultTail_ = kNone;
    Nanos lastBlindWait_ = kAllTime.start;
    std::vector<Dependency> needs_;
};

/// Visits the list's work in the order of its issue, each after the outermost calls up to its own.
template <class OnCall, class OnWork>
void walkInIssueOrder(const WorkList& list, OnCall onCall, OnWork onWork) {
    if (list.inOrder().empty()) {
        return;
    }
    auto calls = startingIn(list.trace().host(list.gpuProcess().process()).calls(),
                            {list[list.inOrder().front()].issued(), kAllTime.end});
    std::vector<Nanos> busyUntil(list.trace().catalog().threads().size(), kAllTime.start);
    for (const WorkId id : list.inOrder()) {
        checkCancelled();
        const Work work = list[id];
        for (; !calls.empty() && calls.front().start <= work.issued(); calls = calls.subspan(1)) {
            if (const Call& call = calls.front(); call.start >= busyUntil[call.thread]) {
                busyUntil[call.thread] = call.end;
                onCall(call);
            }
        }
        onWork(id, work);
    }
}

}  // namespace slicescope::stalls
