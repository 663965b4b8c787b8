#include "tests/ui/window.h"

#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QMenu>
#include <QMimeData>
#include <QSettings>
#include <QSlider>
#include <QSplitter>
#include <QStatusBar>
#include <QTextDocumentFragment>
#include <QToolTip>
#include <future>
#include <numeric>

#include "analysis/features/memory/memory_report.h"
#include "analysis/features/registry.h"
#include "analysis/features/slow_frames/slow_frame_report.h"
#include "analysis/timeline/row_picture.h"
#include "tests/support/matchers.h"
#include "tests/support/simulator.h"
#include "tests/support/stream_program.h"
#include "ui/charts/change_picture.h"
#include "ui/charts/flame_canvas.h"
#include "ui/common/colours.h"
#include "ui/common/qt_text.h"
#include "ui/tables/table_view.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::preemption;
using test::waitUntilCancelled;
using test::Window;
using testing::HasSubstr;

void contention(test::Scene& scene) {
    const test::Program program{.kernels = {700 * kUs}, .burst = 12, .switchRecords = true, .nvtx = true};
    simulate({.duration = 400 * kMs, .programs = {program, program}}, 1, scene);
}

/// Two pages far apart migrate, while a DLA job runs and power rises. EMC load could not be read.
void memoryAndChip(test::Scene& scene) {
    using Kind = MemoryEvent::Kind;
    scene.kernel(1, 100 * kMs, 110 * kMs);
    EventSink& sink = scene.sink();
    sink.add(MemoryEvent{102 * kMs, 103 * kMs, 0x7000'0000'0000, 1 << 20, 0, 0, kNone, kNone, 0, 0,
                         Kind::MigrationToDevice, MemoryEvent::Detail::Coherence});
    sink.add(MemoryEvent{107 * kMs, 108 * kMs, 0x7F00'0000'0000, 1 << 20, 0, 0, kNone, kNone, 0, 0,
                         Kind::MigrationToHost});
    sink.add(Job{104 * kMs, 106 * kMs, 101 * kMs, 0, 0, sink.catalog().intern("DLA 1"), Job::Kind::Dla});
    sink.catalog().addCounter({Quantity::EmcLoad, "", "sysfs", "Only root may read it."});
    const CounterId power = sink.catalog().addCounter({Quantity::TotalPower, "VDD_IN", "sysfs"});
    sink.add(Sample{100 * kMs, 2'000'000, power});
    sink.add(Sample{110 * kMs, 8'000'000, power});
}

/// In each frame, stream 2's download stands behind stream 1's, and then the host works.
void stalls(test::Scene& scene) {
    test::StreamProgram program(scene, {.hasOneQueue = true});
    for (int frame = 0; frame < 4; ++frame) {
        const Nanos start = program.now();
        for (const int stream : {1, 2}) {
            program.launch(stream, stream == 1 ? 3 * kMs : kMs);
            program.copy(stream, TransferKind::DeviceToHost, kMs);
        }
        program.synchronize();
        program.work(2 * kMs);
        program.nameSince(start, "frame");
    }
}

TEST_F(Window, AGapIsDrawnInItsCausesColourAndSaysWhy) {
    open(stalls);
    const QPoint point = pointAt(7 * kMs, "gap row") + QPoint(0, 6);
    EXPECT_EQ(timeline().grab().toImage().pixelColor(point), gapColour(GapCause::HostLate));
    click(&timeline(), point);
    EXPECT_EQ(selected().length(), 2 * kMs);
    EXPECT_THAT(textOf("details"),
                testing::AllOf(HasSubstr("Late host"), HasSubstr("kernel step in stream 1")));

    press(Qt::Key_Escape);
    showTab("Waits");
    for (QAbstractButton* key :
         window.findChild<QWidget*>("gap_breakdown")->findChildren<QAbstractButton*>()) {
        if (key->text().startsWith("Late host")) {
            click(key);
        }
    }
    EXPECT_EQ(state().selected.value().event.track->style().noun, "gap row");
}

