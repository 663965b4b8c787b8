#include "analysis/features/watch/lookout.h"

#include <gmock/gmock.h>

#include "analysis/features/frames/frame_report.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/watch/save_schedule.h"
#include "collector/recorder/recent/recent_events.h"
#include "tests/support/host_program.h"
#include "tests/support/simulator.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using testing::ElementsAre;
using testing::IsEmpty;
using Reason = Incident::Reason;
using Fate = SaveSchedule::Fate;

/// Plays a whole trace to a lookout, a second at a time, as a recorder would.
class Replay {
public:
    Replay(Trace trace, Nanos deadline)
        : whole{std::move(trace), {.deadlines = {{deadline}}}}, deadline_(deadline) {}

    void runUntil(Nanos end) {
        for (Nanos now = kSecond; now < end; now += kSecond) {
            RecentEvents recent(kAllTime.end / 2, 1 << 30);
            CatalogCopier copier(whole.trace.catalog(), recent.catalog(), CatalogCopier::Processes::KeepIds);
            whole.trace.forEachArray([&](auto events) {
                for (const auto& event : events) {
                    if constexpr (Timed<std::decay_t<decltype(event)>>) {
                        endOf(event) < now - 100 * kMs ? recent.add(copier.remapped(event)) : void();
                    }
                }
            });
            for (const ProcessId process : allIds<ProcessId>(whole.trace.catalog().processes().size())) {
                recent.catalog().setFact(copier.remapped(process), facts::kRecordingSince, 1);
                recent.catalog().setFact(process, facts::kDeadline, deadline_);
                if (now + kSecond >= end) {
                    recent.catalog().setFact(process, facts::kRecordingUntil, now);
                }
            }
            look(recent.snapshot(), now);
        }
    }

    /// Of the first process.
    double metric(const std::string& name) {
        const std::string text = lookout.metrics().text();
        const std::size_t line = text.find("\nslicescope_" + name + "{program=\"app\",");
        return line == std::string::npos ? -1
                                         : std::stod(text.substr(text.rfind(' ', text.find('\n', line + 1))));
    }

    Analysis whole;
    Lookout lookout{std::nullopt};
    std::vector<std::pair<Reason, Nanos>> incidents;
    std::vector<std::string> notices;

private:
    void look(RecentStretch stretch, Nanos now) {
        stretch.narrow(lookout.wantsFrom(now), stretch.to);
        TraceBuilder builder;
        std::vector<Lookout::Seen> seen;
        for (const ProcessId process : stretch.copyInto(builder)) {
            seen.push_back({static_cast<std::uint32_t>(seen.size()), {process, 1}});
        }
        builder.catalog().setFact(facts::kKeepLast, kSecond);
        const WatchNews news = lookout.look({builder.finish()}, seen, now);
        notices.insert(notices.end(), news.notices.begin(), news.notices.end());
        for (const Incident& incident : news.incidents) {
            incidents.emplace_back(incident.reason, incident.span.start / kSecond);
        }
    }

    Nanos deadline_;
};

using Mishap = std::function<void(HostProgram&, int frame)>;

void noMishap(HostProgram& /*program*/, int /*frame*/) {}

Trace cameraWith(int frames, const Mishap& mishap, const Mishap& afterwards = noMishap) {
    constexpr Nanos kBeat = kSecond / 30;
    Scene scene;
    HostProgram program(scene);
    for (int frame = 0; frame < frames; ++frame) {
        program.sleepUntil((program.now() / kBeat + 1) * kBeat);
        program.copy(TransferKind::HostToDevice, 1 << 20);
        mishap(program, frame);
        program.launchAll("layer", 8, 500 * kUs);
        program.readResult();
        afterwards(program, frame);
    }
    return scene.finish();
}

