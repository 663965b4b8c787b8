// From one view of the window to the next, by clicks.

#include <QAbstractButton>
#include <QClipboard>
#include <QComboBox>
#include <QDialog>
#include <QInputDialog>
#include <QLineEdit>
#include <QMenu>
#include <QPlainTextEdit>
#include <QSettings>

#include "analysis/io/export/bookmarks.h"
#include "tests/support/shell.h"
#include "tests/ui/window.h"
#include "ui/tables/report_tabs.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Twelve steps, 10 ms apart. The eighth one's gemm takes 4 ms and not 1.
void steps(test::Scene& scene) {
    for (int step = 0; step < 12; ++step) {
        const Nanos start = (10 + 10 * step) * kMs;
        const Nanos end = start + (step == 7 ? 5 : 2) * kMs;
        scene.range(1, start, end + 100 * kUs, "step").range(1, start + 10 * kUs, start + 900 * kUs, "head");
        scene.kernel(1, start + 200 * kUs, start + 500 * kUs,
                     {.name = "relu", .launchedAt = start + 100 * kUs});
        scene.kernel(1, start + kMs, end, {.name = "gemm", .launchedAt = start + 800 * kUs});
        scene.call(1, start + kMs, end + 50 * kUs, "cudaDeviceSynchronize");
    }
}

class Trails : public test::Window {
protected:
    void TearDown() override { QSettings().clear(); }

    void follow(const QString& within, const QString& text) {
        for (QLabel* const label : window.findChild<QWidget*>(within)->findChildren<QLabel*>()) {
            if (label->isVisible() && label->foregroundRole() == QPalette::Link &&
                label->text().remove(QChar(0x200B)).contains(text)) {
                return click(label);
            }
        }
        FAIL() << "no link says " << text.toStdString() << " in:\n" << textOf(within);
    }

    void rightClick(QWidget* widget, QPoint point) {
        QTest::mouseClick(widget, Qt::RightButton, {}, point);
        QContextMenuEvent event(QContextMenuEvent::Mouse, point, widget->mapToGlobal(point));
        QApplication::sendEvent(widget, &event);
    }

    void choose(const QString& text) {
        auto* const menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
        ASSERT_NE(menu, nullptr);
        for (QAction* const action : menu->actions()) {
            if (action->text().startsWith(text)) {
                return click(menu, menu->actionGeometry(action).center());
            }
        }
        FAIL() << "no item says " << text.toStdString();
    }

    std::string front() { return window.page()->tabs().tableInFront(); }
};

TEST_F(Trails, TheSummaryLeadsToTheSlowestFrameAndItsCause) {
    open(steps);
    EXPECT_THAT(textOf("summary"), AllOf(HasSubstr("100/s\n"), HasSubstr("10.0 ms\n")));
    follow("summary", "2.");
    EXPECT_TRUE(view().contains(84 * kMs) && view().length() < 20 * kMs);
    EXPECT_EQ(front(), "slow_frames");
    EXPECT_THAT(textOf("tabs"), HasSubstr("gemm"));
}

TEST_F(Trails, AKernelsRowLeadsToItsLaunchesAndTheSlowest) {
    open(steps);
    showTab("Kernels");
    clickRow("kernels", 0);
    EXPECT_EQ(selected(), (Span{81 * kMs, 85 * kMs}));
    EXPECT_TRUE(window.findChild<QWidget*>("kernels_histogram")->isVisible());
    ASSERT_EQ(table("kernels_instances").model()->rowCount(), 12);
    clickRow("kernels_instances", 1);
    EXPECT_EQ(selected().length(), kMs);
}