TEST_F(Window, ASelectedCopyPointsAtWhatHeldIt) {
    open(stalls);
    click(&timeline(), pointAt(5500 * kUs, "copy row"));
    EXPECT_THAT(textOf("details"),
                testing::AllOf(HasSubstr("Shared queue, for 2.99 ms"), HasSubstr("MiB in stream 1")));
    EXPECT_EQ(state().blocker.value().event.time().end / kUs, selected().start / kUs - 1);
    EXPECT_EQ(state().wait.value().end, selected().start);
    EXPECT_TRUE(state().launch);
}

TEST_F(Window, OpensOnTheGpusWorkWithTheAnswerInView) {
    open(preemption);
    EXPECT_THAT(textOf("summary"), HasSubstr("Time slicing"));
    click(window.findChild<QWidget*>("in_words"));
    EXPECT_THAT(textOf("answer"), HasSubstr("app 1 and app 2 took turns"));
    EXPECT_GT(view().start, 101 * kMs);
    EXPECT_TRUE(view().contains(102 * kMs) && view().contains(109 * kMs));
    EXPECT_FALSE(window.findChild<QLabel*>("warnings")->isVisible());
}

TEST_F(Window, PaintsKernelsInTheirProcesssColourAndHatchesWhatWasSwitchedOut) {
    open(preemption);
    const QImage image = timeline().grab().toImage();
    const auto coloursAround = [&](QPoint point) {
        std::set<QRgb> colours;
        for (int step = 0; step < 16; ++step) {
            colours.insert(image.pixel((point + QPoint(step, 0)) * image.devicePixelRatio()));
        }
        return colours;
    };
    EXPECT_THAT(coloursAround(pointAt(106 * kMs)), testing::ElementsAre(processColour(0).rgb()));
    EXPECT_THAT(coloursAround(pointAt(104 * kMs, "stream row", 1)),
                testing::ElementsAre(processColour(1).rgb()));
    EXPECT_GE(coloursAround(pointAt(104 * kMs)).size(), 2U);
}

TEST_F(Window, TheWheelZoomsAboutThePointerAndADragPans) {
    open(preemption);
    const Span before = view();
    const QPoint point = pointAt(104 * kMs);
    QWheelEvent wheel(point, point, {}, {0, 240}, Qt::NoButton, Qt::ControlModifier, Qt::NoScrollPhase,
                      false);
    QApplication::sendEvent(&timeline(), &wheel);
    EXPECT_LT(view().length(), before.length() / 2);
    EXPECT_NEAR(pointAt(104 * kMs).x(), point.x(), 2);

    drag(point, point - QPoint(100, 0), Qt::ShiftModifier);
    EXPECT_NEAR(pointAt(104 * kMs).x(), point.x() - 100, 2);
    EXPECT_FALSE(state().range);
}

TEST_F(Window, KeysZoomPanFitAndGoBack) {
    open(preemption);
    press(Qt::Key_W);
    const Span zoomed = view();
    EXPECT_LT(zoomed.length(), 6 * kMs);
    press(Qt::Key_A);
    EXPECT_LT(view().start, zoomed.start);
    press(Qt::Key_Right);
    EXPECT_EQ(view(), zoomed);
    press(Qt::Key_0);
    EXPECT_TRUE(view().contains(kMs));
    press(Qt::Key_Backspace);
    EXPECT_EQ(view(), zoomed);
}

TEST_F(Window, AClickShowsDetailsAndKeysStepOn) {
    open(preemption);
    click(&timeline(), pointAt(104 * kMs));
    EXPECT_THAT(textOf("details"), testing::AllOf(HasSubstr("conv"), HasSubstr("3.00 ms (measured)"),
                                                  HasSubstr("app 2 (2.00 ms)")));
    EXPECT_TRUE(state().launch);
    press(Qt::Key_Period);
    EXPECT_THAT(textOf("details"), HasSubstr("relu"));
    press(Qt::Key_F);
    EXPECT_LT(view().length(), 2 * kMs);
    press(Qt::Key_Escape);
    EXPECT_EQ(textOf("details"), "");
}

