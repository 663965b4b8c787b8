// The samplers, DLA jobs and nvgpu's records, on trees that imitate each board.

#include <gmock/gmock.h>

#include <fstream>
#include <random>
#include <thread>

#include "analysis/features/sharing/sharing.h"
#include "analysis/features/sharing/usage.h"
#include "collector/events/facts.h"
#include "collector/sources/chip/instruments.h"
#include "collector/sources/chip_watch.h"
#include "collector/sources/ctxsw/switch_decoder.h"
#include "collector/sources/dla/dla_jobs.h"
#include "tests/collector/system/jetson_trees.h"
#include "tests/support/collecting_sink.h"
#include "tests/support/scene.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using namespace std::chrono_literals;
using enum Quantity;
using std::to_string;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Board : public testing::Test {
protected:
    /// The reading, or why there is none.
    std::string read(Quantity quantity, const std::string& name = "") const {
        for (const Gauge& gauge : findInstruments(machine.root(), [this] { return nvml; }).gauges) {
            if (gauge.counter.quantity == quantity && gauge.counter.name == name) {
                const Reading value = gauge.read ? gauge.read(1) : std::nullopt;
                return value ? to_string(*value) : gauge.counter.whyUnavailable;
            }
        }
        return "no counter";
    }
    std::unique_ptr<ChipWatch> watch(std::chrono::nanoseconds period = 0s) {
        return std::make_unique<ChipWatch>(
            ChipOptions{.samplePeriod = period, .root = machine.root()}, sink,
            [this](const Problem& loss) { losses += loss.count; }, [](const std::string& /*warning*/) {});
    }
    std::string fact(const std::string& key) { return sink.catalog().factText(kNone, key); }

    FakeMachine machine;
    NvmlGpus nvml{.whyNone = "No NVML."};
    CollectingSink sink;
    std::int64_t losses = 0;
};

TEST_F(Board, Nano) {
    beNano(machine, View::User);
    EXPECT_EQ(read(GpuLoad), "999000");
    EXPECT_EQ(read(TotalPower, "POM_5V_IN"), "2933000");
    EXPECT_EQ(read(Power, "POM_5V_GPU"), "0");
    EXPECT_EQ(read(Temperature, "GPU"), "28500");
    EXPECT_EQ(read(Temperature, "PMIC-Die"), "no counter");
    EXPECT_EQ(read(DlaPowered, "DLA 0"), "no counter");
    EXPECT_THAT(read(EmcLoad), AllOf(HasSubstr("EMC's clock"), HasSubstr("`sudo`")));
    beNano(machine, View::Root);
    EXPECT_EQ(read(EmcLoad), "100000");
    EXPECT_EQ(read(EmcClock), "1600000000");
}

TEST_F(Board, Xavier) {
    beXavier(machine, View::Root);
    EXPECT_EQ(read(GpuLoad), "0");
    EXPECT_EQ(read(EmcLoad), "50000");
    EXPECT_EQ(read(TotalPower, "VDD_IN"), "6000000");
    EXPECT_THAT(read(Power, "VDD_CPU_GPU_CV"), HasSubstr("no usable value"));
    EXPECT_EQ(read(Temperature, "AUX"), "-5500");
    EXPECT_EQ(read(DlaPowered, "DLA 0"), "1");
    EXPECT_THAT(read(DlaLoad, "DLA 0"), HasSubstr("This kernel has no"));
}

