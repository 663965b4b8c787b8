#include "analysis/features/ranges/range_tree.h"

#include "collector/base/progress.h"

namespace slicescope {
namespace {

/// The ranges that are open on one thread. Start-and-end ranges may overlap without nesting, and then the one
/// that ends first counts as the inner one.
class OpenRanges {
public:
    OpenRanges(RangeTree& tree, Steps<NodeId>& steps) : tree_(tree), steps_(steps) {}

    void closeUntil(Nanos time) {
        while (!open_.empty() && open_.back().end <= time) {
            const Nanos end = open_.back().end;
            open_.pop_back();
            steps_.set(end, open_.empty() ? kRootNode : open_.back().node);
        }
    }

    /// Returns its node. An outermost range goes under `base`.
    NodeId open(Span span, std::uint32_t label, NodeId base) {
        allowance_ += kMovesPerRange;
        const auto outlasted =
            std::ranges::partition_point(open_, [&](const Open& one) { return one.end >= span.end; });
        const NodeId parent = outlasted == open_.begin() ? base : std::prev(outlasted)->node;
        const NodeId node = tree_.childOf(parent, label);
        if (outlasted != open_.end() && outlasted->node == node) {
            // One of a pipeline's frames takes over from the last.
            outlasted->end = span.end;
            return node;
        }
        if (open_.end() - outlasted > allowance_) {
            ++tree_.tangled;
            return node;
        }
        allowance_ -= open_.end() - outlasted;
        for (auto inner = std::next(open_.insert(outlasted, {span.end, node})); inner != open_.end();
             ++inner) {
            inner->node = tree_.childOf(std::prev(inner)->node, tree_.nodes[inner->node].label);
        }
        steps_.set(span.start, open_.back().node);
        return node;
    }

private:
    struct Open {
        Nanos end = 0;
        NodeId node = kRootNode;
    };
    /// A range that outlasts open ones moves them beneath itself. This keeps the sum of that linear.
    static constexpr std::ptrdiff_t kMovesPerRange = 8;

