// Attaches to workloads on a real GPU. Each checks its own results, and exits with 0 only if they are right.

#include "tests/collector/attach/child.h"
#include "tests/gpu/on_gpu.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using testing::HasSubstr;

class GpuAttach : public OnGpu {
protected:
    static bool hasTorch() { return runShell("python3 -m pip show torchvision").status == 0; }

    void start(const std::vector<std::string>& command) {
        target.emplace(command);
        ASSERT_THAT(target->readLine(), HasSubstr("ready"));
    }
    Outcome attach(const std::string& duration) {
        return capture("attach", "--duration " + duration + " " + std::to_string(target->pid()));
    }
    /// CUPTI 13.0 before Update 1 cannot be stopped.
    std::string bestDetach(const std::string& otherwise) const {
        if (tracer == "hooks") {
            return "full";
        }
        return fact("cupti_version") == "130000" ? "cupti_stays" : otherwise;
    }
    /// A thread whose id is stuck would pass every other check of the links.
    void expectAnIdForEachLaunch() const {
        EXPECT_EQ(query("SELECT count(DISTINCT correlation) > 0.95 * count(*) FROM kernels WHERE graph_node "
                        "IS NULL"),
                  "1");
    }
    /// A graph's later launches can overwrite the ends of its kernels.
    void expectKernelsInTurn() const {
        EXPECT_EQ(
            query("SELECT count(*) FROM (SELECT lag(end_ns) OVER (PARTITION BY stream ORDER BY start_ns) - "
                  "start_ns AS overlap FROM kernels WHERE graph_node NOT NULL) WHERE overlap > 10000"),
            "0");
    }
    void expectCycles(int cycles, const std::string& duration, const std::string& detach) {
        for (int cycle = 0; cycle < cycles && !HasFailure(); ++cycle) {
            SCOPED_TRACE("cycle " + std::to_string(cycle));
            const Outcome outcome = attach(duration);
            ASSERT_EQ(outcome.status, 0) << outcome.err;
            EXPECT_EQ(query("SELECT complete, (SELECT group_concat(kind) FROM problems WHERE kind NOT IN "
                            "('open_ranges', 'graphs_without_kernels')) FROM trace"),
                      "1|late_attach")
                << outcome.err;
            EXPECT_EQ(query("SELECT count(*) > 100, count(*) - count(start_ns) FROM kernels"), "1|0");
            // A launch that was under way as the recording began or ended has no call.
            EXPECT_EQ(query("SELECT avg(correlation IN (SELECT correlation FROM calls)) > 0.95 FROM kernels"),
                      "1");
            expectAnIdForEachLaunch();
            expectKernelsInTurn();
            EXPECT_EQ(fact("detach"), bestDetach(detach)) << outcome.err;
        }
        EXPECT_EQ(target->finish(), 0);
    }
    std::optional<Child> target;
};

TEST_F(GpuAttach, FiftyCyclesBesideTwoThreadsWithGraphs) {
    ASSERT_NO_FATAL_FAILURE(start({workload("launcher"), "--events", "20"}));
    expectCycles(50, "50ms", "cupti_stays");
    EXPECT_EQ(query("SELECT count(graph_node) > 0, count(DISTINCT stream) FROM kernels"), "1|2");
}

TEST_F(GpuAttach, FiftyFullDetachesBesideTwoThreads) {
    ASSERT_NO_FATAL_FAILURE(start({workload("launcher"), "--graphs", "0", "--events", "20"}));
    expectCycles(50, "50ms", "full");
    EXPECT_EQ(query("SELECT DISTINCT kind FROM streams JOIN kernel_events ON id = stream"), "2");
    EXPECT_EQ(query("SELECT length(uuid), sm_count > 0 FROM gpus"), "36|1");
}

TEST_F(GpuAttach, TwentyStartsBesideTwoThreadsThatMakeGraphs) {
    for (int run = 0; run < 20 && !HasFailure(); ++run) {
        ASSERT_NO_FATAL_FAILURE(start({workload("launcher")}));
        expectCycles(1, "20ms", "cupti_stays");
    }
}

TEST_F(GpuAttach, GraphsKeepTheirTimesAtTheEndOfEachProfilerRange) {
    // Pauses that are shorter and longer than a flush period.
    for (const std::string rounds : {"50", "2000"}) {
        const Outcome outcome = capture("record", "--profiler-range -- " + shellWord(workload("launcher")) +
                                                      " --profile-rounds " + rounds);
        EXPECT_THAT(outcome.out,
                    HasSubstr("profiled_kernels " + query("SELECT count(start_ns) FROM kernels") + "\n"));
        EXPECT_EQ(query("SELECT min(correlation IN (SELECT correlation FROM calls)) FROM kernels"), "1");
        expectKernelsInTurn();
    }
}