TEST_F(Trails, ALaunchLeadsToItsCallRangeAndFrameAndBackAndForward) {
    open(steps);
    click(&timeline(), pointAt(83 * kMs));
    const Span kernel = selected();
    follow("details", "cudaLaunchKernel");
    const Span call = selected();
    EXPECT_EQ(call.end, 80 * kMs + 800 * kUs);
    follow("details", "head");
    EXPECT_EQ(selected().length(), 890 * kUs);
    follow("details", ", of 5.");
    EXPECT_EQ(state().selected.value().event.track->style().noun, "frame row");
    timeline().setFocus();
    press(Qt::Key_Backspace);
    press(Qt::Key_Left, Qt::AltModifier);
    EXPECT_EQ(selected(), call);
    press(Qt::Key_Backspace);
    EXPECT_EQ(selected(), kernel);
    press(Qt::Key_Right, Qt::AltModifier);
    EXPECT_EQ(selected(), call);
    follow("details", "gemm");
    follow("details", "all its launches");
    EXPECT_EQ(front(), "kernels");
    EXPECT_EQ(table("kernels_instances").model()->rowCount(), 12);
}

TEST_F(Trails, AGapLeadsToItsLineInTheEditor) {
    std::filesystem::copy_file(test::sourcePath("resources/examples/slow-loader.sscope"),
                               folder / "a b.sscope");
    window.open({folder / "a b.sscope"});
    window.waitUntilSettled();
    follow("summary", "load_batch");
    follow("details", "loader.py");
    EXPECT_THAT(window.failure().toStdString(), HasSubstr("loader.py is not on this machine"));

    test::writeFile(folder / "loader.py", "");
    QSettings().setValue("editor", "touch {file}.{line}");
    follow("details", "loader.py");
    EXPECT_TRUE(QTest::qWaitFor([&] { return exists(folder / "loader.py.18"); }, 20'000));
    EXPECT_TRUE(window.failure().isEmpty());
}

TEST_F(Trails, ContextMenusLeadToAPredictionAndToAnotherFrame) {
    open(steps);
    rightClick(&timeline(), pointAt(83 * kMs));
    choose("What if it were faster?");
    EXPECT_EQ(window.findChild<QComboBox*>("change_subject")->currentText(), "kernel gemm");
    EXPECT_TRUE(window.findChild<QWidget*>("change_picture")->isVisible());

    showTab("Kernels");
    const QTableView& kernels = table("kernels");
    rightClick(kernels.viewport(), kernels.visualRect(kernels.model()->index(0, 1)).center());
    choose("Begin each frame with this kernel");
    EXPECT_THAT(window.document()->analysis.options.frames, ElementsAre("app=gemm"));
    EXPECT_THAT(column("frames", 1), ElementsAre("gemm"));
}

TEST_F(Trails, ADeadlineAndAFocusNeedNoRelaunchAndAreInTheCopiedCommand) {
    int loads = 0;
    beforeLoading = [&](const auto& /*file*/) { ++loads; };
    open([](test::Scene& scene) {
        steps(scene);
        scene.kernel(2, 15 * kMs, 16 * kMs, {"other"});
    });
    click(window.findChild<QWidget*>("process"));
    choose("Set its frames and deadline");
    auto* const dialog = window.findChild<QDialog*>("settings");
    auto* const deadline = dialog->findChild<QLineEdit*>("deadline");
    QTest::keyClicks(deadline, "soon\r");
    EXPECT_THAT(textOf("settings"), HasSubstr("'soon' is not a usable time"));
    QTest::keyClicks(deadline, "3 ms\r");
    window.waitUntilSettled();
    EXPECT_THAT(textOf("summary"), HasSubstr("1 late"));

    click(window.findChild<QWidget*>("process"));
    choose("Focus on app 1");
    EXPECT_THAT(column("kernels", 1), ElementsAre("gemm", "relu"));
    EXPECT_EQ(loads, 1);

    rightClick(&timeline(), pointAt(83 * kMs));
    choose("Copy a command for its report");
    const std::string command = QApplication::clipboard()->text().toStdString();
    EXPECT_THAT(command, testing::EndsWith("trace.sscope --pid 1 --deadline 1=3ms"));
    EXPECT_THAT(test::runShell(test::shellWord(test::buildPath("bin")) + "/" + command).out,
                HasSubstr("1 late"));
}

TEST_F(Trails, ALongTraceShowsItsFirstPartWhileTheRestLoads) {
    beforeLoading = [](const auto& /*file*/) {
        test::waitUntilCancelled();
        checkCancelled();
    };
    window.open({write("long.sscope", [](test::Scene& scene) {
        steps(scene);
        const CounterId power = scene.sink().catalog().addCounter({Quantity::TotalPower, "VDD_IN", "sysfs"});
        for (Nanos time = kMs; time < 4100 * kMs; time += kUs) {
            scene.sink().add(Sample{time, 1, power});
        }
    })});
    EXPECT_TRUE(QTest::qWaitFor([&] { return window.page() != nullptr && !window.page()->busy(); }, 60'000));
    EXPECT_TRUE(window.isLoading());
    click(window.findChild<QWidget*>("loading")->findChild<QAbstractButton*>());
    ASSERT_NE(window.page(), nullptr);
    EXPECT_THAT(column("frames", 2), ElementsAre("12"));
    EXPECT_LT(window.document()->analysis.trace.span().end, 600 * kMs);
    EXPECT_THAT(window.findChild<QLabel*>("warnings")->text().toStdString(),
                HasSubstr("only the first part"));
}

TEST_F(Trails, AQueryIsCompletedAndRememberedAndItsRowsLeadToTheTimeline) {
    open(steps);
    showTab("SQL");
    auto* const editor = window.findChild<QPlainTextEdit*>("sql");
    editor->setFocus();
    type("SELECT * FROM kernels ORDER BY duration_n");
    ASSERT_NE(QApplication::activePopupWidget(), nullptr);
    QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_Tab);
    QTest::keyClicks(editor, " DESC");
    click(window.findChild<QWidget*>("run_query"));
    ASSERT_EQ(table("query").model()->rowCount(), 24) << editor->toPlainText().toStdString();
    clickRow("query", 0);
    EXPECT_EQ(selected(), (Span{81 * kMs, 85 * kMs}));
    EXPECT_EQ(window.findChild<QComboBox*>("history")->itemText(0),
              "SELECT * FROM kernels ORDER BY duration_ns DESC");

    editor->setPlainText("DELETE FROM kernels");
    click(window.findChild<QWidget*>("run_query"));
    EXPECT_EQ(table("query").model()->rowCount(), 0);
    EXPECT_THAT(textOf("tabs"), HasSubstr("SELECT"));
}

TEST_F(Trails, ABookmarkIsKeptBesideTheTraceAndShownInThePage) {
    open(steps);
    click(&timeline(), pointAt(83 * kMs));
    press(Qt::Key_B);
    auto* const note = window.findChild<QInputDialog*>("note");
    note->setTextValue("<b>slow</b> \"gemm\"");
    note->accept();
    const std::vector<Bookmark> saved = readBookmarks(folder / "trace.sscope.notes.json");
    ASSERT_EQ(saved.size(), 1U);
    EXPECT_EQ(saved[0].span, (Span{71 * kMs, 75 * kMs}));

    window.open({folder / "trace.sscope"});
    window.waitUntilSettled();
    follow("bookmarks", "<b>slow</b>");
    EXPECT_EQ(selected().start, 81 * kMs);
    const std::string report = test::shellWord(test::buildPath("bin/slicescope")) + " report --format html " +
                               test::shellWord(folder / "trace.sscope");
    EXPECT_THAT(test::runShell(report).out, AllOf(HasSubstr("&lt;b&gt;slow"), Not(HasSubstr("<b>slow"))));

    test::writeFile(folder / "trace.sscope.notes.json", "[{");
    window.open({folder / "trace.sscope"});
    window.activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(&window));
    window.waitUntilSettled();
    press(Qt::Key_B);
    window.findChildren<QInputDialog*>("note").back()->accept();
    EXPECT_THAT(window.failure().toStdString(), HasSubstr("it is no JSON list"));
    EXPECT_EQ(test::readFile(folder / "trace.sscope.notes.json"), "[{")
        << "notes that cannot be read are not replaced";
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
