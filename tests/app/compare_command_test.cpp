#include <gmock/gmock.h>
#include <rapidjson/document.h>

#include <random>

#include "collector/store/store_writer.h"
#include "tests/support/files.h"
#include "tests/support/scene.h"
#include "tests/support/shell.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::Scene;
using test::shellWord;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Each frame is one kernel, and one begins every 40 ms.
struct Program {
    std::string name = "infer";
    Nanos frameTime = 10 * kMs;
    int frames = 24;
    std::string kernel = "conv";
    /// Added to the frames of the run's second half.
    Nanos drift = 0;
    bool nvtx = true;
};

using Extra = std::function<void(Scene&)>;

void addCounter(Scene& scene, Quantity quantity, std::int64_t value, const char* name = "") {
    const CounterId counter = scene.sink().catalog().addCounter({quantity, name, "test"});
    for (Nanos time = kMs; time < 1100 * kMs; time += 20 * kMs) {
        scene.sink().add(Sample{time, value, counter});
    }
}

Extra withFact(const std::string& key, const std::string& value) {
    return [=](Scene& scene) { scene.sink().catalog().setFactText(kNone, key, value); };
}

class Compare : public testing::Test {
protected:
    void write(const std::string& file, const std::vector<Program>& programs, const Extra& extra = {}) {
        StoreWriter writer(folder / file, StoreWriter::Existing::Replace);
        Scene scene(writer);
        for (int pid = 1; const Program& program : programs) {
            writer.catalog().editProcess(scene.process(pid)).name = program.name;
            for (int frame = 0; frame < program.frames; ++frame) {
                const Nanos start = (frame + 1) * 40 * kMs;
                const Nanos end =
                    start + program.frameTime + (2 * frame < program.frames ? 0 : program.drift);
                scene.kernel(pid, start + 2 * kUs, end,
                             {.name = program.kernel, .gpu = pid - 1, .launchedAt = start + kUs});
                if (program.nvtx) {
                    scene.range(pid, start, end, "step");
                }
            }
            ++pid;
        }
        writer.catalog().setComplete(true);
        if (extra) {
            extra(scene);
        }
        writer.finish();
    }

    test::Outcome run(const std::string& arguments) {
        return test::runShell("cd " + shellWord(folder.path()) + " && " +
                              shellWord(test::buildPath("bin/slicescope")) + " compare " + arguments);
    }

    /// Returns the summary, and leaves the rest in `json`.
    std::string summary(const std::string& arguments, int status = 0) {
        const test::Outcome outcome = run(arguments + " --format json");
        EXPECT_EQ(outcome.status, status) << arguments << '\n' << outcome.err;
        std::string text;
        if (json.Parse(outcome.out.c_str()).IsObject()) {
            for (const rapidjson::Value& paragraph : json["answer"].GetArray()) {
                text += paragraph.GetString() + std::string("\n");
            }
        }
        return text;
    }

    const rapidjson::Value& row(const char* table, const std::string& metric, const std::string& label = "") {
        for (const rapidjson::Value& one : json[table].GetArray()) {
            if (one["metric"].GetString() == metric && (label.empty() || one["label"].GetString() == label)) {
                return one;
            }
        }
        throw std::out_of_range(metric);
    }

    test::TempDir folder;
    rapidjson::Document json;
};

TEST_F(Compare, GivesTheAnswerFirstAndFitsATerminal) {
    write("a", {{}});
    write("b", {{.frameTime = 12 * kMs}});
    write("c", {{.frameTime = 9 * kMs}});
    const test::Outcome outcome = run("a b c a");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out,
                AllOf(testing::StartsWith("b is slower than a."), HasSubstr("c is faster than a."),
                      HasSubstr("a is as fast as a"), Not(testing::ContainsRegex("[ -~]{81}"))));
    EXPECT_THAT(summary("a b"), HasSubstr("of infer (step) rose from 10.0 ms to 12.0 ms (+20%, noise 5.5%)"));
    EXPECT_EQ(row("frames", "frame_p50")["other"].GetInt64(), 12 * kMs);
    EXPECT_EQ(row("frames", "frame_p50")["change"].GetDouble(), 0.2);
    EXPECT_STREQ(row("frames", "frame_period")["verdict"].GetString(), "noise");
    EXPECT_STREQ(row("frames", "frame_p99")["verdict"].GetString(), "unknown");
    EXPECT_TRUE(row("frames", "frame_p99")["noise"].IsNull());
    EXPECT_EQ(row("kernels", "kernel_wall", "conv")["base"].GetInt64(), 10 * kMs - 2 * kUs);
}