TEST_F(GpuAttach, ADormantAgentWakes) {
    ASSERT_NO_FATAL_FAILURE(
        start({buildPath("bin/slicescope"), "run", "--", workload("launcher"), "--graphs", "0"}));
    expectCycles(2, "50ms", "full");
}

TEST_F(GpuAttach, ACaptureInProgressIsNotSpoilt) {
    ASSERT_NO_FATAL_FAILURE(start({workload("launcher"), "--threads", "1", "--capture-ms", "400"}));
    std::this_thread::sleep_for(std::chrono::seconds(1));
    attach("1500ms");
    EXPECT_EQ(query("SELECT count(graph_node) > 0 FROM kernels"), "1");
    EXPECT_EQ(target->finish(), 0);
}

TEST_F(GpuAttach, AResidentKernelIsRefusedAndItsProgramRunsOn) {
    ASSERT_NO_FATAL_FAILURE(start({workload("launcher"), "--graphs", "0", "--resident", "1"}));
    // The GPU's load is an average over up to a second.
    std::this_thread::sleep_for(std::chrono::seconds(2));
    const Outcome outcome = attach("50ms");
    EXPECT_THAT(outcome.err, HasSubstr(tracer == "cupti" ? "has not ended" : "wrote"));
    EXPECT_EQ(target->finish(), 0);
}

TEST_F(GpuAttach, TenCyclesLeavePyTorchsWeightsExact) {
    if (!hasTorch()) {
        GTEST_SKIP() << "python3 lacks torchvision";
    }
    ASSERT_NO_FATAL_FAILURE(start({"/usr/bin/env", "python3", workload("torch_train.py")}));
    expectCycles(10, "300ms", "full");
}

TEST_F(GpuAttach, OfUsAndPyTorchsProfilerTheFirstKeepsCupti) {
    if (!hasTorch()) {
        GTEST_SKIP() << "python3 lacks torchvision";
    }
    // With the copy of CUPTI that PyTorch has loaded.
    const std::string script = workload("torch_train.py");
    ASSERT_NO_FATAL_FAILURE(start({"/usr/bin/env", "python3", script, "--profile"}));
    EXPECT_THAT(runShell(slicescope + " attach --tracer cupti --delay 2s --duration 100ms -o " +
                         shellWord(trace) + " " + std::to_string(target->pid()))
                    .err,
                HasSubstr("profiler"));
    EXPECT_EQ(target->finish(), 0);

    ASSERT_NO_FATAL_FAILURE(start({buildPath("bin/slicescope"), "record", "--force", "-o", trace, "--",
                                   "python3", script, "--profile"}));
    std::this_thread::sleep_for(std::chrono::seconds(3));
    EXPECT_EQ(target->finish(), 0);
    // PyTorch says that its own profile will lack CUDA.
    EXPECT_EQ(query("SELECT complete, (SELECT count(*) > 1000 FROM kernels) FROM trace"), "1|1");
}

class GpuEitherTracer : public GpuAttach, public testing::WithParamInterface<std::string> {
protected:
    void SetUp() override { tracer = GetParam(); }
};

INSTANTIATE_TEST_SUITE_P(Tracers, GpuEitherTracer, testing::Values("cupti", "hooks"), withoutDashes);

TEST_P(GpuEitherTracer, ProfilerRangesHoldExactlyTheirKernels) {
    const Outcome outcome = capture("record", "--profiler-range -- " + shellWord(workload("launcher")) +
                                                  " --graphs 0 --profile-rounds 100");
    EXPECT_THAT(outcome.out,
                HasSubstr("profiled_kernels " + query("SELECT count(start_ns) FROM kernels") + "\n"));
    EXPECT_EQ(query("SELECT min(correlation IN (SELECT correlation FROM calls)) FROM kernels"), "1");
    expectAnIdForEachLaunch();
}

TEST_P(GpuEitherTracer, NvtxOutlivesTheDetachOfARecording) {
    const Outcome outcome =
        capture("record", "--delay 1500ms --duration 500ms -- " + shellWord(workload("slice")) +
                              " --kernel-us 100 --duration-ms 3500");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(query("SELECT value, (SELECT count(*) > 0 FROM ranges) FROM facts WHERE key = 'detach'"),
              bestDetach("full") + "|1");
}

