#include <gmock/gmock.h>

#include "analysis/features/frames/frame_report.h"
#include "analysis/features/registry.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/table/chart.h"
#include "analysis/timeline/details.h"
#include "analysis/timeline/picking.h"
#include "analysis/timeline/row_picture.h"
#include "analysis/timeline/row_stack.h"
#include "analysis/timeline/search.h"
#include "tests/support/simulator.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::size_t rowOf(const Timeline& timeline, std::string_view noun, ProcessId process = 0) {
    const auto found = std::ranges::find_if(timeline.rows(), [&](const TimelineRow& row) {
        return row.style->noun == noun && (row.isGpu() || row.process == process);
    });
    return found - timeline.rows().begin();
}

RowPicture draw(const Timeline& timeline, std::string_view noun, const Viewport& viewport,
                ProcessId process = 0) {
    return pictureOf(timeline, timeline.rows().at(rowOf(timeline, noun, process)), viewport);
}

std::string fact(const Details& details, const std::string& label) {
    const auto found = std::ranges::find(details.facts, label, &Details::Fact::label);
    return found == details.facts.end() ? "" : found->value;
}

/// Process 1's kernel is switched out from 3 to 5 ms, while process 2 runs two streams at once.
class TwoProcesses : public testing::Test {
protected:
    static Analysis build() {
        test::Scene scene;
        scene.stay(1, kMs, 3 * kMs).stay(2, 3 * kMs, 5 * kMs).stay(1, 5 * kMs, 8 * kMs);
        scene.kernel(1, 2 * kMs, 7 * kMs, {.name = "void ns::conv<float>(int)", .launchedAt = 1500 * kUs});
        scene.kernel(2, 3 * kMs, 4 * kMs).kernel(2, 3500 * kUs, 5 * kMs, {.stream = 8});
        scene.range(1, kMs, 9 * kMs, "step").range(1, kMs, 2 * kMs, "forward").copy(1, 8 * kMs, 9 * kMs);
        return analyse(scene.finish());
    }

    const Analysis analysis = build();
    const Timeline timeline{analysis};
    /// 100 pixels to the millisecond.
    const Viewport viewport{{0, 10 * kMs}, 1000};
};

/// Lets a test replace a result of the analysis with one that no small scene gives.
template <class Result>
Result& planted(const Result& result) {
    return const_cast<Result&>(result);
}

TEST_F(TwoProcesses, EachHasItsRowsUnderTheGpus) {
    std::vector<std::string> labels;
    for (const TimelineRow& row : timeline.rows()) {
        labels.push_back(row.label.empty() ? row.note : row.label);
    }
    EXPECT_THAT(labels, ElementsAre("GPU 0: who ran", "app 1", "NVTX", "nested", "CUDA calls", "Gaps",
                                    "Stream 7", "Copies", "Critical path", "app 2", "Stream 7", "Stream 8"));
    EXPECT_EQ(timeline.rows().front().note, "measured");
    EXPECT_EQ(timeline.openingRange(), (Span{2 * kMs, 9 * kMs}));
}

TEST_F(TwoProcesses, StaysHaveTheirProcesssColour) {
    std::map<int, std::uint32_t> colourFrom;
    for (const Box& box : draw(timeline, "GPU", viewport).boxes) {
        colourFrom[box.extent.left] = box.colour;
    }
    EXPECT_THAT(colourFrom, ElementsAre(std::pair(100, 0U), std::pair(300, 1U), std::pair(500, 0U)));
}

TEST_F(TwoProcesses, APreemptedKernelIsHatchedAndMarkedInterleaved) {
    const RowPicture picture = draw(timeline, "stream row", viewport);
    ASSERT_EQ(picture.boxes.size(), 1U);
    EXPECT_EQ(picture.boxes[0].label, "conv");
    ASSERT_EQ(picture.switchedOut.size(), 1U);
    EXPECT_EQ(picture.switchedOut[0].extent, (Extent{300, 500}));
    EXPECT_THAT(picture.interleaved, ElementsAre(Extent{200, 700}));
    EXPECT_THAT(picture.concurrent, IsEmpty());
}