TEST_F(Board, Orin) {
    beOrin(machine, View::User);
    EXPECT_EQ(read(GpuLoad), "437000");
    EXPECT_EQ(read(GpuClock), "612000000");
    EXPECT_EQ(read(Power, "VDD_GPU_SOC"), "3800000");
    EXPECT_EQ(read(Power, "NC"), "no counter");
    EXPECT_EQ(read(Power, "sum of shunt voltages"), "no counter");
    EXPECT_EQ(read(Temperature, "cpu"), "48312");
    EXPECT_THAT(read(Temperature, "gpu"), HasSubstr("switched off"));
    EXPECT_THAT(read(Temperature, "cv0"), HasSubstr("switched off"));
    EXPECT_THAT(read(EmcLoad), HasSubstr("`sudo`"));
    EXPECT_THAT(read(DlaLoad, "DLA 0"), HasSubstr("`sudo`"));
    beOrin(machine, View::Root);
    EXPECT_EQ(read(EmcLoad), "250000");
    EXPECT_EQ(read(DlaPowered, "DLA 0") + read(DlaLoad, "DLA 0") + read(DlaPowered, "DLA 1"), "100");
    EXPECT_EQ(read(DlaClock, "DLA 0"), "1600000000");
    EXPECT_THAT(read(DlaClock, "DLA 1"), HasSubstr("switched off"));
    machine.with("/sys/kernel/debug/nvdla0/firmware/utilization_rate", "62.5031\n");
    EXPECT_EQ(read(DlaLoad, "DLA 0"), "625031");
}