TEST_F(Compare, TellsAKernelsWallTimeFromItsTimeOnTheGpu) {
    write("a", {{}});
    write("b", {{.frameTime = 20 * kMs}}, [](Scene& scene) {
        for (Nanos start = 40 * kMs; start < 1000 * kMs; start += 40 * kMs) {
            scene.stay(1, start, start + 5 * kMs).stay(1, start + 15 * kMs, start + 20 * kMs);
        }
    });
    EXPECT_THAT(summary("a b"), HasSubstr("Without the time switched out, 0 got slower"));
    EXPECT_STREQ(row("kernels", "kernel_wall")["verdict"].GetString(), "worse");
    EXPECT_STREQ(row("kernels", "kernel_on_gpu")["verdict"].GetString(), "noise");
}

TEST_F(Compare, TheGateNeedsBothTheLimitAndTheNoiseExceeded) {
    write("a", {{}});
    write("b", {{.frameTime = 11 * kMs}});
    EXPECT_THAT(summary("a b --fail-above 5%", 3), testing::StartsWith("The gate fails: the median latency"));
    EXPECT_STREQ(json["gate"][0]["result"].GetString(), "regressed");
    summary("a b --fail-above 10.5%");
    summary("b a --fail-above 0%");
    summary("a b --fail-above 5% --metric frame_period");
    summary("a a b --fail-above 5% --metric kernel_wall", 3);
    write("unsteady", {{.frameTime = 11 * kMs, .drift = 8 * kMs}});
    EXPECT_THAT(summary("a unsteady --fail-above 5%"), HasSubstr("only because the noise"));
}

TEST_F(Compare, TakesItsNoiseFromSeveralBaselines) {
    write("a", {{}});
    write("a2", {{.frameTime = 9500 * kUs}});
    write("a3", {{.frameTime = 10500 * kUs}});
    write("b", {{.frameTime = 11 * kMs}});
    write("c", {{.frameTime = 13 * kMs}});
    summary("--baseline a2 --baseline a3 --baseline ./a a b --fail-above 5%");
    EXPECT_STREQ(row("frames", "frame_p50")["noise_from"].GetString(), "baselines");
    EXPECT_NEAR(row("frames", "frame_p50")["noise"].GetDouble(), 4.303 * 0.05 * std::sqrt(4.0 / 3), 0.001);
    summary("--baseline a2 --baseline a3 a c --fail-above 5%", 3);
}

TEST_F(Compare, UnequalConditionsAndLostRecordsFailTheGateAndOtherwiseWarn) {
    write("a", {{}});
    const std::vector<std::pair<Extra, std::string>> cases{
        {withFact("power_mode", "15W"), "power mode: not recorded in a, but 15W in b"},
        {withFact("clock_limits", "GPU 624 MHz"), "clock limits"},
        {withFact("jetpack", "6.2"), "JetPack version"},
        {[](Scene& scene) {
             scene.sink().catalog().addGpu({"", "Orin"});
         },
         "GPU model"},
        {[](Scene& scene) {
             scene.sink().catalog().addProblem({"dropped_records", 7, "Lost."});
         },
         "b has 7 dropped records"},
        {[](Scene& scene) { scene.sink().catalog().setComplete(false); }, "b is incomplete"}};
    for (const auto& [extra, reason] : cases) {
        write("b", {{}}, extra);
        EXPECT_THAT(summary("a b --fail-above 5%", 1), AllOf(HasSubstr("The gate fails"), HasSubstr(reason)));
        EXPECT_THAT(summary("a b"), AllOf(HasSubstr("Warning: "), HasSubstr(reason)));
        EXPECT_THAT(summary("a a --baseline b --fail-above 5%", 1), HasSubstr(reason));
    }
    write("b", {{}}, withFact("power_mode", "15W"));
    summary("b b --fail-above 5%");
}

