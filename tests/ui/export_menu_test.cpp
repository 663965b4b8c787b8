#include <QFileDialog>
#include <QLineEdit>
#include <QMenu>
#include <QStatusBar>

#include "tests/ui/window.h"
#include "ui/common/qt_text.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using testing::HasSubstr;

class Exporting : public Window {
protected:
    /// Clicks an item of the menu. Returns whether it could be clicked.
    bool choose(const QString& words) {
        auto* menu = window.findChild<QMenu*>("export");
        menu->popup({});
        for (QAction* action : menu->actions()) {
            if (action->isEnabled() && action->text().remove('&').contains(words)) {
                QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(action).center());
                return true;
            }
        }
        menu->close();
        return false;
    }

    void startSaving(const QString& words, const std::string& name) {
        auto* dialog =
            choose(words) ? window.findChild<QFileDialog*>() : throw std::runtime_error("no such item");
        dialog->setOption(QFileDialog::DontConfirmOverwrite);
        auto* field = dialog->findChild<QLineEdit*>("fileNameEdit");
        field->setText(qt((folder / name).string()));
        QTest::keyClick(field, Qt::Key_Return);
    }

    std::filesystem::path save(const QString& words, const std::string& name) {
        startSaving(words, name);
        window.waitUntilSettled();
        QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        return folder / name;
    }
};

TEST_F(Exporting, SavesEveryFormat) {
    EXPECT_FALSE(window.findChild<QMenu*>("export")->menuAction()->isEnabled());
    open(preemption);
    EXPECT_THAT(readFile(save("HTML", "a.html")),
                testing::AllOf(HasSubstr("<svg"), HasSubstr("trace.sscope")));
    EXPECT_THAT(readFile(save("JSON", "a.json")), HasSubstr("format_version"));
    EXPECT_THAT(readFile(save("Events", "a.csv")), HasSubstr("\nkernel,102000000,107000000,"));
    EXPECT_THAT(readFile(save("Perfetto", "b.pftrace")), HasSubstr("\x04gemm"));
    EXPECT_THAT(readFile(save("hrome", "b.json")), HasSubstr(R"("name":"gemm")"));
    EXPECT_EQ(loadTrace(save(".sscope", "a.sscope")).gpuProcess(0).kernels().size(), 2);
    EXPECT_EQ(QImage(qt(save("PNG", "a.png").string())).size(), timeline().size());
    EXPECT_TRUE(window.failure().isEmpty());
}

TEST_F(Exporting, SavesTheShownTableInItsOrder) {
    open(preemption);
    window.findChild<QTableView*>("kernels")->sortByColumn(1, Qt::DescendingOrder);
    EXPECT_THAT(readFile(save("table", "a.csv")), testing::ContainsRegex("^process,pid,.*relu.*gemm.*conv"));
    showTab("Overlaps");
    EXPECT_THAT(readFile(save("table", "a.csv")), HasSubstr("interleaved"));
    showTab("Copies");
    EXPECT_FALSE(choose("table"));
}

TEST_F(Exporting, FollowsTheSelectedRangeUnlessToldNotTo) {
    open(preemption);
    EXPECT_FALSE(choose("selected range"));
    timeline().selectRange(Span{108 * kMs, 110 * kMs});
    window.waitUntilSettled();
    EXPECT_EQ(loadTrace(save(".sscope", "part.sscope")).gpuProcess(0).kernels().size(), 1);
    EXPECT_TRUE(choose("selected range"));
    EXPECT_EQ(loadTrace(save(".sscope", "whole.sscope")).gpuProcess(0).kernels().size(), 2);
}

TEST_F(Exporting, SaysInTheBannerThatItSparesTheOpenTrace) {
    open(preemption);
    const std::string before = readFile(folder / "trace.sscope");
    EXPECT_EQ(readFile(save("JSON", "trace.sscope")), before);
    EXPECT_THAT(window.failure().toStdString(),
                testing::EndsWith("is the trace itself. Choose another name."));
    save("JSON", "a.json");
    EXPECT_TRUE(window.failure().isEmpty());
}

TEST_F(Exporting, CanBeCancelledAndThenLeavesNoFile) {
    open(preemption);
    beforeSavingBytes = waitUntilCancelled;
    startSaving("JSON", "a.json");
    ASSERT_TRUE(choose("Cancel the export"));
    window.waitUntilSettled();
    EXPECT_EQ(window.statusBar()->findChild<QLabel*>()->text().toStdString(), "Did not write a.json.");
    EXPECT_TRUE(window.failure().isEmpty());
    EXPECT_FALSE(std::filesystem::exists(folder / "a.json"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
