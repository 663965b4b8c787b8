#include <gmock/gmock.h>

#include <random>

#include "analysis/features/registry.h"
#include "tests/support/columns.h"
#include "tests/support/stream_program.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::StreamProgram;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Setup = StreamProgram::Setup;
using Step = std::function<void(StreamProgram&)>;

constexpr int kFrames = 30;

/// A program that repeats one frame, and what is said of it.
struct Loop {
    struct Options {
        Setup setup;
        bool hasNvtx = true;
        /// Comes after each frame, outside its range.
        Step between = [](StreamProgram&) {};
        std::vector<Deadline> deadlines;
    };

    Loop(const Step& frame, const Options& options) {
        test::Scene scene;
        StreamProgram program(scene, options.setup);
        const Nanos first = program.now();
        for (int index = 0; index < kFrames; ++index) {
            const Nanos start = program.now();
            frame(program);
            if (options.hasNvtx) {
                program.nameSince(start, "frame");
            }
            options.between(program);
        }
        scene.sink().catalog().setComplete(true);
        frameTime = (program.now() - first) / kFrames;
        report =
            buildReport(analyse(scene.finish(), {.deadlines = options.deadlines}), kAllTime, allTableNames());
    }
    explicit Loop(const Step& frame) : Loop(frame, Options{}) {}

    template <class Value = std::string>
    std::vector<Value> column(std::string_view name, std::string_view key) const {
        return test::columnOf<Value>(report, name, key);
    }
    /// Of the first row, in microseconds.
    double perFrame(std::string_view name, std::string_view key) const {
        return static_cast<double>(column<Nanos>(name, key).at(0)) / kFrames / kUs;
    }
    std::vector<std::string> findings() const { return column("findings", "id"); }
    std::string text(std::string_view key) const { return column("findings", key).at(0); }
    double predictionOver(const Loop& fixed) const {
        return static_cast<double>(column<Nanos>("findings", "fixed_frame_ns").at(0)) /
               static_cast<double>(fixed.frameTime);
    }

    Report report;
    Nanos frameTime = 0;
};

Step syncedKernel(Nanos hostWork = 0) {
    return [=](StreamProgram& program) {
        program.launch(1, 3 * kMs);
        program.synchronize();
        program.work(hostWork);
    };
}

/// Upload, kernel and download in each of some streams. The first stream's kernel is the long one.
struct Pipes {
    int streams = 6;
    Nanos copy = 400 * kUs;
    Nanos kernel = 500 * kUs;
    MemoryKind host = MemoryKind::Pinned;
    Step afterKernel = [](StreamProgram&) {};
    Step afterDownload = [](StreamProgram&) {};

    void operator()(StreamProgram& program) const {
        for (int stream = 1; stream <= streams; ++stream) {
            program.copy(stream, TransferKind::HostToDevice, copy, host);
            program.launch(stream, stream == 1 ? streams * copy + kernel + 100 * kUs : kernel);
            afterKernel(program);
            program.copy(stream, TransferKind::DeviceToHost, copy, host);
            afterDownload(program);
        }
        program.synchronize();
    }
};

TEST(Stalls, EachFlawInAPipelineIsFoundAloneAndItsCureForeseen) {
    for (std::uint32_t seed = 0; seed < 8; ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        std::mt19937 random(seed);
        const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
        const Pipes sound{3 + below(6), (200 + below(800)) * kUs, (200 + below(2000)) * kUs};
        const Loop::Options options{.setup = {.recordsChannels = below(2) == 0}, .hasNvtx = seed % 2 == 0};
        const Loop fixed(sound, options);
        EXPECT_THAT(fixed.findings(), IsEmpty());

        std::map<std::string, std::pair<Pipes, Loop::Options>> flawed;
        for (const char* id : {"default_stream", "implicit_sync", "pageable_copy", "queue_blocking"}) {
            flawed[id] = {sound, options};
        }
        flawed["default_stream"].first.afterKernel = [](StreamProgram& program) {
            program.launch(0, 5 * kUs);
        };
        flawed["implicit_sync"].first.afterDownload = [](StreamProgram& program) { program.free(); };
        flawed["pageable_copy"].first.host = MemoryKind::Pageable;
        flawed["queue_blocking"].second.setup.hasOneQueue = true;
        for (const auto& [id, how] : flawed) {
            const Loop loop(how.first, how.second);
            ASSERT_THAT(loop.findings(), ElementsAre(id));
            EXPECT_NEAR(loop.predictionOver(fixed), 1, 0.2) << id;
            EXPECT_THAT(loop.column("holds", "cause"), Contains(id));
        }
    }
}

