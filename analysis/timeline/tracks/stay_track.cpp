#include <fmt/format.h>

#include <set>

#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/sharing/sharing_types.h"
#include "analysis/table/format.h"
#include "analysis/timeline/running_time.h"
#include "analysis/timeline/tracks/track_of.h"

namespace slicescope {

/// Who had a GPU.
class StayTrack final : public TrackOf<Stay> {
public:
    static constexpr RowStyle kStyle{.noun = "GPU",
                                     .place = RowStyle::Place::Gpus,
                                     .padding = 14,
                                     .inset = kMarkHeight + 1,
                                     .showsLength = true};

    static std::set<GpuId> owners(const Analysis& analysis) {
        std::set<GpuId> gpus;
        for (const GpuProcess& gpuProcess : analysis.trace.gpuProcesses()) {
            gpus.insert(gpuProcess.gpu());
        }
        return gpus;
    }

    StayTrack(const Analysis& analysis, GpuId gpu)
        : TrackOf(analysis.trace, kNone, sharingOf(analysis).gpus[gpu].stays),
          sharing_(sharingOf(analysis)),
          gpu_(gpu) {}

    void layOut(RowMaker& rows) override {
        TimelineRow& row = rows.addEmpty(fmt::format("GPU {}: who ran", gpu_), "");
        std::set<Source> sources;
        std::map<GpuProcessId, std::vector<ProcessId>> mpsGroups;
        for (const GpuProcessId id : trace_.gpuProcessesOn(gpu_)) {
            row.users.push_back(trace_.processOf(id));
            mpsGroups[sharing_.of(id).group].push_back(row.users.back());
            if (!trace_.gpuProcess(id).kernels().empty()) {
                sources.insert(sharing_.of(id).source);
            }
        }
        row.note = sources.empty()                       ? "no kernels"
                   : !sources.contains(Source::Measured) ? "inferred"
                   : sources.size() == 1                 ? "measured"
                                                         : "part inferred";
        const auto holderOf = [](const Stay& stay) { return std::pair(stay.gpuProcess, stay.guessed); };
        for (auto& [holder, lanes] : lanesBy(events_, holderOf)) {
            const std::vector<ProcessId>& clients = mpsGroups[holder.first];
            for (Lane& lane : lanes) {
                Strip& strip = rows.overlay(std::move(lane));
                if (clients.size() > 1) {
                    strip.sharers = clients;
                } else if (const GpuProcessId id = holder.first;
                           id != kNone && !trace_.gpuProcess(id).kernels().empty()) {
                    strip.running =
                        &running_.try_emplace(id, trace_.gpuProcess(id).kernels(), sharing_.of(id).held)
                             .first->second;
                }
            }
        }
    }

    ProcessId processOf(std::uint32_t index) const override {
        const GpuProcessId holder = events_[index].gpuProcess;
        return holder == kNone ? kNone : trace_.processOf(holder);
    }
    std::string labelOf(std::uint32_t index) const override {
        return processOf(index) == kNone ? "unrecorded process" : trace_.processLabel(processOf(index));
    }
    Paint paintOf(std::uint32_t index) const override {
        return {events_[index].guessed ? Ink::Uncertain : Ink::Solid};
    }
    Link linkOf(std::uint32_t) const override { return {}; }
    EventTest matcher(const SearchText&) const override { return {}; }

    void describe(std::uint32_t index, Details& details, bool) const override {
        const Stay& stay = events_[index];
        const Source source =
            stay.gpuProcess == kNone ? Source::Inferred : sharing_.of(stay.gpuProcess).sourceAt(stay.start);
        details.add("Held the GPU", fmt::format("{} ({})", formatDuration(stay.end - stay.start),
                                                stay.guessed ? "estimated" : nameOf(source)));
        if (const auto running = running_.find(stay.gpuProcess); running != running_.end()) {
            details.add("On GPU", formatDuration(running->second.within(spanOf(stay))));
        }
        if (stay.guessed) {
            details.add("Order", "unknown: it had about this much of the GPU hereabouts");
        }
        std::vector<std::string> partners;
        for (const GpuProcessId id : trace_.gpuProcessesOn(gpu_)) {
            if (id != stay.gpuProcess && sharing_.of(id).group == stay.gpuProcess) {
                partners.push_back(trace_.processLabel(trace_.processOf(id)));
            }
        }
        if (!partners.empty()) {
            details.add("Together with", listed(partners));
        }
        details.add("GPU", trace_.gpuLabel(gpu_));
    }

private:
    const Sharing& sharing_;
    GpuId gpu_;
    std::map<GpuProcessId, RunningTime> running_;
};

template Tracks tracksOf<StayTrack>(const Analysis&);

}  // namespace slicescope
