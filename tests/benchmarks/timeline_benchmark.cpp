#include <benchmark/benchmark.h>
#include <malloc.h>
#include <sys/resource.h>

#include <QApplication>
#include <QImage>
#include <QLineEdit>
#include <QPainter>
#include <QSettings>
#include <QTabWidget>
#include <QTableView>
#include <QTemporaryDir>
#include <QTimer>
#include <chrono>

#include "analysis/features/registry.h"
#include "analysis/io/load/load_trace.h"
#include "analysis/model/statistics.h"
#include "tests/support/simulator.h"
#include "ui/common/colours.h"
#include "ui/shell/main_window.h"
#include "ui/shell/trace_page.h"
#include "ui/tables/table_view.h"
#include "ui/timeline/timeline_painter.h"
#include "ui/timeline/timeline_view.h"

namespace slicescope {
namespace {

using test::kMs;
using test::kUs;

/// Three busy processes that take turns.
Analysis busyTrace(std::int64_t events) {
    constexpr Nanos kTimePerEvent = 31 * kUs;
    test::Machine machine{.duration = events * kTimePerEvent};
    machine.programs = {
        {.kernels = {100 * kUs, 40 * kUs, 160 * kUs}, .burst = 90, .switchRecords = true, .nvtx = true},
        {.kernels = {8 * kUs, 20 * kUs, 60 * kUs, 5 * kUs},
         .burst = 200,
         .switchRecords = true,
         .nvtx = true},
        {.kernels = {3 * kMs, 700 * kUs}, .burst = 4, .switchRecords = true, .nvtx = true}};
    test::Scene scene;
    simulate(machine, 1, scene);
    return analyse(scene.finish());
}

double eventsIn(const Trace& trace) {
    std::size_t events = 0;
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        const HostProcess& host = trace.host(gpuProcess.process());
        events += gpuProcess.kernels().size() + host.calls().size() + host.ranges().size();
    }
    return static_cast<double>(events);
}

double heapBytes() {
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd);
}

double peakGigabytes() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<double>(usage.ru_maxrss) * 1024 / 1e9;
}

/// Zooms from the whole trace down to 50 µs, and pans a little at every step.
std::vector<Span> tour(Viewport viewport) {
    const Span whole = viewport.range;
    std::vector<Span> views;
    for (; viewport.range.length() > 50 * kUs; viewport.range = viewport.zoomed(0.4 * viewport.width, 1.5)) {
        for (const int pixels : {0, 150, 300}) {
            views.push_back(confined(viewport.panned(pixels), whole));
        }
    }
    return views;
}

