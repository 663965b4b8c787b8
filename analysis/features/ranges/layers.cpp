#include "analysis/features/ranges/layers.h"

#include "analysis/features/chip/chip_report.h"
#include "analysis/features/ranges/range_report.h"
#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

using namespace columns;

/// Sums one process's kernels by the run of the layer that launched them.
class LayerRuns {
public:
    LayerRuns(const Trace& trace, ProcessId process, const Attribution& attribution)
        : trace_(trace), process_(process), tree_(attribution.tree), layerOf_(tree_.nodes.size(), kNone) {
        for (NodeId node = kRootNode + 1; node < tree_.nodes.size(); ++node) {
            const RangeTree::Node& described = tree_.nodes[node];
            layerOf_[node] =
                tree_.nameOf(node).kind == RangeKind::Layer ? described.label : layerOf_[described.parent];
        }
    }

    void addRanges(Span span) {
        for (std::size_t index = 0; const Range& range : trace_.host(process_).ranges()) {
            if (const NodeId node = tree_.ofRanges[index++];
                node != kNone && tree_.nameOf(node).kind == RangeKind::Layer) {
                starts_[range.thread].set(range.start, range.start);
                layers_[layerOf_[node]].ranges += span.contains(range.start) ? 1 : 0;
            }
        }
    }

    void addKernels(const Attribution::OnGpu& owners, Span span) {
        const GpuProcess& gpuProcess = trace_.gpuProcess(owners.id);
        std::size_t hint = 0;
        for (const Kernel& kernel : startingIn(gpuProcess.kernels(), span)) {
            const Owner owner = owners.kernels[&kernel - gpuProcess.kernels().data()];
            if (layerOf_[owner.node()] == kNone) {
                continue;
            }
            const Call* const call = gpuProcess.callOf(kernel);
            const Nanos began = call == nullptr ? Nanos{kernel.correlation}
                                : owner.graph() != Owner::Graph::None
                                    ? call->start
                                    : starts_[call->thread].at(call->start, 0, hint).first;
            Runs& layer = layers_[layerOf_[owner.node()]];
            Run& run = layer.runs.try_emplace(layer.runs.end(), began, Run{0, spanOf(kernel)})->second;
            run = {run.time + kernel.end - kernel.start, run.span.hullWith(spanOf(kernel))};
        }
    }

    void moveTo(std::vector<LayerTimes>& all) {
        for (const auto& [label, layer] : layers_) {
            LayerTimes times{{process_, std::string(tree_.labels.nameOf(label).text)}};
            times.isFromProfile = false;
            Nanos longest = -1;
            for (const auto& [began, run] : layer.runs) {
                times.eachRun.push_back(run.time);
                times.total += run.time;
                times.slowest = run.time > longest ? run.span : times.slowest;
                longest = std::max(longest, run.time);
            }
            // A range in a capture is no run, and one without a kernel is: a DLA's, or a layer that is
            // skipped.
            times.runs = layer.runs.empty() ? layer.ranges : std::ssize(layer.runs);
            if (!layer.runs.empty()) {
                times.median = median(times.eachRun);
                times.onDla = false;
            }
            if (times.runs > 0) {
                all.push_back(std::move(times));
            }
        }
    }

private:
    struct Run {
        Nanos time = 0;
        Span span;
    };
    struct Runs {
        /// By the start of the layer's range, or of its graph's launch.
        std::map<Nanos, Run> runs;
        std::int64_t ranges = 0;
    };

    const Trace& trace_;
    const ProcessId process_;
    const RangeTree& tree_;
    /// By node: the label of the layer around it.
    std::vector<std::uint32_t> layerOf_;
    /// The start of each thread's latest layer.
    std::unordered_map<ThreadId, Steps<Nanos>> starts_;
    std::map<std::uint32_t, Runs> layers_;
};

