#include "analysis/features/ranges/attribution.h"

#include <numeric>

#include "analysis/features/ranges/graph_captures.h"
#include "analysis/model/parallel.h"

namespace slicescope {
namespace {

class Attributor {
public:
    Attributor(const Trace& trace, ProcessId process, RangeTree& tree)
        : trace_(trace), cursor_(tree), captures_(trace, process, tree) {}

    Attribution::OnGpu attribute(GpuProcessId id) {
        const GpuProcess& gpuProcess = trace_.gpuProcess(id);
        Attribution::OnGpu owners{id};
        owners.kernels.reserve(gpuProcess.kernels().size());
        for (const Kernel& kernel : gpuProcess.kernels()) {
            owners.kernels.push_back(ownerOf(gpuProcess.callOf(kernel), trace_.launchOf(kernel).graphNode));
        }
        owners.transfers.reserve(gpuProcess.transfers().size());
        for (const Transfer& transfer : gpuProcess.transfers()) {
            owners.transfers.push_back(ownerOf(gpuProcess.callOf(transfer), transfer.graphNode));
        }
        if (!captures_.hasNodes()) {
            matchInOrder(gpuProcess, owners.kernels);
        }
        return owners;
    }

private:
    Owner ownerOf(const Call* call, std::int64_t graphNode) {
        const NodeId launched = call != nullptr ? cursor_.of(*call) : kRootNode;
        if (graphNode == 0 && (call == nullptr || trace_.kindOf(*call) != CallKind::GraphLaunch)) {
            return {launched, Owner::Graph::None};
        }
        const NodeId captured = captures_.rangeOf(graphNode);
        return captured == kRootNode ? Owner(launched, Owner::Graph::Unseen)
                                     : Owner(captures_.graft(launched, captured), Owner::Graph::Captured);
    }

    void matchInOrder(const GpuProcess& gpuProcess, std::vector<Owner>& owners) {
        const auto kernels = gpuProcess.kernels();
        const auto forEachUnseen = [&](auto visit) {
            for (std::size_t index = 0; index < kernels.size(); ++index) {
                const Call* const call = owners[index].graph() == Owner::Graph::Unseen
                                             ? gpuProcess.callOf(kernels[index])
                                             : nullptr;
                if (call != nullptr && !trace_.launchOf(kernels[index]).isWholeGraph()) {
                    visit(owners[index], call);
                }
            }
        };
        struct Replay {
            std::size_t kernels = 0;
            std::size_t next = 0;
        };
        std::unordered_map<const Call*, Replay> replays;
        forEachUnseen([&](Owner& /*owner*/, const Call* call) { ++replays[call].kernels; });
        forEachUnseen([&](Owner& owner, const Call* call) {
            Replay& replay = replays[call];
            if (const auto ranges = captures_.rangesInOrder(*call, replay.kernels); !ranges.empty()) {
                owner = Owner(captures_.graft(owner.node(), ranges[replay.next++]), Owner::Graph::InOrder);
            }
        });
    }

    const Trace& trace_;
    RangeCursor cursor_;
    GraphCaptures captures_;
};

void markOutermost(Attribution& attribution) {
    const RangeTree& tree = attribution.tree;
    std::vector<NodeId> order(tree.nodes.size() - 1);
    std::iota(order.begin(), order.end(), kRootNode + 1);
    std::vector<std::uint32_t> openNames(tree.labels.names.size());
    std::vector<std::uint32_t> openLabels(tree.labels.labels.size());
    attribution.isOutermostName.resize(tree.nodes.size());
    attribution.isOutermostLabel.resize(tree.nodes.size());
    walkTree(
        tree, order,
        [&](NodeId node) {
            const std::uint32_t label = tree.nodes[node].label;
            attribution.isOutermostName[node] = openNames[tree.labels.labels[label].name]++ == 0;
            attribution.isOutermostLabel[node] = openLabels[label]++ == 0;
            return true;
        },
        [&](NodeId node) {
            --openNames[tree.labels.labels[tree.nodes[node].label].name];
            --openLabels[tree.nodes[node].label];
        });
}

std::vector<Attribution> attributeAll(const Analysis& analysis) {
    const Trace& trace = analysis.trace;
    std::vector<Attribution> all(trace.catalog().processes().size());
    std::vector<std::vector<GpuProcessId>> onGpus(all.size());
    for (const GpuProcessId id : allIds<GpuProcessId>(trace.gpuProcesses().size())) {
        onGpus[trace.processOf(id)].push_back(id);
    }
    forEachInParallel(all.size(), [&](std::size_t process) {
        Attribution& own = all[process];
        own.tree = buildRangeTree(trace, ProcessId(process));
        if (own.tree.nodes.size() > 1) {
            Attributor attributor(trace, ProcessId(process), own.tree);
            for (const GpuProcessId id : onGpus[process]) {
                own.gpus.push_back(attributor.attribute(id));
            }
        }
        own.tree.children = {};
        markOutermost(own);
    });
    return all;
}

}  // namespace

const std::vector<Attribution>& attributionsOf(const Analysis& analysis) {
    return analysis.once(attributeAll);
}

}  // namespace slicescope