TEST_F(Window, NamesAreNeverReadAsMarkup) {
    open(preemption);
    const QPoint point = pointAt(104 * kMs, "NVTX row", 1);
    QHelpEvent hover(QEvent::ToolTip, point, timeline().mapToGlobal(point));
    QApplication::sendEvent(&timeline(), &hover);
    EXPECT_THAT(QTextDocumentFragment::fromHtml(QToolTip::text()).toPlainText().toStdString(),
                HasSubstr("<b>bold</b>"));
    click(&timeline(), point);
    EXPECT_THAT(textOf("details"), HasSubstr("bold"));
    for (const QLabel* label : window.page()->findChildren<QLabel*>()) {
        EXPECT_TRUE(label->isWindow() || label->text().isEmpty() || label->textFormat() == Qt::PlainText);
    }
}

TEST_F(Window, TablesFollowADraggedRange) {
    open(preemption);
    drag(pointAt(108 * kMs), pointAt(109 * kMs + 500 * kUs));
    EXPECT_THAT(column("kernels", 1), testing::ElementsAre("relu"));
    EXPECT_THAT(textOf("answer"), HasSubstr("in the selected 1.5"));
    showTab("Overlaps");
    EXPECT_THAT(textOf("tabs"), HasSubstr("No two kernels overlap"));
    timeline().setFocus();
    press(Qt::Key_Escape);
    EXPECT_EQ(column("kernels", 1).size(), 3U);
    EXPECT_EQ(column("overlaps", 1).size(), 1U);
}

TEST_F(Window, ATableSortsByValueJumpsAndCopies) {
    open(preemption);
    const QAbstractItemModelTester tester(table("kernels").model(),
                                          QAbstractItemModelTester::FailureReportingMode::Fatal);
    QHeaderView& header = *table("kernels").horizontalHeader();
    click(header.viewport(), {header.sectionViewportPosition(3) + 20, 5});
    EXPECT_THAT(column("kernels", 3), testing::ElementsAre("900 µs", "2.00 ms", "5.00 ms"));
    clickRow("kernels", 0);
    EXPECT_EQ(selected().start, 109 * kMs);
    EXPECT_LT(view().length(), 3 * kMs);
    press(Qt::Key_Down);
    press(Qt::Key_Return);
    EXPECT_EQ(selected().start, 103 * kMs);
    press(Qt::Key_C, Qt::ControlModifier);
    EXPECT_THAT(QApplication::clipboard()->text().toStdString(), HasSubstr("gemm\t1\t2.00 ms"));
}

TEST_F(Window, OverlapsAreListedOnDemandAndUnfoldTheirKernel) {
    open(preemption);
    const QPoint heading(40, pointAt(0, "heading").y());
    const std::size_t lines = state().stack.lines().size();
    click(&timeline(), heading);
    EXPECT_LT(state().stack.lines().size(), lines);
    EXPECT_THAT(column("overlaps", 0), testing::IsEmpty());
    showTab("Overlaps");
    clickRow("overlaps", 0);
    EXPECT_EQ(state().evidence, (Span{103 * kMs, 105 * kMs}));
    EXPECT_EQ(selected(), (Span{102 * kMs, 107 * kMs}));
    EXPECT_EQ(state().stack.lines().size(), lines);
}

TEST_F(Window, TheTimeSlicesTabGivesTheEstimateAndLeadsToAStay) {
    open(contention);
    showTab("Sharing");
    EXPECT_THAT(textOf("tabs"), HasSubstr("The time slice is 2.00 ms"));
    EXPECT_THAT(column("wait_matrix", 0), testing::ElementsAre("app 1", "app 2"));
    auto* plot = window.findChild<QWidget*>("stays");
    click(plot, {plot->width() - 15, plot->height() / 2});
    EXPECT_THAT(state().evidence.value().length(), test::within(0.05, 2 * kMs));
}

TEST_F(Window, AClickOnAFindingShowsItsEvidence) {
    open(contention);
    const Report report = buildReport(state().timeline.analysis());
    const Span evidence = report.table("findings")->rows.at(0).evidence.value();
    EXPECT_THAT(textOf("answer"),
                testing::AllOf(HasSubstr("Time slicing\n"), testing::Not(HasSubstr("Taking turns"))));
    click(window.findChild<QAbstractButton*>("finding"));
    EXPECT_THAT(textOf("answer"), HasSubstr("Taking turns"));
    EXPECT_EQ(evidence.clippedTo(view()), evidence);
    EXPECT_LT(view().length(), 3 * evidence.length());
}