TEST_F(TwoProcesses, KernelsOfTwoStreamsAreMarkedConcurrent) {
    const RowPicture picture = draw(timeline, "stream row", viewport, 1);
    EXPECT_THAT(picture.concurrent, ElementsAre(Extent{300, 400}));
    EXPECT_THAT(picture.switchedOut, IsEmpty());
}

TEST_F(TwoProcesses, AKernelsDetailsSayForWhomItWaited) {
    const std::optional<Pick> pick = pickAt(timeline, rowOf(timeline, "stream row"), viewport, 400);
    ASSERT_TRUE(pick);
    const Details details = detailsOf(timeline, pick->event);
    EXPECT_EQ(details.fullName, "void ns::conv<float>(int)");
    EXPECT_EQ(fact(details, "Wall time"), "5.00 ms");
    EXPECT_EQ(fact(details, "On GPU"), "3.00 ms (measured)");
    EXPECT_EQ(fact(details, "Preempted"), "1 time");
    EXPECT_EQ(fact(details, "Waited for"), "app 2 (2.00 ms)");
    EXPECT_EQ(fact(details, "Issued by"), "cudaLaunchKernel");
    EXPECT_EQ(fact(details, "Queued"), "500 µs");
    EXPECT_EQ(fact(details, "SMs"), "16 of 16, 0.67 waves (derived)");
    EXPECT_EQ(fact(details, "Grid"), "64 × 1 × 1");
    EXPECT_EQ(pickLaunch(timeline, pick->event).value().row, rowOf(timeline, "call row"));
}

TEST_F(TwoProcesses, EveryRowsEventsCanBePickedAndDescribed) {
    for (std::size_t row = 0; row < timeline.rows().size(); ++row) {
        const Span first = timeline.rows()[row].strips.front().index.lane()[0];
        const std::optional<Pick> pick = pickAt(timeline, row, viewport, viewport.xOf(first.start) + 1);
        ASSERT_TRUE(pick) << row;
        EXPECT_EQ(pick->event.time(), first);
        EXPECT_THAT(tooltipOf(pick->event), testing::StartsWith(detailsOf(timeline, pick->event).title));
        EXPECT_FALSE(pickAt(timeline, row, viewport, 980));
    }
}

TEST_F(TwoProcesses, SteppingThroughStaysCrossesProcesses) {
    std::vector<Nanos> starts;
    std::optional<Pick> last;
    for (auto pick = pickAt(timeline, 0, viewport, 200); pick; pick = pickBeside(timeline, *pick, true)) {
        starts.push_back(pick->event.time().start);
        last = pick;
    }
    EXPECT_THAT(starts, ElementsAre(kMs, 3 * kMs, 5 * kMs));
    EXPECT_EQ(pickBeside(timeline, last.value(), false).value().event.time().start, 3 * kMs);
}

TEST_F(TwoProcesses, EvidenceLeadsToItsEvent) {
    EXPECT_EQ(pickEvidence(timeline, 0, {3 * kMs, 5 * kMs}).value().event.track->style().noun, "stream row");
    EXPECT_EQ(pickEvidence(timeline, 0, {8 * kMs, 9 * kMs}).value().event.track->style().noun, "copy row");
    EXPECT_FALSE(pickEvidence(timeline, 1, {8 * kMs, 9 * kMs}));
}

TEST_F(TwoProcesses, TheMatrixHasARowForEachThatWaited) {
    const Table matrix = waitMatrix(analysis.trace, *buildReport(analysis).table("waits"));
    ASSERT_EQ(matrix.rows.size(), 1U);
    EXPECT_EQ(matrix.columns.back().title, "for app 2");
    EXPECT_TRUE(matrix.rows[0].cells == (std::vector<Cell>{"app 1", 2 * kMs}));
    EXPECT_EQ(matrix.rows[0].evidence, (Span{3 * kMs, 5 * kMs}));
}

