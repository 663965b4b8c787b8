#include <gmock/gmock.h>

#include <random>

#include "analysis/features/memory/managed_memory.h"
#include "analysis/features/memory/memory_report.h"
#include "analysis/features/memory/waste.h"
#include "analysis/features/registry.h"
#include "analysis/render/writers.h"
#include "tests/support/scene.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using Kind = MemoryEvent::Kind;
using Detail = MemoryEvent::Detail;
using test::kMs;
using test::kUs;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr std::int64_t kMib = 1 << 20;
constexpr std::int64_t kPage = 4096;
const Gpu kOrin{.name = "Orin",
                .integrated = true,
                .computeMajor = 8,
                .computeMinor = 7,
                .concurrentManagedAccess = false};
const Gpu kNano{.name = "Nano", .integrated = true, .computeMajor = 5, .computeMinor = 3};
const Gpu kDesktop{.name = "Desktop", .integrated = false, .computeMajor = 8};

std::uint64_t addressOf(int buffer) { return static_cast<std::uint64_t>(buffer + 1) << 32U; }

/// One thread that does one thing after another. Buffers are numbered in the order that they are made.
class Program {
public:
    explicit Program(const Gpu& gpu = kOrin, const std::string& faults = "sampled") {
        catalog().addGpu(gpu);
        catalog().setFactText(scene_.process(1), "um_faults", faults);
    }

    Catalog& catalog() { return scene_.sink().catalog(); }
    Analysis finish(const AnalysisOptions& options = {}) { return analyse(scene_.finish(), options); }

    Program& event(Kind kind, std::uint64_t address, std::int64_t amount, Detail detail = Detail::Unknown,
                   Nanos length = 0) {
        scene_.sink().add(MemoryEvent{.start = now_,
                                      .end = now_ + length,
                                      .address = address,
                                      .amount = amount,
                                      .gpu = 0,
                                      .correlation = correlation_,
                                      .kind = kind,
                                      .detail = detail});
        return wait(length + 1);
    }
    Program& allocate(std::int64_t bytes, Detail detail = Detail::Managed, Kind kind = Kind::Allocation) {
        event(kind, addressOf(buffers_++), bytes, detail);
        return detail == Detail::Managed ? attach(buffers_ - 1, Detail::AttachGlobal) : *this;
    }
    Program& attach(int buffer, Detail state, int stream = 7) {
        scene_.sink().add(MemoryEvent{.start = now_,
                                      .end = now_,
                                      .address = addressOf(buffer),
                                      .stream = streamOf(stream),
                                      .kind = Kind::Attach,
                                      .detail = state});
        return wait(1);
    }
    Program& touch(int buffer, int pages = 1) {
        for (int page = 0; page < pages; ++page) {
            event(Kind::SampledFault, addressOf(buffer) + page * kPage, kPage);
        }
        return *this;
    }
    /// With no list of arguments, they could not be read. The kernel takes 100 µs, and has ended on return.
    Program& launch(const std::optional<std::vector<int>>& arguments, Nanos inCall = 10 * kUs,
                    int stream = 7) {
        const Nanos start = now_;
        ++correlation_;
        for (const int buffer : arguments.value_or(std::vector{-1})) {
            event(arguments ? Kind::Use : Kind::OpaqueLaunch, addressOf(buffer), 0);
        }
        now_ = start;
        call("cudaLaunchKernel", inCall);
        scene_.sink().add(Kernel{now_, now_ + 100 * kUs, streamOf(stream),
                                 catalog().intern(Launch{catalog().intern("work")}), correlation_});
        return wait(100 * kUs);
    }
    Program& sync(Nanos late = kUs) { return call("cudaDeviceSynchronize", late); }
    Program& call(std::string_view function, Nanos length) {
        const bool launches = classifyCall(function) == CallKind::Launch;
        scene_.sink().add(Call{now_, now_ + length, catalog().threadOf(0, 1),
                               catalog().internFunction(function), launches ? correlation_ : 0});
        return wait(length);
    }
    Program& copy(std::int64_t bytes, Nanos length, TransferKind kind = TransferKind::HostToDevice) {
        scene_.copy(1, now_, now_ + length, {}, kind, bytes);
        return wait(length);
    }
    Program& wait(Nanos time) {
        now_ += time;
        return *this;
    }
    template <class Body>
    Program& frames(int count, Body body) {
        for (int frame = 0; frame < count; ++frame) {
            const Nanos start = now_;
            body(frame);
            scene_.range(1, start, now_, "frame");
        }
        return *this;
    }

private:
    StreamId streamOf(int number) { return catalog().streamOf(scene_.context(1), number); }

