#include <benchmark/benchmark.h>

#include "analysis/features/registry.h"
#include "tests/support/simulator.h"

namespace slicescope {
namespace {

using test::kMs;
using test::kUs;

/// Every analysis and table, on three busy processes. The arguments are the number of events, and
/// whether there are switch records.
void wholeReport(benchmark::State& state) {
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
    Trace trace = scene.finish();
    for ([[maybe_unused]] auto iteration : state) {
        Analysis analysis = analyse(std::move(trace));
        const Report report = buildReport(analysis);
        state.counters["events"] = static_cast<double>(report.counts.kernels + report.counts.calls);
        trace = std::move(analysis.trace);
    }
}

BENCHMARK(wholeReport)
    ->ArgNames({"events", "records"})
    ->ArgsProduct({{100'000, 1'000'000, 10'000'000}, {0, 1}})
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace slicescope
