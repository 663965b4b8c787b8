#include "analysis/render/writers.h"
#include "tests/analysis/report/program_test.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::within;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class MissingRecords : public test::ProgramTest {
protected:
    void steps(int count, bool isRecorded = true) {
        program.recordWork(isRecorded);
        repeat(count, [&](int) {
            program.launch("model", 10 * kMs);
            program.synchronize();
        });
        program.recordWork(true);
    }

    void asOurRecording(bool hasCaptures = true) {
        scene.sink().catalog().setFactText(scene.process(1), "call_records", "yes");
        if (hasCaptures) {
            scene.sink().catalog().setFactText(scene.process(1), "capture_calls", "yes");
        }
    }

    void captureAndLaunch(bool isCaptureRecorded) {
        steps(2);
        if (isCaptureRecorded) {
            program.call("cudaStreamBeginCapture");
        }
        repeat(3, [&](int) { program.call("cudaLaunchKernel"); });
        if (isCaptureRecorded) {
            program.call("cudaStreamEndCapture");
        }
        repeat(5, [&](int) { program.launchGraph({"a", "b", "c"}, 1); });
    }
};

TEST_F(MissingRecords, TheirTimeIsUnknownAndNotIdle) {
    steps(4);
    steps(4, false);
    steps(4);
    finish();
    EXPECT_EQ(problem("missing_gpu_records"), 4);
    EXPECT_FALSE(report.complete);
    EXPECT_THAT(gap("unknown"), within(0.01, 40 * kMs));
    EXPECT_LT(gap("sync") + gap("sync_wakeup") + gap("host_late"), 200 * kUs);
    EXPECT_THAT(first("frames", "period_ns"), within(0.01, 10 * kMs));
    EXPECT_THAT(report.summary, AllOf(Contains(HasSubstr("records are missing")),
                                      Not(Contains(HasSubstr("no kernel running")))));
    EXPECT_THAT(report.table("findings")->whyEmpty,
                AllOf(HasSubstr("no verdict"), Not(HasSubstr("Nothing found"))));
    EXPECT_THAT(textOf(report, *report.table("kernels")), HasSubstr("(missing_gpu_records:"));
}

TEST_F(MissingRecords, ACallThatWaitedForLostWorkIsNoFlaw) {
    repeat(20, [&](int) {
        program.launch("seen");
        program.call("cudaLaunchKernel");
        program.call("cudaFree", 10 * kMs);
    });
    finish();
    EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(MissingRecords, CapturesHostFunctionsFailuresAndEmptyCopiesAreNone) {
    captureAndLaunch(true);
    program.call("cudaLaunchHostFunc");
    program.call("cudaLaunchKernel", kUs, 9);
    program.call("cudaMemcpyAsync");
    steps(1);
    finish();
    EXPECT_THAT(report.problems, IsEmpty());
    EXPECT_TRUE(report.complete);
}

TEST_F(MissingRecords, ACaptureMayHaveBegunBeforeTheTrace) {
    repeat(3, [&](int) { program.call("hipLaunchKernel"); });
    program.call("hipStreamEndCapture");
    steps(3);
    finish();
    EXPECT_THAT(report.problems, IsEmpty());
}

TEST_F(MissingRecords, InOlderFormatsLaunchesBeforeAGraphAreUnknownAndNotLost) {
    asOurRecording(false);
    captureAndLaunch(false);
    finish();
    EXPECT_EQ(problem("launches_unaccounted"), 3);
    EXPECT_TRUE(report.complete);
}

TEST_F(MissingRecords, WhereCapturesAreRecordedSuchLaunchesAreLost) {
    asOurRecording();
    captureAndLaunch(false);
    finish();
    EXPECT_EQ(problem("missing_gpu_records"), 3);
}

TEST_F(MissingRecords, TheEdgesOfOurRecordingAndOfItsPausesAreNoLoss) {
    asOurRecording();
    repeat(2, [&](int) {
        steps(1, false);
        steps(5);
        steps(2, false);
        program.pause(kMs);
    });
    finish();
    EXPECT_THAT(report.problems, IsEmpty());
}

TEST_F(MissingRecords, WorkThatIsStillQueuedInAnotherStreamAtACutIsNoLoss) {
    scene.sink().catalog().addProblem({"cut", 1, "A cut."});
    program.launch("long", 50 * kMs);
    program.recordWork(false);
    program.launch("queued");
    program.recordWork(true);
    program.onStream(8);
    program.launch("beside");
    finish();
    EXPECT_EQ(problem("missing_gpu_records"), 0);
}

TEST_F(MissingRecords, CopiesThatAreRecordedALittleLongerThanKernelsShowNoLoss) {
    asOurRecording();
    steps(5);
    program.recordWork(false);
    program.launch("unrecorded");
    program.copy(TransferKind::DeviceToHost, 1 << 20);
    finish();
    EXPECT_EQ(problem("missing_gpu_records"), 0);
}

TEST_F(MissingRecords, ALongSilenceAtTheEndOfOurRecordingIsALoss) {
    asOurRecording();
    steps(5);
    steps(40, false);
    finish();
    EXPECT_GE(problem("missing_gpu_records"), 30);
}

TEST_F(MissingRecords, AnotherToolsTrimIsALoss) {
    steps(5);
    steps(2, false);
    finish();
    EXPECT_EQ(problem("missing_gpu_records"), 2);
}

TEST_F(MissingRecords, AKernelThatOutlastsItsStreamIsAProblemAndNoOverlap) {
    for (Nanos index = 1; index <= 20; ++index) {
        scene.kernel(1, index * kMs, index * kMs + (index == 4 ? 1600 * kMs : 900 * kUs),
                     {.launchedAt = index * kMs});
    }
    finish();
    EXPECT_EQ(problem("impossible_durations"), 1);
    EXPECT_EQ(first("gpus", "busy_ns"), 19 * 900 * kUs);
}

TEST_F(MissingRecords, BranchesOfAGraphAndOtherStreamsMayBeOutlasted) {
    const StreamId stream = scene.sink().catalog().streamOf(scene.context(1), 9);
    for (Nanos index = 1; index <= 6; ++index) {
        const Nanos length = index == 1 ? 10 * kMs : 100 * kUs;
        scene.sink().add(
            Kernel{index * kMs, index * kMs + length, stream, scene.sink().catalog().intern(Launch{}), 500});
        scene.kernel(1, index * kMs, index * kMs + length,
                     {.stream = index == 1 ? 1 : 2, .launchedAt = index * kMs});
    }
    finish();
    EXPECT_THAT(report.problems, IsEmpty());
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
