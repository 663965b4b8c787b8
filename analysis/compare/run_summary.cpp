#include "analysis/compare/run_summary.h"

#include <numeric>
#include <set>

#include "analysis/chip/inferences.h"
#include "analysis/compare/chip_figures.h"
#include "analysis/model/names.h"
#include "analysis/model/statistics.h"

namespace slicescope::compare {
namespace {

/// Frames or inferences, in order of their starts.
struct Iterations {
    std::string name;
    std::vector<Span> spans;
    std::vector<double> latencies;
    std::vector<double> onGpu;
    bool onGpuIsInferred = false;
};

Iterations iterationsOf(const FrameSeries& series, const Sharing& sharing) {
    Iterations all{.name = series.name,
                   .onGpuIsInferred = sharing.tenants[series.tenant].source != Source::Measured};
    for (const Frame& frame : series.frames) {
        all.spans.push_back(spanOf(frame));
        all.latencies.push_back(static_cast<double>(frame.end - frame.start));
        all.onGpu.push_back(static_cast<double>(frame.onGpu));
    }
    return all;
}

Iterations iterationsOf(const InferenceRun& run) {
    Iterations all{"inference"};
    for (const Inference& inference : run.inferences) {
        all.spans.push_back(inference.span);
        all.latencies.push_back(static_cast<double>(inference.latency()));
    }
    return all;
}

void addIterations(const Trace& trace, const Iterations& all, std::vector<Figure>& figures) {
    const std::int64_t count = std::ssize(all.spans);
    figures.push_back({Metric::FrameMedian, all.name, estimateQuantile(all.latencies, 0.5), count});
    figures.push_back({Metric::FrameP99, all.name, estimateQuantile(all.latencies, 0.99), count});
    std::vector<double> periods;
    for (std::size_t index = 1; index < all.spans.size(); ++index) {
        periods.push_back(static_cast<double>(all.spans[index].start - all.spans[index - 1].start));
    }
    if (!periods.empty()) {
        figures.push_back({Metric::FramePeriod, all.name, estimateMean(periods), count});
    }
    if (!all.onGpu.empty()) {
        figures.push_back(
            {Metric::FrameOnGpu, all.name, estimateQuantile(all.onGpu, 0.5), count, 1, all.onGpuIsInferred});
    }
    if (const std::optional<Estimate> energy = energyPerFrame(trace, all.spans)) {
        figures.push_back({Metric::EnergyPerFrame, all.name, *energy, count});
    }
}

/// Means, because one name covers many shapes, and only a few of its launches are switched out.
void addKernels(const Trace& trace, const Sharing& sharing, ProcessId process, Span steady,
                std::vector<Figure>& figures) {
    struct Times {
        std::vector<double> wall;
        std::vector<double> onGpu;
    };
    std::map<StringId, Times> byName;
    bool isInferred = false;
    double total = 0;
    for (TenantId id = 0; id < trace.tenants().size(); ++id) {
        if (trace.tenant(id).process() != process) {
            continue;
        }
        isInferred = isInferred || sharing.tenants[id].source != Source::Measured;
        SpanSet::Cursor held(sharing.tenants[id].held);
        for (const Kernel& kernel : startingIn(trace.tenant(id).kernels(), steady)) {
            Times& times = byName[trace.launchOf(kernel).name];
            total += times.wall.emplace_back(static_cast<double>(kernel.end - kernel.start));
            times.onGpu.push_back(static_cast<double>(held.coverage(spanOf(kernel))));
        }
    }
    for (const auto& [name, times] : byName) {
        const std::string item = printable(trace.catalog().text(name));
        const std::int64_t count = std::ssize(times.wall);
        const double share = fractionOf(std::accumulate(times.wall.begin(), times.wall.end(), 0.0), total);
        figures.push_back({Metric::KernelWall, item, estimateMean(times.wall), count, share});
        figures.push_back({Metric::KernelOnGpu, item, estimateMean(times.onGpu), count, share, isInferred});
    }
}

void addLayers(const Catalog& catalog, ProcessId process, std::vector<Figure>& figures) {
    std::map<std::string, Figure> byName;
    Figure sum{Metric::LayerTime};
    for (const Layer& layer : catalog.layers()) {
        if (layer.process == process && layer.runs > 0) {
            Figure& named = byName.try_emplace(layer.name, Figure{Metric::LayerTime, printable(layer.name)})
                                .first->second;
            for (Figure* const figure : {&named, &sum}) {
                figure->estimate.value += fractionOf(layer.total, layer.runs);
                figure->count = std::max(figure->count, layer.runs);
            }
        }
    }
    if (!byName.empty()) {
        figures.push_back(sum);
    }
    for (auto& [name, figure] : byName) {
        figure.share = fractionOf(figure.estimate.value, sum.estimate.value);
        if (!name.empty()) {
            figures.push_back(figure);
        }
    }
}

std::map<std::string, std::string> conditionsOf(const Catalog& catalog) {
    std::map<std::string, std::string> conditions;
    for (const auto& [condition, fact] : kConditionFacts) {
        conditions[condition] = printable(catalog.fact(kNone, fact));
    }
    std::set<std::string> models;
    for (const Gpu& gpu : catalog.gpus()) {
        models.insert(printable(gpu.name));
    }
    std::string& list = conditions["GPU model"];
    for (const std::string& model : models) {
        list += (list.empty() ? "" : ", ") + model;
    }
    return conditions;
}

}  // namespace

RunSummary summarise(std::string_view name, const Trace& trace, const Sharing& sharing,
                     std::span<const FrameSeries> frames) {
    const Catalog& catalog = trace.catalog();
    RunSummary run{
        .name = printable(name), .conditions = conditionsOf(catalog), .complete = catalog.complete()};
    const std::vector<InferenceRun> inferences = findInferences(trace, kAllTime);
    std::optional<Span> anySteady;
    for (ProcessId id = 0; id < catalog.processes().size(); ++id) {
        const Process& described = catalog.processes()[id];
        ProcessSummary process{described.name.empty() ? "process" : printable(described.name),
                               described.command, described.pid};
        std::optional<Span> steady;
        const auto add = [&](const Iterations& all) {
            addIterations(trace, all, process.figures);
            for (const Span span : all.spans) {
                widenHull(steady, span);
                widenHull(anySteady, span);
            }
        };
        for (const FrameSeries& series : frames) {
            if (series.process == id && !series.frames.empty()) {
                add(iterationsOf(series, sharing));
                if (series.origin == FrameSeries::Origin::LaunchPattern) {
                    process.patterns.push_back(series.name);
                }
            }
        }
        if (const auto logged = std::ranges::find(inferences, id, &InferenceRun::process);
            logged != inferences.end()) {
            add(iterationsOf(*logged));
        }
        addKernels(trace, sharing, id, steady.value_or(kAllTime), process.figures);
        addLayers(catalog, id, process.figures);
        if (!process.figures.empty()) {
            run.processes.push_back(std::move(process));
        }
    }
    std::ranges::stable_sort(run.processes, {}, &ProcessSummary::pid);
    run.chip = chipFigures(trace, anySteady.value_or(kAllTime));
    for (const Problem& problem : catalog.problems()) {
        run.droppedRecords += problem.kind == "dropped_records" ? problem.count : 0;
    }
    return run;
}

}  // namespace slicescope::compare
