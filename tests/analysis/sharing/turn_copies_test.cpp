#include <gmock/gmock.h>

#include "analysis/features/sharing/sharing.h"
#include "analysis/features/sharing/usage.h"
#include "tests/support/matchers.h"
#include "tests/support/scene.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::Scene;
using test::within;

constexpr Nanos kRound = 2400 * kUs;
constexpr int kRounds = 50;

/// Process 1 is busy for the first 2 ms of each round, with short kernels. Process 2 has one kernel at first.
void addRounds(Scene& scene, bool records) {
    scene.kernel(2, 2 * kMs, 2100 * kUs);
    for (int round = 1; round <= kRounds + 1; ++round) {
        const Nanos start = round * kRound;
        for (Nanos at = start; at < start + 2 * kMs; at += 20 * kUs) {
            scene.kernel(1, at, at + 19 * kUs, {.launchedAt = kUs});
        }
        if (records) {
            scene.stay(1, start, start + 2 * kMs)
                .stay(2, start - 400 * kUs + (round > 1 ? 80 * kUs : 0), start - 80 * kUs);
        }
    }
}

Usage usageOfCopier(Scene& scene) {
    const Trace trace = scene.finish();
    return measureUsage(trace, analyseSharing(trace), kAllTime)[1];
}

TEST(TurnCopies, TheirWaitIsLostToTheRival) {
    for (const bool records : {true, false}) {
        Scene scene;
        addRounds(scene, records);
        for (int round = 1; round <= kRounds; ++round) {
            const Nanos start = round * kRound + 2100 * kUs;
            scene.copy(2, start, start + 2 * kUs, {.launchedAt = start - 1500 * kUs},
                       TransferKind::DeviceToDevice);
        }
        const Usage usage = usageOfCopier(scene);
        ASSERT_EQ(usage.waitedFor.size(), 1);
        EXPECT_THAT(usage.waitedFor.at(0).queued, within(0.03, kRounds * 1480 * kUs));
    }
}

TEST(TurnCopies, ACopyEngineWaitsForNobodysTurn) {
    for (const bool records : {true, false}) {
        Scene scene;
        addRounds(scene, records);
        // Each is held up for 0.5 ms, and starts at any point of the round.
        for (int round = 1; round <= kRounds; ++round) {
            const Nanos start = round * (kRound + kRound / kRounds);
            scene.copy(2, start, start + 300 * kUs, {.launchedAt = start - 500 * kUs},
                       TransferKind::HostToDevice, 1 << 22);
        }
        EXPECT_TRUE(usageOfCopier(scene).waitedFor.empty());
    }
}

TEST(TurnCopies, OneWaitCountsOnlyInAChannelOfKernels) {
    for (const std::uint32_t channel : {0U, 8U}) {
        Scene scene;
        addRounds(scene, false);
        Catalog& catalog = scene.sink().catalog();
        const StreamId stream = catalog.streamOf(scene.context(2), 7);
        const Nanos start = kRound + 2100 * kUs;
        constexpr std::uint32_t kCorrelation = 1'000'000;
        scene.sink().add(Kernel{kMs, 1100 * kUs, stream, 0, 0, 0});
        scene.sink().add(Call{start - kMs - kUs, start - kMs, catalog.threadOf(scene.process(2), 2),
                              catalog.internFunction("cudaMemsetAsync"), kCorrelation});
        scene.sink().add(
            Transfer{start, start + kUs, 4, 0, stream, kCorrelation, channel, TransferKind::Memset});
        EXPECT_EQ(usageOfCopier(scene).lost() > 900 * kUs, channel == 0);
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
