// Hooks on a real GPU, against CUPTI and against what programs say of themselves.

#include <rapidjson/document.h>

#include <list>
#include <map>

#include "tests/collector/attach/child.h"
#include "tests/gpu/on_gpu.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using testing::HasSubstr;

double lastNumberIn(const std::string& line) { return std::stod(line.substr(line.rfind(' '))); }

class GpuHooks : public OnGpu {
protected:
    void SetUp() override {
        tracer = "hooks";
        // The release under test may refuse an attach, so hooks are compared with the programs' own.
        cupti = nullptr;
    }

    static bool hasPackages(const std::string& names) {
        return runShell("for name in " + names + "; do python3 -m pip show $name || exit; done").status == 0;
    }

    /// Attaches for as long as a program of frameworks.py takes for its steps.
    void recordSteps(Child& target, int steps, const std::string& prefix = "") const {
        Child recorder({"/bin/sh", "-c",
                        "exec " + prefix + captureCommand("attach", std::to_string(target.pid())) + " 2>&1"});
        ASSERT_THAT(recorder.readLine(), HasSubstr("recording "));
        target.send(std::to_string(steps) + "\n");
        ASSERT_THAT(target.readLine(), HasSubstr("median_ns"));
        kill(recorder.pid(), SIGINT);
        ASSERT_EQ(recorder.wait(), 0);
    }

    std::string work() const {
        return query(
            "SELECT name, count(end_ns) FROM kernels GROUP BY 1 UNION ALL "
            "SELECT direction || ' ' || from_memory || ' ' || to_memory, sum(bytes) FROM copies GROUP BY 1 "
            "UNION ALL "
            "SELECT 'memset', total(bytes) FROM memsets UNION ALL SELECT name, count(*) FROM ranges GROUP BY "
            "1 UNION ALL "
            "SELECT 'syncs', count(*) FROM sync_events UNION ALL SELECT 'events', count(*) FROM "
            "record_events");
    }
    double gpuTime() const { return std::stod(query("SELECT sum(duration_ns) FROM kernels")); }

    /// With default options.
    void expectAHundredHarmlessAttaches(const std::vector<std::string>& command) {
        tracer = "auto";
        Child target(command);
        ASSERT_THAT(target.readLine(), HasSubstr("ready"));
        for (int cycle = 0; cycle < 100 && !HasFailure(); ++cycle) {
            const Outcome outcome = capture("attach", "--duration 100ms " + std::to_string(target.pid()));
            // torch.profiler keeps its program off the GPU for long, as it reads its records.
            if (outcome.err.find("given no work") == std::string::npos) {
                ASSERT_EQ(outcome.status, 0) << "cycle " << cycle << ": " << outcome.err;
                EXPECT_EQ(query("SELECT complete FROM trace") + " " + fact("tracer") + " " + fact("detach"),
                          "1 hooks full");
                ++recordings;
            }
        }
        EXPECT_EQ(target.finish(), 0);
        const double worst = lastNumberIn(target.readLine());
        std::cout << recordings << " of the attaches saw work. The worst frame took " << worst / 1e6
                  << " ms\n";
        EXPECT_GE(recordings, 25);
        EXPECT_LT(worst, 50e6);
    }

    int recordings = 0;
};

TEST_F(GpuHooks, SeeWhatCuptiSeesThroughResetsAndPerThreadStreams) {
    for (const std::string& command :
         {workload("counted"), workload("counted_per_thread"), workload("counted") + " --reset 1"}) {
        SCOPED_TRACE(command);
        std::map<std::string, std::string> seen;
        for (const char* const name : {"cupti", "hooks"}) {
            tracer = name;
            ASSERT_EQ(capture("record", "-- " + command).status, 0);
            seen[name] = query(
                "SELECT count(end_ns), count(DISTINCT stream) FROM kernels WHERE graph_node IS NULL AND name "
                "= 'increment(int*)' UNION ALL "
                "SELECT direction || from_memory || to_memory, sum(bytes) FROM copies GROUP BY 1 UNION ALL "
                "SELECT count(*), count(stream) + count(event) FROM sync_events UNION ALL "
                "SELECT count(*), min(correlation IN (SELECT correlation FROM calls)) FROM record_events "
                "UNION ALL "
                "SELECT DISTINCT grid_x || block_x, max(registers_per_thread, 16) FROM kernels WHERE name = "
                "'increment(int*)'");
        }
        EXPECT_EQ(seen["hooks"], seen["cupti"]);
        EXPECT_THAT(seen["hooks"], HasSubstr("host_to_devicepageabledevice"));
    }
}