TEST(Stalls, TwoFlawsShareTheLossBetweenThem) {
    Pipes pipes{.afterKernel = [](StreamProgram& program) { program.launch(0, 5 * kUs); }};
    pipes.afterDownload = [](StreamProgram& program) { program.free(); };
    const Loop loop(pipes);
    ASSERT_THAT(loop.findings(), testing::UnorderedElementsAre("default_stream", "implicit_sync"));
    const auto costs = loop.column<Nanos>("findings", "cost_ns");
    const auto lost = static_cast<double>(kFrames * (loop.frameTime - Loop(Pipes{}).frameTime));
    EXPECT_NEAR(static_cast<double>(costs[0] + costs[1]) / lost, 1, 0.15);
}

TEST(Stalls, ABlockedQueueNamesTheWorkAtItsHead) {
    for (const bool recordsChannels : {true, false}) {
        const Loop loop(Pipes{}, {.setup = {.hasOneQueue = true, .recordsChannels = recordsChannels}});
        EXPECT_THAT(loop.text("message"),
                    HasSubstr("in stream 2 waited 2.50 ms behind the download of 9.16 MiB in stream 1."));
        EXPECT_EQ(loop.text("message").find("by their times") == std::string::npos, recordsChannels);
    }
}

TEST(Stalls, AHostThatCudaFreeHeldIsNotLate) {
    const Loop loop([](StreamProgram& program) {
        program.launch(1, 3 * kMs);
        program.free();
        program.work(2 * kMs);
        program.launch(1, kMs);
        program.synchronize();
    });
    EXPECT_THAT(loop.findings(), ElementsAre("implicit_sync"));
    EXPECT_NEAR(loop.perFrame("findings", "cost_ns"), 2050, 30);
    EXPECT_THAT(loop.column("gaps", "cause"), Not(Contains("host_late")));
}

TEST(Stalls, AHostInASlowCallIsNotOutsideCuda) {
    const Loop loop([](StreamProgram& program) {
        program.call("cudaGetDeviceProperties", program.now() + kMs);
        syncedKernel()(program);
    });
    ASSERT_THAT(loop.findings(), ElementsAre("implicit_sync"));
    EXPECT_THAT(loop.text("message"), HasSubstr("cudaGetDeviceProperties held"));
}

TEST(Stalls, WaitsThatTheProgramAskedForAreNamedAndAreNoFault) {
    const Loop events([](StreamProgram& program) {
        program.launch(1, 4 * kMs);
        program.join(2, 1);
        program.launch(2, kMs);
        program.synchronize();
    });
    EXPECT_THAT(events.findings(), IsEmpty());
    EXPECT_THAT(events.column("holds", "cause"), ElementsAre("event"));
    EXPECT_THAT(events.column("holds", "blocker"), ElementsAre("kernel step in stream 1"));

    const Loop full([](StreamProgram& program) {
        program.launch(1, kMs, 200);
        program.launch(2, kMs);
        program.launch(2, kMs);
        program.synchronize();
    });
    EXPECT_THAT(full.findings(), IsEmpty());
    EXPECT_THAT(full.column("holds", "cause"), ElementsAre("full_sms"));
    EXPECT_THAT(full.column("hold_list", "cause"), Contains("own_stream"));
    EXPECT_THAT(Loop(Pipes{}).column("holds", "cause"), ElementsAre("copy_engine"));
}

TEST(Stalls, TheListOfWaitsPutsCausesBeforeWhatPassesThemOn) {
    const Loop loop(Pipes{.afterKernel = [](StreamProgram& program) { program.launch(0, 5 * kUs); }});
    const std::vector<std::string> causes = loop.column("hold_list", "cause");
    ASSERT_FALSE(causes.empty());
    EXPECT_EQ(causes.front(), "default_stream");
    EXPECT_EQ(causes.back(), "own_stream");
    EXPECT_TRUE(
        std::ranges::is_partitioned(causes, [](const std::string& cause) { return cause != "own_stream"; }));
}

TEST(Stalls, ALargeGapThatIsNoFlawIsNamedWhereNothingIsFound) {
    const Loop loop([](StreamProgram& program) {
        program.launch(1, 10 * kUs);
        program.synchronize();
    });
    ASSERT_THAT(loop.findings(), IsEmpty());
    EXPECT_THAT(loop.report.table("findings")->whyEmpty,
                HasSubstr("between syncs and the next launch. That is no flaw in itself"));
    EXPECT_THAT(Loop(syncedKernel()).report.table("findings")->whyEmpty, Not(HasSubstr("in itself")));
}

