#include "analysis/features/compare/run_summary.h"

#include <numeric>
#include <set>

#include "analysis/features/chip/inferences.h"
#include "analysis/features/compare/typical_frame.h"
#include "analysis/features/frames/frame_report.h"
#include "analysis/features/ranges/layers.h"
#include "analysis/features/sharing/sharing_report.h"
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
    std::vector<double> periods;
    Pace pace;
    std::int64_t kernels = 0;
};

Iterations iterationsOf(const FrameSeries& series, const Sharing& sharing) {
    Iterations all{.name = series.name,
                   .onGpuIsInferred = sharing.of(series.gpuProcess).source != Source::Measured};
    for (const Frame& frame : series.steady()) {
        all.spans.push_back(spanOf(frame));
        all.latencies.push_back(static_cast<double>(frame.end - frame.start));
        all.onGpu.push_back(static_cast<double>(frame.onGpu));
        if (frame.period) {
            all.periods.push_back(static_cast<double>(*frame.period));
        }
    }
    all.pace = series.pace;
    all.kernels = series.origin == FrameSeries::Origin::LaunchPattern
                      ? series.frames[series.frames.size() / 2].kernels
                      : 0;
    return all;
}

Iterations iterationsOf(const InferenceRun& run) {
    Iterations all{"inference"};
    for (const Inference& inference : run.inferences) {
        if (!all.spans.empty()) {
            all.periods.push_back(static_cast<double>(inference.span.end - all.spans.back().end));
        }
        all.spans.push_back(inference.span);
        all.latencies.push_back(static_cast<double>(inference.latency()));
    }
    const std::span<const Span> whole(all.spans);
    all.pace = findPace({&whole, 1});
    return all;
}

