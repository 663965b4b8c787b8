#include <gmock/gmock.h>

#include <functional>
#include <random>

#include "analysis/features/chip/energy.h"
#include "analysis/features/chip/readings.h"
#include "analysis/features/registry.h"
#include "collector/events/facts.h"
#include "tests/support/matchers.h"
#include "tests/support/scene.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using enum Quantity;
using test::kMs;
using test::kUs;
using test::Scene;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Curve = std::function<std::int64_t(Nanos)>;

constexpr Span kRun{kSecond, 3 * kSecond};
constexpr Span kLate{2 * kSecond, kAllTime.end};

Curve step(Span when, std::int64_t then, std::int64_t otherwise) {
    return [=](Nanos time) { return when.contains(time) ? then : otherwise; };
}

Curve flat(std::int64_t value) { return step({}, 0, value); }

void sample(Scene& scene, Quantity quantity, const std::string& name, const Curve& curve, Span span = kRun,
            Nanos period = 50 * kMs) {
    const CounterId id = scene.sink().catalog().addCounter({quantity, name, "test"});
    for (Nanos time = span.start; time <= span.end; time += period) {
        scene.sink().add(Sample{time, curve(time), id});
    }
}

void addJetson(Scene& scene) { scene.sink().catalog().addGpu({"", "Orin", true}); }

/// One kernel every 5 ms, which takes the curve's time, give or take the noise.
void runKernels(Scene& scene, const Curve& duration, double noise = 0.02, std::uint32_t seed = 1) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> factor(1 - noise, 1 + noise);
    for (Nanos time = kRun.start; time < kRun.end; time += 5 * kMs) {
        scene.kernel(1, time, time + scaled(duration(time), factor(random)), {.name = "conv"});
    }
}

void dlaJob(Scene& scene, int pid, Span span, Nanos submitted = 0, const char* engine = "DLA 0") {
    scene.sink().add(Job{span.start, span.end, submitted, 0, scene.process(pid),
                         scene.sink().catalog().intern(engine), Job::Kind::Dla});
}

struct Result {
    explicit Result(Scene& scene) : report(buildReport(analyse(scene.finish()))) {}

    template <class Value>
    Value get(std::string_view table, std::string_view key, std::size_t row = 0) const {
        return std::get<Value>(report.table(table)->cell(report.table(table)->rows.at(row), key));
    }
    std::vector<std::string> ids() const {
        std::vector<std::string> found;
        while (found.size() < report.table("findings")->rows.size()) {
            found.push_back(get<std::string>("findings", "id", found.size()));
        }
        return found;
    }
    std::string message() const { return get<std::string>("findings", "message"); }
    Nanos cost() const { return get<Nanos>("findings", "cost_ns"); }

    Report report;
};

SampleStore storeOf(const std::vector<Sample>& samples) {
    SampleStore store;
    for (const Sample& one : samples) {
        store.append(one);
    }
    return store;
}

TEST(Integration, MatchesASumOfSmallSteps) {
    for (std::uint32_t seed = 0; seed < 50; ++seed) {
        std::mt19937 random(seed);
        const auto below = [&](Nanos limit) { return static_cast<Nanos>(random()) % limit; };
        std::vector<Sample> samples{{10, below(100)}};
        while (samples.size() < 12) {
            samples.push_back({samples.back().time + below(20), below(100) - 20});
        }
        const Span range{below(60), 60 + below(120)};
        double area = 0;
        for (Nanos time = std::max<Nanos>(range.start, 10); time < std::min(range.end, samples.back().time);
             ++time) {
            const auto to = std::ranges::find_if(samples, [&](const Sample& s) { return s.time > time; });
            const Sample from = *(to - 1);
            area += static_cast<double>(from.value) +
                    fractionOf((to->value - from.value) * (2 * (time - from.time) + 1),
                               2 * (to->time - from.time));
        }
        EXPECT_NEAR(integrate(storeOf(samples).of(0), range).area, area, 1e-6) << "seed " << seed;
    }
}

TEST(Energy, PrefersTheRailThatFeedsTheOthers) {
    Scene scene;
    sample(scene, Power, "GPU", flat(2'000'000));
    sample(scene, TotalPower, "VDD_IN", [](Nanos time) { return time / 100; });
    const Trace trace = scene.finish();
    EXPECT_THAT(railsOfTotal(trace, kRun), ElementsAre(CounterId(1)));
    const auto energyIn = [&](Span range) { return totalEnergy(trace, range).value_or(Energy()); };
    EXPECT_NEAR(energyIn(kRun).joules, 40, 1e-9);
    EXPECT_NEAR(energyIn({2 * kSecond - kMs, 2 * kSecond + kMs}).joules, 0.04, 1e-9);
    EXPECT_EQ(energyIn({kSecond / 2, 2 * kSecond}).covered, kSecond);
}