    test::Scene scene_;
    Nanos now_ = kMs;
    int buffers_ = 0;
    std::uint32_t correlation_ = 0;
};

std::vector<int> uses(std::initializer_list<int> buffers) { return buffers; }

/// Such as `0>G`, and `1>C:3` with three faulted pages.
std::vector<std::string> handOversOf(const Analysis& analysis) {
    std::vector<std::string> list;
    for (const HandOver& handOver : memoryOf(analysis)[0].handOvers) {
        list.push_back((handOver.allocation == kNone ? "?" : std::to_string(handOver.allocation)) +
                       (handOver.direction == HandOver::Direction::ToGpu ? ">G" : ">C") +
                       (handOver.faultedPages ? ":" + std::to_string(*handOver.faultedPages) : ""));
    }
    return list;
}

Cell firstCell(const Analysis& analysis, const std::string& name, std::string_view key) {
    const Table table = buildReport(analysis, kAllTime, {name}).tables.at(0);
    return table.cell(table.rows.at(0), key);
}

std::string adviceOf(const Analysis& analysis) {
    const Table table = buildReport(analysis, kAllTime, {"findings"}).tables.at(0);
    const auto row = std::ranges::find_if(
        table.rows, [&](const Row& one) { return table.cell(one, "id") != Cell("launch_bound"); });
    return row != table.rows.end() ? std::get<std::string>(table.cell(*row, "advice")) : "";
}

std::map<std::string, Nanos> findingsOf(const Analysis& analysis) {
    const Table table = buildReport(analysis, kAllTime, {"findings"}).tables.at(0);
    std::map<std::string, Nanos> costs;
    for (const Row& row : table.rows) {
        costs[std::get<std::string>(table.cell(row, "id"))] =
            std::get<std::int64_t>(table.cell(row, "cost_ns"));
    }
    // These programs wait for each kernel's launch, whatever their memory does.
    costs.erase("launch_bound");
    return costs;
}

auto costs(const std::string& id, Nanos cost) {
    return testing::Pair(id, testing::AllOf(testing::Ge(cost - cost / 100), testing::Le(cost + cost / 100)));
}

TEST(Allocations, EndAtTheirReleaseOrWhenTheirAddressIsReused) {
    Program program;
    program.allocate(kMib).allocate(kMib, Detail::Mapped, Kind::EarlierAllocation).launch(uses({1, 1}));
    program.event(Kind::Prefetch, addressOf(0) + kPage, kPage)
        .event(Kind::Release, addressOf(0), kMib)
        .wait(kMs);
    program.event(Kind::EarlierAllocation, addressOf(1), kMib, Detail::Mapped);
    program.event(Kind::Allocation, addressOf(1) + kPage, kPage, Detail::Registered).wait(kMs).sync();
    const Analysis analysis = program.finish();
    const ProcessMemory& memory = memoryOf(analysis)[0];
    ASSERT_EQ(memory.allocations.size(), 3U);
    EXPECT_TRUE(memory.allocations[0].startSeen && memory.allocations[0].endSeen);
    EXPECT_EQ(memory.allocations[0].prefetches, 1);
    EXPECT_FALSE(memory.allocations[1].startSeen || memory.allocations[1].endSeen);
    EXPECT_EQ(memory.allocations[1].launches, 1);
    EXPECT_THAT(allocationsIn(memory, {memory.allocations[2].start, kAllTime.end}), ElementsAre(2));
    EXPECT_THAT(memory.handOvers, IsEmpty());
}

TEST(HandOvers, FollowArgumentsFaultsAndAttaches) {
    Program program;
    program.allocate(kMib)
        .allocate(kMib)
        .allocate(kMib, Detail::Managed, Kind::EarlierAllocation)
        .touch(0, 5);
    program.launch(uses({0, 2})).launch(uses({0})).sync().touch(0, 3).touch(1);
    program.launch(uses({0})).attach(2, Detail::AttachHost).sync().touch(2, 2);
    const Analysis analysis = program.finish();
    EXPECT_THAT(handOversOf(analysis), ElementsAre("0>G", "0>C:3", "0>G", "2>C:2"));
    EXPECT_EQ(firstCell(analysis, "unified_memory", "source"), Cell("estimated"));
    EXPECT_EQ(firstCell(analysis, "unified_memory", "cpu_faults"), Cell(11));
    EXPECT_EQ(firstCell(analysis, "unified_memory", "host_to_device_bytes"), Cell());
    EXPECT_EQ(firstCell(analysis, "unified_memory", "coherency_ns"), Cell());
}

