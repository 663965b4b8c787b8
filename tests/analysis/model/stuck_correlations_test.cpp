#include "tests/analysis/report/program_test.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;

class StuckCorrelation : public test::ProgramTest {
protected:
    /// Under CUPTI 13.2, a stuck thread had timed calls at first, and untimed ones after further attaches.
    enum class Calls { Timed, Untimed, Missing };

    static constexpr std::uint32_t kStuck = 22249;
    static constexpr int kRounds = 40;
    static constexpr int kKernels = 3;

    /// Each millisecond, three kernels that all have one id.
    void addStuckThread(Calls calls, const char* function = "cudaLaunchKernel", bool hasNodes = false) {
        const ThreadId thread = catalog.threadOf(scene.process(1), 2);
        const StreamId stream = catalog.streamOf(scene.context(1), 13);
        const FunctionId launch = catalog.internFunction(
            function, catalog.intern(Stack{.location = catalog.intern(Location{.line = 7})}));
        repeat(kRounds * kKernels, [&](int index) {
            const int step = index % kKernels;
            const Nanos at = (1 + index / kKernels) * kMs + step * 10 * kUs;
            if (calls != Calls::Missing) {
                const Nanos start = calls == Calls::Timed ? at : 0;
                scene.sink().add(Call{start, start + 5 * kUs, thread, launch, kStuck});
            }
            const Launch shape{.name = catalog.intern("kernel" + std::to_string(step)),
                               .graphNode = hasNodes ? 1 + step : 0};
            scene.sink().add(Kernel{at + 6 * kUs, at + 9 * kUs, stream, catalog.intern(shape), kStuck});
        });
    }

    void expectUnlinkedAndStillTimed() {
        finish();
        EXPECT_EQ(problem("stuck_correlation"), kRounds * kKernels);
        EXPECT_EQ(problem("missing_gpu_records"), 0);
        EXPECT_EQ(first("frames", "period_ns"), kMs);
    }

    Catalog& catalog = scene.sink().catalog();
};

TEST_F(StuckCorrelation, IsToldByItsCalls) {
    addStuckThread(Calls::Timed);
    expectUnlinkedAndStillTimed();
}

TEST_F(StuckCorrelation, IsToldByCallsWithoutTimes) {
    addStuckThread(Calls::Untimed, "cudaGraphLaunch", true);
    expectUnlinkedAndStillTimed();
}

TEST_F(StuckCorrelation, IsToldByItsKernelsWhereThoseOfAGraphWouldNameTheirNodes) {
    catalog.setFact(scene.process(1), facts::kGraphNodes, true);
    addStuckThread(Calls::Missing);
    expectUnlinkedAndStillTimed();
}

TEST_F(StuckCorrelation, CostsOnlyItsOwnThreadTheLinksAndStacks) {
    addStuckThread(Calls::Timed);
    scene.kernel(1, 2 * kMs, 3 * kMs, {.launchedAt = kMs});
    const Trace trace = scene.finish();
    const GpuProcess& process = trace.gpuProcesses().at(0);
    EXPECT_EQ(std::ranges::count_if(process.kernels(),
                                    [&](const Kernel& kernel) { return process.callOf(kernel) != nullptr; }),
              1);
    for (const Call& call : trace.host(process.process()).calls()) {
        EXPECT_EQ(trace.catalog().stackOf(call.function), 0U);
    }
}

TEST_F(StuckCorrelation, IsNotOneGraphOfManyKernels) {
    catalog.setFact(scene.process(1), facts::kGraphNodes, true);
    addStuckThread(Calls::Missing, "", true);
    finish();
    EXPECT_EQ(problem("stuck_correlation"), 0);
}

TEST_F(StuckCorrelation, IsNotOneGraphWhoseNodesAreUnknown) {
    addStuckThread(Calls::Missing);
    finish();
    EXPECT_EQ(problem("stuck_correlation"), 0);
}

TEST_F(StuckCorrelation, IsNotTheDriversCallsWithinOneOfTheRuntime) {
    addStuckThread(Calls::Timed, "cuDeviceGetAttribute");
    finish();
    EXPECT_EQ(problem("stuck_correlation"), 0);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
