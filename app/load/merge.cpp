#include "app/load/merge.h"

#include <filesystem>

#include "analysis/model/trace_builder.h"
#include "app/load/same_gpu.h"
#include "app/load/transplant.h"
#include "collector/events/progress.h"

namespace slicescope {
namespace {

void mergeFacts(const std::vector<Part>& parts, const std::vector<Placement>& placements, Catalog& whole) {
    for (std::size_t index = 0; index < parts.size(); ++index) {
        for (const auto& entry : parts[index].trace.catalog().facts()) {
            const std::string& key = entry.first.second;
            const auto agrees = [&](const Part& other) {
                return other.trace.tenants().empty() ||
                       other.trace.catalog().fact(kNone, key) == entry.second;
            };
            const bool namesClock = key == "clock" || key == "wall_clock_offset_ns" || key == "boot_id";
            // A probe's switch source would make the other files' programs pass for its workers.
            const bool holds = namesClock ? placements[index].isAnchor
                                          : key != "switch_source" || std::ranges::all_of(parts, agrees);
            if (entry.first.first == kNone && holds && whole.fact(kNone, key).empty()) {
                whole.setFact(kNone, key, entry.second);
            }
        }
    }
}

/// A part, and one of its own GPUs.
using PartGpu = std::pair<std::size_t, GpuId>;

struct Twins {
    /// By the part's own GPU.
    std::map<GpuId, PartGpu> earlier;
    bool isDuplicate = false;
};

/// Finds the GPUs that an earlier part has seen too, and says where that is inferred or in doubt.
class GpuMatcher {
public:
    GpuMatcher(const std::vector<Part>& parts, const std::vector<Placement>& placements, Catalog& whole)
        : parts_(parts), placements_(placements), whole_(whole) {}

    /// One for each part.
    std::vector<Twins> run() && {
        std::vector<Twins> twins(parts_.size());
        std::vector<PartGpu> earlier;
        for (std::size_t part = 0; part < parts_.size(); ++part) {
            const auto count = static_cast<GpuId>(parts_[part].trace.catalog().gpus().size());
            for (GpuId gpu = 0; gpu < count; ++gpu) {
                match({part, gpu}, earlier, twins[part]);
            }
            for (GpuId gpu = 0; gpu < count; ++gpu) {
                earlier.emplace_back(part, gpu);
            }
        }
        return twins;
    }

private:
    GpuSighting sightingOf(PartGpu gpu) const {
        return {&parts_[gpu.first].trace, gpu.second, placements_[gpu.first].shift};
    }

    void match(PartGpu gpu, const std::vector<PartGpu>& earlier, Twins& twins) {
        std::pair best{Sameness::Separate, PartGpu{}};
        for (const PartGpu& other : earlier) {
            reportProgress("Merging");
            if (placements_[other.first].group == placements_[gpu.first].group) {
                const Sameness sameness = compareGpus(sightingOf(gpu), sightingOf(other));
                best = sameness > best.first ? std::pair(sameness, other) : best;
            }
        }
        const std::string both = parts_[best.second.first].name + " and " + parts_[gpu.first].name;
        if (best.first == Sameness::ByTurns) {
            whole_.addProblem(
                {"same_gpu_inferred", 1,
                 both + " were put on one GPU. No UUID says so, but their kernels take turns."});
        } else if (best.first == Sameness::Unproven) {
            whole_.addProblem(
                {"gpus_kept_apart", 1,
                 both + " ran at the same time, but neither a UUID nor the times of their kernels "
                        "show that they shared a GPU, so each has its own. To be sure, record both "
                        "with slicescope record."});
        } else if (best.first == Sameness::Duplicate) {
            twins.isDuplicate = true;
            whole_.addProblem(
                {"duplicate_run", 1,
                 both + " hold the same kernels, so each has a GPU of its own. Name only one of them."});
        }
        if (best.first == Sameness::ByTurns || best.first == Sameness::ByUuid) {
            twins.earlier[gpu.second] = best.second;
        }
    }

    const std::vector<Part>& parts_;
    const std::vector<Placement>& placements_;
    Catalog& whole_;
};

}  // namespace

Trace merge(std::vector<Part> parts) {
    const std::vector<Placement> placements = place(parts);
    const bool severalSampled = std::ranges::count_if(parts, [](const Part& part) {
                                    return !part.trace.catalog().counters().empty();
                                }) > 1;
    TraceBuilder builder;
    Catalog& catalog = builder.catalog();
    mergeFacts(parts, placements, catalog);
    catalog.setComplete(
        std::ranges::all_of(parts, [](const Part& part) { return part.trace.catalog().complete(); }));
    for (const Placement& placement : placements) {
        if (placement.remark) {
            catalog.addProblem(*placement.remark);
        }
    }
    const auto twins = GpuMatcher(parts, placements, catalog).run();
    std::vector<std::vector<GpuId>> newGpus;
    for (std::size_t index = 0; index < parts.size(); ++index) {
        // Freed as soon as it is copied.
        const Part part = std::move(parts[index]);
        const Placement& placement = placements[index];
        const std::string file = std::filesystem::path(part.name).filename();
        TransplantOptions options{placement.shift, placement.group != 0 || twins[index].isDuplicate,
                                  severalSampled ? ", " + file : ""};
        for (const auto& [gpu, twin] : twins[index].earlier) {
            options.knownGpus[gpu] = newGpus[twin.first][twin.second];
        }
        newGpus.push_back(transplant(part.trace, options, builder));
    }
    return builder.finish();
}

}  // namespace slicescope
