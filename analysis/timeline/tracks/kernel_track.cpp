#include <fmt/format.h>
#include <fmt/ranges.h>

#include <unordered_map>

#include "analysis/features/kernels/footprint.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"
#include "analysis/timeline/tracks/gpu_track.h"

namespace slicescope {

/// A process's kernels on one GPU, by stream.
class KernelTrack final : public GpuTrack<Kernel> {
public:
    static constexpr RowStyle kStyle{.noun = "stream row",
                                     .room = 4,
                                     .roomAlone = 12,
                                     .roomCloseUp = 12,
                                     .showsForRivals = true,
                                     .padding = 12,
                                     .inset = kMarkHeight + 1};
    using GpuTrack::GpuTrack;

    void layOut(RowMaker& rows) override {
        events_ = gpuProcess_.kernels();
        const Catalog& catalog = trace_.catalog();
        std::vector<bool> isLabelled(catalog.strings().size());
        // Shortening a name is too slow for drawing, so the one pass over the kernels does that too.
        const auto numberOf = [&](const Kernel& kernel) {
            if (const StringId name = trace_.launchOf(kernel).name; !isLabelled[name]) {
                isLabelled[name] = true;
                labels_[name] = shortKernelName(catalog.text(name));
            }
            return std::pair(catalog.streams()[kernel.stream].number, kernel.stream);
        };
        const auto tagsOf = [this](std::uint32_t index) {
            const KernelFlags is = sharing_.flags[index];
            return static_cast<LodIndex::Tags>((is.concurrent ? kConcurrentTag : 0) |
                                               (is.interleaved ? kInterleavedTag : 0));
        };
        for (auto& [key, lanes] : lanesBy(events_, numberOf, rows.inWindows(events_))) {
            std::string note = gpuNote();
            if (catalog.streams()[key.second].kind == StreamKind::Null) {
                note += note.empty() ? "default" : ", default";
            }
            rows.add(fmt::format("Stream {}", key.first), note, std::move(lanes),
                     {.tagsOf = tagsOf, .onGpu = &sharing_.held});
        }
    }

    std::string labelOf(std::uint32_t index) const override { return labels_.at(nameAt(index)); }
    Paint paintOf(std::uint32_t) const override { return {Ink::Solid}; }
    Link linkOf(std::uint32_t index) const override { return WorkRef{id_, index}; }
    /// A kernel goes by its full name.
    EventTest matcher(const SearchText& text) const override {
        return [this, &text](std::uint32_t index) { return text.isIn[nameAt(index)]; };
    }

    void describe(std::uint32_t index, Details& details, bool inFull) const override {
        details.countedIn = {"kernels", "name", printable(trace_.catalog().text(nameAt(index)))};
        describeTimeOnGpu(timeOf(index), details);
        const KernelFlags is = sharing_.flags[index];
        if (is.preempted) {
            const auto stays = touching(sharing_.held.spans(), timeOf(index));
            details.add("Preempted", counted(std::max<std::int64_t>(1, std::ssize(stays) - 1), "time"));
        }
        if (is.concurrent) {
            details.add("Concurrent", "really ran beside another kernel");
        }
        if (is.interleaved) {
            details.add("Interleaved", "took turns with another process");
        }
        if (!inFull) {
            return;
        }
        const Kernel& kernel = events_[index];
        describeLosses("Waited for", spanOf(kernel), details);
        describeLaunch(index, details);
        if (const Call* call = gpuProcess_.callOf(kernel); call != nullptr && call->end < kernel.start) {
            describeLosses("Queued behind", {call->end, kernel.start}, details);
        }
        describeShape(trace_.launchOf(kernel), details);
        describeStream(kernel.stream, details);
        describeFullName(nameAt(index), details);
    }

private:
    StringId nameAt(std::uint32_t index) const { return trace_.launchOf(events_[index]).name; }

    void describeShape(const Launch& launch, Details& details) const {
        details.add("Grid", fmt::format("{}", fmt::join(launch.grid, " × ")));
        details.add("Block", fmt::format("{}", fmt::join(launch.block, " × ")));
        details.add("Registers", fmt::format("{} a thread", launch.registersPerThread));
        details.add(
            "Shared memory",
            formatBytes(std::int64_t{launch.staticSharedBytes} + launch.dynamicSharedBytes) + " a block");
        const Gpu& gpu = trace_.catalog().gpus()[gpuProcess_.gpu()];
        const Footprint footprint = footprintOf(launch, gpu);
        if (!footprint.known) {
            details.add("SMs", "unknown: the trace lacks the shape or the GPU's limits");
            return;
        }
        details.add("SMs", fmt::format("{} of {}, {:.2f} waves (derived)", footprint.smsReached, gpu.smCount,
                                       footprint.waves));
        details.add("Occupancy", fmt::format("{}, set by {} (derived)", formatPercent(footprint.occupancy),
                                             footprint.limitedBy));
    }

    std::unordered_map<StringId, std::string> labels_;
};

template Tracks tracksOf<KernelTrack>(const Analysis&);

}  // namespace slicescope
