#include "collector/recorder/recent_events.h"

#include <gmock/gmock.h>

#include <random>

#include "tests/support/collecting_sink.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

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

TEST(RecentEvents, RemembersTheAdviceAndAttachesOfLiveAllocations) {
    using enum MemoryEvent::Kind;
    using Detail = MemoryEvent::Detail;
    RecentEvents recent(100);
    Nanos time = 0;
    const auto add = [&](MemoryEvent::Kind kind, Detail detail, std::uint64_t address) {
        time += 10;
        recent.add(MemoryEvent{
            .start = time, .end = time, .address = address, .amount = 0x100, .kind = kind, .detail = detail});
        recent.flush();
    };
    add(Allocation, Detail::Managed, 0x1000);
    add(Attach, Detail::AttachGlobal, 0x1000);
    add(Advice, Detail::SetReadMostly, 0x1000);
    add(Attach, Detail::AttachHost, 0x1000);
    add(Attach, Detail::AttachStream, 0x1080);
    add(Allocation, Detail::Managed, 0x2000);
    add(Advice, Detail::SetAccessedBy, 0x2000);
    add(Release, Detail::Managed, 0x2000);
    recent.add(Kernel{990, 1000});

    test::CollectingSink sink;
    recent.snapshot().moveInto(sink);
    std::vector<std::tuple<Nanos, MemoryEvent::Kind, Detail, std::uint64_t>> kept;
    kept.reserve(sink.memoryEvents.size());
    for (const MemoryEvent& event : sink.memoryEvents) {
        kept.emplace_back(event.start, event.kind, event.detail, event.address);
    }
    EXPECT_EQ(kept, (decltype(kept){{900, EarlierAllocation, Detail::Managed, 0x1000},
                                    {900, Advice, Detail::SetReadMostly, 0x1000},
                                    {900, Attach, Detail::AttachHost, 0x1000},
                                    {900, Attach, Detail::AttachStream, 0x1080}}));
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

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