TEST(HandOvers, GoByAttachStateWhereNoArgumentsWereRead) {
    Program program;
    program.allocate(kMib).allocate(kMib).allocate(kMib).allocate(kMib);
    program.attach(1, Detail::AttachStream, 7)
        .attach(2, Detail::AttachStream, 8)
        .attach(3, Detail::AttachHost);
    const Analysis analysis = program.launch(uses({})).finish();
    EXPECT_THAT(handOversOf(analysis), testing::UnorderedElementsAre("0>G", "1>G"));
    EXPECT_EQ(firstCell(analysis, "allocations", "launches"), Cell());
    EXPECT_EQ(firstCell(analysis, "unified_memory", "coherency_bytes"), Cell(2 * kMib));
}

TEST(HandOvers, ManagedMemoryThatStaysWhereItIsIsNotCalledUnused) {
    const auto whyEmpty = [](Detail kind) {
        Program program(kDesktop);
        program.catalog().setFact(ProcessId(0), facts::kMemoryMode, MemoryMode::Native);
        program.allocate(kMib, kind).launch(std::vector{0});
        return buildReport(program.finish(), kAllTime, {"unified_memory"}).tables.at(0).whyEmpty;
    };
    EXPECT_THAT(whyEmpty(Detail::Managed), HasSubstr("no migration and no fault"));
    EXPECT_THAT(whyEmpty(Detail::Mapped), HasSubstr("no use of unified"));
}

TEST(HandOvers, TakeAnEarlierAllocationForGlobalAndOnNeitherSide) {
    Program program;
    program.event(Kind::EarlierAllocation, addressOf(0), kMib, Detail::Managed);
    const Analysis analysis = program.launch(std::nullopt).sync().touch(0).launch(std::nullopt).finish();
    EXPECT_THAT(handOversOf(analysis), ElementsAre("0>C:1", "0>G"));
    EXPECT_EQ(firstCell(analysis, "allocations", "attach"), Cell());
}

TEST(HandOvers, NameNoAllocationForCountedFaultsThatSeveralCouldHaveHad) {
    Program program(kOrin, "counted");
    program.allocate(kMib).allocate(kMib).launch(uses({0})).event(Kind::FaultCount, 0, 9, {}, kUs).wait(kUs);
    program.sync().event(Kind::FaultCount, 0, 4, {}, kUs).launch(uses({0, 1}));
    program.sync().event(Kind::FaultCount, 0, 6, {}, kUs).launch(uses({1}));
    EXPECT_THAT(handOversOf(program.finish()), ElementsAre("0>G", "0>C:4", "0>G", "1>G", "?>C:6", "?>G"));
}

TEST(HandOvers, AgreeWithAPlainReplay) {
    constexpr int kBuffers = 4;
    struct Buffer {
        /// 0 for global, and -1 for the host.
        int stream = 0;
        bool onGpu = false;
        std::int64_t handOvers = 0;
        std::int64_t possibleLaunches = 0;

        void moveTo(bool gpu) { handOvers += std::exchange(onGpu, gpu) != gpu ? 1 : 0; }
    };
    for (std::uint32_t seed = 0; seed < 50; ++seed) {
        std::mt19937 random(seed);
        Program program;
        program.allocate(kMib).allocate(kMib).allocate(kMib).allocate(kMib);
        std::array<Buffer, kBuffers> buffers;
        for (int step = 0; step < 80; ++step) {
            const int id = static_cast<int>(random() % kBuffers);
            const int stream = static_cast<int>(7 + random() % 2);
            switch (random() % 7) {
                case 0: program.launch(uses({id}), 10 * kUs, stream), buffers[id].moveTo(true); break;
                case 1: program.sync().touch(id), buffers[id].moveTo(false); break;
                case 2: program.attach(id, Detail::AttachGlobal), buffers[id].stream = 0; break;
                case 3: program.attach(id, Detail::AttachStream, stream), buffers[id].stream = stream; break;
                case 4:
                    program.attach(id, Detail::AttachHost), buffers[id].stream = -1,
                                                            buffers[id].moveTo(false);
                    break;
                default:
                    program.launch(std::nullopt, 10 * kUs, stream);
                    for (Buffer& buffer : buffers) {
                        if (buffer.stream == 0 || buffer.stream == stream) {
                            buffer.moveTo(true);
                            ++buffer.possibleLaunches;
                        }
                    }
            }
        }
        const ProcessMemory memory = memoryOf(program.finish())[0];
        for (AllocationId id = 0; id < kBuffers; ++id) {
            ASSERT_EQ(std::ranges::count(memory.handOvers, id, &HandOver::allocation), buffers[id].handOvers)
                << seed;
            ASSERT_EQ(memory.allocations[id].possibleLaunches, buffers[id].possibleLaunches) << seed;
        }
    }
}

