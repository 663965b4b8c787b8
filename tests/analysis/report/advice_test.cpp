// Advice names only what the trace's own board and CUDA have.

#include "analysis/features/findings/platform.h"
#include "collector/events/facts.h"
#include "tests/analysis/report/program_test.h"
#include "tests/support/simulator.h"
#include "tests/support/stream_program.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::Scene;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

struct Machine {
    Gpu gpu;
    /// Imports may lack any of these.
    int driver = 0;
    std::string jetpack;
    int cupti = 0;
};

const Machine kNano{{"", "NVIDIA Tegra X1", true, 5, 3}};
const Machine kXavierOn4{{"", "Xavier", true, 7, 2}, 10020, "L4T 32.7.6 (JetPack 4)"};
const Machine kXavierOn5{{"", "Xavier", true, 7, 2}, 11040, "L4T 35.6.0 (JetPack 5)"};
const Machine kOrin{{"", "Orin", true, 8, 7}, 12060, "L4T 36.4.3 (JetPack 6)"};
const Machine kThor{{"", "NVIDIA Thor", true, 11, 0}, 13000, "L4T 38.2.1 (JetPack 7)"};
const Machine kSpark{{"", "NVIDIA GB10", true, 12, 1}, 13000};
const Machine kPascalOnCuda8{.gpu = {"", "Tesla P100", false, 6, 0}, .cupti = 9};
const Machine kHopper{{"", "NVIDIA H100", false, 9, 0}};

void describe(Scene& scene, Machine machine) {
    machine.gpu.smCount = 16;
    machine.gpu.maxWarpsPerSm = 48;
    machine.gpu.copyEngines = 2;
    Catalog& catalog = scene.sink().catalog();
    catalog.addGpu(machine.gpu);
    catalog.setComplete(true);
    catalog.setFact(facts::kJetpack, machine.jetpack);
    catalog.setFact(scene.process(1), facts::kDriverVersion, machine.driver);
    catalog.setFact(scene.process(1), facts::kCuptiVersion, machine.cupti);
}

std::string adviceOn(const std::string& id, const Machine& machine, const std::function<void(Scene&)>& play) {
    Scene scene;
    describe(scene, machine);
    play(scene);
    const Report report = buildReport(analyse(scene.finish()));
    const auto ids = test::columnOf<std::string>(report, "findings", "id");
    const auto found = std::ranges::find(ids, id);
    EXPECT_NE(found, ids.end()) << id << " on " << machine.gpu.name << ", among "
                                << testing::PrintToString(ids);
    return found == ids.end()
               ? ""
               : test::columnOf<std::string>(report, "findings", "advice")[found - ids.begin()];
}

/// Frames that each pass data through six streams.
std::function<void(Scene&)> pipeline(MemoryKind host, bool frees, bool hasOneQueue = false) {
    return [=](Scene& scene) {
        test::StreamProgram program(scene, {.hasOneQueue = hasOneQueue, .recordsChannels = true});
        for (int frame = 0; frame < 20; ++frame) {
            for (int stream = 1; stream <= 6; ++stream) {
                program.copy(stream, TransferKind::HostToDevice, 400 * kUs, host);
                program.launch(stream, stream == 1 ? 3 * kMs : 500 * kUs);
                program.copy(stream, TransferKind::DeviceToHost, 400 * kUs, host);
                if (frees) {
                    program.free();
                }
            }
            program.synchronize();
        }
    };
}

TEST(Advice, RegistersHostMemoryOnlyWithIoCoherency) {
    const auto pageable = pipeline(MemoryKind::Pageable, false);
    EXPECT_THAT(adviceOn("pageable_copy", kNano, pageable),
                AllOf(HasSubstr("cudaMallocHost"), HasSubstr("not cache"), Not(HasSubstr("Register"))));
    EXPECT_THAT(adviceOn("pageable_copy", kXavierOn4, pageable), HasSubstr("cudaHostRegister"));
    EXPECT_THAT(adviceOn("pageable_copy", kPascalOnCuda8, pageable), HasSubstr("cudaHostRegister"));
}

