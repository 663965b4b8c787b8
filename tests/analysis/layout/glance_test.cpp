// What the timeline shows when zoomed out.

#include <gmock/gmock.h>

#include <random>

#include "analysis/features/registry.h"
#include "analysis/table/terms.h"
#include "analysis/timeline/legend.h"
#include "analysis/timeline/running_time.h"
#include "tests/support/scene.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using testing::Contains;

double inkOf(const RowPicture& picture, int width) {
    double area = 0;
    for (const BusyColumn& column : picture.columns) {
        area += column.ink == Ink::Held ? 0 : column.extent.width() * (column.to - column.from);
    }
    for (const Box& box : picture.boxes) {
        area += box.ink == Ink::Held ? 0 : box.extent.width();
    }
    return area / width;
}

TEST(Glance, AStreamThatIsSeldomBusyLooksNearlyEmptyAndSoDoesTheGpu) {
    test::Scene scene;
    for (Nanos start = kMs; start < 1001 * kMs; start += 100 * kUs) {
        scene.kernel(1, start, start + 8 * kUs);
    }
    scene.stay(1, kMs, 1001 * kMs);
    const Analysis analysis = analyse(scene.finish());
    const Timeline timeline(analysis);
    int judged = 0;
    for (const TimelineRow& row : timeline.rows()) {
        if (row.isGpu() || row.style->noun == "stream row") {
            EXPECT_NEAR(inkOf(pictureOf(timeline, row, {analysis.trace.span(), 500}), 500), 0.08, 0.01)
                << row.label;
            ++judged;
        }
    }
    EXPECT_EQ(judged, 2);
}

TEST(Glance, RunningTimeIsThatOfAPlainCount) {
    std::mt19937 random(22);
    constexpr Nanos kLength = 4000;
    for (int round = 0; round < 20; ++round) {
        std::vector<Kernel> kernels;
        SpanSet held;
        std::vector<bool> runs(2 * kLength);
        for (Nanos start = 1; start < kLength; start += static_cast<Nanos>(random() % 40)) {
            kernels.push_back({start, start + static_cast<Nanos>(random() % (round % 2 == 0 ? 20 : 150))});
            std::fill(runs.begin() + start, runs.begin() + kernels.back().end, true);
        }
        for (Nanos start = 0; start < kLength; start += 100) {
            held.append({start, start + 1 + static_cast<Nanos>(random() % 99)});
        }
        const RunningTime running(kernels, held);
        Nanos plain = 0;
        for (Nanos time = 0; time < 2 * kLength; ++time) {
            ASSERT_EQ(running.before(time), plain) << round << " at " << time;
            plain += runs[time] && held.contains(time) ? 1 : 0;
        }
    }
}

TEST(Glance, PausedTimeIsMarkedAndTakesLittleRoom) {
    test::Scene scene;
    scene.kernel(1, kMs, 11 * kMs).kernel(1, 60'001 * kMs, 60'011 * kMs);
    EventSink& sink = scene.sink();
    sink.add(Overhead{.start = 11 * kMs,
                      .end = 60'001 * kMs,
                      .thread = sink.catalog().threadOf(scene.process(1), 1),
                      .name = sink.catalog().intern(kPausedName)});
    const Analysis analysis = analyse(scene.finish());
    const Folds folds = foldsOf(analysis.trace);
    const Viewport viewport{analysis.trace.span(), 1000, &folds};
    EXPECT_GT(viewport.xOf(11 * kMs), 450);
    EXPECT_LT(viewport.xOf(60'001 * kMs), 550);
    for (const int x : {100, 500, 900}) {
        EXPECT_NEAR(viewport.xOf(viewport.timeAt(x)), x, 1);
    }

    const Timeline timeline(analysis);
    const auto keyOf = [&](Span range) {
        Legend legend;
        for (const TimelineRow& row : timeline.rows()) {
            legend.add(row, pictureOf(timeline, row, {range, 1000, &folds}));
        }
        std::vector<std::string> labels;
        std::ranges::transform(legend.entries(), std::back_inserter(labels), &Legend::Entry::label);
        return labels;
    };
    EXPECT_THAT(keyOf(viewport.range), Contains("paused"));
    EXPECT_THAT(keyOf({2 * kMs, 3 * kMs}),
                testing::AllOf(Contains("on the GPU"), testing::Not(Contains("paused"))));
    for (const std::string& label : keyOf(viewport.range)) {
        EXPECT_NE(meaningOf(label), "") << label;
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
