#pragma once

#include <queue>
#include <set>

#include "analysis/io/export/text_stream.h"
#include "analysis/model/span.h"

// The processes and threads of Chrome's trace format, which a viewer draws as groups and tracks.
namespace slicescope::perfetto {

/// Events of one kind and owner. Viewers drop an event that crosses another's end on the same thread, so
/// a track takes as many threads as it needs.
class Track {
public:
    /// Only where events `nest` may one lie within another on the same thread.
    Track(std::int64_t pid, std::string name, bool nests)
        : pid_(pid), name_(std::move(name)), nests_(nests) {}

    /// Counts from 0. Spans must come in order of their starts, the longer first.
    std::size_t laneFor(Span span);

private:
    friend class Threads;
    template <class Value>
    using MinHeap = std::priority_queue<Value, std::vector<Value>, std::greater<>>;

    std::int64_t pid_;
    std::string name_;
    bool nests_;
    /// The ends of the events that are open in lane 0, the outermost first.
    std::vector<Nanos> open_;
    /// Of the further lanes.
    MinHeap<std::pair<Nanos, std::size_t>> busyUntil_;
    MinHeap<std::size_t> free_;
    /// The `pid` and `tid` members, by lane.
    std::vector<std::string> places_;
};

/// Numbers processes and threads, and writes the events that name them.
class Threads {
public:
    /// Numbers of our own start above these pids.
    Threads(TextStream& out, std::int64_t largestPid) : out_(out), next_(largestPid + 1) {}

    /// The pid is kept if a viewer can take it and it is still free.
    std::int64_t addProcess(std::string_view name, std::int64_t pid = 0);
    /// The `pid` and `tid` members for an event of that span.
    const std::string& placeOn(Track& track, Span span);

private:
    TextStream& out_;
    std::int64_t next_;
    std::set<std::int64_t> pids_;
};

/// That of Linux. Viewers hold pids in 32 bits.
inline constexpr std::int64_t kLargestPid = 1 << 22;

}  // namespace slicescope::perfetto