TEST(Lookout, CountsWhatAReportOfTheWholeWould) {
    for (std::uint32_t seed = 0; seed < 3; ++seed) {
        Machine machine{.duration = 8 * kSecond};
        machine.programs = {{.kernels = {400 * kUs, 900 * kUs},
                             .burst = 8,
                             .period = 33 * kMs,
                             .switchRecords = true,
                             .nvtx = seed != 0},
                            {.kernels = {3 * kMs, kMs},
                             .burst = 10,
                             .pause = (40 + 31 * seed) * kMs,
                             .switchRecords = true,
                             .nvtx = true}};
        Scene scene;
        scene.process(1);
        simulate(machine, seed, scene);
        Replay replay(scene.finish(), 8 * kMs);
        replay.runUntil(11 * kSecond);
        const Scope scope(replay.whole, kAllTime);
        const FrameSummary frames = *summariseFrames(scope, framesOf(scope).at(0));
        ASSERT_GT(frames.misses, 10);
        EXPECT_EQ(replay.metric("frame_latency_seconds_count"), static_cast<double>(frames.frames.size()));
        EXPECT_EQ(replay.metric("deadline_misses_total"), static_cast<double>(*frames.misses));
        EXPECT_EQ(replay.metric("kernels_total"), static_cast<double>(usageOf(scope)[0].kernels));
        EXPECT_NEAR(replay.metric("gpu_seconds_total"), secondsOf(usageOf(scope)[0].onGpu), 1e-6);
        EXPECT_NEAR(replay.metric("gpu_lost_seconds_total"), secondsOf(usageOf(scope)[0].lost()), 1e-4);
    }
}

TEST(Lookout, AFirstFrameThatWasHeldUpDoesNotSkewThePeriodThatIsTold) {
    for (const Nanos beat : {100 * kMs, 900 * kMs}) {
        Scene scene;
        HostProgram program(scene);
        for (Nanos tick = 500 * kMs; tick < 12 * kSecond; tick += beat) {
            program.sleepUntil(tick == 500 * kMs ? tick + 20 * kMs : tick);
            program.launchAll("layer", 8, 500 * kUs);
            program.readResult();
        }
        Replay replay(scene.finish(), 33 * kMs);
        replay.runUntil(12 * kSecond);
        ASSERT_THAT(replay.notices, ElementsAre("watching app 1.", testing::HasSubstr("has a frame")));
        const std::string& told = replay.notices[1];
        EXPECT_NEAR(std::stod(told.substr(told.find("every ") + 6)) / 1000 / secondsOf(beat), 1, 0.01)
            << told;
    }
}

TEST(Lookout, ASlowStartAndAQuietEndAreNoIncidents) {
    Replay replay(
        cameraWith(150, [](HostProgram& program, int frame) { program.work(frame < 3 ? 300 * kMs : 0); }),
        20 * kMs);
    replay.runUntil(11 * kSecond);
    EXPECT_THAT(replay.incidents, IsEmpty());
}

TEST(Lookout, ReportsEachMishapOnceWhereverTheSecondEnds) {
    for (int shift = 0; shift < 30; shift += 4) {
        const auto plant = [&](HostProgram& program, int frame) {
            program.work(frame == 90 + shift ? 30 * kMs : frame == 150 + shift ? 700 * kMs : 0);
        };
        Replay replay(cameraWith(240, plant), 20 * kMs);
        replay.runUntil(11 * kSecond);
        EXPECT_THAT(replay.incidents,
                    ElementsAre(testing::Key(Reason::Deadline), testing::Key(Reason::Deadline)))
            << shift;
        EXPECT_EQ(replay.metric("frame_latency_seconds_count"), 240) << shift;
    }
}

TEST(Lookout, ALateFrameIsReportedThoughNoOtherFollowsIt) {
    for (int frames = 90; frames < 120; frames += 7) {
        Replay replay(
            cameraWith(frames, [&](HostProgram& program,
                                   int frame) { program.work(frame + 1 == frames ? 30 * kMs : 0); }),
            20 * kMs);
        replay.runUntil(8 * kSecond);
        EXPECT_THAT(replay.incidents, ElementsAre(testing::Key(Reason::Deadline))) << frames;
        EXPECT_EQ(replay.metric("frame_latency_seconds_count"), frames);
    }
}

TEST(Lookout, AHangIsOneStall) {
    Replay replay(cameraWith(90, noMishap), 20 * kMs);
    replay.runUntil(20 * kSecond);
    EXPECT_THAT(replay.incidents, ElementsAre(std::pair(Reason::Stall, 3)));
}

TEST(Lookout, AProgramThatWorksInBurstsIsNotStalledBetweenThem) {
    for (const int burst : {14, 40}) {
        const auto idle = [&](HostProgram& program, int frame) {
            program.sleepUntil(program.now() + (frame % burst == burst - 1 ? 3 * kSecond : 0));
        };
        Replay replay(cameraWith(6 * burst, noMishap, idle), 20 * kMs);
        replay.runUntil(35 * kSecond);
        // Until its first pause, one with long bursts looks like any loop.
        EXPECT_EQ(replay.incidents.size(), burst == 14 ? 0U : 1U) << burst;
        EXPECT_THAT(replay.notices, testing::Contains(testing::HasSubstr("works in bursts")).Times(1));
    }
}

