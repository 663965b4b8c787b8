#include "analysis/io/export/perfetto_tracks.h"

#include "analysis/render/writers.h"

namespace slicescope::perfetto {

std::size_t Track::laneFor(Span span) {
    if (span.empty()) {
        return 0;
    }
    while (!open_.empty() && open_.back() <= span.start) {
        open_.pop_back();
    }
    if (open_.empty() || (nests_ && span.end <= open_.back())) {
        open_.push_back(span.end);
        return 0;
    }
    for (; !busyUntil_.empty() && busyUntil_.top().first <= span.start; busyUntil_.pop()) {
        free_.push(busyUntil_.top().second);
    }
    if (free_.empty()) {
        free_.push(busyUntil_.size() + 1);
    }
    const std::size_t lane = free_.top();
    free_.pop();
    busyUntil_.emplace(span.end, lane);
    return lane;
}

std::int64_t Threads::addProcess(std::string_view name, std::int64_t pid) {
    if (pid <= 0 || pid > kLargestPid || !pids_.insert(pid).second) {
        pid = next_++;
    }
    out_ << fmt::format(",\n{{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":{},\"args\":{{\"name\":{}}}}}",
                        pid, jsonString(name));
    return pid;
}

const std::string& Threads::placeOn(Track& track, Span span) {
    const std::size_t lane = track.laneFor(span);
    if (lane == track.places_.size()) {
        track.places_.push_back(fmt::format(R"("pid":{},"tid":{})", track.pid_, next_++));
        out_ << fmt::format(
            ",\n{{\"ph\":\"M\",\"name\":\"thread_name\",{},\"args\":{{\"name\":{}}}}}", track.places_.back(),
            jsonString(lane == 0 ? track.name_ : fmt::format("{} ({})", track.name_, lane + 1)));
    }
    return track.places_[lane];
}

}  // namespace slicescope::perfetto
