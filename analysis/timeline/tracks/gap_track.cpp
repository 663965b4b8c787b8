#include <fmt/format.h>

#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/stalls/gaps.h"
#include "analysis/features/stalls/stall_names.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"
#include "analysis/timeline/search.h"
#include "analysis/timeline/tracks/gpu_track.h"

namespace slicescope {

/// Why a process ran no kernel on a GPU. Of very many gaps, the shortest are left out.
class GapTrack final : public GpuTrack<Gap> {
public:
    static constexpr RowStyle kStyle{.noun = "gap row", .room = 2, .roomAlone = 2, .isIdleTime = true};
    using GpuTrack::GpuTrack;

    void layOut(RowMaker& rows) override {
        constexpr std::size_t kMostGaps = 2'000'000;
        if (rows.windows().empty()) {
            return;
        }
        const Span reach{rows.windows().spans().front().start, rows.windows().spans().back().end};
        Nanos shortest = 0;
        forEachGap(trace_, sharingOf(analysis_), id_, stallsOf(analysis_)[id_], reach, [&](const Gap& gap) {
            if (gap.end - gap.start >= shortest && rows.reaches(spanOf(gap))) {
                gaps_.push_back(gap);
            }
            while (gaps_.size() >= kMostGaps) {
                shortest = std::max<Nanos>(1000, 2 * shortest);
                std::erase_if(gaps_, [&](const Gap& kept) { return kept.end - kept.start < shortest; });
            }
        });
        events_ = gaps_;
        if (!gaps_.empty()) {
            rows.add("Gaps", shortest > 0 ? "from " + formatDuration(shortest) : gpuNote(),
                     {Lane(SpanArray(events_))});
        }
    }

    std::string labelOf(std::uint32_t index) const override {
        return std::string(nameOf(gaps_[index].cause).title);
    }
    Paint paintOf(std::uint32_t index) const override {
        return {Ink::Gap, static_cast<std::uint32_t>(gaps_[index].cause)};
    }
    Link linkOf(std::uint32_t index) const override { return &gaps_[index]; }
    EventTest matcher(const SearchText& text) const override {
        std::array<bool, kGapCauses> matches{};
        for (std::size_t cause = 0; cause < kGapCauses; ++cause) {
            const CauseName& name = nameOf(static_cast<GapCause>(cause));
            matches[cause] = holdsIgnoringCase(name.title, text.text) || name.id == text.text;
        }
        return [this, matches](std::uint32_t index) { return matches[static_cast<int>(gaps_[index].cause)]; };
    }

    void describe(std::uint32_t index, Details& details, bool) const override {
        const Gap& gap = gaps_[index];
        details.title = "Gap: " + details.title;
        details.countedIn = {"gaps", "cause", std::string(nameOf(gap.cause).id)};
        details.add("Duration", formatDuration(gap.end - gap.start));
        details.add("Cause", std::string(nameOf(gap.cause).meaning));
        if (gap.range != 0) {
            details.add("In NVTX range", trace_.printableText(gap.range));
        }
        if (gap.work != kNone) {
            details.add("Waiting for", workLabel(trace_, gpuProcess_, gap.work));
        }
    }

private:
    std::vector<Gap> gaps_;
};

template Tracks tracksOf<GapTrack>(const Analysis&);

}  // namespace slicescope