/// Unified memory, on tests/workloads/shared.cu.
class GpuMemory : public GpuEitherTracer {
protected:
    /// Each kernel with the sizes of the allocations that it was given.
    std::string uses() const {
        return query(
            "SELECT DISTINCT substr(name, 1, instr(name, '(') - 1), amount FROM kernels k JOIN "
            "unified_memory m "
            "USING (correlation, stream) WHERE m.kind = 'use' ORDER BY 1, 2");
    }
    void expectRecovered() {
        const Outcome outcome =
            capture("attach", "--um fallback --duration 200ms " + std::to_string(target->pid()));
        ASSERT_EQ(outcome.status, 0) << outcome.err;
        EXPECT_EQ(
            query("SELECT detail, amount FROM unified_memory WHERE kind = 'earlier_allocation' ORDER BY 2"),
            "mapped|65536\nmapped|131072\nmapped|262144");
        EXPECT_EQ(uses(), kUses);
        EXPECT_EQ(fact("detach"), bestDetach("full"));
        EXPECT_EQ(target->finish(), 0);
    }

    static constexpr const char* kUses = "addOne|65536\naddPair|131072\naddPair|262144";
};

INSTANTIATE_TEST_SUITE_P(Tracers, GpuMemory, testing::Values("cupti", "hooks"), withoutDashes);

TEST_P(GpuMemory, TheFallbackMatchesLaunchesWithMappedMemory) {
    const Outcome outcome =
        capture("record", "--um fallback -- " + shellWord(workload("shared")) + " --rounds 50");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(query("SELECT detail, amount, site FROM unified_memory WHERE kind = 'allocation' ORDER BY 2"),
              "mapped|65536|makeBuffers(bool)\nmapped|131072|makeBuffers(bool)\nregistered|262144|"
              "makeBuffers(bool)");
    EXPECT_EQ(uses(), kUses);
    EXPECT_EQ(
        query("SELECT kind, count(*) FROM unified_memory WHERE kind IN ('use', 'release', 'opaque_launch') "
              "GROUP BY 1"),
        "opaque_launch|1\nrelease|3\nuse|150");
}

TEST_P(GpuMemory, AColdAttachRecoversMappedMemory) {
    ASSERT_NO_FATAL_FAILURE(start({workload("shared")}));
    expectRecovered();
}

TEST_P(GpuMemory, ADormantAgentRecoversMappedMemory) {
    ASSERT_NO_FATAL_FAILURE(start({buildPath("bin/slicescope"), "run", "--", workload("shared")}));
    expectRecovered();
}

TEST_P(GpuMemory, ADormantAgentThatTracksKnowsTheCallSites) {
    ASSERT_NO_FATAL_FAILURE(
        start({buildPath("bin/slicescope"), "run", "--track-memory", "--", workload("shared")}));
    for (int cycle = 0; cycle < 2; ++cycle) {
        const Outcome outcome =
            capture("attach", "--um fallback --duration 300ms " + std::to_string(target->pid()));
        EXPECT_EQ(
            query(
                "SELECT detail, site FROM unified_memory WHERE kind = 'earlier_allocation' ORDER BY amount"),
            "mapped|makeBuffers(bool)\nmapped|makeBuffers(bool)\nregistered|makeBuffers(bool)")
            << outcome.err;
        EXPECT_EQ(uses(), kUses);
    }
    EXPECT_EQ(target->finish(), 0);
}

TEST_P(GpuMemory, TheDefaultTakesTheCountersOrSaysWhyNot) {
    const Outcome outcome = capture("record", "-- " + shellWord(workload("shared")) + " --rounds 50");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(fact("um_mode"), fact("um_reason").empty() ? "native" : "fallback");
    EXPECT_EQ(query("SELECT complete, (SELECT count(*) FROM kernels) FROM trace"), "1|151");
    EXPECT_EQ(query("SELECT count(*) > 0 FROM unified_memory WHERE kind = 'allocation'"), "1");
}

TEST_P(GpuMemory, ManagedMemoryMigratesOrIsMatched) {
    if (std::getenv("SLICESCOPE_TEST_MANAGED") == nullptr) {
        GTEST_SKIP() << "set SLICESCOPE_TEST_MANAGED to let it allocate managed memory";
    }
    const Outcome outcome =
        capture("record", "-- " + shellWord(workload("shared")) + " --rounds 50 --managed 1");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(query("SELECT amount FROM unified_memory WHERE detail = 'managed'"), "65536");
    EXPECT_EQ(query("SELECT count(*) >= 50 FROM unified_memory WHERE kind IN ('migration_to_host', 'use')"),
              "1");
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