/// Each frame's launch takes 10 µs and 25 µs a MiB: 4 MiB that go back and forth, and 12 MiB that lie idle.
void runTaxedFrames(Program& program) {
    program.allocate(4 * kMib).allocate(12 * kMib);
    program.frames(20, [&](int) { program.touch(0).launch(uses({0}), 410 * kUs).sync(); });
}

TEST(CoherencyCost, IsSetAgainstPlainCallsAndChargedOnce) {
    Program program;
    for (int launch = 0; launch < 5; ++launch) {
        program.launch(uses({})).sync();
    }
    runTaxedFrames(program);
    // This one loads a module.
    program.launch(uses({}), 50 * kMs);
    program.catalog().setFactText(0, "um_reason", "CUPTI refused");
    const Analysis analysis = program.finish({.frames = {"frame"}});
    EXPECT_EQ(firstCell(analysis, "unified_memory", "coherency_source"), Cell("plain_calls"));
    EXPECT_EQ(firstCell(analysis, "unified_memory", "coherency_ns"), Cell(21 * 400 * kUs));
    EXPECT_THAT(findingsOf(analysis),
                ElementsAre(costs("global_attach", 6 * kMs), costs("um_ping_pong", 2 * kMs)));
    const std::string text = textOf(buildReport(analysis));
    EXPECT_THAT(
        text, testing::AllOf(HasSubstr("cudaStreamAttachMemAsync"), HasSubstr("CUPTI refused"),
                             HasSubstr("allocation 1"), Not(HasSubstr("Prefetch")), Not(HasSubstr("igrat"))));
}

TEST(CoherencyCost, IsSetAgainstQuietLaunchesWhereAllHaveMemoryAttached) {
    Program program;
    program.allocate(4 * kMib).allocate(12 * kMib);
    program.frames(20, [&](int) { program.touch(0).launch(uses({0}), 110 * kUs).launch(uses({0})).sync(); });
    const Analysis analysis = program.finish();
    EXPECT_EQ(memoryOf(analysis)[0].handOvers[0].extra, 100 * kUs);
    EXPECT_EQ(memoryOf(analysis)[0].handOvers[1].extra, std::nullopt);
    EXPECT_THAT(findingsOf(analysis), ElementsAre(costs("um_ping_pong", 2 * kMs)));
}

TEST(CoherencyCost, FollowsACalibrationUpToWhatTheCallsTook) {
    const auto costWith = [](std::optional<Nanos> given) {
        Program program;
        runTaxedFrames(program);
        program.catalog().setFactText(kNone, "coherency_ns_per_mib", "20000");
        program.catalog().setFactText(kNone, "coherency_ns_per_launch", "5000");
        return totalCoherency(memoryOf(program.finish({.coherencyCost = given}))[0], kAllTime).extra;
    };
    EXPECT_EQ(costWith(std::nullopt), 20 * 325 * kUs);
    EXPECT_EQ(costWith(10 * kUs), 20 * 160 * kUs);
    EXPECT_EQ(costWith(kMs), 20 * 411 * kUs);
}

TEST(CoherencyCost, SparesLaterLaunchesThatWereTooQuickToHavePaid) {
    Program program;
    program.allocate(kMib).launch(uses({0})).launch(uses({0})).launch(uses({0}), 150 * kUs).sync(200 * kUs);
    std::vector<std::optional<Nanos>> extras;
    const Analysis analysis = program.finish({.coherencyCost = 100 * kUs});
    std::ranges::transform(memoryOf(analysis)[0].calls, std::back_inserter(extras), &CoherencyCall::extra);
    EXPECT_THAT(extras, ElementsAre(10 * kUs, 0, 100 * kUs, 90 * kUs));
}

