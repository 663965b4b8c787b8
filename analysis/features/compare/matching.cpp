#include <cmath>

#include "analysis/features/compare/comparison.h"

namespace slicescope::compare {
namespace {

/// 1 if the two spend their time on the same kernels in the same proportions, and 0 if they share none.
double likenessOf(const ProcessSummary& base, const ProcessSummary& other) {
    std::map<std::string_view, double> shares;
    for (const Figure& figure : base.figures) {
        if (figure.metric == Metric::KernelWall && !figure.item.empty()) {
            shares[figure.item] = figure.share;
        }
    }
    double common = 0;
    for (const Figure& figure : other.figures) {
        common += figure.metric == Metric::KernelWall ? std::min(figure.share, shares[figure.item]) : 0;
    }
    return common;
}

std::vector<std::string> without(std::vector<std::string> names, const std::vector<std::string>& others) {
    std::erase_if(names, [&](const std::string& name) { return std::ranges::count(others, name) > 0; });
    return names;
}

}  // namespace

std::vector<const ProcessSummary*> matchProcesses(const RunSummary& base, const RunSummary& other) {
    if (base.processes.size() == 1 && other.processes.size() == 1) {
        return {other.processes.data()};
    }
    struct Candidate {
        std::pair<bool, long> merit;
        std::size_t index;
        const ProcessSummary* partner;
    };
    std::vector<Candidate> candidates;
    for (std::size_t index = 0; index < base.processes.size(); ++index) {
        const ProcessSummary& process = base.processes[index];
        for (const ProcessSummary& partner : other.processes) {
            if (process.name == partner.name) {
                // Coarse, so that chance does not shuffle copies of one program.
                const long likeness = std::lround(4 * likenessOf(process, partner));
                candidates.push_back({{process.command == partner.command, likeness}, index, &partner});
            }
        }
    }
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::merit);
    std::vector<const ProcessSummary*> partners(base.processes.size());
    for (const Candidate& candidate : candidates) {
        if (partners[candidate.index] == nullptr && std::ranges::count(partners, candidate.partner) == 0) {
            partners[candidate.index] = candidate.partner;
        }
    }
    return partners;
}

std::vector<Figure> figuresNamedAsIn(const ProcessSummary& base, const ProcessSummary& other) {
    const std::vector<std::string> gone = without(base.patterns, other.patterns);
    const std::vector<std::string> come = without(other.patterns, base.patterns);
    std::vector<Figure> figures = other.figures;
    for (Figure& figure : figures) {
        const bool isOfFrames =
            traitsOf(figure.metric).topic == Topic::Frames || figure.metric == Metric::EnergyPerFrame;
        const std::size_t index = std::ranges::find(come, figure.item) - come.begin();
        if (isOfFrames && index < std::min(come.size(), gone.size())) {
            figure.item = gone[index];
        }
    }
    return figures;
}

}  // namespace slicescope::compare