TEST(Stalls, WaitingForTheNextCopyToBeIssuedIsCopying) {
    const Loop loop([](StreamProgram& program) {
        for (int index = 0; index < 20; ++index) {
            program.copy(1, TransferKind::HostToDevice, 2 * kUs);
            program.work(20 * kUs);
        }
        syncedKernel()(program);
    });
    ASSERT_EQ(loop.column("gaps", "cause").at(0), "copy");
    EXPECT_GT(loop.perFrame("gaps", "total_ns"), 19 * 20);
    EXPECT_THAT(loop.column("gaps", "meaning").at(0), HasSubstr("being issued"));
}

TEST(Stalls, TheAdviceOnWakeUpsFollowsTheSchedulingFlag) {
    const Loop spinning(syncedKernel());
    EXPECT_THAT(spinning.findings(), IsEmpty());
    for (const auto& [scheduling, advice] :
         {std::pair(Scheduling::Blocking, "keep a CPU core busy for the 90.5 ms"),
          {Scheduling::Spin, "already spins"},
          {Scheduling::Yield, "has cudaDeviceScheduleYield"},
          {Scheduling::Unknown, "does not have the context's scheduling flag"}}) {
        const Loop loop(syncedKernel(), {.setup = {.scheduling = scheduling, .wakeUp = 360 * kUs}});
        ASSERT_THAT(loop.findings(), ElementsAre("sync_wakeup"));
        EXPECT_THAT(loop.text("advice"), HasSubstr(advice));
        EXPECT_EQ(loop.text("frame_measure"), "period");
        EXPECT_EQ(loop.text("frame_name"), "frame");
        EXPECT_NEAR(loop.predictionOver(spinning), 1, 0.01);
    }
}

TEST(Stalls, ALateHostIsPlacedInItsRangeOrGivenBothReadings) {
    const Loop named([](StreamProgram& program) {
        syncedKernel()(program);
        const Nanos start = program.now();
        program.work(2 * kMs);
        program.nameSince(start, "decode");
    });
    ASSERT_THAT(named.findings(), ElementsAre("host_late"));
    EXPECT_THAT(named.text("message"),
                AllOf(HasSubstr("in the NVTX range \"decode\""), Not(HasSubstr("No NVTX range"))));
    EXPECT_EQ(named.column<Nanos>("findings", "cost_ns")[0], (kFrames - 1) * 2 * kMs);

    const Loop unnamed(syncedKernel(2 * kMs), {.hasNvtx = false});
    ASSERT_THAT(unnamed.findings(), ElementsAre("host_late"));
    EXPECT_THAT(unnamed.text("message"),
                AllOf(HasSubstr("waiting for input"), HasSubstr("If it was not, that cost")));
}

TEST(Stalls, SlowLaunchesAreFoundUnlessTheGpuHasWorkQueued) {
    const auto launches = [](Nanos kernel) {
        return [=](StreamProgram& program) {
            for (int index = 0; index < 20; ++index) {
                program.launch(1, kernel);
                program.work(20 * kUs);
            }
            program.synchronize();
        };
    };
    EXPECT_THAT(Loop(launches(2 * kUs)).findings(), ElementsAre("launch_bound"));
    EXPECT_THAT(Loop(launches(100 * kUs)).findings(), IsEmpty());
}

