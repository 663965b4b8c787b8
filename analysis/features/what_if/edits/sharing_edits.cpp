#include "analysis/features/what_if/edits/edit.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/statistics.h"

namespace slicescope::what_if {
namespace {

void giveOwnGpus(const Editing& editing, const std::function<bool(GpuProcessId)>& leaves) {
    const Model& model = editing.model;
    // The clients of MPS leave only together.
    std::vector<bool> stays(model.graph.tenants.size());
    for (std::size_t user = 0; user < model.graph.users.size(); ++user) {
        stays[model.graph.users[user].tenant] =
            stays[model.graph.users[user].tenant] || !leaves(model.gpuProcesses[user]);
    }
    for (std::size_t tenant = 0; tenant < stays.size(); ++tenant) {
        editing.times.slices[tenant] = stays[tenant] ? editing.times.slices[tenant] : kOwnGpu;
    }
}

/// A rival also competes for the CPU and the driver, so without it the host launches at the pace of its
/// quickest frames. But where the GPU mostly kept up with the launches anyway, the host is the limit as it
/// is.
void relieveHost(const Editing& editing, const Loop& loop) {
    const Model& model = editing.model;
    std::vector<std::vector<LinkId>> steps(loop.laps.size());
    std::vector<double> paces;
    std::size_t keptUp = 0;
    for (const Lap& lap : loop.laps) {
        std::vector<LinkId>& own = steps[paces.size()];
        Nanos time = 0;
        for (LinkId link = model.graph.endOfLinksTo(lap.begin);
             link < model.graph.tasks[std::ranges::max(lap.ends)].firstLink; ++link) {
            if (model.notes[link].isOnHost() && model.times.delays[link] < machine::kLongestLaunchGap) {
                own.push_back(link);
                time += model.times.delays[link];
            }
        }
        paces.push_back(fractionOf(time, own.size()));
        keptUp +=
            own.empty() || lap.frame->end - model.notes[own.back()].span.end < lap.frame->lost / 4 ? 1 : 0;
    }
    std::vector<double> sorted = paces;
    const double quick = quantile(sorted, 0.1);
    for (std::size_t lap = 0; lap < steps.size() && 2 * keptUp <= steps.size(); ++lap) {
        for (const LinkId link : paces[lap] > quick ? steps[lap] : std::vector<LinkId>()) {
            editing.times.delays[link] = scaled(editing.times.delays[link], quick / paces[lap]);
        }
    }
}

}  // namespace

Edit moveOffGpu(std::function<bool(GpuProcessId)> leaves) {
    return [leaves = std::move(leaves)](const Editing& editing) {
        const Model& model = editing.model;
        const Program& program = editing.program;
        if (editing.isFirst) {
            giveOwnGpus(editing, leaves);
        }
        const bool isFreed =
            model.sharesGpu(program, model.times.slices) && !model.sharesGpu(program, editing.times.slices);
        if (isFreed && editing.lean != Lean::Slow && program.loops.size() == 1 &&
            program.loops.front().series != nullptr) {
            relieveHost(editing, program.loops.front());
        }
    };
}

Edit setSlice(Nanos slice) {
    return [slice](const Editing& editing) {
        for (const std::uint32_t tenant : editing.program.tenants) {
            Nanos& own = editing.times.slices[tenant];
            own = own != kOwnGpu ? runningPartOf(slice, editing.model.graph.tenants[tenant]) : own;
        }
    };
}

}  // namespace slicescope::what_if