TEST_F(GpuHooks, CountWhatCuptiCountsInEachFramework) {
    if (!hasPackages("torchvision jax triton numba-cuda") ||
        runShell("python3 -c 'import cupy'").status != 0) {
        GTEST_SKIP() << "python3 lacks torchvision, JAX, CuPy, Triton or numba-cuda";
    }
    std::list<std::pair<std::string, Child>> jobs;
    for (const char* const job : {"resnet_1", "resnet_64", "transformer", "jax_layers", "cupy_signal",
                                  "triton_tuned", "numba_solver"}) {
        jobs.emplace_back(
            job, std::vector<std::string>{"/usr/bin/env", "python3", workload("frameworks.py"), job});
    }
    for (auto& [job, target] : jobs) {
        ASSERT_THAT(target.readLine(), HasSubstr("ready")) << job;
    }
    for (auto& [job, target] : jobs) {
        SCOPED_TRACE(job);
        tracer = "hooks";
        ASSERT_NO_FATAL_FAILURE(recordSteps(target, 20));
        const std::string byHooks = work();
        const double estimated = gpuTime();
        tracer = "cupti";
        ASSERT_NO_FATAL_FAILURE(recordSteps(target, 20));
        EXPECT_EQ(byHooks, work());
        std::cout << job << ": " << query("SELECT count(*) FROM kernels")
                  << " kernels, whose time by hooks is " << estimated / gpuTime() << " of CUPTI's\n";
        if (job == "resnet_64") {
            EXPECT_NEAR(estimated / gpuTime(), 1, 0.05);
        }
        EXPECT_EQ(target.finish(), 0);
    }
}

TEST_F(GpuHooks, AnOrdinaryUserGetsPyTorchsKernelsAndRanges) {
    if (!hasPackages("torchvision")) {
        GTEST_SKIP() << "python3 lacks torchvision";
    }
    const std::string asUser =
        geteuid() == 0 ? "setpriv --reuid=65534 --regid=65534 --clear-groups env HOME=/tmp USER=nobody " : "";
    std::filesystem::permissions(folder.path(), std::filesystem::perms::all);
    Child target({"/bin/sh", "-c",
                  "exec " + asUser + "python3 " + shellWord(workload("frameworks.py")) + " resnet_1"});
    ASSERT_THAT(target.readLine(), HasSubstr("ready"));
    tracer = "auto";
    ASSERT_NO_FATAL_FAILURE(recordSteps(target, 20, asUser));
    EXPECT_EQ(fact("tracer") + "|" + fact("cupti_path"), "hooks|");
    const std::string byHooks = work();
    EXPECT_THAT(byHooks, HasSubstr("step|20"));
    tracer = "cupti";
    std::filesystem::remove(trace);
    ASSERT_NO_FATAL_FAILURE(recordSteps(target, 20, asUser));
    EXPECT_EQ(byHooks, work());
    EXPECT_EQ(target.finish(), 0);
}

TEST_F(GpuHooks, TheTurnOfTwoBusyProcessesIsTheirOwn) {
    const std::string slice =
        "--run " + shellWord(shellWord(workload("slice")) + " --kernel-us 100 --burst 500");
    const Outcome outcome = capture("record", slice + " " + slice);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const auto told = [&](const std::string& key) {
        return std::stod(outcome.out.substr(outcome.out.find(key) + key.size()));
    };
    const double own = (told("running_ns") + told("away_ns")) / 2;
    rapidjson::Document gpus;
    gpus.Parse(runShell(slicescope + " report --format json --table gpus " + shellWord(trace)).out.c_str());
    const double turn = gpus[0]["time_slice"]["turn_ns"].GetDouble();
    std::cout << "the turn is " << turn << " ns, and by the programs' clock " << own << " ns\n";
    EXPECT_NEAR(turn / own, 1, 0.05);
}

TEST_F(GpuHooks, AHundredAttachesBesideAPersistentKernel) {
    expectAHundredHarmlessAttaches({workload("launcher"), "--graphs", "0", "--resident", "1"});
}

TEST_F(GpuHooks, AHundredAttachesToCapturesOnASaturatedGpu) {
    Child rival({workload("stalls"), "full-sms", "--frames", "0"});
    ASSERT_THAT(rival.readLine(), HasSubstr("ready"));
    expectAHundredHarmlessAttaches({workload("launcher"), "--threads", "1", "--capture-ms", "5"});
    EXPECT_EQ(rival.finish(), 0);
}

TEST_F(GpuHooks, AHundredAttachesBesideTorchProfiler) {
    if (!hasPackages("torchvision")) {
        GTEST_SKIP() << "python3 lacks torchvision";
    }
    expectAHundredHarmlessAttaches({"/usr/bin/env", "python3", workload("torch_train.py"), "--profile"});
}

TEST_F(GpuHooks, ARecordingBeginsAndEndsBesideAPersistentKernelWithEitherTracer) {
    for (const auto& [asked, options, resident] : {std::tuple{"hooks", "--duration 1500ms", "1"},
                                                   {"auto", "--duration 1500ms", "1"},
                                                   {"auto", "--delay 1500ms --duration 300ms", "0"}}) {
        SCOPED_TRACE(std::string(asked) + " " + options);
        tracer = asked;
        Child recorder({"/bin/sh", "-c",
                        "exec " +
                            captureCommand("record", options + (" -- " + shellWord(workload("launcher"))) +
                                                         " --resident 1 --graphs 0") +
                            " 2>&1"});
        ASSERT_TRUE(eventually([&] { return recorder.readLine().find("runs on") != std::string::npos; }));
        EXPECT_EQ(recorder.finish(), 0);
        EXPECT_EQ(query("SELECT count(*) > 100 FROM kernels"), "1");
        EXPECT_EQ(query("SELECT count(*) FROM kernels WHERE name LIKE 'reside%'"), resident);
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
