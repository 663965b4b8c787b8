#include "collector/recorder/recent_events.h"

#include <gmock/gmock.h>

#include <random>

#include "tests/support/collecting_sink.h"

namespace slicescope {
namespace {

TEST(RecentEvents, KeepsWhatAPlainFilterWouldAndLittleMore) {
    constexpr Nanos kStretch = 5000;
    std::mt19937 random(3);
    RecentEvents recent(kStretch);
    std::vector<Nanos> all;
    for (Nanos time = 1000; time < 200'000; time += 10) {
        // Events arrive late, and out of order.
        all.push_back(time - static_cast<Nanos>(random() % 900));
        recent.add(Kernel{all.back() - 5, all.back()});
        if (random() % 20 == 0) {
            recent.flush();
        }
        if (random() % 500 == 0) {
            RecentEvents::Snapshot snapshot = recent.snapshot();
            ASSERT_LT(snapshot.batches.size(), 60U);
            test::CollectingSink sink;
            snapshot.moveInto(sink);
            std::vector<Nanos> kept;
            std::ranges::transform(sink.kernels, std::back_inserter(kept), &Kernel::end);
            std::vector<Nanos> wanted = all;
            std::erase_if(wanted,
                          [from = std::ranges::max(all) - kStretch](Nanos end) { return end < from; });
            ASSERT_EQ(kept, wanted);
        }
    }
}

TEST(RecentEvents, SamplesDoNotPushOutTheLastWorkNorPileUp) {
    constexpr Nanos kMs = 1'000'000;
    RecentEvents recent(2 * kMs);
    recent.add(Kernel{kMs, 2 * kMs});
    for (Nanos time = 2 * kMs; time < 10'000 * kMs; time += 100 * kMs) {
        recent.add(Sample{time});
        recent.flush();
    }
    RecentEvents::Snapshot snapshot = recent.snapshot();
    EXPECT_LT(snapshot.batches.size(), 25U);
    test::CollectingSink sink;
    snapshot.moveInto(sink);
    EXPECT_EQ(sink.kernels.size(), 1U);
    EXPECT_EQ(sink.samples.size(), 11U);
}

TEST(RecentEvents, ASnapshotOutlivesItsSource) {
    test::CollectingSink sink;
    {
        RecentEvents recent(100);
        recent.catalog().intern("a name that is too long to be stored inside its string");
        recent.snapshot().moveInto(sink);
    }
    EXPECT_EQ(sink.catalog().intern("a name that is too long to be stored inside its string"), 1U);
}

}  // namespace
}  // namespace slicescope