TEST(CoherencyCost, IsNoneOfAGpuWithConcurrentAccess) {
    Program program({.integrated = true, .concurrentManagedAccess = true});
    runTaxedFrames(program);
    const Analysis analysis = program.finish({.coherencyCost = kMs});
    EXPECT_EQ(firstCell(analysis, "unified_memory", "hand_overs"), Cell(39));
    EXPECT_EQ(firstCell(analysis, "unified_memory", "coherency_bytes"), Cell());
    EXPECT_THAT(findingsOf(analysis), IsEmpty());
}

TEST(Bounces, AgreeWithACountForEachPage) {
    for (std::uint32_t seed = 0; seed < 50; ++seed) {
        std::mt19937 random(seed);
        Program program(kDesktop);
        std::map<std::int64_t, std::vector<Kind>> trips;
        std::vector<bool> expected;
        for (int step = 0; step < 100; ++step) {
            const auto first = static_cast<std::int64_t>(1 + random() % 20);
            const auto pages = static_cast<std::int64_t>(1 + random() % 8);
            const Kind kind = random() % 2 == 0 ? Kind::MigrationToDevice : Kind::MigrationToHost;
            const bool evicted = random() % 10 == 0;
            program.event(kind, first * kPage, pages * kPage, evicted ? Detail::Eviction : Detail::Coherence);
            std::int64_t bounced = 0;
            for (std::int64_t page = first; page < first + pages; ++page) {
                if (evicted) {
                    trips[page].clear();
                } else if (trips[page].empty() || trips[page].back() != kind) {
                    trips[page].push_back(kind);
                    bounced += trips[page].size() > 2 ? 1 : 0;
                }
            }
            expected.push_back(2 * bounced >= pages);
        }
        ASSERT_EQ(findBounces(program.finish().trace, 0), expected) << seed;
    }
}

/// Each frame moves a MiB to the GPU and back, in 100 µs each way, and waits 300 µs more for the fault.
Analysis migrate(const Gpu& gpu, Detail cause, bool sameBuffer, bool frees = false) {
    Program program(gpu);
    program.frames(11, [&](int frame) {
        const std::uint64_t address = addressOf(sameBuffer ? 0 : frame);
        if (cause != Detail::User) {
            program.event(Kind::GpuFaultGroup, address, 1, Detail::Read, 400 * kUs).wait(-100 * kUs - 1);
        }
        program.event(Kind::MigrationToDevice, address, kMib, cause, 100 * kUs).launch(uses({}));
        program.event(Kind::MigrationToHost, address, kMib, cause, 100 * kUs).launch(uses({}));
        program.call(frees ? "cudaFree" : "cudaDeviceSynchronize", kUs);
    });
    return program.finish();
}

TEST(MemoryFindings, TellPingPongFromFirstFaults) {
    EXPECT_THAT(findingsOf(migrate(kDesktop, Detail::Coherence, true)),
                ElementsAre(costs("um_faults", 300 * kUs), costs("um_ping_pong", 5 * kMs)));
    EXPECT_THAT(findingsOf(migrate(kDesktop, Detail::Coherence, false)),
                ElementsAre(costs("um_faults", 3300 * kUs)));
    EXPECT_THAT(findingsOf(migrate(kDesktop, Detail::Coherence, true, true)),
                ElementsAre(testing::Key("um_faults")));
    EXPECT_THAT(findingsOf(migrate(kDesktop, Detail::User, true)), IsEmpty());
}

TEST(MemoryFindings, SeeTheServiceOfUnrecordedFaultsBetweenTheMigrationsOfABurst) {
    const auto prefetchedOutAndFaultedIn = [](Nanos pause) {
        Program program(kDesktop);
        program.frames(11, [&](int) {
            for (int page = 0; page < 4; ++page) {
                program.event(Kind::MigrationToDevice, addressOf(0) + page * kPage, kPage, Detail::Coherence,
                              2 * kUs);
                program.wait(pause - 1);
            }
            program.launch(uses({})).event(Kind::MigrationToHost, addressOf(0), 4 * kPage, Detail::User,
                                           5 * kUs);
            program.wait(kMs).launch(uses({}));
        });
        return findingsOf(program.finish());
    };
    EXPECT_THAT(prefetchedOutAndFaultedIn(50 * kUs),
                testing::Contains(costs("um_ping_pong", 10 * (4 * 2 + 3 * 50) * kUs)));
    EXPECT_THAT(prefetchedOutAndFaultedIn(kMs), Not(testing::Contains(testing::Key("um_ping_pong"))));
}

