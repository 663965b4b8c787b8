#include <gmock/gmock.h>

#include "tests/support/scene.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;

/// The starts, in microseconds, of three equal launches: behind a copy, behind a kernel, and behind a copy
/// with no rival.
std::vector<Nanos> startsUnder(TracerKind tracer) {
    test::Scene scene;
    scene.sink().catalog().setFact(scene.process(1), facts::kTracer, tracer);
    scene.kernel(2, 1 * kMs, 9 * kMs).kernel(1, 500 * kUs, 540 * kUs);
    scene.copy(1, 1900 * kUs, 2 * kMs).kernel(1, 2 * kMs, 4 * kMs).kernel(1, 4 * kMs, 7 * kMs);
    scene.copy(1, 10 * kMs, 11 * kMs).kernel(1, 11 * kMs, 12 * kMs);
    const Trace trace = scene.finish();
    std::vector<Nanos> starts;
    for (const Kernel& kernel : trace.gpuProcesses().front().kernels().subspan(1)) {
        starts.push_back(kernel.start / kUs);
    }
    return starts;
}

TEST(WaitsAfterCopies, AreNoPartOfAKernelThatHooksTimedBesideARival) {
    EXPECT_THAT(startsUnder(TracerKind::Hooks), testing::ElementsAre(3960, 4000, 11'000));
    EXPECT_THAT(startsUnder(TracerKind::Cupti), testing::ElementsAre(2000, 4000, 11'000));
}

TEST(WaitsAfterCopies, BesideAnUnrecordedRivalAreTakenOutAndOwnedUpTo) {
    for (const std::string others : {"", "77 trainer\n"}) {
        test::Scene scene;
        scene.sink().catalog().setFact(scene.process(1), facts::kTracer, TracerKind::Hooks);
        scene.sink().catalog().setFact(facts::kOtherGpuUsers, others);
        scene.copy(1, 900 * kUs, 1 * kMs).kernel(1, 1 * kMs, 1040 * kUs);
        scene.copy(1, 1900 * kUs, 2 * kMs).kernel(1, 2 * kMs, 4 * kMs);
        // This one takes as long behind a kernel, so its data decides.
        scene.kernel(1, 4 * kMs, 4040 * kUs, {"solve"}).kernel(1, 5 * kMs, 8 * kMs, {"solve"});
        scene.copy(1, 8900 * kUs, 9 * kMs).kernel(1, 9 * kMs, 11 * kMs, {"solve"});
        const Trace trace = scene.finish();
        const auto kernels = trace.gpuProcesses().front().kernels();
        EXPECT_EQ(kernels[1].start, others.empty() ? 2 * kMs : 3960 * kUs);
        EXPECT_EQ(kernels[4].start, 9 * kMs);
        EXPECT_EQ(trace.problems().size(), others.empty() ? 0 : 1);
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
