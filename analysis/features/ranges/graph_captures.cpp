#include "analysis/features/ranges/graph_captures.h"

#include <ranges>
#include <unordered_set>

namespace slicescope {

GraphCaptures::GraphCaptures(const Trace& trace, ProcessId process, RangeTree& tree) : tree_(tree) {
    const HostProcess& host = trace.host(process);
    RangeCursor cursor(tree);
    // Instantiation reports each node as made, and then as a copy. The copy is the truth.
    for (const GraphNode& made : host.events<GraphNode>()) {
        if (made.original == 0) {
            byNode_.try_emplace(made.node, cursor.at(made.thread, made.time).first);
        }
    }
    for (const GraphNode& made : host.events<GraphNode>()) {
        if (made.original != 0) {
            const NodeId range = rangeOf(made.original);
            byNode_[made.node] = range;
        }
    }
    if (byNode_.empty()) {
        findSequences(trace, host.calls());
    }
}

void GraphCaptures::findSequences(const Trace& trace, std::span<const Call> calls) {
    struct Capture {
        Sequence sequence;
        bool forks = false;
    };
    std::map<ThreadId, Capture> open;
    RangeCursor cursor(tree_);
    for (const Call& call : calls) {
        const CallKind kind = trace.kindOf(call);
        if (kind == CallKind::BeginCapture && call.result == 0) {
            open[call.thread] = {};
        }
        const auto found = open.find(call.thread);
        if (found == open.end()) {
            continue;
        }
        auto& [sequence, forks] = found->second;
        forks |= kind == CallKind::StreamWait;
        // A driver call within a runtime call is one launch with it.
        if (kind == CallKind::Launch && call.result == 0 && call.end > sequence.end) {
            sequence.ranges.push_back(cursor.of(call));
            sequence.end = call.end;
        } else if (kind == CallKind::EndCapture) {
            Sequence& first = sequences_.try_emplace(sequence.ranges.size(), sequence).first->second;
            if (forks || first.ranges != sequence.ranges) {
                first.doubtfulFrom = std::min(first.doubtfulFrom, call.end);
            }
            open.erase(found);
        }
    }
}

NodeId GraphCaptures::rangeOf(std::int64_t graphNode) const {
    const auto found = byNode_.find(graphNode);
    return found != byNode_.end() ? found->second : kRootNode;
}

std::span<const NodeId> GraphCaptures::rangesInOrder(const Call& launch, std::size_t kernels) const {
    const auto found = sequences_.find(kernels);
    return found != sequences_.end() &&
                   Span{found->second.end, found->second.doubtfulFrom}.contains(launch.start)
               ? std::span(found->second.ranges)
               : std::span<const NodeId>();
}

NodeId GraphCaptures::graft(NodeId launched, NodeId captured) {
    const auto [entry, isNew] = grafts_.try_emplace((std::uint64_t{launched} << 32U) + captured, launched);
    if (!isNew) {
        return entry->second;
    }
    // What was open both times, such as the range of a frame, is in the path once.
    std::unordered_set<std::uint32_t> aroundLaunch;
    for (NodeId node = launched; node != kRootNode; node = tree_.nodes[node].parent) {
        aroundLaunch.insert(tree_.nodes[node].label);
    }
    std::vector<std::uint32_t> labels;
    for (NodeId node = captured; node != kRootNode; node = tree_.nodes[node].parent) {
        if (!aroundLaunch.contains(tree_.nodes[node].label)) {
            labels.push_back(tree_.nodes[node].label);
        }
    }
    for (const auto label : std::views::reverse(labels)) {
        entry->second = tree_.childOf(entry->second, label);
    }
    return entry->second;
}

}  // namespace slicescope