TEST(Energy, CountsEachRailOnce) {
    Scene scene;
    for (const char* rail : {"VDD_GPU_SOC", "VDD_GPU_SOC", "VIN_SYS_5V0", "VDDQ_VDD2_1V8AO"}) {
        sample(scene, Power, rail, flat(1'000'000));
    }
    sample(scene, Power, "VDD_GPU_SOC", flat(1'000'000), {5 * kSecond, 6 * kSecond});
    const Result result(scene);
    EXPECT_NEAR(result.get<double>("energy", "energy_j"), 5, 1e-9);
    EXPECT_EQ(result.get<Nanos>("energy", "covered_ns"), 3 * kSecond);
}

TEST(Energy, IsNotInventedAcrossABreak) {
    const std::vector<Sample> samples{{kSecond, 1}, {2 * kSecond, 1}, {99 * kSecond, 1}, {100 * kSecond, 1}};
    EXPECT_EQ(integrate(storeOf(samples).of(0), kAllTime).covered, 2 * kSecond);
}

void pause(Scene& scene, int pid, Span span) {
    Catalog& catalog = scene.sink().catalog();
    scene.sink().add(Overhead{span.start, span.end, catalog.threadOf(scene.process(pid), pid),
                              catalog.intern(kPausedName)});
}

TEST(Energy, LeavesOutTheTimeInWhichEveryProcessIsPaused) {
    Scene scene;
    sample(scene, TotalPower, "VDD_IN", flat(10'000'000));
    for (const int pid : {1, 2}) {
        scene.kernel(pid, kRun.start, kRun.start + kMs).kernel(pid, kRun.end - kMs, kRun.end);
    }
    // A process that has ended keeps nothing in.
    scene.kernel(3, kRun.start, kRun.start + kMs);
    pause(scene, 1, {1100 * kMs, 2600 * kMs});
    pause(scene, 2, {1400 * kMs, 2900 * kMs});
    const Trace trace = scene.finish();
    for (const auto& energy :
         {totalEnergy(trace, kRun), sampledEnergy(trace, kRun), energyOf(trace, 0, kRun)}) {
        ASSERT_TRUE(energy);
        EXPECT_NEAR(energy->joules, 8, 1e-9);
        EXPECT_EQ(energy->covered, 800 * kMs);
        EXPECT_EQ(energy->paused, 1200 * kMs);
    }
    EXPECT_FALSE(totalEnergy(trace, {1500 * kMs, 2500 * kMs}));
}

TEST(Energy, OfARecordingEndsWithItsLastEvent) {
    Scene scene;
    sample(scene, TotalPower, "VDD_IN", flat(10'000'000));
    scene.kernel(1, kRun.start, 1500 * kMs);
    scene.sink().catalog().setFactText(scene.process(1), "recording_since_ns", std::to_string(kRun.start));
    EXPECT_NEAR(totalEnergy(scene.finish(), kRun).value_or(Energy()).joules, 5, 1e-9);
}

TEST(Energy, PerFrameIncludesThePauses) {
    for (const bool sampled : {true, false}) {
        Scene scene;
        for (Nanos time = kRun.start; time < kRun.end; time += 10 * kMs) {
            scene.range(1, time, time + kMs, "step")
                .kernel(1, time + kMs, time + 2 * kMs, {.launchedAt = time + 9});
        }
        sample(scene, TotalPower, "VDD_IN", flat(5'000'000),
               sampled ? kRun : Span{kSecond, kSecond + 100 * kMs});
        const Result result(scene);
        if (sampled) {
            EXPECT_NEAR(result.get<double>("frames", "energy_j"), 0.05, 0.001);
        } else {
            EXPECT_NO_THROW(result.get<std::monostate>("frames", "energy_j"));
        }
    }
}

/// Two processes whose jobs of 16.5 ms follow each other, once in each period.
Result alternate(Nanos period, bool submissionsKnown, const char* secondEngine = "DLA 0") {
    constexpr Nanos kJob = 16'500 * kUs;
    Scene scene;
    for (Nanos time = kRun.start; time < kRun.end; time += period) {
        dlaJob(scene, 1, {time, time + kJob}, submissionsKnown ? time : 0);
        dlaJob(scene, 2, {time + kJob, time + 2 * kJob}, submissionsKnown ? time : 0, secondEngine);
    }
    return Result(scene);
}