/// Lays out and paints the whole timeline into a 1920x1080 image. The argument is the number of events.
void frame(benchmark::State& state) {
    const Analysis analysis = busyTrace(state.range(0));
    const double heapBefore = heapBytes();
    const Timeline timeline(analysis);
    state.counters["events"] = eventsIn(analysis.trace);
    state.counters["index_bytes_per_event"] = (heapBytes() - heapBefore) / eventsIn(analysis.trace);

    QImage image(1920, 1080, QImage::Format_RGB32);
    QPainter painter(&image);
    TimelineState shown(timeline, painter.fontMetrics().height());
    shown.arrange(image.size(), painter.fontMetrics(), 0);
    shown.overviewport.range = analysis.trace.span();
    const std::vector<Span> views = tour(shown.overviewport);
    std::vector<double> milliseconds;
    for ([[maybe_unused]] auto iteration : state) {
        const auto start = std::chrono::steady_clock::now();
        shown.viewport.range = views[milliseconds.size() % views.size()];
        paintTimeline(painter, QGuiApplication::palette(), shown);
        milliseconds.push_back(
            std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
    state.counters["p50_ms"] = quantile(milliseconds, 0.5);
    state.counters["p99_ms"] = quantile(milliseconds, 0.99);
}

BENCHMARK(frame)
    ->ArgName("events")
    ->Arg(100'000)
    ->Arg(10'000'000)
    ->Arg(100'000'000)
    ->Iterations(1000)
    ->Unit(benchmark::kMillisecond);

using Clock = std::chrono::steady_clock;

/// Notes the longest time for which the event loop did not come round.
class Watchdog {
public:
    Watchdog() {
        QObject::connect(&timer_, &QTimer::timeout, &timer_, [this] {
            const Clock::time_point now = Clock::now();
            longest_ = std::max(longest_, now - std::exchange(last_, now));
        });
        timer_.start(1);
    }

    /// Lets what was set going come to its end.
    void await(const std::function<bool()>& isBusy) const {
        const Clock::time_point start = Clock::now();
        while (isBusy() || last_ < start + std::chrono::milliseconds(20)) {
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
    }
    double longestMs() const { return std::chrono::duration<double, std::milli>(longest_).count(); }

private:
    QTimer timer_;
    Clock::time_point last_ = Clock::now();
    Clock::duration longest_{};
};

/// Opens a trace, and goes through the tabs, the findings, the rows, a search and a range.
void useWindow(benchmark::State& state, const std::filesystem::path& file, const MainWindow::Loader& load) {
    for ([[maybe_unused]] auto iteration : state) {
        MainWindow window(load);
        window.resize(1920, 1080);
        window.show();
        QCoreApplication::processEvents();
        const Watchdog watchdog;
        const Clock::time_point start = Clock::now();
        const auto settle = [&] { watchdog.await([&] { return window.page()->busy(); }); };
        window.open({file});
        watchdog.await([&] { return window.page() == nullptr && window.failure().isEmpty(); });
        if (window.page() == nullptr) {
            state.SkipWithError(qPrintable(window.failure()));
            return;
        }
        state.counters["picture_s"] = std::chrono::duration<double>(Clock::now() - start).count();
        watchdog.await([&] { return window.isLoading(); });
        state.counters["timeline_s"] = std::chrono::duration<double>(Clock::now() - start).count();
        settle();
        state.counters["findings_s"] = std::chrono::duration<double>(Clock::now() - start).count();
        state.counters["open_gb"] = peakGigabytes();
        std::vector<double> milliseconds;
        TimelineView& timeline = window.page()->timeline();
        for (const Span view : tour({window.document()->analysis.trace.span(), timeline.width()})) {
            timeline.showRange(view);
            const Clock::time_point before = Clock::now();
            timeline.repaint();
            milliseconds.push_back(std::chrono::duration<double, std::milli>(Clock::now() - before).count());
            watchdog.await([] { return false; });
        }
        state.counters["frame_p99_ms"] = quantile(milliseconds, 0.99);
        auto* tabs = window.findChild<QTabWidget*>("tabs");
        for (int tab = 0; tab < tabs->count(); ++tab) {
            tabs->setCurrentIndex(tab);
            settle();
        }
        window.findChild<QLineEdit*>("search")->setText("e");
        for (QAction* action : window.page()->timeline().actions() + window.page()->actions()) {
            if (!action->text().endsWith("…")) {
                action->trigger();
                settle();
            }
        }
        state.counters["peak_gb"] = peakGigabytes();
        state.counters["longest_block_ms"] = watchdog.longestMs();
    }
}

/// SLICESCOPE_BENCHMARK_TRACE names the file.
void openFile(benchmark::State& state) {
    const QString file = qEnvironmentVariable("SLICESCOPE_BENCHMARK_TRACE", "SLICESCOPE_BENCHMARK_TRACE");
    useWindow(state, file.toStdString(),
              [](const MainWindow::Files& files) { return loadTrace(files.front()); });
}

/// 64 processes take turns, with 2,048 streams between them.
void crowd(benchmark::State& state) {
    useWindow(state, "crowd", [](const MainWindow::Files&) {
        test::Scene scene;
        for (int index = 0; index < 500'000; ++index) {
            const Nanos start = kMs + index * 50 * kUs + index / 40 * 200 * kUs;
            scene.kernel(1 + index / 40 % 64, start, start + 45 * kUs,
                         {index % 3 == 0 ? "gemm" : "relu", index % 32, 0, start - 5 * kMs});
        }
        return scene.finish();
    });
}

void millionRows(benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) {
        Table table{.columns = {{"name", "Name"}, {"ns", "Time", Unit::Duration}}};
        for (std::int64_t row = 0; row < 1'000'000; ++row) {
            table.rows.push_back(
                {{"kernel_with_a_long_name_" + std::to_string(row * 7919 % 1'000'003), row}});
        }
        TableView view("rows", std::make_shared<const Document>(analyse(test::Scene().finish())), {});
        view.resize(1920, 1080);
        view.show();
        const Watchdog watchdog;
        const auto settle = [&] { watchdog.await([&] { return view.busy(); }); };
        view.setTable(std::move(table));
        settle();
        view.findChild<QTableView*>()->sortByColumn(0, Qt::DescendingOrder);
        settle();
        view.selectRowWith(kNone, "name", "kernel_with_a_long_name_0");
        settle();
        view.setFilter("_99");
        settle();
        view.setMessage("Working…");
        settle();
        state.counters["longest_block_ms"] = watchdog.longestMs();
    }
}

BENCHMARK(openFile)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(crowd)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(millionRows)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace slicescope

int main(int argc, char** argv) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qputenv("QT_LOGGING_RULES", "default.warning=false");
    benchmark::Initialize(&argc, argv);
    const QApplication application(argc, argv);
    const QTemporaryDir settings;
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, settings.path());
    slicescope::applyTheme(slicescope::Theme::Light);
    benchmark::RunSpecifiedBenchmarks();
}