void addIterations(const Trace& trace, const Iterations& all, std::vector<Figure>& figures) {
    const std::int64_t count = std::ssize(all.spans);
    const LoopTraits loop{all.pace.isPaced, all.pace.beat, !all.periods.empty(), all.kernels};
    const auto add = [&](Metric metric, const Estimate& estimate) {
        figures.push_back(
            {.metric = metric, .item = all.name, .estimate = estimate, .count = count, .loop = loop});
    };
    add(Metric::FrameMedian, estimateQuantile(all.latencies, 0.5));
    add(Metric::FrameP99, estimateQuantile(all.latencies, 0.99));
    if (loop.hasPeriod) {
        const Estimate period = estimateMean(all.periods);
        add(Metric::FramePeriod, period);
        if (loop.isPaced == true) {
            // A dropped frame lengthens a period by one beat, so the two scatter alike.
            const double share =
                fractionOf(all.pace.dropped.size(), all.pace.dropped.size() + all.spans.size());
            const auto error =
                period.error ? std::optional(1e6 * (1 - share) * *period.error / period.value) : std::nullopt;
            add(Metric::FrameDrops, {1e6 * share, error, period.blocks});
        }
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
    for (GpuProcessId id = 0; id < trace.gpuProcesses().size(); ++id) {
        if (trace.processOf(id) != process) {
            continue;
        }
        isInferred = isInferred || sharing.of(id).source != Source::Measured;
        SpanSet::Cursor held(sharing.of(id).held);
        for (const Kernel& kernel : startingIn(trace.gpuProcess(id).kernels(), steady)) {
            Times& times = byName[trace.launchOf(kernel).name];
            total += times.wall.emplace_back(static_cast<double>(kernel.end - kernel.start));
            times.onGpu.push_back(static_cast<double>(held.coverage(spanOf(kernel))));
        }
    }
    for (const auto& [name, times] : byName) {
        const std::string item = name == 0 ? "(unnamed)" : trace.printableText(name);
        const std::int64_t count = std::ssize(times.wall);
        const double share = fractionOf(std::accumulate(times.wall.begin(), times.wall.end(), 0.0), total);
        figures.push_back({Metric::KernelWall, item, estimateMean(times.wall), count, share});
        figures.push_back({Metric::KernelOnGpu, item, estimateMean(times.onGpu), count, share, isInferred});
    }
}

/// The time of all kernels in one period, so that kernels that are new, gone or launched more often count
/// too.
void addKernelTotals(const Trace& trace, const Sharing& sharing, const FrameSeries& main,
                     std::vector<Figure>& figures) {
    std::vector<double> wall;
    std::vector<double> onGpu;
    for (const Frame& frame : main.frames) {
        if (!frame.period) {
            continue;
        }
        std::pair<Nanos, Nanos> sums;
        for (GpuProcessId id = 0; id < trace.gpuProcesses().size(); ++id) {
            const Span period{frame.end - *frame.period, frame.end};
            SpanSet::Cursor held(sharing.of(id).held, period);
            for (const Kernel& kernel : startingIn(trace.gpuProcess(id).kernels(),
                                                   trace.processOf(id) == main.process ? period : Span{})) {
                sums.first += kernel.end - kernel.start;
                sums.second += held.coverage(spanOf(kernel).clippedTo(period));
            }
        }
        wall.push_back(static_cast<double>(sums.first));
        onGpu.push_back(static_cast<double>(sums.second));
    }
    if (!wall.empty()) {
        const bool isInferred = sharing.of(main.gpuProcess).source != Source::Measured;
        figures.push_back({Metric::KernelWall, "", estimateMean(wall), std::ssize(wall)});
        figures.push_back({Metric::KernelOnGpu, "", estimateMean(onGpu), std::ssize(wall), 1, isInferred});
    }
}

bool isOnGpuWithheld(const Trace& trace, const Sharing& sharing, ProcessId process) {
    for (GpuProcessId id = 0; id < trace.gpuProcesses().size(); ++id) {
        if (trace.processOf(id) == process && sharing.of(id).unproven > kMostUnproven) {
            return true;
        }
    }
    return false;
}

/// Layers slow down together, so their errors add up.
void addTo(Figure& sum, const Estimate& part, std::int64_t runs) {
    Estimate& whole = sum.estimate;
    whole.error = sum.count == 0              ? part.error
                  : whole.error && part.error ? std::optional(*whole.error + *part.error)
                                              : std::nullopt;
    whole.blocks = sum.count == 0 ? part.blocks : std::min(whole.blocks, part.blocks);
    whole.value += part.value;
    sum.count = std::max(sum.count, runs);
}

void addLayers(std::span<const LayerTimes> layers, ProcessId process, std::vector<Figure>& figures) {
    std::map<std::string, Figure> byName;
    Figure sum{Metric::LayerTime};
    for (const LayerTimes& layer : layers) {
        if (layer.process == process && layer.runs > 0 && (layer.isFromProfile || !layer.eachRun.empty())) {
            const std::vector<double> times(layer.eachRun.begin(), layer.eachRun.end());
            const Estimate mean =
                times.empty() ? Estimate{fractionOf(layer.total, layer.runs)} : estimateMean(times);
            addTo(byName.try_emplace(layer.name, Figure{Metric::LayerTime, printable(layer.name)})
                      .first->second,
                  mean, layer.runs);
            addTo(sum, mean, layer.runs);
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
        conditions[condition] = printable(catalog.fact(fact));
    }
    const bool isHooked =
        std::ranges::any_of(allIds<ProcessId>(catalog.processes().size()),
                            [&](ProcessId process) { return catalog.hasEstimatedTimes(process); });
    // Other tools take their kernel times from CUPTI too.
    conditions["tracer"] = isHooked ? "hooks" : "CUPTI";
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

bool isTimeOnGpu(const Figure& figure) {
    return figure.metric == Metric::FrameOnGpu || figure.metric == Metric::KernelOnGpu;
}

std::int64_t droppedRecordsOf(const Catalog& catalog) {
    std::int64_t dropped = 0;
    for (const Problem& problem : catalog.problems()) {
        dropped += problem.kind == "dropped_records" ? problem.count : 0;
    }
    return dropped;
}

}  // namespace

RunSummary summarise(std::string_view name, const Analysis& analysis) {
    const Trace& trace = analysis.trace;
    const Sharing& sharing = sharingOf(analysis);
    const std::span<const FrameSeries> frames = framesOf(analysis);
    const std::vector<LayerTimes> layers = findLayers(analysis, kAllTime);
    const Catalog& catalog = trace.catalog();
    RunSummary run{
        .name = printable(name), .conditions = conditionsOf(catalog), .complete = trace.complete()};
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
        const auto main = std::ranges::find(frames, id, &FrameSeries::process);
        if (main != frames.end()) {
            addKernelTotals(trace, sharing, *main, process.figures);
            process.typicalFrame = pictureTypicalFrame(analysis, *main);
        }
        addKernels(trace, sharing, id, steady.value_or(kAllTime), process.figures);
        if (isOnGpuWithheld(trace, sharing, id)) {
            std::erase_if(process.figures, isTimeOnGpu);
        }
        addLayers(layers, id, process.figures);
        if (!process.figures.empty()) {
            std::ranges::move(
                rangeAndCallFigures(analysis, id,
                                    main != frames.end() ? main->steady() : std::span<const Frame>()),
                std::back_inserter(process.figures));
            run.processes.push_back(std::move(process));
        }
    }
    std::ranges::stable_sort(run.processes, {}, &ProcessSummary::pid);
    if (!layers.empty()) {
        run.layersAreFromProfile = layers.front().isFromProfile;
    }
    run.chip = chipFigures(trace, anySteady.value_or(kAllTime));
    run.droppedRecords = droppedRecordsOf(catalog);
    return run;
}

}  // namespace slicescope::compare
