#include <numeric>
#include <random>

#include "analysis/io/export/exporters.h"
#include "analysis/io/load/load_trace.h"
#include "collector/events/device_ledger.h"
#include "collector/recorder/recent/recent_events.h"
#include "tests/analysis/ranges/asking.h"
#include "tests/support/files.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using enum DeviceMemory::Kind;
using testing::HasSubstr;

void change(Scene& scene, Nanos time, DeviceMemory::Kind kind, std::uint64_t address, std::int64_t bytes,
            const char* site = "", DeviceMemory::Type type = DeviceMemory::Type::Plain) {
    Catalog& catalog = scene.sink().catalog();
    scene.context(1);
    scene.sink().add(DeviceMemory{time, address, bytes, scene.process(1), 0,
                                  catalog.threadOf(scene.process(1), 1), 0, catalog.intern(site),
                                  catalog.intern(*site != 0 ? "libnet.so" : ""), kind, type});
}

void addMixedUse(Scene& scene) {
    scene.kernel(1, 100, 200).kernel(1, 700, 900).range(1, 190, 250, "load");
    change(scene, 200, Allocation, 0x10, 1000, "net::weights(int)");
    change(scene, 300, PoolSize, 0x99, 640, "", DeviceMemory::Type::Pooled);
    change(scene, 301, Allocation, 0x20, 40, "scratch", DeviceMemory::Type::Pooled);
    change(scene, 400, Allocation, 0x30, 200, "scratch");
    change(scene, 500, Release, 0x30, 200);
    change(scene, 600, Release, 0x77, 5);
    change(scene, 950, Release, 0x10, 1000);
}

TEST(DeviceMemory, ThePeakIsMadeUpOfItsSitesAndTheEndOfTheProgramFreesNothing) {
    Scene scene;
    addMixedUse(scene);
    const Analysis analysis = analyse(scene.finish());
    EXPECT_EQ(ask(analysis,
                  "SELECT peak_bytes, peak_at_ns, peak_used_bytes, start_bytes, live_bytes FROM "
                  "report_device_memory_peaks"),
              "1845|400|1245|5|1640");
    EXPECT_EQ(
        ask(analysis,
            "SELECT site, library, range, peak_bytes, live_bytes, allocations FROM report_device_memory"),
        "weights|libnet.so|load|1000|1000|1\n(unused in pools)|||600|600|0\nscratch|libnet.so||240|40|2\n"
        "(before the recording)|||5|0|0");
    EXPECT_EQ(ask(analysis, "SELECT group_concat(held_bytes, ' ') FROM report_device_memory_use"),
              "5 1005 1645 1845 1645 1640");
}

TEST(DeviceMemory, ACutAndAKeptStretchStartFromWhatWasLive) {
    constexpr const char* kAsked =
        "SELECT start_bytes, live_bytes, (SELECT site FROM report_device_memory) FROM "
        "report_device_memory_peaks";
    Scene scene;
    addMixedUse(scene);
    const Trace trace = scene.finish();
    const TempDir folder;
    saveTrace(Cut(trace, {550, 1000}), Output({folder / "cut"}));
    EXPECT_EQ(ask(analyse(loadTrace(folder / "cut")), kAsked), "1645|1640|weights");

    RecentEvents recent(350, 1 << 30);
    Scene ring(recent);
    addMixedUse(ring);
    TraceBuilder builder;
    recent.snapshot().copyInto(builder);
    EXPECT_EQ(ask(analyse(builder.finish()), kAsked), "1645|1640|weights");
}

TEST(DeviceLedger, AgreesWithAPlainSumAndRestatesItself) {
    std::mt19937 random(7);
    for (const bool hasAddresses : {true, false}) {
        std::vector<DeviceMemory> live;
        DeviceLedger ledger;
        for (std::uint64_t step = 1; step < 2000; ++step) {
            if (live.empty() || random() % 5 < 3) {
                ledger.follow(
                    live.emplace_back(DeviceMemory{.address = hasAddresses ? step : 0,
                                                   .bytes = static_cast<std::int64_t>(1 + random() % 9),
                                                   .kind = Allocation}));
            } else {
                std::swap(live[random() % live.size()], live.back());
                live.back().kind = Release;
                ledger.follow(live.back());
                live.pop_back();
            }
            if (step % 100 == 0) {
                std::vector<DeviceMemory> events;
                std::exchange(ledger, DeviceLedger()).restate({}, events);
                std::ranges::for_each(events, [&](const DeviceMemory& event) { ledger.follow(event); });
            }
            ASSERT_EQ(ledger.used(), std::accumulate(live.begin(), live.end(), std::int64_t{0},
                                                     [](std::int64_t sum, const DeviceMemory& one) {
                                                         return sum + one.bytes;
                                                     }));
        }
    }
}

/// Each frame allocates and frees a buffer, and keeps what `kept` says.
std::string growthWith(const std::function<std::int64_t(int)>& kept) {
    Scene scene;
    for (int frame = 0; frame < 60; ++frame) {
        const Nanos time = (1 + frame) * 10 * kMs;
        scene.range(1, time, time + 9 * kMs, "frame").range(1, time + kMs, time + 2 * kMs, "track");
        scene.kernel(1, time + 20 * kUs, time + 10 * kMs, {.launchedAt = time + 10 * kUs});
        change(scene, time + 1, Allocation, 1, (1 + frame % 7) << 20, "decode");
        change(scene, time + 5 * kMs, Release, 1, (1 + frame % 7) << 20);
        if (kept(frame) > 0) {
            change(scene, time + kMs + 1, Allocation, 100 + frame, kept(frame), "remember");
        }
    }
    return ask(analyse(scene.finish()),
               "SELECT cost_ns, message FROM report_findings WHERE id = 'memory_growth'");
}

TEST(MemoryGrowth, IsASteadyClimbAndNoCacheThatFills) {
    EXPECT_THAT(growthWith([](int) { return 4096; }),
                testing::AllOf(testing::StartsWith("0|"), HasSubstr("about 4.00 KiB each"),
                               HasSubstr("by remember in libnet.so within track")));
    EXPECT_NE(growthWith([](int frame) { return frame % 9 == 0 ? 2 << 20 : 0; }), "");
    EXPECT_EQ(growthWith([](int) { return 0; }), "");
    EXPECT_EQ(growthWith([](int frame) { return frame < 25 ? 1 << 20 : 0; }), "");
    EXPECT_EQ(growthWith([](int frame) { return frame == 30 ? 1 << 30 : 1; }), "");
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