TEST(Timeline, UnrecordedAndGuessedStaysLookDifferent) {
    test::Scene scene;
    Analysis analysis = analyse(scene.kernel(1, kMs, 4 * kMs).finish());
    planted(sharingOf(analysis)).gpus[0].stays = {{kMs, 2 * kMs, 0, true}, {2 * kMs, 3 * kMs, kNone}};
    const Timeline timeline(analysis);
    const RowPicture picture = draw(timeline, "GPU", {{0, 4 * kMs}, 1000});
    EXPECT_EQ(timeline.rows().front().note, "inferred");
    ASSERT_EQ(picture.boxes.size(), 2U);
    EXPECT_EQ(picture.columns.at(0).ink, Ink::Uncertain);
    EXPECT_EQ(picture.boxes[1].colour, kNone);
    EXPECT_THAT(picture.boxes[1].label, HasSubstr("unrecorded"));
}

TEST(Timeline, AStayOfMpsClientsShowsEachOfThem) {
    test::Scene scene;
    Analysis analysis = analyse(scene.kernel(1, kMs, 4 * kMs).kernel(2, kMs, 4 * kMs).finish());
    planted(sharingOf(analysis)).gpuProcesses[1].group = 0;
    planted(sharingOf(analysis)).gpus[0].stays = {{kMs, 4 * kMs, 0}};
    const Timeline timeline(analysis);
    const RowPicture picture = draw(timeline, "GPU", {{0, 4 * kMs}, 1000});
    ASSERT_EQ(picture.columns.size(), 2U);
    EXPECT_EQ(picture.columns[1].colour, 1U);
    EXPECT_DOUBLE_EQ(picture.columns[1].from, 0.5);
    EXPECT_EQ(fact(detailsOf(timeline, pickNear(timeline, 0, kMs).value().event), "Together with"), "app 2");
}

TEST(Timeline, ZoomedOutARowShowsHowBusyItWasAndKeepsItsOneLongKernel) {
    test::Scene scene;
    for (Nanos time = kMs; time < 101 * kMs; time += 4 * kUs) {
        scene.kernel(1, time, time + kUs);
    }
    const Analysis analysis = analyse(scene.kernel(1, 101 * kMs, 111 * kMs, {"slow"}).finish());
    const RowPicture picture = draw(Timeline(analysis), "stream row", {{kMs, 201 * kMs}, 1000});
    EXPECT_NEAR(static_cast<double>(picture.columns.size()), 250, 1);
    EXPECT_DOUBLE_EQ(picture.columns[100].to, 0.25);
    ASSERT_EQ(picture.boxes.size(), 1U);
    EXPECT_EQ(picture.boxes[0].label, "slow");
}

