#include "analysis/model/lod_index.h"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

namespace slicescope {
namespace {
namespace THIS_FILE {

using testing::ElementsAre;
using Indexes = std::vector<std::uint32_t>;

std::vector<Indexes> pack(std::span<const Span> spans) {
    LanePacker packer((SpanArray(spans)));
    for (std::uint32_t index = 0; index < spans.size(); ++index) {
        packer.add(index);
    }
    std::vector<Indexes> lanes;
    for (const Lane& lane : packer.finish()) {
        lanes.emplace_back();
        for (std::size_t position = 0; position < lane.size(); ++position) {
            lanes.back().push_back(lane.indexAt(position));
        }
    }
    return lanes;
}

TEST(Lanes, StackKernelsThatOverlapInOneStream) {
    EXPECT_THAT(pack(std::vector<Span>{{0, 10}, {8, 20}, {20, 30}}), ElementsAre(Indexes{0, 2}, Indexes{1}));
}

TEST(Lanes, AnInstantBetweenTwoKernelsNeedsNoLaneOfItsOwn) {
    EXPECT_THAT(pack(std::vector<Span>{{0, 5}, {5, 9}, {5, 5}}), ElementsAre(Indexes{0, 2, 1}));
}

TEST(Lanes, GiveNestedRangesTheirDepth) {
    EXPECT_THAT(pack(std::vector<Span>{{0, 100}, {0, 40}, {10, 20}, {50, 90}, {100, 120}}),
                ElementsAre(Indexes{0, 4}, Indexes{1, 3}, Indexes{2}));
}

class Seeded : public testing::TestWithParam<int> {
protected:
    Nanos below(Nanos limit) { return static_cast<Nanos>(random_() % limit); }

    /// Instants, short events and a few long ones, either side of time 0.
    std::vector<Span> randomLane(std::size_t count) {
        std::vector<Span> spans;
        for (Nanos time = -below(5000); spans.size() < count;
             time = spans.back().end + below(2) * below(60)) {
            spans.push_back({time, time + (below(50) == 0 ? below(3000) : below(20))});
        }
        return spans;
    }

private:
    std::mt19937_64 random_{static_cast<std::uint64_t>(GetParam())};
};

TEST_P(Seeded, LanesHoldEveryEventOnceAndAreAsFewAsCanBe) {
    std::vector<Span> spans;
    for (Nanos time = 0; spans.size() < 400; time += below(12)) {
        spans.push_back({time, time + 1 + below(80)});
    }
    std::ranges::sort(spans, {}, [](Span span) { return std::pair(span.start, -span.end); });
    std::size_t deepest = 0;
    for (const Span probe : spans) {
        deepest = std::max<std::size_t>(
            deepest, std::ranges::count_if(spans, [&](Span span) { return span.contains(probe.start); }));
    }
    const std::vector<Indexes> lanes = pack(spans);
    EXPECT_EQ(lanes.size(), deepest);
    Indexes all;
    for (const Indexes& lane : lanes) {
        all.insert(all.end(), lane.begin(), lane.end());
        for (std::size_t position = 1; position < lane.size(); ++position) {
            ASSERT_LE(spans[lane[position - 1]].end, spans[lane[position]].start);
        }
    }
    std::ranges::sort(all);
    Indexes expected(spans.size());
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(all, expected);
}

TEST_P(Seeded, SearchesAndSummariesMatchBruteForce) {
    for (const std::size_t count : {1, 15, 16, 17, 255, 256, 4096, 9001}) {
        const std::vector<Span> spans = randomLane(count);
        std::vector<LodIndex::Tags> tags(count);
        std::ranges::generate(tags, [&] { return below(300) == 0 ? 1 << below(8) : 0; });
        const LodIndex index(Lane{SpanArray(std::span(spans))}, tags);
        for (int trial = 0; trial < 40; ++trial) {
            const std::size_t first = trial == 0 ? 0 : below(std::ssize(spans));
            const std::size_t last =
                trial == 0 ? count : first + 1 + below(static_cast<Nanos>(count - first));
            LodIndex::Summary expected{last - first, 0, first};
            for (std::size_t at = first; at < last; ++at) {
                expected.busy += spans[at].length();
                expected.tags |= tags[at];
                expected.longest =
                    spans[at].length() > spans[expected.longest].length() ? at : expected.longest;
            }
            const LodIndex::Summary found = index.summarise(first, last);
            ASSERT_EQ(std::tie(found.count, found.busy, found.longest, found.tags),
                      std::tie(expected.count, expected.busy, expected.longest, expected.tags));

            const Nanos time = spans[first].start + below(2) * (below(40) - 20);
            ASSERT_EQ(index.firstStartingFrom(time),
                      std::ranges::count_if(spans, [&](Span span) { return span.start < time; }));
            ASSERT_EQ(index.firstReaching(time), std::ranges::count_if(spans, [&](Span span) {
                          return span.start < time && span.end <= time;
                      }));
        }
    }
}

TEST_P(Seeded, SamplesMatchBruteForce) {
    const std::vector<Span> spans = randomLane(3000);
    const LodIndex index((Lane{SpanArray(std::span(spans))}));
    for (const Nanos cell : {1, 7, 64, 1000, 50'000}) {
        const Nanos start = cellAround(spans[below(100)].start, cell).start;
        const Span range{start, start + 200 * cell};
        std::vector<Span> expectedLong;
        std::map<Nanos, Nanos> expectedBusy;
        for (const Span span : spans) {
            if (span.length() >= cell && !span.clippedTo(range).empty()) {
                expectedLong.push_back(span);
            }
            for (const Nanos edge : {cellAround(span.start, cell).start, cellAround(span.start, cell).end}) {
                if (span.length() < cell && range.contains(edge) && (edge <= span.start || edge < span.end)) {
                    expectedBusy[edge] += span.clippedTo({edge, edge + cell}).length();
                }
            }
        }
        std::vector<Span> foundLong;
        std::map<Nanos, Nanos> foundBusy;
        for (const LodIndex::Sample& sample : index.sample(range, cell)) {
            if (sample.isCell) {
                ASSERT_TRUE(foundBusy.emplace(sample.span.start, sample.busy).second);
            } else {
                foundLong.push_back(sample.span);
            }
        }
        EXPECT_EQ(foundLong, expectedLong) << cell;
        EXPECT_EQ(foundBusy, expectedBusy) << cell;
    }
}

TEST_P(Seeded, DenseCellsAreRightToWithinABlockAndKeepEveryLongEvent) {
    constexpr Nanos kCell = 20'000;
    std::vector<Span> spans;
    std::map<Nanos, std::int64_t> counts;
    std::int64_t longOnes = 0;
    for (Nanos time = 0; spans.size() < 60'000;
         time = spans.back().end + below(10) + (below(9000) == 0 ? 3 * kCell : 0)) {
        const bool isLong = below(9000) == 0;
        spans.push_back({time, time + (isLong ? 2 * kCell : 1 + below(20))});
        ++(isLong ? longOnes : counts[cellAround(time, kCell).start]);
    }
    const LodIndex index((Lane{SpanArray(std::span<const Span>(spans))}));
    for (const LodIndex::Sample& sample : index.sample({0, spans.back().end}, kCell)) {
        (sample.isCell ? counts[sample.span.start] : longOnes) -= static_cast<std::int64_t>(sample.count);
    }
    EXPECT_EQ(longOnes, 0);
    for (const auto& [start, error] : counts) {
        EXPECT_LE(std::abs(error), 17) << start;
    }
}

INSTANTIATE_TEST_SUITE_P(LodIndex, Seeded, testing::Range(1, 6));

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
