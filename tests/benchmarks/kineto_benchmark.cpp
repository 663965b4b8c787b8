#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <zlib.h>

#include <random>

#include "analysis/io/import/importers.h"
#include "analysis/model/trace_builder.h"
#include "tests/support/files.h"

// Reading a PyTorch profiler trace into a Trace. The file goes to $TMPDIR.
namespace slicescope {
namespace {

std::string micros(Nanos time) { return fmt::format("{}.{:03}", time / 1000, time % 1000); }

/// A training loop, laid out as the profiler does: an operator, a call, a kernel and two ends of an arrow for
/// each launch.
class TrainingLog {
public:
    std::string nextStep() {
        constexpr int kLaunches = 500;
        const Nanos start = now_;
        std::string text;
        for (int launch = 0; launch < kLaunches; ++launch) {
            text += nextLaunch(launch % 60);
        }
        return text + span("user_annotation", fmt::format("ProfilerStep#{}", correlation_ / kLaunches), false,
                           start, now_ - start, "");
    }

private:
    static std::string span(std::string_view category, std::string_view name, bool onGpu, Nanos start,
                            Nanos duration, std::string_view arguments) {
        return fmt::format(R"(
  {{
    "ph": "X", "cat": "{}", "name": "{}", "pid": {}, "tid": {},
    "ts": {}, "dur": {},
    "args": {{
      {}
    }}
  }},)",
                           category, name, onGpu ? 0 : 4242, onGpu ? 7 : 4242, micros(start),
                           micros(duration), arguments);
    }

    std::string arrow(char phase, Nanos time) const {
        return fmt::format(R"(
  {{
    "ph": "{}", "id": {}, "pid": 0, "tid": 7, "ts": {},
    "cat": "ac2g", "name": "ac2g", "bp": "e"
  }},)",
                           phase, correlation_, micros(time));
    }

    std::string nextLaunch(int layer) {
        const Nanos duration = 20'000 + static_cast<Nanos>(random_() % 9000);
        const Nanos start = std::exchange(now_, now_ + duration + 1500);
        const std::string ids = fmt::format(R"("External id": {0}, "correlation": {0})", ++correlation_);
        const std::string name = fmt::format(
            "void at::native::layer_kernel_{}<4, at::native::Functor<float>, std::array<char*, 3ul> >(int, "
            "at::native::Functor<float>, std::array<char*, 3ul>)",
            layer);
        const std::string shape = fmt::format(
            R"(, "queued": 0, "device": 0, "context": 1, "stream": 7, "registers per thread": 32, )"
            R"("shared memory": 0, "blocks per SM": 5.925926, "warps per SM": 23.703703, "grid": [{}, 1, 1], )"
            R"("block": [128, 1, 1], "est. achieved occupancy %": 25)",
            64 + layer);
        return span("cpu_op", "aten::add", false, start, 9000, R"("Sequence number": 5, "Ev Idx": 7)") +
               span("kernel", name, true, start + 8000, duration, ids + shape) + arrow('f', start + 8000) +
               span("cuda_runtime", "cudaLaunchKernel", false, start + 1000, duration / 5,
                    ids + R"(, "cbid": 211)") +
               arrow('s', start + 1000);
    }

    std::minstd_rand random_;
    Nanos now_ = 7'000'000'000'000'000;
    int correlation_ = 0;
};

/// Returns the size before gzip.
std::int64_t writeTrace(const std::filesystem::path& path, std::int64_t bytes, bool gzipped) {
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), gzipped ? "wb" : "wT"),
                                                          &gzclose);
    std::int64_t written = 0;
    const auto write = [&](const std::string& text) {
        if (gzwrite(file.get(), text.data(), static_cast<unsigned>(text.size())) <= 0) {
            throw Error("cannot write " + path.string() + ". Set TMPDIR to a disk with more room.");
        }
        written += std::ssize(text);
    };
    write(R"({"schemaVersion": 1, "baseTimeNanoseconds": 1790000000000000000, "traceEvents": [)");
    TrainingLog log;
    while (written < bytes) {
        write(log.nextStep());
    }
    write(R"({"name": "Record Window End", "ph": "i"}]})");
    return written;
}

void readKineto(benchmark::State& state) {
    const test::TempDir folder;
    const std::int64_t bytes = writeTrace(folder / "trace", state.range(0) * 1'000'000, state.range(1) != 0);
    for ([[maybe_unused]] auto round : state) {
        TraceBuilder builder;
        importKineto(folder / "trace", builder);
        state.counters["kernels"] = static_cast<double>(builder.finish().gpuProcess(0).kernels().size());
    }
    state.SetBytesProcessed(state.iterations() * bytes);
    // The peak is the process's, so the cases go from small to large.
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    state.counters["peak_MB"] = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}
BENCHMARK(readKineto)
    ->ArgNames({"MB", "gzip"})
    ->Args({220, 0})
    ->Args({220, 1})
    ->Args({2200, 0})
    ->Args({2200, 1})
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace slicescope
