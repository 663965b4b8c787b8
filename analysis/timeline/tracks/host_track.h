#pragma once

#include "analysis/table/format.h"
#include "analysis/timeline/tracks/track_of.h"

namespace slicescope {

/// A track for each process that has such events on the CPU.
template <class Event>
class HostTrack : public TrackOf<Event> {
public:
    static std::vector<ProcessId> owners(const Analysis& analysis) {
        std::vector<ProcessId> processes = allIds<ProcessId>(analysis.trace.catalog().processes().size());
        std::erase_if(processes,
                      [&](ProcessId id) { return analysis.trace.host(id).events<Event>().empty(); });
        return processes;
    }

    HostTrack(const Analysis& analysis, ProcessId process)
        : TrackOf<Event>(analysis.trace, process, analysis.trace.host(process).events<Event>()) {}

protected:
    void addThreads(RowMaker& rows, const std::string& label, const LaneOptions& options = {}) const {
        for (auto& [id, lanes] : lanesBy(this->events_, &Event::thread, rows.inWindows(this->events_))) {
            rows.add(label, threadLabel(id, "thread "), std::move(lanes), options);
        }
    }

    std::string threadLabel(ThreadId id, const std::string& unnamed = {}) const {
        const Thread& thread = this->trace_.catalog().threads()[id];
        return (thread.name.empty() ? unnamed : printable(thread.name) + ' ') + std::to_string(thread.tid);
    }

    static std::string durationOf(const Event& event) {
        return event.start == event.end ? "an instant" : formatDuration(event.end - event.start);
    }
};

}  // namespace slicescope