TEST_F(Compare, TheGateDoesNotPassForWantOfAFigure) {
    write("a", {{}});
    write("once", {{.frames = 1}});
    write("short", {{.frameTime = 20 * kMs, .frames = 5}});
    EXPECT_THAT(summary("a once --fail-above 5%", 1), HasSubstr("once has no frames of infer"));
    EXPECT_THAT(summary("once a --fail-above 5%", 1), HasSubstr("once has no frames"));
    EXPECT_THAT(summary("a a --baseline once --fail-above 5%", 1), HasSubstr("once has no frames"));
    EXPECT_THAT(summary("a a --fail-above 5% --metric power", 1), HasSubstr("has no power"));
    EXPECT_THAT(summary("a short --fail-above 5%", 1), HasSubstr("may be chance"));
    EXPECT_STREQ(json["problems"][0]["kind"].GetString(), "unknown_noise");
}

TEST_F(Compare, MatchesProcessesByNameAndNamesakesByTheirKernels) {
    const Program train{.name = "train", .frameTime = 30 * kMs, .kernel = "grad"};
    write("alone", {{}});
    write("together", {train, {}});
    EXPECT_THAT(summary("alone together --fail-above 5%"), HasSubstr("train ran only in together"));
    EXPECT_THAT(summary("together alone --fail-above 5%", 1), HasSubstr("alone has no frames of train"));

    const Program namesake{.frameTime = 30 * kMs, .kernel = "grad"};
    write("ab", {{}, namesake});
    write("ba", {namesake, {}});
    EXPECT_THAT(summary("ab ba --fail-above 0%"), AllOf(HasSubstr("infer 1"), HasSubstr("infer 2")));

    write("renamed", {{.name = "infer2", .frameTime = 20 * kMs}});
    summary("alone renamed --fail-above 5%", 3);
}

TEST_F(Compare, FollowsALaunchPatternWhoseKernelWasReplaced) {
    write("a", {{.nvtx = false}});
    write("b", {{.frameTime = 20 * kMs, .kernel = "fused", .nvtx = false}});
    summary("a b --fail-above 5%", 3);
    EXPECT_STREQ(row("kernels", "kernel_wall", "conv")["verdict"].GetString(), "gone");
    EXPECT_STREQ(row("kernels", "kernel_wall", "fused")["verdict"].GetString(), "new");
}

