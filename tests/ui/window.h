#pragma once

#include <gmock/gmock.h>
#include <qtestkeyboard.h>
#include <qtestmouse.h>
#include <qtestsupport_widgets.h>

#include <QApplication>
#include <QLabel>
#include <QTabBar>
#include <QTabWidget>
#include <QTableView>
#include <thread>

#include "analysis/features/registry.h"
#include "analysis/io/load/load_trace.h"
#include "app/gui/window_saver.h"
#include "collector/store/store_writer.h"
#include "tests/support/files.h"
#include "tests/support/scene.h"
#include "ui/shell/main_window.h"
#include "ui/shell/trace_page.h"
#include "ui/timeline/timeline_view.h"

namespace slicescope::test {

/// Process 1's first kernel is switched out from 103 to 105 ms, for process 2.
inline void preemption(Scene& scene) {
    scene.call(1, kMs, 90 * kMs, "cudaMalloc");
    scene.stay(1, 101 * kMs, 103 * kMs).stay(2, 103 * kMs, 105 * kMs).stay(1, 105 * kMs, 110 * kMs);
    scene.kernel(1, 102 * kMs, 107 * kMs, {.name = "conv", .launchedAt = 101 * kMs});
    scene.kernel(1, 109 * kMs, 109 * kMs + 900 * kUs, {"relu"}).kernel(2, 103 * kMs, 105 * kMs, {"gemm"});
    scene.range(2, 103 * kMs, 105 * kMs, "<b>bold</b>");
}

inline void waitUntilCancelled() {
    while (!ProgressScope::current()->isCancelled) {
        std::this_thread::yield();
    }
}

class Window : public testing::Test {
protected:
    void SetUp() override {
        window.resize(1280, 720);
        window.show();
        window.activateWindow();
        ASSERT_TRUE(QTest::qWaitForWindowActive(&window));
    }

    std::filesystem::path write(const std::string& name, const std::function<void(Scene&)>& fill) {
        StoreWriter writer(folder / name);
        Scene scene(writer);
        fill(scene);
        writer.catalog().setComplete(true);
        writer.finish();
        return folder / name;
    }

    void open(const std::function<void(Scene&)>& fill) {
        window.open({write("trace.sscope", fill)});
        window.waitUntilSettled();
    }

    TimelineView& timeline() { return window.page()->timeline(); }
    const TimelineState& state() { return timeline().state(); }
    Span view() { return state().viewport.range; }
    Span selected() { return state().selected.value().event.time(); }

    /// In the process's first row that goes by that noun.
    QPoint pointAt(Nanos time, std::string_view noun = "stream row", ProcessId process = 0) {
        const auto line = std::ranges::find_if(state().stack.lines(), [&](const RowStack::Line& candidate) {
            const TimelineRow& row = state().timeline.rows()[candidate.row];
            return row.style->noun == noun && row.process == process;
        });
        return {state().rows.left() + state().viewport.xOf(time), state().topOf(*line) + line->height / 2};
    }

    void click(QWidget* widget, QPoint point = {}) {
        QTest::mouseClick(widget, Qt::LeftButton, {}, point);
        window.waitUntilSettled();
    }

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        QTest::keyClick(window.focusWidget(), key, modifiers);
        window.waitUntilSettled();
    }

    void type(const QString& text) {
        QTest::keyClicks(window.focusWidget(), text);
        window.waitUntilSettled();
    }

    void drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {}) {
        QTest::mousePress(&timeline(), Qt::LeftButton, modifiers, from);
        QMouseEvent move(QEvent::MouseMove, to, to, Qt::NoButton, Qt::LeftButton, modifiers);
        QApplication::sendEvent(&timeline(), &move);
        QTest::mouseRelease(&timeline(), Qt::LeftButton, modifiers, to);
        window.waitUntilSettled();
    }

    /// Takes the title of a tab, or of one of its tables.
    void showTab(const QString& title) {
        const auto clickTab = [&](const QTabWidget& tabs) {
            for (int tab = 0; tab < tabs.count(); ++tab) {
                if (tabs.tabText(tab).remove('&') == title) {
                    click(tabs.tabBar(), tabs.tabBar()->tabRect(tab).center());
                    return true;
                }
            }
            return false;
        };
        auto& topics = *window.findChild<QTabWidget*>("tabs");
        bool isShown = clickTab(topics);
        for (int topic = 0; !isShown && topic + 1 < topics.count(); ++topic) {
            click(topics.tabBar(), topics.tabBar()->tabRect(topic).center());
            isShown = clickTab(*topics.widget(topic)->findChild<QTabWidget*>());
        }
        ASSERT_TRUE(isShown) << title.toStdString();
    }

    void openExample(const std::string& name) {
        window.open({sourcePath("resources/examples/" + name + ".sscope")});
        window.waitUntilSettled();
    }

    /// All the text on show in the widget of that name.
    std::string textOf(const QString& name) {
        QString text;
        for (const QLabel* label : window.findChild<QWidget*>(name)->findChildren<QLabel*>()) {
            text += label->isVisible() ? label->text() + "\n" : "";
        }
        return text.toStdString();
    }

    QTableView& table(const QString& name) { return *window.findChild<QTableView*>(name); }

    std::vector<std::string> column(const QString& name, int number) {
        const QAbstractItemModel& model = *table(name).model();
        std::vector<std::string> cells(model.rowCount());
        for (int row = 0; row < model.rowCount(); ++row) {
            cells[row] = model.index(row, number).data().toString().toStdString();
        }
        return cells;
    }

    void clickRow(const QString& name, int row) {
        click(table(name).viewport(), table(name).visualRect(table(name).model()->index(row, 0)).center());
    }

    TempDir folder;
    std::function<void(const std::filesystem::path&)> beforeLoading = [](const auto&) {};
    std::function<void()> beforeSavingBytes = [] {};
    MainWindow window{[this](const MainWindow::Files& files) {
                          beforeLoading(files.front());
                          return loadTrace(sourcesOf({files.begin(), files.end()}));
                      },
                      Saver{[this](const Destination& destination, const ByteSource& source) {
                                beforeSavingBytes();
                                windowSaver().saveBytes(destination, source);
                            },
                            windowSaver().saveTrace}};
};

}  // namespace slicescope::test
