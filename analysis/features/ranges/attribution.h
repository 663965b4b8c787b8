#pragma once

#include <ranges>

#include "analysis/features/ranges/range_tree.h"
#include "analysis/table/analysis.h"

namespace slicescope {

/// Where one kernel or copy belongs.
class Owner {
public:
    enum class Graph : std::uint8_t {
        None,
        /// It ran in a graph, and the ranges of its capture are beneath those of the graph's launch.
        Captured,
        /// The same, but it was matched with its capture by its place in the graph alone.
        InOrder,
        /// The trace does not show in which ranges it was captured.
        Unseen,
    };

    Owner(NodeId in, Graph how) : packed_(in << 2U | static_cast<std::uint32_t>(how)) {}

    NodeId node() const { return packed_ >> 2U; }
    Graph graph() const { return static_cast<Graph>(packed_ & 3U); }

private:
    std::uint32_t packed_;
};

/// One process's GPU work in the tree of its ranges.
struct Attribution {
    struct OnGpu {
        GpuProcessId id = 0;
        std::vector<Owner> kernels;
        std::vector<Owner> transfers;
    };

    RangeTree tree;
    /// Empty if the process has no ranges.
    std::vector<OnGpu> gpus;
    /// By node: whether no range around it has its name, or its label. Only those count in a flat sum, or a
    /// recursion would count twice.
    std::vector<bool> isOutermostName;
    std::vector<bool> isOutermostLabel;
};

/// By ProcessId.
const std::vector<Attribution>& attributionsOf(const Analysis& analysis);

/// Visits the nodes but the root, each before its children, which come in the order of `order`. `enter`
/// returns whether to go into a node, and `leave` is called for those that it went into.
template <class Enter, class Leave>
void walkTree(const RangeTree& tree, std::span<const NodeId> order, Enter enter, Leave leave) {
    std::vector<NodeId> firstChild(tree.nodes.size(), kRootNode);
    std::vector<NodeId> nextSibling(tree.nodes.size(), kRootNode);
    for (const NodeId node : std::views::reverse(order)) {
        nextSibling[node] = std::exchange(firstChild[tree.nodes[node].parent], node);
    }
    for (NodeId parent = kRootNode, node = firstChild[kRootNode]; node != kRootNode || parent != kRootNode;) {
        if (node == kRootNode) {
            leave(parent);
            node = nextSibling[parent];
            parent = tree.nodes[parent].parent;
        } else if (enter(node)) {
            parent = std::exchange(node, firstChild[node]);
        } else {
            node = nextSibling[node];
        }
    }
}

}  // namespace slicescope
