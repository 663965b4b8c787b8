#include <fmt/format.h>

#include "analysis/features/frames/frame_report.h"
#include "analysis/features/slow_frames/explanation.h"
#include "analysis/features/what_if/remedies.h"
#include "analysis/table/format.h"
#include "analysis/timeline/details.h"
#include "analysis/timeline/tracks/track_of.h"

namespace slicescope {

/// One series of frames.
class FrameTrack final : public TrackOf<Frame> {
public:
    static constexpr RowStyle kStyle{.noun = "frame row",
                                     .room = 2,
                                     .roomAlone = 6,
                                     .overview = RowStyle::Overview::Always,
                                     .showsLength = true};
    static std::span<const FrameSeries> owners(const Analysis& analysis) { return framesOf(analysis); }

    FrameTrack(const Analysis& analysis, const FrameSeries& series)
        : TrackOf(analysis.trace, series.process, series.frames),
          analysis_(analysis),
          series_(series),
          deadline_(deadlinesOf(analysis)[series.process]) {}

    void layOut(RowMaker& rows) override {
        const auto tagsOf = [this](std::uint32_t index) -> LodIndex::Tags {
            return isLate(index) ? kLateTag : 0;
        };
        rows.add("Frames", name_, lanesOf(events_), {.tagsOf = tagsOf});
    }

    std::string labelOf(std::uint32_t index) const override { return fmt::format("Frame {}", index + 1); }
    Paint paintOf(std::uint32_t) const override { return {Ink::Tint}; }
    Link linkOf(std::uint32_t index) const override { return &events_[index]; }
    EventTest matcher(const SearchText&) const override { return {}; }

    void describe(std::uint32_t index, Details& details, bool inFull) const override {
        const Frame& frame = events_[index];
        details.countedIn = {"frames", "name", name_};
        details.add("Latency", formatDuration(timeOf(index).length()));
        if (isLate(index)) {
            details.add("Late by", formatDuration(timeOf(index).length() - *deadline_));
        }
        if (frame.period) {
            details.add("Period", formatDuration(*frame.period));
        }
        if (inFull) {
            describeExtraTime(frame, details);
        }
        if (inFull || frame.lost == 0) {
            const Nanos alone =
                frame.lost > 0 ? what_if::latencyAloneOf(analysis_, series_, frame) : spanOf(frame).length();
            details.add("Alone", formatDuration(alone) + " (estimated)");
        }
        details.add("On GPU", formatDuration(frame.onGpu));
        details.add("Lost to others", formatDuration(frame.lost));
        details.add("Copying", formatDuration(frame.copying));
        details.add("Idle", formatDuration(frame.idle));
        details.add("Series", elided(name_, kLongestTitle));
    }

private:
    void describeExtraTime(const Frame& frame, Details& details) const {
        const UsualFrame& usual = usualFrameOf(analysis_, series_);
        if (10 * usual.extraOf(frame) <= usual.latency()) {
            return;
        }
        const FrameExplanation why = explain(analysis_, series_, frame);
        if (why.lateStart > 0) {
            details.add("Began late by", formatDuration(why.lateStart));
        }
        details.add("Over the usual", formatDuration(why.extra) + ", on top of " + formatDuration(why.usual));
        for (const FramePart& part : why.parts) {
            if (100 * std::abs(part.time) >= why.extra) {
                details.add((part.time > 0 ? "+" : "") + formatDuration(part.time), part.phrase());
            }
        }
    }

    bool isLate(std::uint32_t index) const { return deadline_ && timeOf(index).length() > *deadline_; }

    const Analysis& analysis_;
    const FrameSeries& series_;
    const std::string& name_ = series_.name;
    std::optional<Nanos> deadline_;
};

template Tracks tracksOf<FrameTrack>(const Analysis&);

}  // namespace slicescope
