// What findings cost, and that they agree with each other and with the tables.
#include <numeric>
#include <random>

#include "tests/analysis/report/program_test.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::within;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;

class Costs : public test::ProgramTest {
protected:
    Nanos totalCost() const {
        const std::vector<Nanos> costs = column<Nanos>("findings", "cost_ns");
        return std::reduce(costs.begin(), costs.end());
    }
};

TEST_F(Costs, ABlockingPageableCopyThatTheGpuWaitsForIsFound) {
    constexpr std::int64_t kBatch = 24'000'000;
    repeat(20, [&](int) {
        program.copy(TransferKind::HostToDevice, kBatch, MemoryKind::Pageable);
        program.synchronize();
        program.launchAll("layer", 30);
        program.readResult();
    });
    finish();
    ASSERT_THAT(findings(), ElementsAre("pageable_copy"));
    EXPECT_THAT(first("findings", "frame_ns"), within(0.02, 6 * kMs));
    EXPECT_THAT(first("findings", "fixed_frame_ns"), within(0.03, 4 * kMs));
    EXPECT_THAT(column("findings", "advice"), ElementsAre(HasSubstr("24 GB/s, as is usual")));
}

TEST_F(Costs, ReadingBackAFewPageableBytesIsAWaitAndNoFlaw) {
    repeat(50, [&](int) {
        program.launch("reduce", 50 * kUs);
        program.copy(TransferKind::DeviceToHost, 4, MemoryKind::Pageable);
        program.synchronize();
    });
    finish();
    EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Costs, CommunicationCostsOnlyWhatNoComputeHides) {
    repeat(10, [&](int) {
        program.onStream(7);
        program.launch("gemm", 3 * kMs);
        program.onStream(8);
        program.launch("ncclDevKernel_AllReduce_Sum_f32_RING_LL", 8 * kMs);
        program.synchronize();
    });
    finish();
    ASSERT_THAT(findings(), ElementsAre("exposed_communication"));
    EXPECT_THAT(first("findings", "cost_ns"), within(0.01, 50 * kMs));
}

TEST_F(Costs, AGapThatSpansSeveralRangesNamesEach) {
    repeat(20, [&](int) {
        program.inRange("prepare", [&] { program.work(2 * kMs); });
        program.launch("model", 3 * kMs);
        program.synchronize();
        program.inRange("publish", [&] { program.work(3 * kMs); });
    });
    finish();
    ASSERT_THAT(findings(), ElementsAre("host_late"));
    EXPECT_THAT(column("findings", "message")[0],
                AllOf(HasSubstr("19 times"), HasSubstr("up to 5.00 ms"),
                      HasSubstr("60% in the NVTX range \"publish\" and 40% in \"prepare\"")));
    EXPECT_THAT(column("gap_list", "range"), IsSupersetOf({"prepare", "publish"}));
}

TEST_F(Costs, LateWakeUpsCountWholeWhereTheFlagIsUnknown) {
    repeat(100, [&](int step) {
        program.launch("model", kMs);
        program.synchronize(step % 2 == 0 ? 60 * kUs : 240 * kUs);
    });
    finish();
    EXPECT_THAT(gap("sync_wakeup"), within(0.02, 15 * kMs));
}

TEST_F(Costs, AFreeInHipGetsTheAdviceForAFree) {
    repeat(20, [&](int) {
        program.launch("model", kMs);
        program.synchronize();
        program.call("hipFree", kMs);
    });
    finish();
    ASSERT_THAT(findings(), ElementsAre("implicit_sync"));
    EXPECT_THAT(column("findings", "advice")[0], HasSubstr("Allocate buffers once"));
}

TEST_F(Costs, OneLateHostIsChargedOnceForAllItsGpus) {
    for (Nanos at = 10 * kMs; at < 200 * kMs; at += 10 * kMs) {
        for (int gpu = 0; gpu < 4; ++gpu) {
            const Nanos start = at + 10 * kUs * gpu;
            scene.kernel(1, start + kUs, start + kMs, {.gpu = gpu, .launchedAt = start});
        }
    }
    finish();
    ASSERT_THAT(findings(), ElementsAre("host_late"));
    EXPECT_LE(totalCost(), first("processes", "steady_ns"));
    EXPECT_THAT(column("findings", "message")[0], HasSubstr("the worst of 4"));
}

TEST_F(Costs, UnderAnyRangeTheyAgreeWithTheTablesAndChangeSmoothly) {
    std::mt19937 random(1);
    repeat(40, [&](int) {
        program.call("cudaMalloc", kMs);
        program.copy(TransferKind::HostToDevice, 8'000'000, MemoryKind::Pageable);
        program.launchAll("layer", 10);
        program.synchronize();
        program.work(3 * kMs + static_cast<Nanos>(random() % kMs));
    });
    finish();
    std::optional<Nanos> before;
    for (Nanos end = 80 * kMs; end < 120 * kMs; end += 250 * kUs) {
        report = buildReport(analysis, {30 * kMs, end});
        ASSERT_EQ(findings().at(0), "host_late");
        const Nanos cost = first("findings", "cost_ns");
        const Nanos steady = first("processes", "steady_ns");
        const Nanos period = first("frames", "period_ns");
        EXPECT_EQ(steady, end - 30 * kMs);
        EXPECT_LE(totalCost(), steady);
        EXPECT_EQ(first("findings", "frame_ns"), period);
        EXPECT_THAT(first("findings", "fixed_frame_ns"),
                    within(0.08, scaled(period, 1 - fractionOf(cost, steady))));
        EXPECT_THAT(cost - before.value_or(cost), AllOf(testing::Ge(0), testing::Le(250 * kUs)));
        before = cost;
    }
}

TEST_F(Costs, NothingFoundNeverStandsAboveACause) {
    program.launch("first", 10 * kMs);
    program.synchronize();
    program.work(4 * kMs);
    program.launch("second", 10 * kMs);
    finish();
    ASSERT_THAT(findings(), IsEmpty());
    EXPECT_THAT(report.table("findings")->whyEmpty,
                AllOf(HasSubstr("with the host outside CUDA"), Not(HasSubstr("Nothing found"))));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