TEST(DlaQueueing, IsMeasuredFromSubmissions) {
    const Result result = alternate(50 * kMs, true);
    ASSERT_THAT(result.ids(), ElementsAre("dla_queueing"));
    EXPECT_EQ(result.cost(), 660 * kMs);
    EXPECT_THAT(result.message(), HasSubstr("behind app 1 on DLA 0 delayed app 2"));
    EXPECT_THAT(result.message(), HasSubstr("16.5 ms of work took 33.0 ms"));
    EXPECT_EQ(result.get<Nanos>("dla_jobs", "queue_ns", 1), 660 * kMs);
    EXPECT_THAT(alternate(50 * kMs, true, "DLA 1").ids(), IsEmpty());
}

TEST(DlaJobs, GiveTheLoadOfEachCore) {
    EXPECT_THAT(alternate(33 * kMs, true, "DLA 1").report.summary,
                testing::Contains(HasSubstr("DLA 1 ran 61 jobs for 1.01 s, a load of 50")));
}

TEST(DlaQueueing, OffersNoSecondCoreToABoardWithOne) {
    for (const bool hasTwo : {false, true}) {
        Scene scene;
        scene.sink().catalog().addCounter({DlaPowered, "DLA 0", "sysfs"});
        if (hasTwo) {
            scene.sink().catalog().addCounter({DlaPowered, "DLA 1", "sysfs"});
        }
        for (Nanos time = kRun.start; time < kRun.end; time += 50 * kMs) {
            dlaJob(scene, 1, {time, time + 10 * kMs}, time);
            dlaJob(scene, 2, {time + 10 * kMs, time + 20 * kMs}, time);
        }
        const auto advice = Result(scene).get<std::string>("findings", "advice");
        EXPECT_EQ(advice.find("setDLACore") != std::string::npos, hasTwo) << advice;
    }
}

TEST(Energy, SaysForHowLongRecordingKeptTheGpuPowered) {
    for (const Nanos rest : {400 * kMs, 1700 * kMs}) {
        Scene scene;
        scene.sink().catalog().setFact(facts::kGpuSleepDelay, 500 * kMs);
        sample(scene, TotalPower, "VDD_IN", flat(5'000'000));
        scene.kernel(1, kRun.start, kRun.start + 100 * kMs)
            .kernel(1, kRun.start + 100 * kMs + rest, kRun.end);
        const std::string note = Result(scene).report.table("energy")->note;
        EXPECT_EQ(note.find("Recording kept") != std::string::npos, rest > 500 * kMs) << note;
        EXPECT_EQ(note.find("up to 1.20 s") != std::string::npos, rest > 500 * kMs) << note;
    }
}

TEST(DlaQueueing, IsEstimatedOnlyOnACoreThatNeverRests) {
    const Result result = alternate(33 * kMs, false);
    ASSERT_THAT(result.ids(), ElementsAre("dla_queueing", "dla_queueing"));
    EXPECT_THAT(result.message(), HasSubstr("estimated"));
    EXPECT_NO_THROW(result.get<std::monostate>("dla_jobs", "queue_ns"));
    EXPECT_THAT(alternate(50 * kMs, false).ids(), IsEmpty());
}

TEST(DlaQueueing, IsNotAProcessThatSubmitsAhead) {
    Scene scene;
    for (Nanos time = kRun.start; time < kRun.end; time += 10 * kMs) {
        dlaJob(scene, 1, {time, time + 10 * kMs}, time - 15 * kMs);
    }
    EXPECT_THAT(Result(scene).ids(), IsEmpty());
}

TEST(DlaContext, TakesThePlaceOfTimeSlicing) {
    std::vector<Nanos> costs;
    for (const bool onDla : {true, false}) {
        Scene scene;
        for (Nanos time = kRun.start; time < kRun.end; time += 10 * kMs) {
            scene.kernel(1, time, time + 9 * kMs).stay(1, time, time + 4 * kMs);
            scene.kernel(2, time + 4400 * kUs, time + 4600 * kUs)
                .stay(2, time + 4200 * kUs, time + 4800 * kUs);
            scene.stay(1, time + 5 * kMs, time + 9 * kMs);
            dlaJob(scene, 2, {time + 5 * kMs, time + (onDla ? 14 * kMs : 5100 * kUs)});
        }
        const Result result(scene);
        ASSERT_THAT(result.ids(), ElementsAre(onDla ? "dla_context" : "time_slicing"));
        EXPECT_EQ(result.get<std::string>("findings", "advice").find("cuDLA") != std::string::npos, onDla);
        costs.push_back(result.cost());
    }
    EXPECT_EQ(costs[0], costs[1]);
}

