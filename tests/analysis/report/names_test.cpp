#include "analysis/model/names.h"

#include <gmock/gmock.h>

#include "analysis/table/format.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

TEST(WideCharacters, FillTwoColumns) {
    EXPECT_EQ(charactersIn(""), 0);
    EXPECT_EQ(charactersIn("5 µs…"), 5);
    EXPECT_EQ(charactersIn("推理 a😀"), 8);
    EXPECT_EQ(firstCharacters("推理a", 3), "推");
    EXPECT_EQ(elided("前向传播", 6), "前向…");
}

TEST(ShortKernelNames, KeepALayersNameWhole) {
    for (const char* name : {"Conv_0 + Relu:0", "model/dense:0", "Conv_3 + PWN(Sigmoid_4, Mul_5)",
                             "{ForeignNode[onnx::MatMul_1...Add_9]}"}) {
        EXPECT_EQ(shortKernelName(name), name);
    }
}

TEST(ShortKernelNames, DropACompilersTags) {
    EXPECT_EQ(shortKernelName("void at::gelu<float>(int) [clone .kd]"), "gelu");
    EXPECT_EQ(shortKernelName("app::load[abi:cxx11](int)"), "load");
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