TEST(Advice, OffersTheStreamOrderedAllocatorFromCuda11_2) {
    const auto freeing = pipeline(MemoryKind::Pinned, true);
    for (const Machine& old : {kNano, kXavierOn4, kPascalOnCuda8}) {
        EXPECT_THAT(adviceOn("implicit_sync", old, freeing), Not(HasSubstr("Async")));
    }
    EXPECT_THAT(adviceOn("implicit_sync", kXavierOn5, freeing), HasSubstr("cudaFreeAsync if the GPU has"));
    for (const Machine& recent : {kOrin, kHopper}) {
        EXPECT_THAT(adviceOn("implicit_sync", recent, freeing), HasSubstr("cudaFreeAsync."));
    }
}

TEST(Advice, AssumesNoDefaultNumberOfQueues) {
    const auto blocked = pipeline(MemoryKind::Pinned, false, true);
    EXPECT_THAT(adviceOn("queue_blocking", kHopper, blocked),
                AllOf(HasSubstr("CONNECTIONS, up to 32"), Not(HasSubstr("default"))));
    EXPECT_THAT(adviceOn("queue_blocking", {{"", "GT 520M", false, 2, 1}}, blocked),
                Not(HasSubstr("CONNECTIONS")));
}

TEST(Advice, OffersGraphsFromCuda10AndPyTorchsFrom11) {
    const auto launching = [](Scene& scene) {
        test::HostProgram program(scene);
        for (int launch = 0; launch < 1000; ++launch) {
            program.launch("layer " + std::to_string(launch % 50), 5 * kUs);
            program.work(30 * kUs);
        }
    };
    EXPECT_THAT(adviceOn("launch_bound", kPascalOnCuda8, launching), Not(HasSubstr("raph")));
    EXPECT_THAT(adviceOn("launch_bound", kNano, launching),
                AllOf(HasSubstr("cudaStreamBeginCapture"), Not(HasSubstr("torch"))));
    EXPECT_THAT(adviceOn("launch_bound", kOrin, launching), HasSubstr("torch.cuda.graph"));
}

TEST(Advice, LooksForARivalAtTheBoardsOwnNodes) {
    const auto sharing = [](Scene& scene) {
        simulate({.programs = {{.kernels = {150 * kUs, 60 * kUs, 240 * kUs}, .burst = 60, .nvtx = true},
                               {.kernels = {5 * kMs}, .recorded = false}}},
                 1, scene);
    };
    for (const auto& [machine, nodes] : {std::pair{kNano, "/dev/nvhost-*gpu."},
                                         {kOrin, "/dev/nvgpu/*/* /dev/nvhost-*gpu."},
                                         {kThor, "/dev/nvidia*."}}) {
        EXPECT_THAT(adviceOn("untraced_tenant", machine, sharing), HasSubstr(std::string("-v ") + nodes));
    }
}

TEST(Advice, LocksTheClockWithTheMachinesOwnTool) {
    const auto slowing = [](Scene& scene) {
        Counter clock{Quantity::GpuClock, "", "test"};
        clock.belongTo(0);
        const CounterId id = scene.sink().catalog().addCounter(clock);
        for (Nanos time = kSecond; time < 3 * kSecond; time += 5 * kMs) {
            const bool isSlow = time >= 2 * kSecond;
            scene.kernel(1, time, time + (isSlow ? 4 : 3) * kMs);
            scene.sink().add(Sample{time, isSlow ? 600 : 1200, id});
        }
    };
    EXPECT_THAT(adviceOn("clock_drop", kThor, slowing), HasSubstr("jetson_clocks"));
    EXPECT_THAT(adviceOn("clock_drop", kSpark, slowing), HasSubstr("nvidia-smi -lgc"));
    EXPECT_THAT(adviceOn("clock_drop", kPascalOnCuda8, slowing), HasSubstr("nvidia-smi -ac"));
}

TEST(Platform, HasMpsByItsReleaseOfL4tWhateverCudaWasAdded) {
    const auto hasMps = [](const Machine& machine) {
        Scene scene;
        describe(scene, machine);
        return Platform(scene.kernel(1, 1, 2).finish(), 0).hasMps();
    };
    EXPECT_EQ(hasMps(kXavierOn5), false);
    EXPECT_EQ(hasMps({kOrin.gpu, 12060, "L4T 36.3.0 (JetPack 6)"}), false);
    EXPECT_EQ(hasMps({kOrin.gpu, 0, "L4T 36.4.7"}), true);
    EXPECT_EQ(hasMps({kOrin.gpu}), std::nullopt);
    EXPECT_EQ(hasMps({kThor.gpu}), true);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
