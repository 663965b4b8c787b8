#pragma once

#include <map>

#include "analysis/features/ranges/range_tree.h"

namespace slicescope {

/// Knows in which ranges the nodes of one process's graphs were captured.
class GraphCaptures {
public:
    GraphCaptures(const Trace& trace, ProcessId process, RangeTree& tree);

    /// The root if the trace does not show it.
    NodeId rangeOf(std::int64_t graphNode) const;
    /// For a trace with the calls of captures, but without nodes, such as PyTorch's. The ranges of a launch's
    /// kernels in their order, if exactly one sequence of that many was captured before it on a single
    /// stream.
    std::span<const NodeId> rangesInOrder(const Call& launch, std::size_t kernels) const;
    bool hasNodes() const { return !byNode_.empty(); }

    /// The node for work that was captured in one range, and whose graph was launched in another.
    NodeId graft(NodeId launched, NodeId captured);

private:
    struct Sequence {
        std::vector<NodeId> ranges;
        Nanos end = 0;
        /// From then on it is one of several, or its kernels may run in another order.
        Nanos doubtfulFrom = kAllTime.end;
    };

    void findSequences(const Trace& trace, std::span<const Call> calls);

    RangeTree& tree_;
    std::unordered_map<std::int64_t, NodeId> byNode_;
    /// By their number of kernels.
    std::map<std::size_t, Sequence> sequences_;
    std::unordered_map<std::uint64_t, NodeId> grafts_;
};

}  // namespace slicescope