TEST(MemoryFindings, AdvisePrefetchOnlyWhereItExists) {
    EXPECT_THAT(adviceOf(migrate(kDesktop, Detail::Coherence, true)), HasSubstr("cudaMemPrefetchAsync"));
    for (const Gpu& gpu : {kOrin, kNano, Gpu{.integrated = false, .computeMajor = 5}}) {
        EXPECT_THAT(textOf(buildReport(migrate(gpu, Detail::Coherence, true))),
                    testing::AllOf(HasSubstr("back and forth"), Not(HasSubstr("Prefetch"))));
    }
}

Analysis copyBeforeEachKernel(const Gpu& gpu, int copies, std::int64_t bytes, std::int64_t growth = 0) {
    Program program(gpu);
    program.frames(10, [&](int frame) {
        for (int copy = 0; copy < copies; ++copy) {
            program.wait(20 * kUs).copy(bytes + growth * frame, 10 * kUs);
        }
        program.launch(uses({}));
    });
    return program.finish();
}

TEST(MemoryFindings, ChargeACopyAsTinyOrAsNeedless) {
    EXPECT_THAT(findingsOf(copyBeforeEachKernel(kOrin, 8, 64)), ElementsAre(costs("tiny_copies", 700 * kUs)));
    EXPECT_THAT(findingsOf(copyBeforeEachKernel(kOrin, 8, kMib)),
                ElementsAre(costs("needless_copies", 800 * kUs)));
    EXPECT_THAT(findingsOf(copyBeforeEachKernel(kOrin, 8, kMib, kPage)), IsEmpty());
    EXPECT_THAT(findingsOf(copyBeforeEachKernel(kDesktop, 8, kMib)), IsEmpty());
    EXPECT_THAT(findingsOf(copyBeforeEachKernel(kDesktop, 2, 64)), IsEmpty());
    EXPECT_THAT(adviceOf(copyBeforeEachKernel(kNano, 1, kMib)), HasSubstr("the CPU does not cache"));
    EXPECT_THAT(adviceOf(copyBeforeEachKernel(kOrin, 1, kMib)), Not(HasSubstr("the CPU does not cache")));
}

TEST(MemoryAnalysis, ChargesNoCallMoreThanItTookForAnyEvents) {
    for (std::uint32_t seed = 0; seed < 60; ++seed) {
        std::mt19937_64 random(seed);
        const auto below = [&](std::uint64_t limit) { return static_cast<int>(random() % limit); };
        Program program;
        program.allocate(kMib).allocate(kMib);
        for (int step = 0; step < 150; ++step) {
            const auto kind = static_cast<Kind>(seed % 3 == 0 ? below(19) : 9 + below(10));
            const auto amount = below(8) == 0 ? static_cast<std::int64_t>(random()) : below(3) * kMib;
            program.event(kind, below(8) == 0 ? ~std::uint64_t{0} - below(9) : addressOf(below(3)), amount,
                          static_cast<Detail>(below(2) == 0 ? 13 : below(25)), below(kUs));
            below(2) == 0 ? program.sync(below(kMs)) : program.launch(uses({below(3)}), below(kMs));
            program.wait(-below(50 * kUs));
        }
        const Analysis analysis =
            program.finish({.coherencyCost = seed % 2 == 0 ? std::optional(kMs) : std::nullopt});
        const ProcessMemory& memory = memoryOf(analysis)[0];
        std::vector<Nanos> charged(memory.calls.size());
        for (const HandOver& handOver : memory.handOvers) {
            if (handOver.extra) {
                ASSERT_GE(*handOver.extra, 0) << seed;
                charged.at(handOver.call) += *handOver.extra;
            }
        }
        for (std::size_t index = 0; const CoherencyCall& call : memory.calls) {
            ASSERT_GE(call.idleExtra, 0) << seed;
            ASSERT_LE(charged[index++] + call.idleExtra, call.extra.value_or(0)) << seed;
            ASSERT_LE(call.extra.value_or(0), spanOf(call).length()) << seed;
        }
        const Report report = buildReport(analysis, kAllTime, allTableNames());
        ASSERT_FALSE(textOf(report).empty() || jsonOf(report).empty());
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
