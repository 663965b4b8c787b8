#include <benchmark/benchmark.h>

#include "analysis/features/registry.h"
#include "analysis/features/what_if/frame_picture.h"
#include "analysis/features/what_if/what_if_report.h"
#include "analysis/io/load/load_trace.h"
#include "tests/support/files.h"
#include "tests/support/simulator.h"

namespace slicescope {
namespace {

using test::kMs;
using test::kUs;

/// Three busy processes. The arguments are the number of events, and whether there are switch records.
Trace busyTrace(const benchmark::State& state) {
    const bool records = state.range(1) != 0;
    test::Machine machine;
    machine.programs = {
        {.kernels = {100 * kUs, 40 * kUs, 160 * kUs}, .burst = 90, .switchRecords = records, .nvtx = true},
        {.kernels = {8 * kUs, 20 * kUs, 60 * kUs, 5 * kUs}, .burst = 200, .switchRecords = records},
        {.kernels = {3 * kMs, 700 * kUs}, .burst = 4, .switchRecords = records}};
    constexpr Nanos kTimePerEvent = 31 * kUs;
    machine.duration = state.range(0) * kTimePerEvent;
    test::Scene scene;
    simulate(machine, 1, scene);
    return scene.finish();
}

/// Every analysis and table.
void wholeReport(benchmark::State& state) {
    const auto trace = std::make_shared<const Trace>(busyTrace(state));
    for ([[maybe_unused]] auto iteration : state) {
        const Analysis analysis = analyse(trace, {});
        const Report report = buildReport(analysis);
        state.counters["events"] = static_cast<double>(report.counts.kernels + report.counts.calls);
    }
}

/// A first prediction for each process, with the analyses that it needs.
void prediction(benchmark::State& state) {
    const auto trace = std::make_shared<const Trace>(busyTrace(state));
    for ([[maybe_unused]] auto iteration : state) {
        const Analysis analysis = analyse(trace, {});
        benchmark::DoNotOptimize(reportOnChange({analysis, kAllTime}, {.graph = true}));
    }
}

/// What one move of the window's slider computes, on one thread.
void slider(benchmark::State& state, const char* example) {
    const Analysis analysis = analyse(loadTrace(test::sourcePath("resources/examples") / example));
    const Scope scope(analysis, kAllTime);
    const ProcessId process = analysis.trace.processOf(0);
    const what_if::Change change{.kernels = {{"e", 0.5}}};
    for ([[maybe_unused]] auto iteration : state) {
        const what_if::Plan plan = what_if::planOf(scope, change, process);
        benchmark::DoNotOptimize(what_if::predictFor(scope, process, plan));
        benchmark::DoNotOptimize(what_if::pictureChange(scope, process, plan));
    }
}

BENCHMARK(prediction)
    ->ArgNames({"events", "records"})
    ->ArgsProduct({{10'000'000}, {0, 1}})
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(slider, shared, "train-beside-infer.sscope")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(slider, alone, "slow-loader.sscope")->Unit(benchmark::kMillisecond);
BENCHMARK(wholeReport)
    ->ArgNames({"events", "records"})
    ->ArgsProduct({{100'000, 1'000'000, 10'000'000}, {0, 1}})
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace slicescope