    RangeTree& tree_;
    Steps<NodeId>& steps_;
    /// The latest end first.
    std::vector<Open> open_;
    std::ptrdiff_t allowance_ = 100'000;
};

/// Passes each range and operator with its index and its label, by start and the outer one first.
template <class Visit>
void forEachRange(const HostProcess& host, const RangeLabels& labels, Visit visit) {
    const auto ranges = host.ranges();
    const auto operators = host.events<Operator>();
    for (std::size_t range = 0, next = 0; range < ranges.size() || next < operators.size();) {
        if (next == operators.size() ||
            (range < ranges.size() && std::pair(ranges[range].start, -ranges[range].end) <=
                                          std::pair(operators[next].start, -operators[next].end))) {
            if (!ranges[range].isMark) {
                visit(ranges[range], range, labels.ofRanges[range]);
            }
            ++range;
        } else {
            visit(operators[next], next, labels.ofOperators[next]);
            ++next;
        }
    }
}

/// Recent versions of PyTorch name them. Otherwise their first operator gives them away.
bool findAutogradThreads(const Trace& trace, ProcessId process, RangeTree& tree) {
    const Catalog& catalog = trace.catalog();
    const auto meet = [&](ThreadId id, std::uint32_t label) {
        if (const auto [entry, isNew] = tree.threads.try_emplace(id); isNew) {
            const bool goesBackward =
                label != kNone && tree.labels.nameOf(label).kind == RangeKind::Operator &&
                (tree.labels.nameOf(label).text.starts_with("autograd::engine::") ||
                 tree.labels.nameOf(label).text.find("Backward") != std::string_view::npos);
            const Thread& thread = catalog.threads()[id];
            entry->second.isAutograd = thread.name.starts_with("pt_autograd") ||
                                       (goesBackward && thread.tid != catalog.processes()[process].pid);
        }
    };
    forEachRange(trace.host(process), tree.labels, [&](const auto& event, std::size_t, std::uint32_t label) {
        if (tree.labels.nameOf(label).kind != RangeKind::Function) {
            meet(event.thread, label);
        }
    });
    ThreadId latest = kNone;
    for (const Call& call : trace.host(process).calls()) {
        if (std::exchange(latest, call.thread) != call.thread) {
            meet(call.thread, kNone);
        }
    }
    return std::ranges::any_of(tree.threads, [](const auto& entry) { return entry.second.isAutograd; });
}

void noteLaunchers(const Trace& trace, ProcessId process, RangeTree& tree) {
    ThreadId latest = kNone;
    for (const Call& call : trace.host(process).calls()) {
        if (trace.kindOf(call) == CallKind::Launch && std::exchange(latest, call.thread) != call.thread &&
            !tree.threads[call.thread].isAutograd) {
            tree.launchers.set(call.start, call.thread);
        }
    }
}

void addRanges(const HostProcess& host, bool ofAutograd, RangeTree& tree) {
    std::unordered_map<ThreadId, OpenRanges> open;
    RangeCursor cursor(tree);
    std::size_t hint = 0;
    forEachRange(
        host, tree.labels, [&]<class Event>(const Event& event, std::size_t index, std::uint32_t label) {
            RangeTree::Thread& thread = tree.threads[event.thread];
            if (thread.isAutograd != ofAutograd) {
                return;
            }
            checkCancelled();
            OpenRanges& own = open.try_emplace(event.thread, tree, thread.nodes).first->second;
            own.closeUntil(event.start);
            const ThreadId owner = ofAutograd ? tree.launchers.at(event.start, kNone, hint).first : kNone;
            (std::is_same_v<Event, Range> ? tree.ofRanges : tree.ofOperators)[index] = own.open(
                spanOf(event), label, owner != kNone ? cursor.at(owner, event.start).first : kRootNode);
        });
    for (auto& [thread, own] : open) {
        own.closeUntil(kAllTime.end);
    }
}

}  // namespace

NodeId RangeTree::childOf(NodeId parent, std::uint32_t label) {
    const auto [entry, isNew] = children.try_emplace((std::uint64_t{parent} << 32U) + label, nodes.size());
    if (isNew) {
        nodes.push_back({parent, label});
    }
    return entry->second;
}

RangeTree buildRangeTree(const Trace& trace, ProcessId process) {
    RangeTree tree{labelRanges(trace, process)};
    if (tree.labels.labels.empty()) {
        return tree;
    }
    const HostProcess& host = trace.host(process);
    tree.ofRanges.resize(host.ranges().size(), kNone);
    tree.ofOperators.resize(host.events<Operator>().size());
    const bool hasAutograd = findAutogradThreads(trace, process, tree);
    addRanges(host, false, tree);
    if (hasAutograd) {
        noteLaunchers(trace, process, tree);
        addRanges(host, true, tree);
    }
    tree.labels.ofRanges = std::vector<std::uint32_t>();
    tree.labels.ofOperators = std::vector<std::uint32_t>();
    return tree;
}

std::pair<NodeId, Nanos> RangeCursor::at(ThreadId thread, Nanos time) {
    if (latest_.first != thread) {
        const auto [entry, isNew] = positions_.try_emplace(thread);
        if (isNew && tree_.threads.contains(thread)) {
            entry->second.thread = &tree_.threads.at(thread);
        }
        latest_ = {thread, &entry->second};
    }
    Position* const position = latest_.second;
    if (position == nullptr || position->thread == nullptr) {
        return {kRootNode, kAllTime.end};
    }
    const auto [node, until] = position->thread->nodes.at(time, kRootNode, position->hint);
    if (node != kRootNode || !position->thread->isAutograd) {
        return {node, until};
    }
    const auto [owner, ownerUntil] = tree_.launchers.at(time, kNone, launcherHint_);
    const auto [ownersNode, nodeUntil] =
        owner != kNone ? at(owner, time) : std::pair(kRootNode, kAllTime.end);
    return {ownersNode, std::min({until, ownerUntil, nodeUntil})};
}

}  // namespace slicescope
