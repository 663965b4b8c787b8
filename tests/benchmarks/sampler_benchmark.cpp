// The processor time of one sampling instant. `core_percent` is what ten a second cost.

#include <benchmark/benchmark.h>

#include "collector/sources/chip/instruments.h"
#include "tests/collector/system/jetson_trees.h"

namespace slicescope {
namespace {

void readEveryGauge(benchmark::State& state, const std::string& root) {
    const Instruments instruments = findInstruments(root);
    int readings = 0;
    std::clock_t spent = 0;
    for ([[maybe_unused]] const auto iteration : state) {
        // At the real pace, since caches go cold in between, and drivers keep a reading for a while.
        const std::clock_t before = std::clock();
        usleep(100'000);
        const Nanos instant = monotonicNow();
        readings = 0;
        for (const Gauge& gauge : instruments.gauges) {
            readings += gauge.read && gauge.read(instant) ? 1 : 0;
        }
        spent += std::clock() - before;
    }
    state.counters["readings"] = readings;
    state.counters["core_percent"] = {1000.0 * static_cast<double>(spent) / CLOCKS_PER_SEC,
                                      benchmark::Counter::kAvgIterations};
}

void orinTree(benchmark::State& state) {
    test::FakeMachine machine;
    test::beOrin(machine, test::View::Root);
    std::filesystem::create_symlink("/proc/stat", machine.proc() / "stat");
    readEveryGauge(state, machine.root());
}

void thisMachine(benchmark::State& state) { readEveryGauge(state, ""); }

BENCHMARK(orinTree)->Iterations(30)->Unit(benchmark::kMicrosecond);
BENCHMARK(thisMachine)->Iterations(30)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace slicescope