TEST_F(Compare, KnowsWhichWayEachReadingIsWorse) {
    const auto readings = [](std::int64_t factor) {
        return [factor](Scene& scene) {
            addCounter(scene, Quantity::GpuLoad, factor * 200'000);
            addCounter(scene, Quantity::EmcLoad, factor * 100'000);
            addCounter(scene, Quantity::GpuClock, factor * 500'000'000);
            addCounter(scene, Quantity::TotalPower, factor * 5'000'000);
        };
    };
    write("low", {{}}, readings(1));
    write("high", {{}}, readings(2));
    EXPECT_THAT(summary("low high"),
                HasSubstr("energy per frame of infer (step) rose from 200 mJ to 400 mJ"));
    EXPECT_STREQ(row("chip", "gpu_load")["verdict"].GetString(), "higher");
    EXPECT_STREQ(row("chip", "emc_load")["verdict"].GetString(), "worse");
    EXPECT_STREQ(row("chip", "gpu_clock")["verdict"].GetString(), "better");
    EXPECT_EQ(row("chip", "energy")["base"].GetInt64(), 4'650'000);
    summary("low high --fail-above 5% --metric gpu_clock");
    summary("high low --fail-above 5% --metric gpu_clock", 3);
    summary("low high --fail-above 5% --metric energy_per_frame", 3);
}

TEST_F(Compare, NamesAGpusMemoryAsAReportDoes) {
    const auto clocks = [](std::int64_t hertz) {
        return [hertz](Scene& scene) {
            addCounter(scene, Quantity::EmcLoad, 100'000);
            addCounter(scene, Quantity::EmcClock, hertz, "GPU 0");
        };
    };
    write("low", {{}}, clocks(1'000'000'000));
    write("high", {{}}, clocks(2'000'000'000));
    EXPECT_THAT(summary("low high"), HasSubstr("The memory clock (GPU 0) rose"));
    EXPECT_STREQ(row("chip", "emc_clock")["figure"].GetString(), "memory clock");
    EXPECT_STREQ(row("chip", "emc_load")["figure"].GetString(), "EMC load");
    EXPECT_THAT(summary("low high --fail-above 5% --metric emc_clock"),
                HasSubstr("the memory clock is not over"));
    EXPECT_THAT(summary("low high --fail-above 5% --metric emc_load"), HasSubstr("the EMC load is not over"));
}

TEST_F(Compare, GivesNoEnergyForFramesThatFallBetweenTwoSamples) {
    write("a", {{}}, [](Scene& scene) {
        const CounterId power = scene.sink().catalog().addCounter({Quantity::TotalPower, "", "test"});
        scene.sink().add(Sample{kMs, 5'000'000, power});
        scene.sink().add(Sample{2000 * kMs, 5'000'000, power});
    });
    summary("a a");
    EXPECT_EQ(row("chip", "power")["base"].GetInt64(), 5'000'000);
    EXPECT_THROW(row("chip", "energy"), std::out_of_range);
    EXPECT_THROW(row("chip", "energy_per_frame"), std::out_of_range);
}

TEST_F(Compare, ComparesInferencesAndLayers) {
    const auto log = [](const std::string& name, Nanos compute) {
        return [=](Scene& scene) {
            Catalog& catalog = scene.sink().catalog();
            const ProcessId process = catalog.addProcess({0, name});
            for (int sequence = 0; sequence < 20; ++sequence) {
                const Nanos start = (sequence + 1) * 40 * kMs;
                scene.sink().add(Job{start, start + kMs, 0, sequence, process, 0, Job::Kind::Enqueue});
                scene.sink().add(Job{start, start + kMs, 0, sequence, process, 0, Job::Kind::Upload});
                scene.sink().add(Job{start + 2 * kMs, start + 2 * kMs + compute, 0, sequence, process, 0,
                                     Job::Kind::Compute});
            }
            catalog.addLayer({process, "conv", 20, 20 * (compute - kMs)});
            catalog.addLayer({process, "relu", 20, 20 * kMs});
        };
    };
    write("a", {}, log("alone", 16 * kMs));
    write("b", {}, log("together", 32 * kMs));
    EXPECT_THAT(summary("a b --fail-above 5%", 3),
                AllOf(HasSubstr("rose from 17.0 ms to 33.0 ms"),
                      HasSubstr("layer conv went from 15.0 ms to 31.0 ms")));
    EXPECT_EQ(row("layers", "layer_time", "all layers")["other"].GetInt64(), 32 * kMs);
    EXPECT_STREQ(row("layers", "layer_time", "conv")["verdict"].GetString(), "unknown");
    summary("a b --baseline b --baseline ./b --fail-above 5% --metric layer_time");
    EXPECT_EQ(row("layers", "layer_time", "conv")["base"].GetInt64(), 23 * kMs);
}

TEST_F(Compare, RefusesBadArguments) {
    write("a", {{}});
    for (const char* const arguments :
         {"a", "a a --fail-above 5", "a a --fail-above=-5%", "a a --fail-above nan%"}) {
        EXPECT_EQ(run(arguments).status, 2) << arguments;
    }
    EXPECT_THAT(run("a a --metric speed").err, AllOf(HasSubstr("frame_p50"), HasSubstr("energy_per_frame")));
    EXPECT_THAT(run("a missing").err, HasSubstr("missing"));
    EXPECT_THAT(run("a a --frame absent").err, HasSubstr("in a, no NVTX range"));
    EXPECT_THAT(run("a a -o a --force").err, HasSubstr("one of the runs"));
    EXPECT_EQ(run("a a -o out").out, "");
    EXPECT_THAT(test::readFile(folder / "out"), HasSubstr("as fast as"));
    EXPECT_EQ(run("a a -o out").status, 1);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
