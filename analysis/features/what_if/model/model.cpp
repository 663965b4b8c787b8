#include "analysis/features/what_if/model/model.h"

#include <map>

#include "analysis/features/sharing/blame/losses.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/what_if/model/copy_speeds.h"
#include "analysis/features/what_if/model/model_draft.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/statistics.h"

namespace slicescope::what_if {
namespace {

bool hasWork(const GpuProcess& gpuProcess) {
    return !gpuProcess.kernels().empty() || !gpuProcess.transfers().empty();
}

class ModelBuilder {
public:
    ModelBuilder(const Analysis& analysis, Span window)
        : analysis_(analysis), trace_(analysis.trace), sharing_(sharingOf(analysis)) {
        model_.window = window;
    }

    Model build(const Company& company) && {
        std::map<ProcessId, std::vector<std::uint32_t>> users;
        for (GpuProcessId id = 0; id < trace_.gpuProcesses().size(); ++id) {
            const GpuProcess& gpuProcess = trace_.gpuProcess(id);
            if (std::ranges::binary_search(company.processes, gpuProcess.process()) &&
                (!startingIn(gpuProcess.kernels(), model_.window).empty() ||
                 !startingIn(gpuProcess.transfers(), model_.window).empty())) {
                users[gpuProcess.process()].push_back(addUser(gpuProcess.gpu(), id));
            }
        }
        // The rivals whose work was not recorded are known by their stays.
        std::map<std::pair<GpuId, GpuProcessId>, std::vector<Span>> outsiders;
        for (const auto& [gpu, number] : gpus_) {
            for (const Stay& stay : startingIn(std::span(sharing_.gpus[gpu].stays), model_.window)) {
                if (stay.gpuProcess == kNone || !hasWork(trace_.gpuProcess(stay.gpuProcess))) {
                    outsiders[{gpu, stay.gpuProcess}].push_back(spanOf(stay));
                }
            }
        }
        const auto firstOutsider = static_cast<std::uint32_t>(model_.graph.users.size());
        for (const auto& [who, stays] : outsiders) {
            addUser(who.first, who.second);
        }
        giveLoneTenantsTheirGpus();
        boundUnknownSlices(firstOutsider);
        for (const auto& [process, own] : users) {
            addProgram(analysis_, model_, process, own);
        }
        for (std::uint32_t user = firstOutsider; const auto& [who, stays] : outsiders) {
            addOutsider(user++, who.first, stays);
        }
        model_.graph.index();
        model_.replayed = play(model_.graph, model_.times);
        return std::move(model_);
    }

private:
    std::uint32_t addUser(GpuId gpu, GpuProcessId id) {
        Graph& graph = model_.graph;
        const auto [tenant, isNew] =
            tenants_.try_emplace({gpu, id != kNone ? sharing_.of(id).group : id}, graph.tenants.size());
        if (isNew) {
            const TimeSlice& common = sharing_.gpus[gpu].timeSlice;
            const TimeSlice& slice =
                id != kNone && sharing_.of(id).timeSlice.known() ? sharing_.of(id).timeSlice : common;
            // Saving and restoring take about as long within the stays as the switch takes between them.
            const Nanos cost = slice.switchCost.value_or(common.switchCost.value_or(0));
            graph.tenants.push_back({gpus_.try_emplace(gpu, gpus_.size()).first->second, 2 * cost});
            model_.times.slices.push_back(slice.known() ? runningPartOf(slice.slice, graph.tenants.back())
                                                        : kEndlessSlice);
        }
        const double duplex =
            id != kNone ? duplexSlowdownOf(trace_.gpuProcess(id), trace_.catalog().gpus()[gpu], model_.window)
                        : 1;
        graph.users.push_back({tenant->second, duplex});
        model_.gpuProcesses.push_back(id);
        return static_cast<std::uint32_t>(graph.users.size() - 1);
    }

    void giveLoneTenantsTheirGpus() {
        std::vector<int> counts(gpus_.size());
        for (const Tenant& tenant : model_.graph.tenants) {
            ++counts[tenant.gpu];
        }
        for (std::size_t tenant = 0; tenant < model_.graph.tenants.size(); ++tenant) {
            if (counts[model_.graph.tenants[tenant].gpu] == 1) {
                model_.times.slices[tenant] = kOwnGpu;
            }
        }
    }

