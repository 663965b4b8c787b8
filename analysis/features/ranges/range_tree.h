#pragma once

#include <unordered_map>

#include "analysis/features/ranges/range_labels.h"

namespace slicescope {

/// An index into RangeTree::nodes. A parent's is below its children's.
using NodeId = std::uint32_t;
/// Stands for no range at all.
inline constexpr NodeId kRootNode = 0;

/// A value that changes with time.
template <class Value>
class Steps {
public:
    /// Times must not fall.
    void set(Nanos time, Value value) {
        if (times_.empty() || times_.back() < time) {
            times_.push_back(time);
            values_.emplace_back();
        }
        values_.back() = value;
    }

    /// The value at that time, and until when it holds. `hint` is the caller's, and saves the search where
    /// times are asked for in order.
    std::pair<Value, Nanos> at(Nanos time, Value atFirst, std::size_t& hint) const {
        const auto fits = [&](std::size_t next) {
            return next <= times_.size() && (next == 0 || times_[next - 1] <= time) &&
                   (next == times_.size() || time < times_[next]);
        };
        if (!fits(hint)) {
            hint = fits(hint + 1)
                       ? hint + 1
                       : static_cast<std::size_t>(std::ranges::upper_bound(times_, time) - times_.begin());
        }
        return {hint == 0 ? atFirst : values_[hint - 1], hint == times_.size() ? kAllTime.end : times_[hint]};
    }

private:
    std::vector<Nanos> times_;
    std::vector<Value> values_;
};

/// One process's ranges and operators, with a node for each path of labels. Threads share the nodes.
struct RangeTree {
    struct Node {
        NodeId parent = kRootNode;
        std::uint32_t label = kNone;
    };
    struct Thread {
        /// Its innermost range.
        Steps<NodeId> nodes;
        /// It runs PyTorch's backward pass, for a thread that waits meanwhile.
        bool isAutograd = false;
    };

    /// Makes it if there is none.
    NodeId childOf(NodeId parent, std::uint32_t label);
    const RangeLabels::Name& nameOf(NodeId node) const { return labels.nameOf(nodes[node].label); }

    RangeLabels labels;
    std::vector<Node> nodes{Node()};
    std::unordered_map<std::uint64_t, NodeId> children;
    /// The node of each event of the process; kNone for a mark.
    std::vector<NodeId> ofRanges;
    std::vector<NodeId> ofOperators;
    std::unordered_map<ThreadId, Thread> threads;
    /// The thread, other than autograd's, that launched the latest kernel.
    Steps<ThreadId> launchers;
    /// Ranges that got no work, because too many were open at once without nesting.
    std::int64_t tangled = 0;
};

RangeTree buildRangeTree(const Trace& trace, ProcessId process);

/// Tells in which range a thread was. Quickest when it is asked in order of time.
class RangeCursor {
public:
    explicit RangeCursor(const RangeTree& tree) : tree_(tree) {}

    /// The node, and a time until which it holds. Between its own ranges, autograd's thread is in those of
    /// the thread that it works for.
    std::pair<NodeId, Nanos> at(ThreadId thread, Nanos time);
    NodeId of(const Call& call) {
        // Old files round to microseconds, so a call may seem to begin before its operator.
        return at(call.thread, call.start + std::min<Nanos>((call.end - call.start) / 2, 500)).first;
    }

private:
    struct Position {
        const RangeTree::Thread* thread = nullptr;
        std::size_t hint = 0;
    };

    const RangeTree& tree_;
    std::unordered_map<ThreadId, Position> positions_;
    /// Spares most questions the map.
    std::pair<ThreadId, Position*> latest_{kNone, nullptr};
    std::size_t launcherHint_ = 0;
};

}  // namespace slicescope