TEST_F(Window, AClickOnTinyCopiesSelectsTheLastOfTheirRun) {
    open([](test::Scene& scene) {
        for (Nanos copy = 0; copy < 32; ++copy) {
            scene.copy(1, kMs + copy * 5 * kUs, kMs + copy * 5 * kUs + 2 * kUs,
                       {.launchedAt = 960 * kUs + copy * kUs});
        }
        scene.kernel(1, 900 * kUs, 901 * kUs).kernel(1, 1200 * kUs, 1202 * kUs);
    });
    ASSERT_THAT(textOf("answer"), HasSubstr("Tiny copies\n"));
    click(window.findChild<QAbstractButton*>("finding"));
    EXPECT_EQ(selected(), (Span{1155 * kUs, 1157 * kUs}));
    EXPECT_THAT(textOf("details"), HasSubstr("host to device"));
}

TEST_F(Window, TheFilterTheAdviceAndACountersScaleFitTheirPlaces) {
    open([](test::Scene& scene) {
        test::StreamProgram program(scene, {.scheduling = Scheduling::Blocking, .wakeUp = 360 * kUs});
        for (int sync = 0; sync < 30; ++sync) {
            program.launch(1, 3 * kMs);
            program.synchronize();
        }
        const CounterId clock = scene.sink().catalog().addCounter({Quantity::EmcClock, "GPU 0", "NVML"});
        scene.sink().add(Sample{program.now(), 3'201'000'000, clock});
    });
    const auto* tabs = window.findChild<QWidget*>("tabs");
    const auto* filter = window.findChild<QWidget*>("table_filter");
    EXPECT_LT(filter->mapTo(tabs, filter->rect().topRight()).x(), tabs->width());
    click(window.findChild<QAbstractButton*>("finding"));
    EXPECT_THAT(textOf("answer"), HasSubstr("cudaSetDeviceFlags(\u200BcudaDeviceScheduleSpin)"));
    EXPECT_GT(state().rows.left(),
              timeline().fontMetrics().horizontalAdvance("GPU 0 memory clock0–4,000 MHz") + 36);
}

TEST_F(Window, AClickOnTheLatencyChartSelectsAFrame) {
    open(contention);
    showTab("Frames");
    EXPECT_EQ(column("frames", 0).size(), 2U);
    click(window.findChild<QWidget*>("latencies"));
    EXPECT_EQ(state().selected.value().event.track->style().noun, "frame row");
    EXPECT_THAT(textOf("details"), HasSubstr("(estimated)"));
    showTab("SM footprint");
    EXPECT_THAT(textOf("tabs"), HasSubstr("Derived"));
}

TEST_F(Window, ASlowFrameLeadsFromItsCauseToItsParts) {
    openExample("slow-loader");
    showTab("Frames");
    ASSERT_EQ(table("slow_causes").model()->rowCount(), 1);
    const Analysis& analysis = state().timeline.analysis();
    const Span slow = slowFramesOf({analysis, kAllTime}).explained.at(0).span();
    click(&timeline(), pointAt(slow.end - slow.length() / 10, "frame row", analysis.trace.processOf(0)));
    EXPECT_THAT(textOf("details"), testing::AllOf(HasSubstr("Over the usual"),
                                                  HasSubstr("in load_batch (loader.py), at line 19")));
}

TEST_F(Window, LostDataShowsAsABanner) {
    open([](test::Scene& scene) { scene.kernel(1, kMs, 2 * kMs).kernel(1, 0, 0); });
    const auto* banner = window.findChild<QLabel*>("warnings");
    EXPECT_TRUE(banner->isVisible());
    EXPECT_THAT(banner->text().toStdString(), HasSubstr("without a usable time"));
}

TEST_F(Window, ATraceWithNoEventsSaysSo) {
    open([](test::Scene& scene) { scene.process(1); });
    press(Qt::Key_W);
    drag(state().rows.center(), state().rows.center() + QPoint(50, 0));
    EXPECT_THAT(textOf("answer"), HasSubstr("holds no kernel"));
}

TEST_F(Window, ABadFileGetsItsLineAndTheOpenTraceStays) {
    open(preemption);
    window.open({folder / "missing.sscope"});
    window.waitUntilSettled();
    EXPECT_THAT(window.failure().toStdString(), HasSubstr("missing.sscope"));
    EXPECT_EQ(column("kernels", 1).size(), 3U);
}

TEST_F(Window, ADroppedFileReplacesTheOpenOne) {
    open(contention);
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(qt(write("dropped.sscope", preemption).string()))});
    QDragEnterEvent enter({50, 50}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(&window, &enter);
    QDropEvent drop({50, 50}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(&window, &drop);
    window.waitUntilSettled();
    EXPECT_THAT(column("kernels", 1), testing::Contains("conv"));
    press(Qt::Key_0);
    EXPECT_TRUE(view().contains(kMs));
}

TEST_F(Window, ShowsUnifiedMemoryInARowATableAndAChart) {
    open(memoryAndChip);
    click(&timeline(), pointAt(102 * kMs + 500 * kUs, "memory row"));
    EXPECT_THAT(textOf("details"), testing::AllOf(HasSubstr("coherence"), HasSubstr("0x700000000000")));
    showTab("Memory");
    EXPECT_TRUE(table("migrations").isVisible());
    QWidget* chart = window.findChild<QWidget*>("addresses");
    click(chart, {chart->width() - 15, chart->height() / 2});
    EXPECT_EQ(selected(), (Span{107 * kMs, 108 * kMs}));

    const std::vector<Chart> charts = addressCharts(state().timeline.analysis(), kAllTime);
    EXPECT_EQ(charts.at(0).series.at(1).points.at(0).y, 1) << "the gap between the two is closed";
}

TEST_F(Window, ShowsTheChipsJobsAndCountersAndWhatIsUnavailable) {
    open(memoryAndChip);
    click(&timeline(), pointAt(105 * kMs, "job row", kNone));
    EXPECT_THAT(textOf("details"), testing::AllOf(HasSubstr("DLA 1"), HasSubstr("3.00 ms")));
    click(&timeline(), pointAt(101 * kMs, "counter", kNone));
    EXPECT_THAT(textOf("details"), HasSubstr("2.00 W"));
    press(Qt::Key_Period);
    EXPECT_THAT(textOf("details"), HasSubstr("8.00 W"));

    const std::vector<TimelineRow>& rows = state().timeline.rows();
    const RowPicture power = pictureOf(state().timeline, rows[rows.size() - 2], state().viewport);
    EXPECT_NEAR(power.columns.at(power.columns.size() / 2).to, 5.0 / 9.5, 0.02);
    const RowPicture missing = pictureOf(state().timeline, rows.back(), state().viewport);
    EXPECT_TRUE(missing.columns.empty());
    EXPECT_EQ(missing.remark, "Unavailable. Only root may read it.");
    showTab("Chip");
    EXPECT_THAT(column("counters", 0), testing::Contains(HasSubstr("VDD_IN")));
}

TEST_F(Window, ACounterWhoseReadingsWereCutAwayIsNotCalledUnavailable) {
    open([](test::Scene& scene) {
        scene.kernel(1, 100 * kMs, 110 * kMs);
        scene.sink().catalog().addCounter({Quantity::TotalPower, "VDD_IN", "sysfs"});
    });
    EXPECT_EQ(pictureOf(state().timeline, state().timeline.rows().back(), state().viewport).remark,
              "This trace has no reading of it.");
}

TEST_F(Window, ComparesTheOpenTraceWithAnotherRun) {
    const auto steady = [](Nanos kernel) {
        return [kernel](test::Scene& scene) {
            simulate({.duration = 400 * kMs, .programs = {{.kernels = {kernel}, .burst = 4, .nvtx = true}}},
                     1, scene);
        };
    };
    open(steady(500 * kUs));
    window.compareWith({write("slower.sscope", steady(1000 * kUs))});
    window.waitUntilSettled();
    EXPECT_THAT(textOf("comparison"), HasSubstr("slower.sscope"));
    EXPECT_FALSE(column("compared_frames", 0).empty());
    const FramePictures pictures =
        static_cast<ChangePicture*>(window.comparison()->findChild<QWidget*>("change_picture"))
            ->pictures()
            .value();
    EXPECT_THAT(pictures.after.latency, test::within(0.05, 2 * pictures.before.latency));
    EXPECT_EQ(std::ranges::count(pictures.after.boxes, FramePicture::Tone::Worse, &FramePicture::Box::tone),
              4);
    window.compareWith({folder / "missing.sscope"});
    window.waitUntilSettled();
    EXPECT_THAT(window.failure().toStdString(), HasSubstr("missing.sscope"));
}

TEST_F(Window, ASlowLoadDoesNotHoldUpTheNext) {
    std::promise<void> started;
    std::promise<void> release;
    beforeLoading = [&, gate = release.get_future().share()](const std::filesystem::path& file) {
        if (file.filename() == "slow.sscope") {
            started.set_value();
            gate.wait();
        }
    };
    window.open({write("slow.sscope", contention)});
    started.get_future().wait();
    open(preemption);
    EXPECT_THAT(window.windowTitle().toStdString(), HasSubstr("trace.sscope"));
    release.set_value();
}

TEST_F(Window, ALoadShowsItsStageAndCanBeCancelled) {
    open(preemption);
    std::promise<void> started;
    std::promise<void> stopped;
    beforeLoading = [&](const std::filesystem::path&) {
        reportProgress("Reading kernels", 1, 4);
        started.set_value();
        waitUntilCancelled();
        stopped.set_value();
        checkCancelled();
    };
    window.open({write("slow.sscope", contention)});
    started.get_future().wait();
    EXPECT_TRUE(QTest::qWaitFor(
        [&] { return textOf("loading") == "Opening slow.sscope: reading kernels…\n"; }, 60'000));
    click(window.findChild<QWidget*>("loading")->findChild<QAbstractButton*>());
    stopped.get_future().wait();
    EXPECT_EQ(textOf("loading"), "");
    EXPECT_TRUE(window.failure().isEmpty());
    EXPECT_THAT(window.windowTitle().toStdString(), HasSubstr("trace.sscope"));
}

TEST_F(Window, TheWelcomePageLeadsBackToARecentTraceAndFilesCanBeAdded) {
    open(preemption);
    window.add({write("more.sscope", stalls)});
    window.waitUntilSettled();
    EXPECT_EQ(column("kernels", 1).size(), 4U);
    press(Qt::Key_W, Qt::ControlModifier);
    ASSERT_EQ(window.page(), nullptr);
    EXPECT_THAT(textOf("welcome"),
                testing::AllOf(HasSubstr("Record…"), HasSubstr("trace.sscope, more.sscope")));
    for (QAbstractButton* card : window.findChild<QWidget*>("welcome")->findChildren<QAbstractButton*>()) {
        if (card->isVisible() && card->accessibleName() == "trace.sscope") {
            card->setFocus();
            break;
        }
    }
    press(Qt::Key_Return);
    EXPECT_EQ(column("kernels", 1).size(), 3U);
}

TEST_F(Window, TheSearchCountsItsMatchesAndStepsRoundThem) {
    open(stalls);
    const QLabel& count = *window.findChild<QLabel*>("matches");
    press(Qt::Key_F, Qt::ControlModifier);
    type("DeviceSYNC");
    EXPECT_EQ(count.text(), "4 matches");
    EXPECT_NE(timeline().grab().toImage().pixelColor(pointAt(2 * kMs) + QPoint(0, 5)), processColour(0));
    press(Qt::Key_Return);
    press(Qt::Key_F3);
    EXPECT_EQ(count.text(), "2 of 4");
    EXPECT_THAT(textOf("details"), HasSubstr("cudaDeviceSynchronize"));
    press(Qt::Key_Return, Qt::ShiftModifier);
    press(Qt::Key_Return, Qt::ShiftModifier);
    EXPECT_EQ(count.text(), "4 of 4");
    type("x");
    EXPECT_EQ(count.text(), "No match");
    press(Qt::Key_Escape);
    EXPECT_TRUE(count.text().isEmpty() && timeline().hasFocus() && state().selected);
}

TEST_F(Window, TheKeysAloneSelectStepToOverlapsAndChooseARange) {
    open(preemption);
    press(Qt::Key_O);
    EXPECT_EQ(selected().start, 102 * kMs);
    press(Qt::Key_O);
    EXPECT_EQ(selected().start, 103 * kMs);
    press(Qt::Key_O, Qt::ShiftModifier);
    EXPECT_EQ(selected().start, 102 * kMs);
    EXPECT_EQ(table("kernels").currentIndex().siblingAtColumn(1).data(), "conv");
    press(Qt::Key_R);
    EXPECT_EQ(state().range, selected());
    press(Qt::Key_Up, Qt::ControlModifier);
    EXPECT_EQ(state().selected.value().event.track->style().noun, "gap row");
    press(Qt::Key_Escape);
    press(Qt::Key_Period);
    EXPECT_EQ(state().selected.value().event.track->style().noun, "GPU");
}

TEST_F(Window, ARunOfZoomStepsIsUndoneAsOne) {
    open(preemption);
    const Span before = view();
    press(Qt::Key_W);
    press(Qt::Key_W);
    press(Qt::Key_Z, Qt::ControlModifier);
    EXPECT_EQ(view(), before);
}

TEST_F(Window, RowsArePinnedFilteredAndFolded) {
    open(preemption);
    const auto labels = [&] {
        std::vector<std::string> shown;
        for (const RowStack::Line& line : state().stack.lines()) {
            shown.push_back(state().timeline.rows()[line.row].label);
        }
        return shown;
    };
    QTest::mouseDClick(&timeline(), Qt::LeftButton, {}, {40, pointAt(0, "call row").y()});
    press(Qt::Key_X);
    EXPECT_THAT(labels(), testing::ElementsAre("GPU 0: who ran", "CUDA calls", "app 1", "app 2"));
    EXPECT_EQ(state().stack.pinnedHeight(), state().stack.lines()[1].bottom());
    press(Qt::Key_K, Qt::ControlModifier);
    type("nvtx");
    EXPECT_THAT(labels(), testing::ElementsAre("GPU 0: who ran", "CUDA calls", "app 2", "NVTX"));
}

TEST_F(Window, KernelsAreColouredByProcessKernelOrStream) {
    open(preemption);
    const auto differ = [&] {
        const QImage image = timeline().grab().toImage();
        return image.pixel(pointAt(106 * kMs)) != image.pixel(pointAt(109 * kMs + 800 * kUs));
    };
    EXPECT_FALSE(differ());
    press(Qt::Key_C);
    EXPECT_TRUE(differ());
    press(Qt::Key_C);
    EXPECT_FALSE(differ());
}

TEST_F(Window, TablesAreFilteredAndSayWhenNothingIsLeft) {
    open(preemption);
    press(Qt::Key_L, Qt::ControlModifier);
    type("GE");
    EXPECT_THAT(column("kernels", 1), testing::ElementsAre("gemm"));
    type("x");
    EXPECT_THAT(textOf("tabs"), HasSubstr("0 of 3 rows hold the filter's text"));
}

TEST_F(Window, ALongTableIsSortedOffTheUiThread) {
    TableView view("long", std::make_shared<const Document>(analyse(test::Scene().finish())), {});
    Table numbers{.columns = {{"n", "N", Unit::Id}}};
    for (std::int64_t number = 0; number < 6000; ++number) {
        numbers.rows.push_back({{number}});
    }
    view.setTable(std::move(numbers));
    view.findChild<QTableView*>()->sortByColumn(0, Qt::DescendingOrder);
    EXPECT_TRUE(view.busy());
    ASSERT_TRUE(QTest::qWaitFor([&] { return !view.busy(); }, 60'000));
    EXPECT_EQ(view.shownTable().rows.at(0).cells[0], Cell(std::int64_t{5999}));
}

TEST_F(Window, TheKeySheetListsTheMenusShortcuts) {
    open(preemption);
    press(Qt::Key_Question);
    EXPECT_THAT(textOf("keys"),
                testing::AllOf(HasSubstr("Next overlap\nO\n"), HasSubstr("Record\nCtrl+R\n")));
}

TEST_F(Window, TheThemeAndTheLayoutAreRemembered) {
    open(preemption);
    const auto choose = [&](const QString& theme) {
        for (QAction* action : window.findChildren<QAction*>()) {
            if (action->text() == theme) {
                action->trigger();
            }
        }
        window.waitUntilSettled();
        return timeline().grab().toImage().pixelColor(state().rows.bottomLeft() + QPoint(3, -3)).lightness();
    };
    EXPECT_LT(choose("&Dark"), 60);
    EXPECT_EQ(QSettings().value("theme").toInt(), 2);
    EXPECT_GT(choose("&Light"), 200);

    QSplitterHandle* handle = window.findChild<QSplitter*>("views_and_findings")->handle(1);
    const int before = timeline().width();
    QTest::mousePress(handle, Qt::LeftButton, {}, {1, 1});
    QMouseEvent move(QEvent::MouseMove, QPoint(-99, 1), handle->mapToGlobal(QPoint(-99, 1)), Qt::NoButton,
                     Qt::LeftButton, {});
    QApplication::sendEvent(handle, &move);
    window.open({folder / "trace.sscope"});
    window.waitUntilSettled();
    EXPECT_NEAR(timeline().width(), before - 100, 3);
    QSettings().clear();
}

TEST_F(Window, TheSliderShowsTheNewFrameBesideTheOld) {
    openExample("slow-loader");
    showTab("What if");
    auto* const picture = static_cast<ChangePicture*>(window.findChild<QWidget*>("change_picture"));
    EXPECT_EQ(window.findChild<QComboBox*>("change_subject")->currentText(), "function load_batch");
    QTest::keyClick(window.findChild<QSlider*>("change_percent"), Qt::Key_Home);
    window.waitUntilSettled();
    const Nanos withoutLoading = picture->pictures().value().after.next;
    EXPECT_LT(withoutLoading, picture->pictures().value().before.next / 3);
    EXPECT_THAT(window.findChild<QLabel*>("change_answer")->text().toStdString(),
                testing::HasSubstr("instead of 75.1 ms"));
    window.findChild<QCheckBox*>("change_graph")->click();
    window.waitUntilSettled();
    EXPECT_LT(picture->pictures().value().after.next, withoutLoading * 3 / 4);
}

TEST_F(Window, ARowOfTheCriticalPathPutsTheSliderToIt) {
    openExample("slow-loader");
    showTab("What if");
    const auto kinds = column("critical_path", 5);
    const auto row = static_cast<int>(std::ranges::find(kinds, "kernel") - kinds.begin());
    clickRow("critical_path", row);
    EXPECT_EQ(window.findChild<QComboBox*>("change_subject")->currentText().toStdString(),
              "kernel " + column("critical_path", 1).at(row));
}

TEST_F(Window, TheCodeTabLeadsFromAFlameToTheGapAndItsStack) {
    openExample("slow-loader");
    showTab("Code");
    auto* const canvas = static_cast<FlameCanvas*>(window.findChild<QWidget*>("flames"));
    const auto widest = [&](const std::string& name) {
        return *std::ranges::find_if(canvas->graph().boxes,
                                     [&](const FlameGraph::Box& box) { return box.name.starts_with(name); });
    };
    const FlameGraph::Box loading = widest("load_batch (loader.py:");
    EXPECT_GT(loading.time, canvas->graph().total / 2);
    click(canvas, canvas->placeOf(loading).center());
    EXPECT_EQ(canvas->placeOf(loading).width(), canvas->width());
    QTest::mouseDClick(canvas, Qt::LeftButton, {}, canvas->placeOf(loading).center());
    window.waitUntilSettled();
    EXPECT_TRUE(view().contains(loading.evidence.start));
    EXPECT_LT(view().length(), 5 * loading.evidence.length());

    click(&timeline(), pointAt(std::midpoint(loading.evidence.start, loading.evidence.end), "thread row"));
    EXPECT_EQ(state().selected.value().event.label(), "running");

    window.findChild<QComboBox*>("flame_weight")->setCurrentIndex(static_cast<int>(Weight::Gpu));
    window.waitUntilSettled();
    EXPECT_GT(widest("train_step (loader.py:").time, canvas->graph().total / 3);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