    /// Short bursts never show a slice, but a burst waits for no longer than what is left of one.
    void boundUnknownSlices(std::uint32_t users) {
        if (std::ranges::count(model_.times.slices, kEndlessSlice) == 0) {
            return;
        }
        std::map<std::uint32_t, std::vector<Nanos>> waits;
        std::map<std::uint32_t, std::size_t> cuts;
        for (const GpuProcessId victim : std::span(model_.gpuProcesses).first(users)) {
            forEachLoss(trace_, sharing_, victim, model_.window, [&](const Loss& loss) {
                const GpuProcessId group = loss.rival != kNone ? sharing_.of(loss.rival).group : loss.rival;
                if (const auto tenant = tenants_.find({trace_.gpuOf(victim), group});
                    tenant != tenants_.end()) {
                    cuts[tenant->second] += wasCut(loss) ? 1 : 0;
                    waits[tenant->second].push_back(loss.span.length());
                }
            });
        }
        for (auto& [tenant, lengths] : waits) {
            if (Nanos& slice = model_.times.slices[tenant];
                slice == kEndlessSlice && 2 * cuts[tenant] > lengths.size()) {
                slice = std::max<Nanos>(machine::kUsualSwitch,
                                        quantile(lengths, 0.95) - model_.graph.tenants[tenant].deadTime);
            }
        }
    }

    /// Whether the rival still had work when it gave way.
    bool wasCut(const Loss& loss) const {
        return loss.rival != kNone && sharing_.of(loss.rival).demand.contains(loss.span.end);
    }

    /// Each stay is a job that comes when it was seen to. But after a whole slice the rival still had work,
    /// which goes on for as long as nobody else is seen to have the GPU.
    void addOutsider(std::uint32_t user, GpuId gpu, std::span<const Span> stays) {
        const GpuProcessId id = model_.gpuProcesses[user];
        const std::uint32_t tenant = model_.graph.users[user].tenant;
        const Nanos dead = model_.graph.tenants[tenant].deadTime;
        ModelDraft draft(model_, id != kNone ? trace_.processOf(id) : ProcessId(kNone));
        draft.program().tenants = {tenant};
        for (std::size_t first = 0, last = 0; first < stays.size(); first = ++last) {
            Nanos work = stays[first].length() - dead / 2;
            for (; last + 1 < stays.size() && 10 * stays[last].length() >= 9 * model_.times.slices[tenant];
                 ++last) {
                const Span between{stays[last].end, stays[last + 1].start};
                Nanos unseen = between.length() - dead / 2;
                for (const Stay& stay : touching(std::span(sharing_.gpus[gpu].stays), between)) {
                    unseen -= spanOf(stay).length() + dead / 2;
                }
                work += std::max<Nanos>(0, unseen) + stays[last + 1].length() - dead / 2;
            }
            const TaskId task = draft.add({.user = user, .share = 1},
                                          {stays[first].start - dead, stays[last].end}, kNone, {});
            model_.times.durations[task] = std::max<Nanos>(1, work);
        }
        draft.finish();
    }

    const Analysis& analysis_;
    const Trace& trace_;
    const Sharing& sharing_;
    Model model_;
    std::map<GpuId, std::uint32_t> gpus_;
    std::map<std::pair<GpuId, GpuProcessId>, std::uint32_t> tenants_;
};

}  // namespace

const Program* Model::programOf(ProcessId process) const {
    const auto found = std::ranges::find(programs, process, &Program::process);
    return found != programs.end() ? &*found : nullptr;
}

bool Model::sharesGpu(const Program& program, std::span<const Nanos> slices) const {
    for (const std::uint32_t own : program.tenants) {
        for (std::uint32_t other = 0; other < slices.size() && slices[own] != kOwnGpu; ++other) {
            if (other != own && slices[other] != kOwnGpu &&
                graph.tenants[other].gpu == graph.tenants[own].gpu) {
                return true;
            }
        }
    }
    return false;
}

Model buildModel(const Analysis& analysis, const Company& company, Span window) {
    return ModelBuilder(analysis, window).build(company);
}

}  // namespace slicescope::what_if
