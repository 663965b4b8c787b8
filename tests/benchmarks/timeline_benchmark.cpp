#include <benchmark/benchmark.h>
#include <malloc.h>

#include <QGuiApplication>
#include <QImage>
#include <QPainter>
#include <chrono>

#include "analysis/model/statistics.h"
#include "tests/support/simulator.h"
#include "ui/timeline_painter.h"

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
    for (const Tenant& tenant : trace.tenants()) {
        const Host& host = trace.host(tenant.process());
        events += tenant.kernels().size() + host.calls().size() + host.ranges().size();
    }
    return static_cast<double>(events);
}

double heapBytes() {
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd);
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
    qputenv("QT_QPA_PLATFORM", "offscreen");
    int words = 0;
    const QGuiApplication application(words, nullptr);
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
    ->Iterations(1000)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace slicescope
