// No stand-in plays a whole GPU, so the self-test passes as a whole only in tests/gpu.

#include "analysis/features/registry.h"
#include "analysis/io/load/load_trace.h"
#include "app/self_test/anonymise.h"
#include "app/self_test/trials.h"
#include "collector/platform/host_facts.h"
#include "collector/store/store_writer.h"
#include "tests/collector/attach/child.h"
#include "tests/collector/recorder/tracing.h"
#include "tests/support/scene.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class SelfTest : public Tracing {
protected:
    SelfTest() {
        libraryPath = doubles("memory-probe");
        variables = "TMPDIR=\"$PWD\"";
    }
};

TEST_F(SelfTest, ItsWorkloadCountsItsKernelsAndNoticesWrongResults) {
    for (const std::string kind : {"copied", "mapped", "managed"}) {
        EXPECT_EQ(shell("slicescope workload --duration 1ns --memory " + kind).out,
                  "The workload runs.\nKernels launched: 256\n");
    }
    const Outcome stale = shell("STAND_IN_FAULT=stale slicescope workload --duration 1ns");
    EXPECT_EQ(stale.status, 1);
    EXPECT_THAT(stale.err, HasSubstr("the CPU did not read what the GPU wrote"));
}

TEST_F(SelfTest, GoesThroughEveryTrialOnABrokenMachineAndPacksWhatItSaw) {
    const Outcome outcome = shell("STAND_IN_FAULT=stale slicescope self-test");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out,
                AllOf(ContainsRegex("FAILED +Record: It ended with status 1; see record.txt"),
                      ContainsRegex("skipped +Turns: It needs record.sscope"),
                      ContainsRegex("FAILED +Attach with hooks: It ended early; see attach-hooks-target.txt"),
                      ContainsRegex("skipped +Managed memory: It needs --managed"),
                      ContainsRegex("FAILED +Memory probe: "), ContainsRegex("[0-9]+ trials failed")));
    EXPECT_EQ(shell("ls").out, "slicescope-self-test.tar.gz\n");
    ASSERT_EQ(shell("tar xf slicescope-self-test.tar.gz").status, 0);
    EXPECT_THAT(readFile(folder / "slicescope-self-test/summary.txt"),
                AllOf(HasSubstr("`FOLDER/slicescope workload"), ContainsRegex("[0-9]+ trials failed")));
    EXPECT_THAT(readFile(folder / "slicescope-self-test/record.txt"),
                HasSubstr("did not read what the GPU wrote"));
    EXPECT_EQ(shell("grep -l '^[$].*managed' slicescope-self-test/*").out, "");
    EXPECT_EQ(shell("grep -rlF -e \"$PWD\" -e " + shellWord(buildPath("")) + " slicescope-self-test").out,
              "");
    EXPECT_EQ(shell("tar tvf slicescope-self-test.tar.gz | grep -v ' 0/0 '").out, "");
}

TEST_F(SelfTest, ItsArchiveNamesNoHostNoUsersPathAndNoOtherProgram) {
    StoreWriter writer(folder / "trace.sscope");
    Catalog& catalog = writer.catalog();
    addHostFacts(catalog);
    const std::string host = catalog.fact(facts::kHost);
    Scene(writer).kernel(1, kMs, 2 * kMs);
    catalog.editProcess(0) = {1, "slicescope", "/home/private/bin/slicescope workload"};
    catalog.setFactText(0, "cupti_path", "/data/private project/lib/libcupti.so.12");
    catalog.intern("allocate (/home/private/a.so)");
    const ProcessId other = catalog.addProcess({7, "private.py", "python private.py --customer private"});
    catalog.setFact(other, facts::kTraced, Traced::No);
    catalog.editThread(catalog.threadOf(other, 8)).name = "private-thread";
    catalog.setFact(facts::kOtherGpuUsers, "9 private viewer");
    writer.finish();
    writeFile(folder / "record.txt", "On " + host +
                                         ": private.py 7, private\n   viewer 9, in /home/private.\n"
                                         "/usr/lib/libcuda.so.1 /dev/nvidia0 3 GB/s\n");
    writeFile(folder / "top.txt", R"({"pid": 5, "name": "private-brief"})");
    writeFile(folder / "core", "private");

    self_test::anonymise(folder.path(), "/data/private project/lib/libcupti.so.12");
    EXPECT_EQ(shell("grep -rl private .").out, "");
    EXPECT_EQ(readFile(folder / "record.txt"),
              "On HOST: OTHER 7, OTHER 9, in FOLDER.\n/usr/lib/libcuda.so.1 /dev/nvidia0 3 GB/s\n");
    EXPECT_EQ(fact("host") + fact("cupti_path") + " " + kernels(), "FOLDER/libcupti.so.12 1");
}

