#include <fmt/format.h>

#include "analysis/features/frames/work.h"
#include "analysis/table/format.h"
#include "analysis/timeline/search.h"
#include "analysis/timeline/tracks/gpu_track.h"

namespace slicescope {

/// A process's copies and memsets on one GPU.
class TransferTrack final : public GpuTrack<Transfer> {
public:
    static constexpr RowStyle kStyle{.noun = "copy row", .room = 1, .roomAlone = 3};
    using GpuTrack::GpuTrack;

    void layOut(RowMaker& rows) override {
        events_ = gpuProcess_.transfers();
        rows.add("Copies", gpuNote(), lanesOf(events_, rows.inWindows(events_)));
    }
    std::string labelOf(std::uint32_t index) const override { return inWords(nameOf(events_[index].kind)); }
    Paint paintOf(std::uint32_t) const override { return {Ink::Solid}; }
    Link linkOf(std::uint32_t index) const override {
        return WorkRef{id_, frames::idOf(gpuProcess_, events_[index])};
    }
    EventTest matcher(const SearchText& text) const override {
        std::vector<bool> matches;
        for (int kind = 0; kind <= static_cast<int>(TransferKind::Memset); ++kind) {
            matches.push_back(holdsIgnoringCase(inWords(nameOf(static_cast<TransferKind>(kind))), text.text));
        }
        return
            [this, matches](std::uint32_t index) { return matches[static_cast<int>(events_[index].kind)]; };
    }

    void describe(std::uint32_t index, Details& details, bool inFull) const override {
        const Transfer& transfer = events_[index];
        const Nanos length = transfer.end - transfer.start;
        if (transfer.kind != TransferKind::Memset) {
            details.countedIn = {"copies", "direction", std::string(nameOf(transfer.kind))};
        }
        details.add("Duration", formatDuration(length));
        details.add("Size", formatBytes(transfer.bytes));
        if (!inFull) {
            return;
        }
        if (length > 0) {
            const double rate = static_cast<double>(transfer.bytes) / static_cast<double>(length);
            details.add("Rate", fmt::format("{:.2f} GB/s", rate));
        }
        if (transfer.isCopy()) {
            details.add("Memory", fmt::format("{} to {}", nameOf(transfer.from), nameOf(transfer.to)));
        }
        describeLaunch(frames::idOf(gpuProcess_, transfer), details);
        describeStream(transfer.stream, details);
    }
};

template Tracks tracksOf<TransferTrack>(const Analysis&);

}  // namespace slicescope
