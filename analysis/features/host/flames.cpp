#include "analysis/features/host/profile.h"
#include "analysis/features/host/thread_history.h"

namespace slicescope::host {
namespace {

using Box = FlameGraph::Box;

class FlameBuilder {
public:
    FlameBuilder(const Scope& scope, bool withLibraries)
        : trace_(scope.trace),
          stacks_(trace_.catalog().stacks()),
          index_(stackIndexOf(scope)),
          withLibraries_(withLibraries) {}

    void add(const Charge& charge) {
        std::size_t node = enter(0, {trace_.processLabel(charge.process)}, charge);
        if (charge.thread != kNone) {
            node = enter(node, {threadLabel(trace_.catalog(), charge.thread)}, charge);
        }
        const StackId main = charge.origin.main();
        const StackId callee = index_.calleeFrameOf(main);
        // With nothing of the user's in it, a stack is all that there is to show.
        const bool keepsAll = withLibraries_ || index_.ownFrameOf(main) == 0;
        for (const StackId frame : framesIn(stacks_, charge.origin)) {
            if (keepsAll || index_.isOwn(frame) || frame == callee ||
                (frame == charge.origin.stack && charge.outcome.empty())) {
                node = enter(node, boxOf(frame), charge);
            }
        }
        if (!charge.outcome.empty()) {
            enter(node, {charge.outcome, "", Box::Kind::Outcome}, charge);
        }
        nodes_[0].box.time += charge.time;
    }

    FlameGraph finish() && {
        FlameGraph graph{.total = nodes_[0].box.time};
        for (std::vector<std::size_t> open{0}; !open.empty();) {
            Node& node = nodes_[open.back()];
            open.pop_back();
            std::vector<std::size_t> children;
            std::ranges::transform(node.children, std::back_inserter(children),
                                   [](const auto& entry) { return entry.second; });
            std::ranges::stable_sort(children, std::greater(),
                                     [&](std::size_t child) { return nodes_[child].box.time; });
            for (Nanos offset = node.box.offset; const std::size_t child : children) {
                nodes_[child].box.offset = std::exchange(offset, offset + nodes_[child].box.time);
            }
            open.insert(open.end(), children.rbegin(), children.rend());
            if (node.box.depth >= 0) {
                graph.boxes.push_back(std::move(node.box));
            }
        }
        return graph;
    }

private:
    struct Node {
        Box box;
        std::map<std::pair<std::string, std::string>, std::size_t> children;
        /// The charge that gave the evidence.
        Nanos largest = 0;
    };

    /// Only the user's own frames are told apart by their lines.
    Box boxOf(StackId frame) const {
        const Location& at = stacks_.leafOf(frame);
        const std::string detail = trace_.printableText(at.file != 0 ? at.file : at.module);
        if (index_.isOwn(frame)) {
            return {Site{index_.nameOf(at), trace_.printableText(at.file), at.line}.label(), detail,
                    Box::Kind::Own};
        }
        return {index_.nameOf(at), detail,
                at.kind == Location::Kind::Python ? Box::Kind::Python : Box::Kind::Native};
    }

    std::size_t enter(std::size_t parent, Box box, const Charge& charge) {
        const auto [entry, isNew] =
            nodes_[parent].children.try_emplace({box.name, box.detail}, nodes_.size());
        const std::size_t index = entry->second;
        if (isNew) {
            box.depth = nodes_[parent].box.depth + 1;
            box.process = charge.process;
            nodes_.push_back({std::move(box)});
        }
        Node& node = nodes_[index];
        node.box.time += charge.time;
        if (charge.time > node.largest && !charge.evidence.empty()) {
            node.largest = charge.time;
            node.box.evidence = charge.evidence;
        }
        return index;
    }

    const Trace& trace_;
    const StackTable& stacks_;
    const StackIndex& index_;
    bool withLibraries_;
    /// The first is above all processes.
    std::deque<Node> nodes_{Node{{.depth = -1}}};
};

}  // namespace

FlameGraph flameGraphOf(const Scope& scope, Weight weight, bool withLibraries) {
    FlameBuilder builder(scope, withLibraries);
    for (const Charge& charge : profileOf(scope, weight)) {
        builder.add(charge);
    }
    FlameGraph graph = std::move(builder).finish();
    graph.whyEmpty = whyNoProfile(weight);
    return graph;
}

}  // namespace slicescope::host
