#include "analysis/model/names.h"
#include "analysis/timeline/details.h"
#include "analysis/timeline/tracks/host_track.h"

namespace slicescope {

/// A process's CUDA calls, by thread.
class CallTrack final : public HostTrack<Call> {
public:
    static constexpr RowStyle kStyle{.noun = "call row", .room = 2, .roomAlone = 6};
    CallTrack(const Analysis& analysis, ProcessId process)
        : HostTrack(analysis, process), analysis_(analysis) {}

    void layOut(RowMaker& rows) override { addThreads(rows, "CUDA calls"); }
    std::string labelOf(std::uint32_t index) const override {
        return printable(trace_.catalog().functionName(events_[index].function));
    }
    Paint paintOf(std::uint32_t index) const override {
        return {trace_.kindOf(events_[index]) == CallKind::Sync ? Ink::Wait : Ink::Call};
    }
    Link linkOf(std::uint32_t index) const override { return &events_[index]; }
    EventTest matcher(const SearchText& text) const override {
        return [this, &text](std::uint32_t index) {
            return text.isIn[trace_.catalog().functions()[events_[index].function]];
        };
    }

    void describe(std::uint32_t index, Details& details, bool inFull) const override {
        const Call& call = events_[index];
        details.add("Duration", durationOf(call));
        if (inFull) {
            details.add("Result", call.result == 0 ? "success" : "status " + std::to_string(call.result));
            details.add("Thread", threadLabel(call.thread));
            describeCaller(analysis_, call, 0, details);
            describeStack(analysis_, host::callOriginsOf(analysis_).of(call), details);
        }
    }

private:
    const Analysis& analysis_;
};

template Tracks tracksOf<CallTrack>(const Analysis&);

}  // namespace slicescope
