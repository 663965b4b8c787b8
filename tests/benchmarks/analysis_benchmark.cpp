#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "analysis/features/registry.h"
#include "analysis/features/what_if/frame_picture.h"
#include "analysis/features/what_if/what_if_report.h"
#include "analysis/io/load/load_trace.h"
#include "collector/store/store_writer.h"
#include "tests/support/files.h"
#include "tests/support/simulator.h"
#include "tests/support/writable_database.h"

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

void reportOn(benchmark::State& state, const std::vector<std::string>& files) {
    for ([[maybe_unused]] auto iteration : state) {
        const Analysis analysis = analyse(loadTrace(sourcesOf(files)));
        const Report report = buildReport(analysis);
        state.counters["events"] = static_cast<double>(report.counts.kernels + report.counts.calls);
    }
}

std::string written(const std::filesystem::path& path, const std::function<void(test::Scene&)>& fill) {
    StoreWriter writer(path);
    test::Scene scene(writer);
    fill(scene);
    writer.catalog().setComplete(true);
    writer.finish();
    return path;
}

// In these three, each file, stream or process brings the same work.

/// Copies of a real recording, each with a pid of its own.
void moreFiles(benchmark::State& state) {
    const test::TempDir folder;
    std::vector<std::string> files;
    for (std::int64_t run = 0; run < state.range(0); ++run) {
        files.push_back(folder / (std::to_string(run) + ".sscope"));
        std::filesystem::copy_file(test::sourcePath("resources/examples/modules.sscope"), files.back());
        test::writableDatabase(files.back()).execute(fmt::format("UPDATE processes SET pid = pid + {}", run));
    }
    reportOn(state, files);
}

/// Each round launches a kernel into every stream, and they all run at once.
void moreStreams(benchmark::State& state) {
    const test::TempDir folder;
    const auto streams = static_cast<int>(state.range(0));
    reportOn(state, {written(folder / "streams.sscope", [&](test::Scene& scene) {
                 for (int index = 0; index < 500 * streams; ++index) {
                     const Nanos start = kMs + index * (5 * kUs) + index / streams * (streams * (5 * kUs));
                     scene.kernel(1, start, start + streams * (4 * kUs),
                                  {"gemm", 10 + index % streams, 0, start - 3 * kUs});
                 }
             })});
}

/// The second argument says whether there are switch records.
void moreProcesses(benchmark::State& state) {
    const test::TempDir folder;
    const test::Program program{.kernels = {100 * kUs, 40 * kUs, 160 * kUs},
                                .burst = 90,
                                .switchRecords = state.range(1) != 0,
                                .nvtx = true};
    reportOn(state, {written(folder / "processes.sscope", [&](test::Scene& scene) {
                 simulate({.duration = state.range(0) * 500 * kMs,
                           .programs = std::vector(state.range(0), program)},
                          1, scene);
             })});
}

BENCHMARK(moreFiles)->Arg(10)->Arg(100)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(moreStreams)->Arg(20)->Arg(200)->Arg(2000)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(moreProcesses)
    ->ArgsProduct({{4, 10, 40, 100, 400}, {0, 1}})
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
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
