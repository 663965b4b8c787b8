// No stand-in plays a whole GPU, so these are about the self-test's failures. tests/gpu has its success.

#include "tests/collector/recorder/tracing.h"

namespace slicescope::test {
namespace {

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
                      ContainsRegex("FAILED +Attach: It ended early; see attach-target.txt"),
                      ContainsRegex("skipped +Managed memory: It needs --managed"),
                      ContainsRegex("FAILED +Memory probe: "), ContainsRegex("[0-9]+ trials failed")));
    EXPECT_EQ(shell("ls").out, "slicescope-self-test.tar.gz\n");
    ASSERT_EQ(shell("tar xf slicescope-self-test.tar.gz").status, 0);
    EXPECT_EQ(readFile(folder / "slicescope-self-test/summary.txt"), outcome.out);
    EXPECT_THAT(readFile(folder / "slicescope-self-test/record.txt"),
                HasSubstr("did not read what the GPU wrote"));
    EXPECT_EQ(shell("grep -l '^[$].*managed' slicescope-self-test/*").out, "");
}

TEST_F(SelfTest, CtrlCEndsItsProgramsAndLeavesNothing) {
    const Outcome outcome = shell(
        "{ env --default-signal slicescope self-test >/dev/null & }; "
        "until grep -qs 'workload runs' slicescope-*/*/record.txt; do sleep 0.05; done; "
        "started=$(cat /proc/$!/task/$!/children); kill -INT $!; wait $!; echo $?; ls; "
        "for pid in $started; do test -e /proc/$pid && echo alive; done");
    EXPECT_EQ(outcome.out, "130\n");
}

}  // namespace
}  // namespace slicescope::test
