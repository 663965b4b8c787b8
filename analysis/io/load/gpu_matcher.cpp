#include <set>

#include "analysis/io/load/merge.h"
#include "analysis/io/load/same_gpu.h"
#include "collector/base/progress.h"

namespace slicescope {
namespace {

/// Gathers the files' GPUs into sets that are one, since a file may link two that never ran together.
class GpuMatcher {
public:
    GpuMatcher(const std::vector<Part>& parts, const std::vector<Placement>& placements,
               const SameProcesses& processes, Catalog& whole)
        : parts_(parts),
          placements_(placements),
          processes_(processes),
          whole_(whole),
          twins_(parts.size()) {}

    std::vector<GpuTwins> run() && {
        for (std::size_t part = 0; part < parts_.size(); ++part) {
            for (GpuId gpu = 0; gpu < parts_[part].trace.catalog().gpus().size(); ++gpu) {
                firstOfSet_.push_back(gpus_.size());
                gpus_.emplace_back(part, gpu);
                match(gpus_.size() - 1);
            }
        }
        for (const auto& [own, other] : doubts_) {
            if (std::ranges::count(firstOfSet_, firstOfSet_[own]) == 1) {
                remark(
                    "gpus_kept_apart", own, other,
                    " ran at the same time, but neither a UUID nor the times of their kernels show that they "
                    "shared a GPU, so each has its own. To be sure, record both with slicescope record.");
            }
        }
        for (std::size_t index = 0; index < gpus_.size(); ++index) {
            if (firstOfSet_[index] != index) {
                twins_[gpus_[index].first].earlier[gpus_[index].second] = gpus_[firstOfSet_[index]];
            }
        }
        return std::move(twins_);
    }

private:
    GpuInFile gpuInFile(std::size_t index) const {
        const auto [part, gpu] = gpus_[index];
        return {&parts_[part].trace, gpu, placements_[part].shift};
    }

    /// Each as its process in the whole, and its number.
    std::set<std::pair<std::size_t, std::int64_t>> contextsOn(std::size_t index) const {
        const auto [part, gpu] = gpus_[index];
        std::set<std::pair<std::size_t, std::int64_t>> contexts;
        for (const Context& context : parts_[part].trace.catalog().contexts()) {
            if (context.gpu == gpu) {
                contexts.emplace(processes_.indexOf(part, context.process), context.number);
            }
        }
        return contexts;
    }

    bool shareContext(std::size_t own, std::size_t other) const {
        if (!std::ranges::binary_search(processes_.kinOf(gpus_[own].first), gpus_[other].first)) {
            return false;
        }
        const auto others = contextsOn(other);
        return std::ranges::any_of(contextsOn(own),
                                   [&](const auto& context) { return others.contains(context); });
    }

    void match(std::size_t own) {
        std::vector<std::pair<std::size_t, Sameness>> alike;
        for (std::size_t other = 0; gpus_[other].first != gpus_[own].first; ++other) {
            reportProgress("Merging");
            if (placements_[gpus_[other].first].group != placements_[gpus_[own].first].group) {
                continue;
            }
            const Sameness sameness = compareGpus(gpuInFile(own), gpuInFile(other));
            if (shareContext(own, other)) {
                if (join(own, other) && sameness == Sameness::Duplicate) {
                    remark("duplicate_run", own, other, " hold the same kernels, which are counted once.");
                }
            } else if (sameness == Sameness::Duplicate) {
                twins_[gpus_[own].first].isDuplicate = true;
                remark("duplicate_run", own, other,
                       " hold the same kernels, so each has a GPU of its own. Name only one of them.");
                return;
            } else if (sameness != Sameness::Separate) {
                alike.emplace_back(other, sameness);
            }
        }
        // The surest first, so that nothing is called inferred that a UUID shows.
        std::ranges::stable_sort(alike, std::greater(), &std::pair<std::size_t, Sameness>::second);
        for (const auto& [other, sameness] : alike) {
            if (sameness == Sameness::Unproven) {
                doubts_.try_emplace(own, other);
            } else if (join(own, other) && sameness == Sameness::ByTurns) {
                remark("same_gpu_inferred", own, other,
                       " were put on one GPU. No UUID says so, but their kernels take turns.");
            }
        }
    }

    /// False if they are in one set already, or if that would make one of two GPUs that a file tells apart.
    bool join(std::size_t a, std::size_t b) {
        const std::size_t first = std::min(firstOfSet_[a], firstOfSet_[b]);
        const std::size_t second = std::max(firstOfSet_[a], firstOfSet_[b]);
        if (first == second) {
            return false;
        }
        std::set<std::size_t> parts;
        for (std::size_t index = first; index < gpus_.size(); ++index) {
            if ((firstOfSet_[index] == first || firstOfSet_[index] == second) &&
                !parts.insert(gpus_[index].first).second) {
                return false;
            }
        }
        std::ranges::replace(firstOfSet_, second, first);
        return true;
    }

    void remark(const char* kind, std::size_t own, std::size_t other, const char* text) {
        whole_.addProblem(
            {kind, 1, parts_[gpus_[other].first].name + " and " + parts_[gpus_[own].first].name + text});
    }

    const std::vector<Part>& parts_;
    const std::vector<Placement>& placements_;
    const SameProcesses& processes_;
    Catalog& whole_;
    std::vector<GpuTwins> twins_;
    /// In the order of the parts. What follows goes by indexes into this.
    std::vector<PartGpu> gpus_;
    std::vector<std::size_t> firstOfSet_;
    std::map<std::size_t, std::size_t> doubts_;
};

}  // namespace

std::vector<GpuTwins> matchGpus(const std::vector<Part>& parts, const std::vector<Placement>& placements,
                                const SameProcesses& processes, Catalog& whole) {
    return GpuMatcher(parts, placements, processes, whole).run();
}

}  // namespace slicescope
