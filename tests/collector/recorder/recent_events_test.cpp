#include "collector/recorder/recent/recent_events.h"

#include <gmock/gmock.h>

#include <random>

#include "tests/support/collecting_sink.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using testing::ElementsAre;

constexpr std::size_t kAmple = 1 << 30;
constexpr Nanos kMs = 1'000'000;

/// So that events whose ids are all 0 refer to something.
void addOneOfEach(Catalog& catalog) {
    const ProcessId process = catalog.addProcess({1, "first"});
    catalog.streamOf(catalog.contextOf(process, 1), 1);
    catalog.threadOf(process, 1);
    catalog.intern(Launch{});
    catalog.addCounter({});
}

TEST(RecentEvents, KeepsWhatAPlainFilterWouldAndLittleMore) {
    constexpr Nanos kStretch = 5000;
    std::mt19937 random(3);
    RecentEvents recent(kStretch, kAmple);
    addOneOfEach(recent.catalog());
    std::vector<Nanos> all;
    for (Nanos time = 1000; time < 200'000; time += 10) {
        // Events arrive late, and out of order.
        all.push_back(time - static_cast<Nanos>(random() % 900));
        recent.add(Kernel{all.back() - 5, all.back()});
        if (random() % 20 == 0) {
            recent.flush();
        }
        if (random() % 500 == 0) {
            const RecentStretch snapshot = recent.snapshot();
            ASSERT_LT(snapshot.batches.size(), 60U);
            test::CollectingSink sink;
            snapshot.copyInto(sink);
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
    RecentEvents recent(2 * kMs, kAmple);
    addOneOfEach(recent.catalog());
    recent.add(Kernel{kMs, 2 * kMs});
    for (Nanos time = 2 * kMs; time < 10'000 * kMs; time += 100 * kMs) {
        recent.add(Sample{time});
        recent.flush();
    }
    const RecentStretch snapshot = recent.snapshot();
    EXPECT_LT(snapshot.batches.size(), 25U);
    test::CollectingSink sink;
    snapshot.copyInto(sink);
    EXPECT_EQ(sink.kernels.size(), 1U);
    EXPECT_EQ(sink.samples.size(), 11U);
}

TEST(RecentEvents, RemembersTheAdviceAndAttachesOfLiveAllocations) {
    using enum MemoryEvent::Kind;
    using Detail = MemoryEvent::Detail;
    RecentEvents recent(100, kAmple);
    addOneOfEach(recent.catalog());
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
    recent.snapshot().copyInto(sink);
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

/// Keeps one name from flush to flush, as a decoder does.
struct NameHolder final : IdHolder {
    explicit NameHolder(EventSink& sink) : IdHolder(sink), name(sink.catalog().intern("held")) {}
    void renumber(CatalogCopier& copier) override { copier.remap(name); }

    StringId name;
};

TEST(RecentEvents, ForgetsNamesAndOwnersAndEveryKeptEventStillReadsTheSame) {
    constexpr Nanos kStretch = 20'000;
    std::mt19937 random(5);
    RecentEvents recent(kStretch, kAmple);
    Catalog& catalog = recent.catalog();
    const NameHolder holder(recent);
    std::deque<std::pair<Nanos, std::string>> told;
    std::size_t mostBytes = 0;
    ProcessId process = kNone;
    for (Nanos time = 10; time < 1'000'000; time += 10) {
        const std::string number = std::to_string(time);
        if (time % 50'000 == 10) {
            if (process != kNone) {
                catalog.setFact(process, facts::kRecordingUntil, time);
            }
            process = catalog.addProcess({time, "program " + number});
            catalog.setFact(process, facts::kRecordingSince, time);
        }
        const auto tid = static_cast<std::int64_t>(random() % 4 == 0 ? time : 1);
        const std::string name = random() % 2 == 0 ? "usual" : "name " + number;
        const StackId stack = catalog.intern(Stack{0, catalog.intern(Location{catalog.intern(name)})});
        recent.add(
            Call{time, time + 5, catalog.threadOf(process, tid), catalog.internFunction("cuCall", stack)});
        told.emplace_back(time + 5,
                          catalog.processes()[process].name + "/" + std::to_string(tid) + "/" + name);
        if (random() % 50 == 0) {
            recent.flush();
            mostBytes = std::max(mostBytes, catalog.bytes());
        }
        if (random() % 9000 == 0) {
            std::erase_if(told, [&](const auto& entry) { return entry.first < time + 5 - kStretch; });
            test::CollectingSink sink;
            recent.snapshot().copyInto(sink);
            const Catalog& copy = sink.catalog();
            std::deque<std::pair<Nanos, std::string>> kept;
            for (const Call& call : sink.calls) {
                kept.emplace_back(call.end,
                                  copy.processes()[copy.processOf(call)].name + "/" +
                                      std::to_string(copy.threads()[call.thread].tid) + "/" +
                                      copy.text(copy.stacks().leafOf(copy.stackOf(call.function)).function));
            }
            ASSERT_EQ(kept, told);
            ASSERT_LE(copy.processes().size(), 2U);
            ASSERT_LT(copy.strings().size(), told.size());
        }
    }
    EXPECT_EQ(catalog.text(holder.name), "held");
    EXPECT_LT(mostBytes, 1'500'000U) << "all names together take 30 MB";
}

TEST(RecentEvents, KeepsTheNewestThatFitAndSaysSo) {
    RecentEvents recent(kSecond, 100'000);
    addOneOfEach(recent.catalog());
    for (Nanos time = 1; time <= 20'000; ++time) {
        recent.add(Kernel{time, time + 1});
        time % 100 == 0 ? recent.flush() : void();
    }
    test::CollectingSink sink;
    recent.snapshot().copyInto(sink);
    EXPECT_NEAR(static_cast<double>(sink.kernels.size() * sizeof(Kernel)), 100'000, 4000);
    EXPECT_EQ(sink.kernels.back().start, 20'000);
    EXPECT_THAT(sink.catalog().problems(), ElementsAre(testing::Field(&Problem::kind, "cut_short")));
}

TEST(RecentEvents, AStretchHasOnlyTheProcessesAndLossesOfItsOwnTime) {
    RecentEvents recent(100, kAmple);
    Catalog& catalog = recent.catalog();
    addOneOfEach(catalog);
    const auto problemsAt = [&](Nanos time) {
        recent.add(Kernel{time - 1, time});
        test::CollectingSink sink;
        recent.snapshot().copyInto(sink);
        std::string text =
            std::to_string(sink.catalog().processes().size()) + (sink.catalog().complete() ? " whole" : "");
        for (const Problem& problem : sink.catalog().problems()) {
            text += " " + problem.kind + ":" + std::to_string(problem.count);
        }
        return text;
    };
    const ProcessId gone = catalog.addProcess({2, "gone"});
    catalog.setFact(gone, facts::kRecordingSince, 1);
    recent.add(DeviceMemory{
        .time = 1, .address = 8, .bytes = 8, .process = gone, .kind = DeviceMemory::Kind::Allocation});
    catalog.addProblem({"dropped", 7, "", 0, true, true});
    EXPECT_EQ(problemsAt(10), "2 dropped:7");
    EXPECT_EQ(problemsAt(200), "2 whole");
    catalog.setFact(gone, facts::kRecordingUntil, 250);
    catalog.addProblem({"truncated", 1, "it ended", gone, true});
    catalog.addProblem({"dropped", 2, "", 0, true, true});
    EXPECT_EQ(problemsAt(260), "2 truncated:1 dropped:2");
    EXPECT_EQ(problemsAt(400), "1 whole");
}

TEST(RecentEvents, RemembersWhoIsOnTheGpu) {
    RecentEvents recent(100, kAmple);
    addOneOfEach(recent.catalog());
    recent.add(ContextSwitch{5, 0, true});
    recent.flush();
    recent.add(Kernel{990, 1000});
    test::CollectingSink sink;
    recent.snapshot().copyInto(sink);
    ASSERT_EQ(sink.switches.size(), 1U);
    EXPECT_EQ(sink.switches[0].time, 900);
    EXPECT_TRUE(sink.switches[0].entered);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