std::string noteOnLayers(const Scope& scope, const std::vector<const LayerTimes*>& layers) {
    const auto any = [&](auto holds) { return std::ranges::any_of(layers, holds); };
    std::string note;
    if (any([](const LayerTimes* layer) { return layer->onDla == true; })) {
        note += "A DLA layer's time is only its submission. The layer that reads its output waits for it. ";
    }
    if (any([](const LayerTimes* layer) { return layer->isFromProfile && !layer->onDla; })) {
        note += "A layer in braces may run on a DLA or on the GPU, and not every profile shows which. ";
    }
    if (any([](const LayerTimes* layer) { return !layer->isFromProfile; })) {
        note +=
            "From NVTX, a layer's time is that of its kernels, without the gaps that trtexec's profile "
            "counts. " +
            noteOnGraphs(scope);
    }
    return note.substr(0, note.find_last_not_of(' ') + 1);
}

void fillLayers(const Scope& scope, Table& table) {
    std::vector<const LayerTimes*> layers;
    std::map<ProcessId, Nanos> totals;
    for (const LayerTimes& layer : layersOf(scope)) {
        layers.push_back(&layer);
        totals[layer.process] += layer.total;
    }
    std::ranges::stable_sort(layers, std::greater(), &LayerTimes::total);
    table.column("run").shown = totals.size() > 1 ? Always : JsonOnly;
    table.whyEmpty =
        "No TensorRT layer runs in this range. They come from its NVTX ranges, or from trtexec "
        "--exportProfile. " +
        noteOnGraphs(scope);
    table.note = noteOnLayers(scope, layers);
    for (const LayerTimes* layer : layers) {
        const bool counted = layer->runs > 0;
        table.rows.push_back(
            {{runLabel(scope.trace, layer->process), printable(layer->name),
              layer->onDla ? Cell(*layer->onDla ? "DLA" : "GPU") : Cell(),
              counted ? Cell(layer->runs) : Cell(), layer->total,
              counted ? Cell(layer->total / layer->runs) : Cell(), cellOf(layer->median),
              fractionOf(layer->total, totals[layer->process]), layer->isFromProfile ? "profile" : "kernels"},
             layer->process,
             layer->slowest});
    }
}

}  // namespace

std::vector<LayerTimes> findLayers(const Analysis& analysis, Span span) {
    std::vector<LayerTimes> all;
    for (const Layer& layer : analysis.trace.catalog().layers()) {
        all.push_back({layer});
    }
    for (ProcessId process = 0; const Attribution& attribution : attributionsOf(analysis)) {
        if (std::ranges::count(attribution.tree.labels.names, RangeKind::Layer, &RangeLabels::Name::kind) >
            0) {
            LayerRuns runs(analysis.trace, process, attribution);
            runs.addRanges(span);
            for (const Attribution::OnGpu& owners : attribution.gpus) {
                runs.addKernels(owners, span);
            }
            runs.moveTo(all);
        }
        ++process;
    }
    return all;
}

const std::vector<LayerTimes>& layersOf(const Scope& scope) {
    return scope.once(+[](const Scope& part) { return findLayers(part, part.range); });
}

const TableSpec kLayersTable{
    .name = "layers",
    .title = "Layers",
    .meaning = "TensorRT's layers, from its NVTX ranges or from trtexec's profile.",
    .columns = {{{"run", "Run", Text}, "The process, or the profile's name"},
                {{"name", "Layer"}, "The full name"},
                {{"device", "On"}, "DLA or GPU"},
                {{"runs", "Runs", Count, WhereThereIsRoom}, "How often it ran"},
                {{"total_ns", "Total", Duration, WhereThereIsRoom}, "The time of all its runs"},
                {{"mean_ns", "Mean", Duration}, "The mean"},
                {{"p50_ns", "Median", Duration, WhereThereIsRoom}, "The median"},
                {{"share", "Share", Fraction}, "Its fraction of the time of all layers of its run"},
                {{"timed_by", "", Text, JsonOnly},
                 "Whether the time is trtexec's, or the sum of the layer's kernels",
                 NeverNull,
                 {"profile", "kernels"}}},
    .fill = fillLayers};

}  // namespace slicescope
