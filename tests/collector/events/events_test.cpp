#include <gtest/gtest.h>

#include "collector/events/call_kind.h"
#include "collector/events/catalog.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

TEST(CallKind, DropsVersionAndStreamSuffixes) {
    EXPECT_EQ(plainFunctionName("cudaMemcpyAsync_ptsz_v7000"), "cudaMemcpyAsync");
    EXPECT_EQ(plainFunctionName("cuMemcpyHtoD_v2_ptds"), "cuMemcpyHtoD");
    EXPECT_EQ(plainFunctionName("__cudaLaunchKernel_v13000"), "cudaLaunchKernel");
    EXPECT_EQ(plainFunctionName("my_value"), "my_value");
}

TEST(CallKind, TellsWorkFromNoise) {
    EXPECT_EQ(classifyCall("cuLaunchKernelEx"), CallKind::Launch);
    EXPECT_EQ(classifyCall("cudaGraphLaunch"), CallKind::GraphLaunch);
    EXPECT_EQ(classifyCall("cudaStreamSynchronize"), CallKind::Sync);
    EXPECT_EQ(classifyCall("cudaFreeHost"), CallKind::Free);
    EXPECT_EQ(classifyCall("cudaGraphAddMemcpyNode"), CallKind::Other);
    EXPECT_EQ(classifyCall("cudaGetDevice"), CallKind::Other);
    EXPECT_EQ(classifyCall(""), CallKind::Other);
}

TEST(Catalog, AGpuIsItsUuidWhereOneIsKnown) {
    Catalog catalog;
    EXPECT_EQ(catalog.addGpu({"a"}), catalog.addGpu({"a"}));
    EXPECT_NE(catalog.addGpu({"a"}), catalog.addGpu({"b"}));
    EXPECT_NE(catalog.addGpu({}), catalog.addGpu({}));
}

TEST(Catalog, EqualNumbersInDifferentProcessesStayApart) {
    Catalog catalog;
    const ContextId first = catalog.contextOf(catalog.addProcess({1}), 1);
    const ContextId second = catalog.contextOf(catalog.addProcess({1}), 1);
    EXPECT_NE(catalog.streamOf(first, 7), catalog.streamOf(second, 7));
    EXPECT_EQ(catalog.streamOf(first, 7), catalog.streamOf(first, 7));
}

TEST(Catalog, RepeatedProblemsAddUp) {
    Catalog catalog;
    catalog.addProblem({"dropped", 2, "full"});
    catalog.addProblem({"dropped", 3, "full"});
    ASSERT_EQ(catalog.problems().size(), 1U);
    EXPECT_EQ(catalog.problems()[0].count, 5);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