TEST_F(SelfTest, CtrlCEndsItsProgramsAndLeavesNothing) {
    const Outcome outcome = shell(
        "{ env --default-signal slicescope self-test >/dev/null & }; "
        "until grep -qs 'workload runs' slicescope-*/*/record.txt; do sleep 0.05; done; "
        "started=$(cat /proc/$!/task/$!/children); kill -INT $!; wait $!; echo $?; ls; "
        "for pid in $started; do test -e /proc/$pid && echo alive; done");
    EXPECT_EQ(outcome.out, "130\n");
}

using SelfTestChecks = Tracing;

TEST_F(SelfTestChecks, ManagedMemoryPassesByHandOversOnAJetson) {
    variables = "STAND_IN_TEGRA=1";
    const auto check = [this](const std::string& steps) {
        std::filesystem::remove(folder / "go");
        std::filesystem::remove(folder / "trace.sscope");
        Child recorder({"/bin/sh", "-c",
                        preamble() + "exec slicescope record -o trace.sscope" + cuptiOption() +
                            "-- program init um=managed:a:500 await=go " + steps + " 2>&1"});
        EXPECT_TRUE(
            eventually([this] { return fact("um_faults") == "sampled" || fact("um_faults") == "counted"; }));
        writeFile(folder / "go", "");
        EXPECT_EQ(recorder.wait(), 0);
        return self_test::checkManagedMemory(analyse(loadTrace(folder / "trace.sscope")));
    };
    // Where faults can only be counted, that takes time.
    const std::string round = "um=launch:a sync sleep=100 um=write:a:0:500 sleep=100 ";
    EXPECT_THAT(check(round + round + round),
                ContainsRegex("^[1-3] hand-overs? went to the GPU, and [1-3] back"));
    EXPECT_THROW(check("um=write:a:0:500 copy=8"), Error);
}

TEST_F(SelfTestChecks, AnAttachWithCuptiIsTriedOnlyWhereItWouldBeMade) {
    const auto check = [this](const std::string& options) {
        EXPECT_EQ(shell("slicescope record --force -o trace.sscope" + options +
                        "-- program init cuda=launch:k:10 cuda=sync launch=1")
                      .status,
                  0);
        self_test::skipUnlessCuptiCanAttach(loadTrace(folder / "trace.sscope"));
    };
    EXPECT_NO_THROW(check(cuptiOption()));
    EXPECT_THROW(check(" --tracer hooks "), self_test::Skipped);
    variables = "STAND_IN_CUPTI_VERSION=130000";
    EXPECT_THROW(check(cuptiOption()), self_test::Skipped);
}

TEST_F(SelfTestChecks, ManagedMemoryNeedsMigrationsBothWaysElsewhere) {
    const auto check = [](std::initializer_list<MemoryEvent::Kind> kinds) {
        Scene scene;
        scene.kernel(1, kMs, 2 * kMs);
        for (const MemoryEvent::Kind kind : kinds) {
            scene.sink().add(
                MemoryEvent{kMs, 2 * kMs, 0x7000'0000'0000, 1 << 20, 0, 0, kNone, kNone, 0, 0, kind});
        }
        return self_test::checkManagedMemory(analyse(scene.finish()));
    };
    using enum MemoryEvent::Kind;
    EXPECT_EQ(check({MigrationToDevice, MigrationToHost}), "1.00 MiB passed to the GPU, and 1.00 MiB back.");
    EXPECT_THROW(check({MigrationToDevice}), Error);
}

TEST_F(SelfTestChecks, ACounterThatCouldNotBeReadIsNotSampled) {
    const auto check = [](Quantity sampled, Quantity denied) {
        Scene scene;
        Catalog& catalog = scene.sink().catalog();
        catalog.addCounter({denied, "", "sysfs", "Only root may read it."});
        scene.sink().add(Sample{kMs, 1, catalog.addCounter({sampled, "", "sysfs"})});
        return self_test::checkSamples(scene.finish());
    };
    EXPECT_THAT(check(Quantity::GpuLoad, Quantity::EmcLoad), HasSubstr("1 of 2 counters"));
    EXPECT_THROW(check(Quantity::EmcLoad, Quantity::GpuLoad), Error);
}

TEST_F(SelfTestChecks, ATegrastatsLogIsCountedInLines) {
    writeFile(folder / "log",
              "RAM 1/9MB GR3D_FREQ 5% VDD_IN 4000/4000\nRAM 1/9MB GR3D_FREQ 7% VDD_IN 6000/5000\n");
    EXPECT_EQ(self_test::checkTegrastatsLog(buildReport(analyse(loadTrace(folder / "log")))),
              "2 lines were read.");
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
