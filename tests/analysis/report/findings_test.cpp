#include "analysis/features/registry.h"
#include "collector/base/error.h"
#include "tests/support/matchers.h"
#include "tests/support/simulator.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::Program;
using test::Scene;
using test::within;
using testing::HasSubstr;
using testing::Not;

const Program kBusy{.kernels = {150 * kUs, 60 * kUs, 240 * kUs}, .burst = 60, .nvtx = true};
const Program kCamera{.kernels = {200 * kUs}, .burst = 3, .period = 10 * kMs, .nvtx = true};

Report reportOn(Scene& scene, const std::vector<Program>& programs, const AnalysisOptions& options = {}) {
    simulate({.programs = programs}, 1, scene);
    return buildReport(analyse(scene.finish(), options));
}

template <class Value>
Value valueAt(const Report& report, std::string_view name, std::size_t row, std::string_view key) {
    const Table& table = *report.table(name);
    return std::get<Value>(table.cell(table.rows.at(row), key));
}

std::string findingText(const Report& report, std::string_view key, std::size_t row = 0) {
    return valueAt<std::string>(report, "findings", row, key);
}

TEST(Findings, NoneForAProcessAloneOrForLightSharing) {
    const Program rare{.kernels = {100 * kUs}, .burst = 1, .period = 100 * kMs};
    for (const auto& programs : {std::vector{kBusy}, std::vector{kCamera}, std::vector{rare, rare}}) {
        Scene scene;
        EXPECT_TRUE(reportOn(scene, programs).table("findings")->rows.empty());
    }
}

TEST(Findings, TwoBusyProcessesCostEachOtherHalf) {
    Scene scene;
    const Report report = reportOn(scene, {kBusy, kBusy});
    EXPECT_EQ(findingText(report, "id"), "time_slicing");
    EXPECT_THAT(valueAt<Nanos>(report, "findings", 0, "cost_ns"), within(0.1, 520 * kMs));
    EXPECT_THAT(findingText(report, "advice"),
                testing::AllOf(HasSubstr("one process"), Not(HasSubstr("bursts"))));
}

TEST(Findings, PromiseNoThroughputWhereBothFillTheGpu) {
    Scene scene;
    scene.sink().catalog().addGpu({.name = "Small", .integrated = false, .smCount = 2, .maxWarpsPerSm = 48});
    EXPECT_THAT(findingText(reportOn(scene, {kBusy, kBusy}), "advice"),
                HasSubstr("before them. By their launch shapes, both fill the SMs"));
}

TEST(Findings, WaitingLaunchesCallForShorterBursts) {
    Scene scene;
    const Report report = reportOn(scene, {kCamera, kBusy}, {.deadlines = {{kMs}}});
    const std::size_t row = valueAt<Nanos>(report, "findings", 0, "pid") == 1 ? 0 : 1;
    EXPECT_THAT(findingText(report, "advice", row), HasSubstr("app 2 to use up a slice"));
    EXPECT_THAT(findingText(report, "message", row), HasSubstr("missed the deadline; alone, about 0 would"));
}

TEST(Findings, OfferMpsOnlyWhereThePlatformHasIt) {
    for (const auto& [major, driver, expected] : {std::tuple(7, "11040", "before Orin have no MPS"),
                                                  {8, "12020", "needs JetPack 6.1"},
                                                  {8, "12060", "nvidia-cuda-mps-control"}}) {
        Scene scene;
        Catalog& catalog = scene.sink().catalog();
        catalog.addGpu({"", "Jetson", true, major});
        catalog.setFactText(scene.process(1), "driver_version", driver);
        catalog.setFactText(scene.process(2), "driver_version", driver);
        EXPECT_THAT(findingText(reportOn(scene, {kBusy, kBusy}), "advice"), HasSubstr(expected));
    }
}

TEST(Findings, NameTheSuspectsForAnUnrecordedRival) {
    Scene scene;
    scene.sink().catalog().setFactText(kNone, "other_gpu_users", "812 Xorg\n930 gnome shell");
    const Report report = reportOn(scene, {kBusy, {.kernels = {5 * kMs}, .recorded = false}});
    EXPECT_EQ(findingText(report, "id"), "untraced_tenant");
    EXPECT_THAT(findingText(report, "advice"), HasSubstr("Xorg 812 and gnome shell 930"));
}

TEST(Blame, SplitsALossAmongTheRivalsKernels) {
    Scene scene;
    scene.kernel(1, kMs, 7 * kMs)
        .stay(1, kMs, 2 * kMs)
        .stay(1, 6 * kMs, 7 * kMs)
        .stay(2, 2100 * kUs, 5900 * kUs);
    scene.kernel(2, 2200 * kUs, 4200 * kUs, {"large"}).kernel(2, 4500 * kUs, 5700 * kUs, {"small"});
    const Report report = buildReport(analyse(scene.finish()));
    for (std::size_t row = 0;
         const auto& [name, lost] :
         {std::pair("large", 2 * kMs), {"small", 1200 * kUs}, {"(switches and pauses)", 800 * kUs}}) {
        EXPECT_EQ(valueAt<std::string>(report, "blame", row, "short_name"), name);
        EXPECT_EQ(valueAt<Nanos>(report, "blame", row++, "ns"), lost);
    }
}

TEST(Deadline, CountsAndListsTheMisses) {
    Scene scene;
    for (Nanos frame = 1; frame <= 5; ++frame) {
        const Nanos at = frame * 50 * kMs;
        scene.range(1, at, at + kMs, "step")
            .kernel(1, at + kMs, at + (31 + frame) * kMs, {.launchedAt = at + kUs});
    }
    const Report report = buildReport(analyse(scene.finish(), {.deadlines = {{33 * kMs}}}));
    EXPECT_EQ(valueAt<Nanos>(report, "frames", 0, "deadline_misses"), 3);
    EXPECT_EQ(report.table("deadline_misses")->rows.size(), 3U);
    EXPECT_EQ(valueAt<Nanos>(report, "deadline_misses", 0, "latency_ns"), 36 * kMs);
}

TEST(Frames, ANameThatMatchesNothingIsAnError) {
    EXPECT_THAT([] { analyse(Scene().kernel(1, 1, 2).finish(), {.frames = {"typo"}}); },
                testing::ThrowsMessage<Error>(HasSubstr("'typo'")));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
