#include <gmock/gmock.h>

#include "analysis/io/load/load_trace.h"
#include "collector/store/store_writer.h"
#include "tests/analysis/import/problems.h"
#include "tests/support/files.h"
#include "tests/support/scene.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::problemsOf;
using testing::ElementsAre;

TEST(DeadRecorder, IsToldFromTheLogThatItLeftOrThatIsMissing) {
    const test::TempDir folder;
    StoreWriter writer(folder / "run");
    test::Scene scene(writer);
    scene.kernel(1, kMs, 2 * kMs);
    writer.flush();
    scene.kernel(1, 3 * kMs, 4 * kMs);
    writer.flush();
    // What a kill at this moment would leave.
    std::filesystem::copy(folder / "run", folder / "both");
    std::filesystem::copy(folder / "run-wal", folder / "both-wal");
    std::filesystem::copy(folder / "run", folder / "alone");
    writer.finish();

    const Trace both = loadTrace(folder / "both");
    EXPECT_THAT(problemsOf(both), ElementsAre("recorder_died 1"));
    EXPECT_EQ(both.gpuProcess(0).kernels().size(), 2);
    const Trace alone = loadTrace(folder / "alone");
    ASSERT_THAT(problemsOf(alone), ElementsAre("recorder_died 1", "missing_wal 1"));
    EXPECT_THAT(alone.catalog().problems()[1].message, testing::HasSubstr("alone-wal"));
    EXPECT_EQ(alone.gpuProcess(0).kernels().size(), 1);
    EXPECT_THAT(problemsOf(loadTrace(folder / "run")), testing::IsEmpty());
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
