#include <benchmark/benchmark.h>

#include <chrono>
#include <thread>

#include "collector/store/store_writer.h"
#include "tests/support/files.h"

// The recorder's cost of keeping an event. Files go to $TMPDIR, so that any disk can be tried.
namespace slicescope {
namespace {

using Clock = std::chrono::steady_clock;

/// What a tenth of a second brings at a million events a second.
constexpr int kRowsPerCheckpoint = 100'000;

/// Kernels with their calls, an hour into a recording, named through the catalog as the recorder does.
class LaunchStorm {
public:
    explicit LaunchStorm(Catalog& catalog) : catalog_(catalog), process_(catalog.addProcess({1, "storm"})) {}

    std::pair<Call, Kernel> next() {
        ++correlation_;
        const std::uint32_t scattered = correlation_ * 2654435761U >> 16U;
        const Launch launch{.grid = {static_cast<int>(scattered % 200), 1, 1}};
        const StreamId stream = catalog_.streamOf(catalog_.contextOf(process_, 1), scattered % 8);
        now_ += 2000;
        return {Call{now_, now_ + 1500, catalog_.threadOf(process_, 4000 + scattered % 4), 0, correlation_},
                Kernel{now_ + 9000, now_ + 10'000 + scattered, stream, catalog_.intern(launch), correlation_,
                       scattered % 8}};
    }

    void feed(EventSink& sink, int rows) {
        for (int row = 0; row < rows; row += 2) {
            const auto [call, kernel] = next();
            sink.add(call);
            sink.add(kernel);
        }
    }

private:
    Catalog& catalog_;
    ProcessId process_;
    std::uint32_t correlation_ = 1U << 30U;
    Nanos now_ = 3'600'000'000'000;
};

/// The argument is the least time between checkpoints, in milliseconds.
void storeRows(benchmark::State& state) {
    const test::TempDir folder;
    const std::filesystem::path path = folder / "storm.sscope";
    StoreWriter writer(path);
    LaunchStorm storm(writer.catalog());
    writer.add(Call{1, 2});
    writer.flush();
    std::chrono::duration<double, std::milli> slowest{};
    std::uintmax_t largestLog = 0;
    for ([[maybe_unused]] auto round : state) {
        const Clock::time_point start = Clock::now();
        storm.feed(writer, kRowsPerCheckpoint);
        writer.flush();
        slowest = std::max<decltype(slowest)>(slowest, Clock::now() - start);
        largestLog = std::max(largestLog, std::filesystem::file_size(path.string() + "-wal"));
        std::this_thread::sleep_until(start + std::chrono::milliseconds(state.range(0)));
    }
    writer.finish();
    state.SetItemsProcessed(state.iterations() * kRowsPerCheckpoint);
    state.counters["slowest_ms"] = slowest.count();
    state.counters["log_MB"] = static_cast<double>(largestLog) / 1e6;
}
BENCHMARK(storeRows)->Arg(0)->Arg(100)->Iterations(100)->MeasureProcessCPUTime()->Unit(
    benchmark::kMillisecond);

void lookUpIds(benchmark::State& state) {
    Catalog catalog;
    LaunchStorm storm(catalog);
    for ([[maybe_unused]] auto round : state) {
        benchmark::DoNotOptimize(storm.next());
    }
    state.SetItemsProcessed(state.iterations() * 2);
}
BENCHMARK(lookUpIds);

}  // namespace
}  // namespace slicescope
