#include "analysis/features/ranges/range_totals.h"

namespace slicescope {
namespace {

void keepLonger(Span& longest, Span span) { longest = span.length() > longest.length() ? span : longest; }

void addWork(RangeTotal& sum, const RangeTotal& part) {
    sum.kernels += part.kernels;
    sum.gpu += part.gpu;
    sum.onGpu += part.onGpu;
    sum.inGraphs += part.inGraphs;
    sum.copies += part.copies;
    sum.copying += part.copying;
    sum.idle += part.idle;
}

template <class Event>
void addInstances(std::span<const Event> all, const std::vector<NodeId>& nodes, Span span,
                  RangeTotals& totals) {
    for (const Event& event : startingIn(all, span)) {
        if (const NodeId node = nodes[&event - all.data()]; node != kNone) {
            RangeTotal& total = totals.nodes[node];
            ++total.count;
            total.host += event.end - event.start;
            keepLonger(total.longest, spanOf(event));
        }
    }
}

/// Until the next kernel's launch, a gap belongs to whatever its thread was in, and from then on to the
/// kernel.
void addGap(Span gap, const Call* launch, NodeId next, RangeCursor& cursor, RangeTotals& totals) {
    const Nanos launched = launch != nullptr ? std::clamp(launch->start, gap.start, gap.end) : gap.start;
    for (Nanos time = gap.start; time < launched;) {
        const auto [node, until] = cursor.at(launch->thread, time);
        totals.nodes[node].idle += std::min(until, launched) - time;
        time = until;
    }
    totals.nodes[next].idle += gap.end - launched;
}

void addOnGpu(const Trace& trace, const Sharing& sharing, const RangeTree& tree,
              const Attribution::OnGpu& owners, Span span, RangeTotals& totals) {
    const GpuProcess& gpuProcess = trace.gpuProcess(owners.id);
    const HostProcess& host = trace.host(gpuProcess.process());
    std::vector<Span> blind(host.paused().spans().begin(), host.paused().spans().end());
    std::ranges::copy(host.missingWork().unknown.spans(), std::back_inserter(blind));
    const SpanSet unrecorded = SpanSet::of(std::move(blind));
    SpanSet::Cursor held(sharing.of(owners.id).held, span);
    RangeCursor cursor(tree);
    std::optional<Nanos> busyUntil;
    for (const Kernel& kernel : startingIn(gpuProcess.kernels(), span)) {
        const Owner owner = owners.kernels[&kernel - gpuProcess.kernels().data()];
        RangeTotal& total = totals.nodes[owner.node()];
        const Nanos length = kernel.end - kernel.start;
        ++total.kernels;
        total.gpu += length;
        total.selfGpu += length;
        total.onGpu += held.coverage(spanOf(kernel));
        total.inGraphs += owner.graph() != Owner::Graph::None ? length : 0;
        totals.captured += owner.graph() == Owner::Graph::Captured ? 1 : 0;
        totals.inOrder += owner.graph() == Owner::Graph::InOrder ? 1 : 0;
        totals.unseen += owner.graph() == Owner::Graph::Unseen ? 1 : 0;
        if (total.count == 0) {
            keepLonger(total.longest, spanOf(kernel));
        }
        if (busyUntil && *busyUntil < kernel.start) {
            unrecorded.forEachHole({*busyUntil, kernel.start}, [&](Span gap) {
                addGap(gap, gpuProcess.callOf(kernel), owner.node(), cursor, totals);
            });
        }
        busyUntil = std::max(busyUntil.value_or(kernel.end), kernel.end);
    }
    for (const Transfer& transfer : startingIn(gpuProcess.transfers(), span)) {
        RangeTotal& total = totals.nodes[owners.transfers[&transfer - gpuProcess.transfers().data()].node()];
        ++total.copies;
        total.copying += transfer.end - transfer.start;
    }
}

template <class KeyOf>
std::vector<RangeTotal> sumBy(const RangeTotals& totals, const std::vector<bool>& isOutermost,
                              std::size_t keys, KeyOf keyOf) {
    std::vector<RangeTotal> sums(keys);
    for (NodeId node = kRootNode + 1; node < totals.nodes.size(); ++node) {
        const RangeTotal& part = totals.nodes[node];
        RangeTotal& sum = sums[keyOf(node)];
        sum.count += part.count;
        sum.selfGpu += part.selfGpu;
        keepLonger(sum.longest, part.longest);
        if (isOutermost[node]) {
            sum.host += part.host;
            addWork(sum, part);
        }
    }
    return sums;
}

}  // namespace

RangeTotals totalRanges(const Trace& trace, const Sharing& sharing, ProcessId process,
                        const Attribution& attribution, Span span) {
    const RangeTree& tree = attribution.tree;
    RangeTotals totals{std::vector<RangeTotal>(tree.nodes.size())};
    if (tree.nodes.size() == 1) {
        return totals;
    }
    addInstances(trace.host(process).ranges(), tree.ofRanges, span, totals);
    addInstances(trace.host(process).events<Operator>(), tree.ofOperators, span, totals);
    for (const Attribution::OnGpu& owners : attribution.gpus) {
        addOnGpu(trace, sharing, tree, owners, span, totals);
    }
    for (auto node = static_cast<NodeId>(tree.nodes.size() - 1); node > kRootNode; --node) {
        addWork(totals.nodes[tree.nodes[node].parent], totals.nodes[node]);
    }
    return totals;
}

std::vector<RangeTotal> sumByName(const Attribution& attribution, const RangeTotals& totals) {
    const RangeTree& tree = attribution.tree;
    return sumBy(totals, attribution.isOutermostName, tree.labels.names.size(),
                 [&](NodeId node) { return tree.labels.labels[tree.nodes[node].label].name; });
}

std::vector<RangeTotal> sumByLabel(const Attribution& attribution, const RangeTotals& totals) {
    const RangeTree& tree = attribution.tree;
    return sumBy(totals, attribution.isOutermostLabel, tree.labels.labels.size(),
                 [&](NodeId node) { return tree.nodes[node].label; });
}

}  // namespace slicescope
