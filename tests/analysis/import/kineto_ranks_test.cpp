// What a PyTorch trace says beside its events: whose they are, and what the profiler warned of.

#include <fmt/format.h>

#include "tests/analysis/import/text_input.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::problemsOf;
using testing::ElementsAre;
using KinetoFile = test::TextInput;

/// Every rank has the same numbers, as on several machines.
std::string eventsOf(const std::string& label, int start) {
    return fmt::format(
        R"({{"ph": "M", "name": "process_name", "pid": "{0}100", "args": {{"name": "serve"}}}},
           {{"ph": "X", "cat": "Trace", "name": "PyTorch Profiler", "pid": "{0}Spans", "ts": 1, "dur": 9}},
           {{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": "{0}100", "tid": 100,
             "ts": {1}, "dur": 2, "args": {{"correlation": 1.0}}}},
           {{"ph": "X", "cat": "kernel", "name": "k", "pid": "{0}0", "tid": 7, "ts": 50, "dur": 9,
             "args": {{"context": 1, "stream": 7, "correlation": 1}}}})",
        label, start);
}

std::string traceOf(const std::string& events, const std::string& tail = "") {
    return R"({"traceEvents": [)" + events + R"(], "deviceProperties": [{"id": 0, "name": "A100"}])" + tail +
           "}";
}

TEST_F(KinetoFile, MergedRanksStayApart) {
    for (const auto& [first, second] :
         {std::pair("[TP00-DP01]", "[TP01-DP01]"), std::pair("rank0", "rank1")}) {
        const Trace trace = load(
            traceOf(eventsOf(std::string(first) + " ", 10) + "," + eventsOf(std::string(second) + " ", 20)));
        EXPECT_THAT(problemsOf(trace), testing::IsEmpty());
        ASSERT_EQ(trace.catalog().processes().size(), 2);
        const GpuProcess& gpuProcess = trace.gpuProcess(1);
        EXPECT_EQ(trace.processLabel(gpuProcess.process()), fmt::format("serve {} 100", second));
        EXPECT_EQ(trace.gpuLabel(gpuProcess.gpu()), "GPU 1 (A100)");
        EXPECT_EQ(gpuProcess.callOf(gpuProcess.kernels()[0])->start, 20'000);
    }
}

TEST_F(KinetoFile, TheProfilersWarningsArePassedOn) {
    const auto logging = [&](const std::string& log) { return load(traceOf(eventsOf("", 10), ", " + log)); };
    const Trace full = logging(
        R"("WARNING": ["WARNING:2025-03-01 12:00:00 7:7 CuptiActivityApi.cpp:9] Exceeded max GPU buffer count"])");
    ASSERT_THAT(problemsOf(full), ElementsAre("source_warning 1"));
    EXPECT_EQ(full.catalog().problems()[0].message,
              "The PyTorch profiler warned: Exceeded max GPU buffer count.");
    EXPECT_FALSE(full.catalog().complete());

    const Trace harmless = logging(R"("ERROR": ["odd", "odd"], "INFO": ["CUPTI stopped early? = 0"])");
    EXPECT_THAT(problemsOf(harmless), ElementsAre("source_warning 2"));
    EXPECT_TRUE(harmless.catalog().complete());
    EXPECT_FALSE(logging(R"("INFO": ["Record counts: CUPTI stopped early? = 1"])").catalog().complete());
}

TEST_F(KinetoFile, ManyWarningsAreCountedAndHideNoLoss) {
    std::string log = R"(, "WARNING": [)";
    for (int record = 0; record < 100; ++record) {
        log += fmt::format(R"("odd record {}", )", record);
    }
    const Trace trace = load(traceOf(eventsOf("", 10), log + R"("Dropped 5 records"])"));
    ASSERT_EQ(trace.catalog().problems().size(), 10);
    EXPECT_EQ(trace.catalog().problems()[8].count, 92);
    EXPECT_THAT(trace.catalog().problems()[9].message, testing::HasSubstr("Dropped 5"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