TEST_F(Board, Thor) {
    beThor(machine, View::Root);
    EXPECT_EQ(read(GpuLoad), "No NVML.");
    EXPECT_EQ(read(EmcLoad), "10000");
    EXPECT_EQ(read(TotalPower, "VIN"), "24500000");
    EXPECT_EQ(read(DlaPowered, "DLA 0"), "no counter");
    const auto constant = [](Nanos /*instant*/) { return 30'000; };
    nvml = {{{{GpuLoad}, constant, "uuid"}, {{GpuClock}, constant, "uuid"}, {{Power}, constant, "uuid"}}};
    EXPECT_EQ(read(GpuLoad), "30000");
    EXPECT_EQ(read(GpuClock), "612000000");
    EXPECT_EQ(read(Power), "no counter");
}

TEST_F(Board, CpuLoadIsThatSinceTheLastReading) {
    beNano(machine, View::User);
    machine.with("/proc/stat", "cpu  100 0 100 800 0 0 0 0 50 0\n");
    const Gauge load = findInstruments(machine.root()).gauges.back();
    EXPECT_EQ(load.read(1), std::nullopt);
    machine.with("/proc/stat", "cpu  120 0 105 865 10 0 0 0 70 0\n");
    EXPECT_EQ(load.read(2), 250'000);
}

TEST_F(Board, FactsShowThePowerModeAndLockedClocks) {
    beOrin(machine, View::Root);
    watch();
    EXPECT_EQ(fact("board") + "|" + fact("jetpack") + "|" + fact("power_mode"),
              "NVIDIA Jetson AGX Orin|L4T 36.4.3 (JetPack 6)|MODE_30W");
    EXPECT_EQ(fact("clock_limits"), "GPU 306-918 MHz, EMC 204-3199 MHz, CPU 730-1728 MHz");
    machine.with("/sys/class/devfreq/17000000.gpu/min_freq", "918000000\n")
        .with("/sys/kernel/debug/bpmp/debug/clk/emc/mrq_rate_locked", "1\n");
    watch();
    EXPECT_EQ(fact("clock_limits"), "GPU 918-918 MHz, EMC 2000-2000 MHz, CPU 730-1728 MHz");
}

TEST_F(Board, SamplesAreHeldBackAndThenShareTheirInstants) {
    beOrin(machine, View::User);
    const auto chip = watch(1ms);
    std::this_thread::sleep_for(20ms);
    chip->collect(std::nullopt);
    EXPECT_TRUE(sink.samples.empty());
    const Nanos since = monotonicNow();
    chip->finish(since);
    std::map<Nanos, int> perInstant;
    std::set<CounterId> sampled;
    for (const Sample& sample : sink.samples) {
        ++perInstant[sample.time];
        sampled.insert(sample.counter);
    }
    EXPECT_THAT(perInstant,
                AllOf(Not(testing::IsEmpty()), testing::Each(testing::Pair(testing::Ge(since), 8))));
    for (CounterId id = 0; const Counter& counter : sink.catalog().counters()) {
        EXPECT_EQ(counter.whyUnavailable.empty(), sampled.contains(id++)) << counter.name;
    }
}

TEST_F(Board, ConfiguredSlicesGoToTheProcessesOfTheTrace) {
    beOrin(machine, View::Root);
    const std::string table = "/sys/kernel/debug/17000000.gpu/fifo/sched";
    machine.with(table,
                 "chid tsgid pid timeslice timeout interleave graphics_preempt compute_preempt\n (usecs)\n"
                 "500 1 41 2048 3000 0 1 4\n501 2 41 1024 3000 0 1 4\n502 3 77 5200 3000 0 1 4\n");
    const auto chip = watch();
    chip->collect(0);
    machine.with(table, "");
    const ProcessId late = sink.catalog().addProcess({41});
    chip->finish(0);
    EXPECT_EQ(sink.catalog().factText(late, facts::kConfiguredSlice.key), "2048000");
    EXPECT_EQ(sink.catalog().processes().size(), 1U);
}

/// The counter is far ahead of the monotonic clock.
std::string ticks(Nanos time) { return to_string(time / 32 + (Nanos{1} << 48)); }

std::string logged(const std::string& task, Nanos time, const std::string& event) {
    return " " + task + " [003] d..1. " + to_string(time / kSecond) + "." +
           to_string(time % kSecond / kUs + 1'000'000).substr(1) + ": " + event;
}

std::string submission(int tid, int core, int id, Nanos time, Nanos lag = 0) {
    return logged("my: job_-1 [x-" + to_string(tid), time + lag,
                  "job_submit: 15880000.nvdla" + to_string(core) + " class=f3 id=" + to_string(id) +
                      " fences=1 ts=" + ticks(time));
}

std::string completion(int id, Nanos begin, Nanos end) {
    return logged(
        "<idle>-0 (-------)", end + 50 * kUs,
        "job_timestamps: job_id=" + to_string(id) + " begin=" + ticks(begin) + " end=" + ticks(end));
}

TEST(DlaJoiner, TellsApartCoresWhoseIdsCollide) {
    std::mt19937 random(5);
    const auto upTo = [&](Nanos most) { return static_cast<Nanos>(random() % (most / kUs)) * kUs; };
    std::multimap<Nanos, std::string> lines;
    std::map<Nanos, DlaJob> truth;
    std::array<Nanos, 2> freeAt{};
    for (int id = 0; id < 300; ++id) {
        for (const int core : {0, 1}) {
            const Nanos submitted = 100 * kSecond + id * 10 * kMs + upTo(4 * kMs);
            const Nanos begin = std::max(submitted, freeAt[core]) + 5 * kUs;
            freeAt[core] = begin + kMs + upTo(15 * kMs);
            const Nanos lag = upTo(30 * kUs);
            lines.emplace(submitted + lag, submission(70 + core, core, id, submitted, lag));
            lines.emplace(freeAt[core] + 50 * kUs, completion(id, begin, freeAt[core]));
            truth[2 * id + core] = {begin, freeAt[core], 0, submitted};
        }
    }
    DlaJoiner joiner;
    int right = 0;
    for (const auto& [time, line] : lines) {
        if (const std::optional<DlaJob> job = joiner.read(line)) {
            const int core = job->engine == "DLA 1" ? 1 : 0;
            const DlaJob& real = truth[2 * job->id + core];
            const auto isNear = [](Nanos a, Nanos b) { return std::abs(a - b) < 40 * kUs; };
            right += isNear(job->start, real.start) && isNear(job->end, real.end) &&
                             isNear(job->submitted, real.submitted) && job->thread == 70 + core
                         ? 1
                         : 0;
        }
    }
    const DlaJoiner::Mishaps mishaps = joiner.takeMishaps();
    EXPECT_EQ(mishaps.invalid, 0);
    EXPECT_LT(mishaps.ambiguous, 6);
    EXPECT_GE(right, 600 - 2 * mishaps.ambiguous);
}

TEST_F(Board, DlaJobsSayWhyTheyAreMissing) {
    beNano(machine, View::Root);
    watch();
    EXPECT_THAT(fact("dla_jobs"), HasSubstr("no DLA"));
    beXavier(machine, View::Root);
    watch();
    EXPECT_THAT(fact("dla_jobs"), HasSubstr("`sudo`"));
    machine.with("/sys/kernel/debug/tracing/events/enable");
    watch();
    EXPECT_THAT(fact("dla_jobs"), HasSubstr("JetPack 6"));
}

TEST_F(Board, DlaJobsComeFromAnInstanceOfOurOwn) {
    namespace fs = std::filesystem;
    beOrin(machine, View::Root);
    const std::string instances = "/sys/kernel/tracing/instances/slicescope-";
    const std::string own = instances + to_string(getpid());
    const Nanos start = monotonicNow() / kUs * kUs - 100 * kMs;
    const std::string last = completion(8, start + 17 * kMs, start + 33 * kMs) + "\nCPU:2 [LOST 5 EVENTS]\n" +
                             completion(9, start + 40 * kMs, start + 41 * kMs) + "\n" +
                             completion(10, start + 50 * kMs, start + 45 * kMs) + "\nnonsense\n";
    machine.with("/sys/kernel/tracing/events/nvdla_ftrace/enable", "0")
        .with(own + "/trace_clock")
        .with(own + "/events/nvdla_ftrace/job_submit/enable")
        .with(own + "/events/nvdla_ftrace/job_timestamps/enable")
        .with(own + "/trace_pipe", submission(51, 1, 7, start) + "\n" + submission(60, 1, 8, start + kMs) +
                                       "\n" + completion(7, start, start + 17 * kMs) + "\n" +
                                       last.substr(0, 30))
        .with("/proc/51/status", "Name:\tworker\nTgid:\t50\n")
        .with("/proc/50/cmdline", std::string("python3") + '\0' + "detect.py" + '\0');
    fs::create_directory(machine.root() + instances + "50");
    fs::create_directory(machine.root() + instances + "99999999");
    const ProcessId traced = sink.catalog().addProcess({60});

    const auto chip = watch();
    EXPECT_EQ(fact("dla_jobs"), "yes");
    EXPECT_TRUE(fs::exists(machine.root() + instances + "50"));
    EXPECT_FALSE(fs::exists(machine.root() + instances + "99999999"));
    EXPECT_EQ(readFile(machine.root() + own + "/trace_clock"), "mono");
    EXPECT_EQ(readFile(machine.root() + own + "/events/nvdla_ftrace/job_submit/enable"), "1");
    EXPECT_EQ(readFile(machine.root() + "/sys/kernel/tracing/events/nvdla_ftrace/enable"), "0");
    chip->collect(0);
    std::ofstream(machine.root() + own + "/trace_pipe", std::ios::app) << last.substr(30);
    // The kernel's files vanish with their folder.
    fs::remove_all(machine.root() + own);
    fs::create_directory(machine.root() + own);
    chip->finish(0);
    EXPECT_FALSE(fs::exists(machine.root() + own));

    ASSERT_EQ(sink.jobs.size(), 3U);
    EXPECT_EQ(sink.catalog().processes().at(sink.jobs[0].process).name, "detect.py");
    EXPECT_EQ(processForAgent(sink.catalog(), 50), sink.jobs[0].process);
    EXPECT_NE(processForAgent(sink.catalog(), 50), sink.jobs[0].process);
    EXPECT_EQ(sink.jobs[1].process, traced);
    EXPECT_EQ(sink.catalog().text(sink.jobs[1].engine), "DLA 1");
    EXPECT_LT(std::abs(sink.jobs[1].submitted - start - kMs), kUs);
    EXPECT_EQ(sink.jobs[1].start - sink.jobs[1].submitted, 16 * kMs);
    EXPECT_EQ(std::tuple(sink.jobs[2].process, sink.jobs[2].engine, sink.jobs[2].submitted),
              std::tuple(kNone, 0U, 0));
    EXPECT_EQ(losses, 5);
    EXPECT_EQ(sink.catalog().problems().at(0).count, 2);
}

TEST(SwitchDecoder, PlacesRecordsOnOurClockAndDoubtsWhatCannotBe) {
    using enum SwitchEntry::Tag;
    using Entries = std::vector<SwitchEntry>;
    const auto outcome = [](const std::function<void(Entries&, ClockPair&)>& spoil) -> std::string {
        Entries entries{{Request, 0, 65535, 1, 10, 5100},
                        {SaveEnd, 0, 0, 1, 10, 5200},
                        {RestoreStart, 0, 1, 2, 20, 5400},
                        {SaveEnd, 0, 2, 2, 0, 5600},
                        {RestoreStart, 0, 3, 3, 0, 5800}};
        ClockPair now{6000, 2500};
        spoil(entries, now);
        try {
            std::string text;
            for (const ProcessSwitch& next : SwitchDecoder({5000, 1000}).decode(entries, now)) {
                text += (next.entered ? "+" : "-") + to_string(next.pid) + "@" + to_string(next.time);
            }
            return text;
        } catch (const Error& doubt) {
            return doubt.what();
        }
    };
    EXPECT_EQ(outcome([](Entries&, ClockPair&) {}), "-10@1300+20@1600-20@1900");
    EXPECT_THAT(outcome([](Entries& all, ClockPair&) { all[2].sequence = 2; }), HasSubstr("missing"));
    EXPECT_THAT(outcome([](Entries& all, ClockPair&) { all[2].tag = SaveEnd; }), HasSubstr("out of order"));
    EXPECT_THAT(outcome([](Entries& all, ClockPair&) { all[3].context = 9; }), HasSubstr("out of order"));
    EXPECT_THAT(outcome([](Entries& all, ClockPair&) { all[0].tag = SwitchEntry::Tag{77}; }),
                HasSubstr("tag 77"));
    EXPECT_THAT(outcome([](Entries& all, ClockPair&) { all[3].time = 5300; }), HasSubstr("backwards"));
    EXPECT_THAT(outcome([](Entries& all, ClockPair&) { all[4].time = kSecond; }), HasSubstr("outside"));
    EXPECT_THAT(outcome([](Entries&, ClockPair& now) { now.gpu = 10; }), HasSubstr("jumped"));
}

/// Pid 1 is traced, and takes turns with pid 2. The records may be late, or give its stays to another pid.
Trace turnsWithAStranger(const std::string& verdict, Nanos lag = 0, int ownPid = 1) {
    Scene scene;
    Catalog& catalog = scene.sink().catalog();
    catalog.setFactText(kNone, facts::kCtxsw.key, verdict);
    const auto stay = [&](int pid, Nanos start, Nanos end) {
        const ContextId context = catalog.contextOf(scene.process(pid), kCtxswContext);
        scene.sink().add(ContextSwitch{start + lag, context, true});
        scene.sink().add(ContextSwitch{end + lag, context, false});
    };
    for (Nanos time = kMs; time < 200 * kMs; time += 6 * kMs) {
        scene.kernel(1, time + 100 * kUs, time + 5 * kMs);
        stay(ownPid, time, time + 2 * kMs);
        stay(2, time + 2 * kMs, time + 4 * kMs);
        stay(ownPid, time + 4 * kMs, time + 5100 * kUs);
    }
    return scene.finish();
}

TEST(CtxswRecords, NameAnUntracedRivalUnlessTheyAreInDoubt) {
    const Trace trace = turnsWithAStranger("yes");
    const Sharing sharing = analyseSharing(trace);
    EXPECT_EQ(sharing.gpuProcesses[0].source, Source::Measured);
    EXPECT_EQ(measureWaits(trace, sharing, 0, kAllTime).at(1).inKernels, 34 * 2 * kMs);

    for (const auto& [doubted, outside] : {std::pair{analyseSharing(turnsWithAStranger("Reset.")), 0},
                                           {analyseSharing(turnsWithAStranger("yes", 500 * kUs)), 34},
                                           {analyseSharing(turnsWithAStranger("yes", 0, 3)), 34}}) {
        EXPECT_EQ(doubted.gpuProcesses[0].source, Source::Inferred);
        EXPECT_EQ(doubted.gpuProcesses[0].kernelsOutsideRecords, outside);
        EXPECT_EQ(std::ranges::count(doubted.gpus[0].stays, GpuProcessId(1), &Stay::gpuProcess), 0);
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
