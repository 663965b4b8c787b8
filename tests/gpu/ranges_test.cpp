// Ranges and device memory of PyTorch on a real GPU, against what PyTorch says of itself.

#include "tests/collector/attach/child.h"
#include "tests/gpu/on_gpu.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

class GpuModules : public OnGpu {
protected:
    void SetUp() override {
        if (runShell("python3 -m pip show torchvision").status != 0) {
            GTEST_SKIP() << "python3 lacks torchvision";
        }
    }

    std::string ask(const std::string& sql) const {
        const Outcome outcome =
            runShell(slicescope + " query --format csv " + shellWord(trace) + " " + shellWord(sql));
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return outcome.out.substr(outcome.out.find('\n') + 1);
    }
    Outcome record(const std::string& arguments, const std::string& variables = "") {
        Outcome outcome = capture("record", "-- env " + variables + " python3 " +
                                                shellWord(workload("modules.py")) + " " + arguments);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return outcome;
    }
    std::string ranking(const std::string& column) const {
        return ask("SELECT name FROM report_ranges WHERE name != 'frame' AND " + column + " > 0 ORDER BY " +
                   column + " DESC");
    }
    void expectThePeak(const std::string& told) const {
        const double truth = std::stod(told.substr(told.find("peak ") + 5));
        const double peak = std::stod(ask("SELECT sum(peak_bytes) FROM report_device_memory"));
        std::cout << "the peak is " << peak / truth << " of PyTorch's " << truth << " bytes\n";
        // cuBLAS takes 64 MiB for itself, which PyTorch does not count. After an attach nothing tells them
        // apart.
        const double others = fact("attached") == "yes"
                                  ? 64 << 20
                                  : std::stod(ask("SELECT total(peak_bytes) FROM report_device_memory WHERE "
                                                  "library != 'libc10_cuda.so'"));
        std::cout << "and " << (peak - others) / truth << " without other libraries\n";
        EXPECT_NEAR((peak - others) / truth, 1, 0.005);
    }
};

TEST_F(GpuModules, RankAlikeEagerlyAndAsAGraph) {
    expectThePeak(record("eager 20 512").out);
    const std::string eagerly = ranking("gpu_ns");
    EXPECT_EQ(std::ranges::count(eagerly, '\n'), 10);
    EXPECT_EQ(ask("SELECT count(*) FROM report_findings WHERE id = 'memory_growth'"), "0\n");
    expectThePeak(record("graph 20 512").out);
    EXPECT_EQ(ranking("graph_ns"), eagerly);
    EXPECT_EQ(ask("SELECT sum(iif(name = 'frame', -graph_ns, graph_ns)) FROM report_ranges"), "0\n");
}

TEST_F(GpuModules, KeepTheirNamesUnderTorchCompile) {
    record("compiled 20 32");
    EXPECT_THAT(ranking("graph_ns"),
                testing::AllOf(testing::HasSubstr("layer3"), testing::HasSubstr("layer4")));
}

class GpuAllocators : public GpuModules,
                      public testing::WithParamInterface<std::tuple<std::string, std::string>> {
protected:
    GpuAllocators() { tracer = std::get<0>(GetParam()); }

    const std::string setting = "PYTORCH_CUDA_ALLOC_CONF=" + std::get<1>(GetParam());
};

INSTANTIATE_TEST_SUITE_P(Tracers, GpuAllocators,
                         testing::Combine(testing::Values("cupti", "hooks"),
                                          testing::Values("backend:native", "backend:cudaMallocAsync",
                                                          "expandable_segments:True")));

TEST_P(GpuAllocators, ARecordingHasThePeakAndFindsALeak) {
    expectThePeak(record("leak 1500 16", setting).out);
    EXPECT_THAT(ask("SELECT message FROM report_findings WHERE id = 'memory_growth'"),

                testing::HasSubstr(setting.ends_with("Async") ? "remember" : "PyTorch's cache"));
}

TEST_P(GpuAllocators, AnAttachStartsFromWhatIsThere) {
    Child target({"/usr/bin/env", setting, "python3", workload("modules.py"), "eager", "0"});
    ASSERT_THAT(target.readLine(), testing::HasSubstr("ready"));
    const Outcome outcome = capture("attach", "--duration 500ms " + std::to_string(target.pid()));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(target.finish(), 0);
    expectThePeak(target.readLine());
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