TEST(Timeline, StaysAndHatchingFollowPixelsAndKeepTheirShares) {
    test::Scene scene;
    constexpr Nanos kEnd = 20'001 * kMs;
    for (Nanos time = kMs; time < kEnd; time += 4 * kMs) {
        scene.stay(1, time, time + kMs).stay(2, time + kMs, time + 4 * kMs);
    }
    const Analysis analysis = analyse(scene.kernel(1, kMs, kEnd - 3 * kMs).kernel(2, 2 * kMs, kEnd).finish());
    const Timeline timeline(analysis);
    const Viewport viewport{{0, 20'000 * kMs}, 200};

    const RowPicture stays = draw(timeline, "GPU", viewport);
    ASSERT_EQ(stays.columns.size(), 200U);
    EXPECT_DOUBLE_EQ(stays.columns[50].to, 0.25);
    EXPECT_DOUBLE_EQ(stays.columns[150].from, 0.25);
    EXPECT_DOUBLE_EQ(stays.columns[150].to, 1);
    const RowPicture kernels = draw(timeline, "stream row", viewport);
    ASSERT_EQ(kernels.switchedOut.size(), 100U);
    EXPECT_DOUBLE_EQ(kernels.switchedOut[50].from, 0.25);
}

TEST(Timeline, OneStreamNumberOnTwoGpusIsTwoRows) {
    test::Scene scene;
    const Analysis analysis = analyse(scene.kernel(1, kMs, 2 * kMs, {.stream = 17})
                                          .kernel(1, kMs, 2 * kMs, {.stream = 17, .gpu = 1})
                                          .finish());
    const Timeline timeline(analysis);
    const std::size_t first = rowOf(timeline, "stream row");
    EXPECT_EQ(timeline.gpuRows(), 2U);
    EXPECT_EQ(timeline.rows().at(first).note, "GPU 0");
    EXPECT_EQ(timeline.rows().at(first + 1).note, "GPU 1");
}

TEST(Timeline, OddNamesAreShownAndTooltipsStayShort) {
    for (const std::string& name :
         {std::string("_Zbroken"), std::string(), std::string(20'000, 'x'), std::string("\xff\x01")}) {
        test::Scene scene;
        const Analysis analysis = analyse(scene.kernel(1, kMs, 2 * kMs, {name}).finish());
        const Timeline timeline(analysis);
        const EventRef kernel = pickWork(timeline, {}).value().event;
        EXPECT_THAT(kernel.label(), testing::AllOf(testing::Not(IsEmpty()), testing::Not(HasSubstr("\x01"))));
        EXPECT_LT(tooltipOf(kernel).size(), 300U);
    }
}

TEST(RowStack, ManyStreamsDoNotBuryTheNextProcess) {
    test::Scene scene;
    for (int stream = 1; stream <= 200; ++stream) {
        scene.kernel(1, kMs, kMs + stream * kUs, {.stream = stream});
    }
    const Analysis analysis = analyse(scene.kernel(2, 2 * kMs, 3 * kMs).finish());
    const Timeline timeline(analysis);
    RowStack stack(timeline, 14);
    const std::size_t busiest = rowOf(timeline, "stream row");
    EXPECT_EQ(timeline.rows()[busiest].label, "Stream 200");
    EXPECT_LT(stack.height(), 300);
    EXPECT_THAT(stack.lines(),
                testing::Contains(testing::Field(&RowStack::Line::label, "196 more stream rows")));
    EXPECT_EQ(stack.lineOf(busiest + 100), nullptr);

    stack.unfoldToFill(10'000);
    EXPECT_NE(stack.lineOf(busiest + 100), nullptr);
    stack.unfoldToFill(1000);
    EXPECT_EQ(stack.lineOf(busiest + 100), nullptr);

    stack.toggle(timeline.groups()[0].heading);
    EXPECT_EQ(stack.lineOf(busiest), nullptr);
    stack.reveal(busiest + 100);
    const RowStack::Line* line = stack.lineOf(busiest + 100);
    ASSERT_NE(line, nullptr);
    EXPECT_EQ(stack.between(line->top, line->top + 1).data(), line);
}

TEST(Viewport, KeepsNanosecondsApartOnTheEpochsClock) {
    constexpr Nanos kEpoch = 1'712'345'678'901'234'567;
    const Viewport viewport{{kEpoch, kEpoch + 100}, 1000};
    EXPECT_EQ(viewport.xOf(kEpoch + 1), 10);
    EXPECT_EQ(viewport.timeAt(990), kEpoch + 99);
    EXPECT_LT(viewport.xOf(kEpoch + 3'600'000 * kMs), 1100);
    EXPECT_EQ(viewport.zoomed(200, 2), (Span{kEpoch + 10, kEpoch + 60}));
}

TEST(Viewport, StaysWithinItsBounds) {
    EXPECT_EQ(confined({-50, 50}, {0, 1000}), (Span{0, 100}));
    EXPECT_EQ(confined({900, 5000}, {0, 1000}), (Span{0, 1000}));
    EXPECT_EQ(confined({500, 500}, {0, 1000}), (Span{490, 510}));
    EXPECT_FALSE(confined({}, {}).empty());
}

TEST(Viewport, TicksAreRoundAndCountFromTheOrigin) {
    const auto labels = [](Span range) {
        std::vector<std::string> found;
        for (const Tick& tick : rulerTicks({{range.start + 7, range.end + 7}, 300}, 7, 90)) {
            found.push_back(tick.label);
        }
        return found;
    };
    EXPECT_THAT(labels({0, 60 * kMs}), ElementsAre("0 ms", "20 ms", "40 ms"));
    EXPECT_THAT(labels({2799 * kMs, 2814 * kMs}), ElementsAre("2.800 s", "2.805 s", "2.810 s"));
    EXPECT_THAT(labels({3'600'000 * kMs, 3'600'000 * kMs + 20}),
                ElementsAre("1:00:00.00000000", "1:00:00.00000001"));
    EXPECT_THAT(labels({0, 5'400'000 * kMs}), ElementsAre("0:00:00", "0:30:00", "1:00:00"));
}

TEST(Search, StepsThroughEveryMatchOnceEvenWhereTheyStartTogether) {
    test::Scene scene;
    for (int index = 0; index < 30; ++index) {
        scene.kernel(1 + index % 2, (1 + index / 4) * kMs, 20 * kMs, {index % 3 == 0 ? "Add" : "mul", index});
    }
    const Analysis analysis = analyse(scene.finish());
    const Timeline timeline(analysis);
    const NameFilter filter(timeline, "aD");
    std::optional<EventRef> at;
    std::optional<EventRef> overlap;
    for (std::int64_t step = 0; step < 30; ++step) {
        const Matches next = search(timeline, filter, at, 0, true);
        ASSERT_EQ(std::pair(next.place, next.count), std::pair(step % 10 + 1, std::int64_t{10}));
        ASSERT_TRUE(!at || search(timeline, filter, next.found, 0, false).found == at);
        at = next.found;
        ASSERT_EQ(at.value().label(), "Add");
        overlap = overlapBeside(timeline, overlap, 0, true).value();
    }
    EXPECT_FALSE(overlapBeside(timeline, overlap, 0, true));
}

TEST(Charts, TheHistogramPeaksAtTheSliceForEachProcess) {
    test::Scene scene;
    const test::Program program{.kernels = {200 * kUs}, .burst = 200, .switchRecords = true};
    simulate({.slice = 3 * kMs, .duration = 400 * kMs, .programs = {program, program}}, 1, scene);
    const Analysis analysis = analyse(scene.finish());
    const Chart chart = stayCharts(analysis, kAllTime).at(0);
    EXPECT_NEAR(chart.mark.value().value, 3, 0.1);
    EXPECT_THAT(chart.caption, HasSubstr("measured"));
    ASSERT_EQ(chart.series.size(), 2U);
    for (const ChartSeries& series : chart.series) {
        EXPECT_NEAR(std::ranges::max(series.points, {}, &ChartPoint::y).x, 3, chart.barWidth);
    }
    EXPECT_THAT(stayCharts(analysis, {-2, -1}).at(0).series, IsEmpty());
}

TEST(Charts, ALongSeriesIsReducedWithoutLosingItsSpike) {
    test::Scene scene;
    Analysis analysis = analyse(scene.kernel(1, kMs, 2 * kMs).finish(), {.deadlines = {{8 * kMs}}});
    planted(framesOf(analysis)) = {{0, "step"}};
    for (Nanos number = 0; number < 10'000; ++number) {
        const Nanos start = (1 + 10 * number) * kMs;
        planted(framesOf(analysis))[0].frames.push_back(
            {.start = start, .end = start + (number == 7777 ? 9 : 5) * kMs});
    }
    const Chart chart = latencyCharts(analysis, kAllTime, 100).at(0);
    const std::vector<ChartPoint>& points = chart.series.at(0).points;
    EXPECT_LE(points.size(), 100U);
    EXPECT_TRUE(std::ranges::is_sorted(points, {}, &ChartPoint::x));
    EXPECT_EQ(std::ranges::max(points, {}, &ChartPoint::y).evidence,
              spanOf(framesOf(analysis)[0].frames[7777]));
    EXPECT_DOUBLE_EQ(chart.series.at(1).points.at(0).y, 5);
    EXPECT_DOUBLE_EQ(chart.mark.value().value, 8);
    EXPECT_THAT(draw(Timeline(analysis), "frame row", {{0, 100'000 * kMs}, 1000}).late,
                ElementsAre(Extent{776, 778}));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