void keepDlaBusy(Scene& scene) {
    for (Nanos time = kLate.start; time < kRun.end; time += 20 * kMs) {
        dlaJob(scene, 2, {time, time + 20 * kMs});
    }
}

TEST(Slowdown, IsChargedToTheDlaAndNotAlsoToBandwidth) {
    Scene scene;
    addJetson(scene);
    runKernels(scene, step(kLate, 4 * kMs, 3 * kMs));
    keepDlaBusy(scene);
    sample(scene, EmcLoad, "", step(kLate, 800'000, 300'000));
    const Result result(scene);
    ASSERT_THAT(result.ids(), ElementsAre("dla_contention"));
    EXPECT_THAT(result.cost(), test::within(0.03, 200 * kMs));
    EXPECT_THAT(result.message(), HasSubstr("correlation"));
    EXPECT_GE(result.get<Nanos>("findings", "start_ns"), kLate.start);
}

TEST(Slowdown, NeedsADlaThatIsBusyNotPowered) {
    for (const Quantity quantity : {DlaLoad, DlaPowered}) {
        Scene scene;
        addJetson(scene);
        runKernels(scene, step(kLate, 4 * kMs, 3 * kMs));
        sample(scene, quantity, "DLA 0", step(kLate, quantity == DlaLoad ? 900'000 : 1, 0));
        EXPECT_EQ(Result(scene).ids().size(), quantity == DlaLoad ? 1 : 0);
    }
}

TEST(Slowdown, FollowsBandwidthNotTheLoadOfASlowClock) {
    for (const bool slowClock : {false, true}) {
        Scene scene;
        addJetson(scene);
        runKernels(scene, step(kLate, 4 * kMs, 3 * kMs));
        sample(scene, EmcLoad, "", step(kLate, 800'000, 300'000));
        sample(scene, EmcClock, "", step(kLate, slowClock ? 600 : 2000, 2000));
        EXPECT_EQ(Result(scene).ids(), std::vector<std::string>(slowClock ? 0 : 1, "bandwidth_contention"));
    }
}

TEST(Slowdown, IsNotFoundInNoise) {
    for (std::uint32_t seed = 0; seed < 10; ++seed) {
        Scene scene;
        addJetson(scene);
        runKernels(scene, flat(3 * kMs), 0.6, seed);
        keepDlaBusy(scene);
        sample(scene, GpuClock, "", step(kLate, 600, 1200));
        EXPECT_THAT(Result(scene).ids(), IsEmpty()) << "seed " << seed;
    }
}

Result runAtClock(Span slow, GpuId gpu = 0, std::int64_t degrees = 50) {
    Scene scene;
    runKernels(scene, step(slow, 4 * kMs, 3 * kMs));
    sample(scene, GpuClock, "", step(slow, 1'200'000'000, 1'600'000'000), {kRun.start / 2, kRun.end});
    sample(scene, Temperature, "", flat(degrees * 1000));
    for (const CounterId id : allIds<CounterId>(2)) {
        scene.sink().catalog().editCounter(id).belongTo(gpu);
    }
    return Result(scene);
}

TEST(ClockDrop, NamesHeatOnlyWhereItShows) {
    const Result cool = runAtClock(kLate);
    ASSERT_THAT(cool.ids(), ElementsAre("clock_drop"));
    EXPECT_THAT(cool.message(), HasSubstr("from 1,600 MHz to 1,200 MHz. "));
    EXPECT_THAT(runAtClock(kLate, 0, 88).message(), HasSubstr("88.0 °C, which points to heat"));
}

TEST(ClockDrop, IsNotTheRampUpOrAnotherGpuOrABlip) {
    EXPECT_THAT(runAtClock({0, 2 * kSecond}).ids(), IsEmpty());
    EXPECT_THAT(runAtClock({900 * kMs, 2 * kSecond}).ids(), IsEmpty());
    EXPECT_THAT(runAtClock(kLate, 1).ids(), IsEmpty());
    EXPECT_THAT(runAtClock({2 * kSecond, 2200 * kMs}).ids(), IsEmpty());
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
