#include "analysis/features/sharing/inference/observations.h"

namespace slicescope::inference {

std::optional<int> busyRivals(const Evidence& evidence, GpuProcessId group, Span span) {
    std::vector<GpuProcessId> busy;
    for (const GpuProcessId id : evidence.gpuProcesses) {
        const GpuProcessSharing& rival = evidence.sharing.of(id);
        const Nanos wanted = rival.group == group ? 0 : rival.demand.coverage(span);
        if (wanted > 0 && wanted < span.length()) {
            return std::nullopt;
        }
        if (wanted > 0 && std::ranges::find(busy, rival.group) == busy.end()) {
            busy.push_back(rival.group);
        }
    }
    return static_cast<int>(busy.size());
}

bool rivalWaits(const Evidence& evidence, GpuProcessId group, Span span) {
    return std::ranges::any_of(evidence.gpuProcesses, [&](GpuProcessId id) {
        const GpuProcessSharing& rival = evidence.sharing.of(id);
        return rival.group != group && rival.demand.coverage(span) == span.length();
    });
}

ObservationStream::ObservationStream(const Evidence& evidence, Nanos inset)
    : sharing_(evidence.sharing),
      edges_(evidence.trace, evidence.unmeasured),
      nextEdge_(edges_.next()),
      loose_(evidence.loose),
      stays_(evidence.recorded),
      inset_(inset),
      inFlight_(evidence.sharing.gpuProcesses.size()) {}

Nanos ObservationStream::nextRecordedTime() const {
    const Span stay = spanOf(stays_.front());
    const Nanos inset = std::min(inset_, stay.length() / 2);
    const Nanos time = insideStay_ ? stay.end - inset : stay.start + inset;
    return std::max(time, latestTime_);
}

Observation ObservationStream::nextRecorded() {
    latestTime_ = nextRecordedTime();
    const Observation observation{latestTime_, stays_.front().gpuProcess, insideStay_, !insideStay_};
    stays_ = stays_.subspan(insideStay_ ? 1 : 0);
    insideStay_ = !insideStay_;
    return observation;
}

}  // namespace slicescope::inference