TEST(Stalls, ALoopThatWaitsForItsCameraIsHealthy) {
    std::mt19937 random(1);
    for (const Nanos beat : {33'333'333, 100'000'000, 21'250'000}) {
        const Step wait = [&](StreamProgram& program) {
            program.work(beat - program.now() % beat + static_cast<Nanos>(random() % 200'000));
        };
        const Step work = [&](StreamProgram& program) {
            program.launch(1, 3 * kMs + static_cast<Nanos>(random() % 200'000));
            program.synchronize();
        };
        const Step waitAndWork = [&](StreamProgram& program) {
            wait(program);
            work(program);
        };
        for (const Loop& loop :
             {Loop(work, {.between = wait}), Loop(waitAndWork), Loop(waitAndWork, {.hasNvtx = false})}) {
            EXPECT_THAT(loop.findings(), IsEmpty()) << beat;
            EXPECT_EQ(loop.column("gaps", "cause").at(0), "headroom");
            EXPECT_TRUE(loop.column<bool>("frames", "paced").at(0));
        }
    }
}

TEST(Stalls, AFlawWithinTheHeadroomCountsOnceADeadlineIsMissed) {
    const Step frame = [](StreamProgram& program) {
        syncedKernel()(program);
        program.call("cudaMalloc", program.now() + kMs);
        syncedKernel()(program);
    };
    std::mt19937 random(1);
    const Step wait = [&](StreamProgram& program) {
        program.work(33'333'333 - program.now() % 33'333'333 + static_cast<Nanos>(random() % 200'000));
    };
    EXPECT_THAT(Loop(frame, {.between = wait}).findings(), IsEmpty());
    EXPECT_THAT(Loop(frame, {.between = wait, .deadlines = {{6 * kMs}}}).findings(),
                ElementsAre("implicit_sync"));
}

TEST(Stalls, WarmingUpIsSetUp) {
    bool isFirst = true;
    const Loop loop([&](StreamProgram& program) {
        syncedKernel(std::exchange(isFirst, false) ? 500 * kMs : 0)(program);
        syncedKernel()(program);
    });
    EXPECT_THAT(loop.findings(), IsEmpty());
    EXPECT_THAT(loop.column("gaps", "cause"), Contains("setup"));
}

TEST(Stalls, WithoutCallsTheReportSaysWhatItCannotTell) {
    const Loop loop(syncedKernel(2 * kMs), {.setup = {.recordsCalls = false}, .hasNvtx = false});
    EXPECT_THAT(loop.findings(), IsEmpty());
    EXPECT_THAT(loop.column("gaps", "cause"), ElementsAre("unknown"));
    EXPECT_THAT(loop.report.summary, Contains(HasSubstr("cannot tell late wake-ups, a late host")));
}

TEST(Stalls, OverheadsAndRivalsAreNotTheHostsFault) {
    test::Scene scene;
    scene.kernel(1, 10 * kMs, 11 * kMs, {.launchedAt = 10 * kMs})
        .kernel(1, 20 * kMs, 21 * kMs, {.launchedAt = 18 * kMs});
    scene.stay(1, 10 * kMs, 11 * kMs)
        .stay(2, 17 * kMs, 20 * kMs)
        .stay(1, 20 * kMs, 21 * kMs)
        .kernel(2, 17 * kMs, 20 * kMs);
    Nanos time = 11 * kMs;
    for (const char* name : {"Lazy function loading", "CUPTI buffer flush", kPausedName}) {
        scene.sink().add(Overhead{time, time + kMs, 0, scene.sink().catalog().intern(name)});
        time += kMs;
    }
    const Report report = buildReport(analyse(scene.finish()));
    const Table& gaps = *report.table("gaps");
    std::map<std::string, Nanos> microseconds;
    for (const Row& row : gaps.rows) {
        microseconds[std::get<std::string>(gaps.cell(row, "cause"))] =
            (std::get<Nanos>(gaps.cell(row, "total_ns")) + 1) / kUs;
    }
    std::erase_if(microseconds, [](const auto& entry) { return entry.second == 0; });
    EXPECT_EQ(microseconds, (std::map<std::string, Nanos>{{"module_load", 1000},
                                                          {"profiler", 1000},
                                                          {"paused", 1000},
                                                          {"host_late", 4000},
                                                          {"time_slicing", 2000}}));
}

TEST(Pipelines, TellTheOrderOfIssueTheOverlapAndEachStreamsLatency) {
    const Loop depth(Pipes{.streams = 2}, {.deadlines = {{2 * kMs}}});
    EXPECT_THAT(depth.column("pipelines", "issue_order"), ElementsAre("depth_first"));
    EXPECT_NEAR(depth.perFrame("pipelines", "possible_overlap_ns"), 1400, 1);
    EXPECT_NEAR(depth.perFrame("pipelines", "overlapped_ns"), 800, 5);
    EXPECT_THAT(depth.column<Nanos>("streams", "latency_p50_ns"), ElementsAre(2208 * kUs, 1694 * kUs));
    EXPECT_THAT(depth.column<Nanos>("streams", "deadline_misses"), ElementsAre(kFrames, 0));

    const Loop breadth([](StreamProgram& program) {
        for (const int stream : {1, 2, 3}) {
            program.copy(stream, TransferKind::HostToDevice, kMs);
        }
        for (const int stream : {1, 2, 3}) {
            program.launch(stream, kMs);
        }
        program.synchronize();
    });
    EXPECT_THAT(breadth.column("pipelines", "issue_order"), ElementsAre("breadth_first"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