TEST(Lookout, AHangSoonAfterAWarmUpWithPausesIsAStall) {
    const auto warmUp = [](HostProgram& program, int frame) {
        program.sleepUntil(program.now() + (frame < 60 && frame % 20 == 19 ? 6 * kSecond : 0));
    };
    Replay replay(cameraWith(180, noMishap, warmUp), 20 * kMs);
    replay.runUntil(35 * kSecond);
    EXPECT_THAT(replay.incidents, ElementsAre(std::pair(Reason::Stall, 24)));
}

TEST(Lookout, ALoopThatStallsNowAndThenIsStalledEachTime) {
    const auto idle = [](HostProgram& program, int frame) {
        program.sleepUntil(program.now() + (frame % 120 == 119 ? kSecond : 0));
    };
    Replay replay(cameraWith(400, noMishap, idle), 20 * kMs);
    replay.runUntil(19 * kSecond);
    EXPECT_THAT(replay.incidents,
                testing::AllOf(testing::SizeIs(3), testing::Each(testing::Key(Reason::Stall))));
}

TEST(Metrics, NamesStayTextAndLabelsStayFew) {
    Metrics metrics;
    metrics.set(Metric::Pid, {{"program", "a\"} 1\nb\\\xff"}}, 7);
    EXPECT_THAT(metrics.text(),
                testing::EndsWith("slicescope_program_pid{program=\"a\\\"} 1\uFFFDb\\\\\uFFFD\"} 7\n"));
    std::set<std::string> values;
    for (int number = 0; number < 1000; ++number) {
        values.insert(metrics.admit("program", std::to_string(number)));
    }
    EXPECT_EQ(values.size(), 49U);
    EXPECT_EQ(metrics.admit("program", "3"), "3");
}

Incident lateAt(Nanos time, Nanos length = 50 * kMs) {
    return {Reason::Deadline, {time, time + length}, "", 1};
}

TEST(SaveSchedule, NeighboursShareAStretchThatHoldsThemAll) {
    SaveSchedule schedule({});
    EXPECT_EQ(schedule.add(lateAt(10 * kSecond)), Fate::Scheduled);
    EXPECT_EQ(schedule.add(lateAt(11 * kSecond)), Fate::Joined);
    EXPECT_THAT(schedule.takeDue(12 * kSecond), IsEmpty());
    EXPECT_EQ(schedule.takeDue(13 * kSecond).at(0).stretch, (Span{5 * kSecond, 12'050 * kMs}));
    EXPECT_EQ(schedule.add(lateAt(13 * kSecond)), Fate::Scheduled);
}

TEST(SaveSchedule, LatenessThatLastsIsSavedOnceUnlessItGetsFarWorse) {
    for (const SaveSchedule::Options options : {SaveSchedule::Options{}, {0, 0}, {60 * kSecond, 20 * kMs}}) {
        for (const Nanos period : {100 * kMs, 700 * kMs, 3 * kSecond}) {
            SaveSchedule schedule(options);
            std::size_t saves = 0;
            Nanos time = 0;
            for (; time < 600 * kSecond; time += period) {
                schedule.add({Reason::Deadline, {time, time + 50 * kMs}, "", 1, period});
                saves += schedule.takeDue(time).size();
            }
            EXPECT_EQ(saves, 1U) << options.after << " " << period;
            EXPECT_EQ(schedule.add(lateAt(time, 500 * kMs)), Fate::Scheduled);
        }
    }
}

TEST(SaveSchedule, TheLimitIsForEachReasonAndEachHour) {
    SaveSchedule schedule({.mostPerHour = 2});
    EXPECT_EQ(schedule.add(lateAt(10 * kSecond)), Fate::Scheduled);
    EXPECT_EQ(schedule.add(lateAt(20 * kSecond)), Fate::Scheduled);
    EXPECT_EQ(schedule.add(lateAt(30 * kSecond)), Fate::OverLimit);
    EXPECT_EQ(schedule.add({Reason::Crash, {31 * kSecond, 31 * kSecond}}), Fate::Scheduled);
    for (int count = 0; count < 3; ++count) {
        EXPECT_EQ(schedule.add({Reason::Signal, {32 * kSecond, 32 * kSecond}}), Fate::Scheduled);
    }
    EXPECT_EQ(schedule.add(lateAt(3611 * kSecond)), Fate::Scheduled);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
