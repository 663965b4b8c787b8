#include "analysis/features/registry.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/io/export/exporters.h"
#include "analysis/table/analysis.h"
#include "tests/analysis/import/text_input.h"
#include "tests/support/scene.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using testing::AllOf;
using testing::HasSubstr;
using OtherFormats = test::TextInput;

auto names(const char* format, const char* command) { return AllOf(HasSubstr(format), HasSubstr(command)); }

TEST_F(OtherFormats, ChromeTracesOfOtherToolsAreNotPyTorchs) {
    EXPECT_THAT(refusalOf(R"([{"cat" : "Session","pid" :5,"dur" :9,"ts" :1,"ph" : "X","name" :"model_run"},
                              {"cat" : "Kernel","pid" :-1,"dur" :5,"ts" :2,"ph" : "X","name" :"conv"}])"),
                names("ONNX Runtime", "slicescope record"));
    EXPECT_THAT(
        refusalOf(R"({"traceEvents":[{"ph":"M","name":"process_name","args":{"name":"/device:GPU:0"}}]})"),
        names("JAX", "slicescope record"));
    EXPECT_THAT(refusalOf("\n\x20\x12\x09/host:CPU"), names("JAX", "slicescope record"));
}

TEST_F(OtherFormats, ANameInAPyTorchTraceDoesNotMakeItAnothers) {
    EXPECT_EQ(refusalOf(R"({"schemaVersion": 1, "traceEvents": [{"ph": "M", "name": "process_name"},
                            {"ph": "X", "cat": "kernel", "name": "/device:GPU:0", "ts": 1, "dur": 1}]})"),
              "");
}

TEST_F(OtherFormats, OurPerfettoExportIsNamed) {
    test::Scene scene;
    const Analysis analysis = analyse(scene.kernel(1, test::kMs, 2 * test::kMs).finish());
    std::string exported;
    writePerfetto(Cut(analysis.trace), analysis, PerfettoFormat::Json,
                  [&](std::string_view bytes) { exported += bytes; });
    EXPECT_THAT(refusalOf(exported), names("Perfetto", "--format sscope"));
}

TEST_F(OtherFormats, WhatToolsPrintIsNamed) {
    for (const char* stats :
         {" Time (%)  Total Time (ns)  Instances  Name\n", "Time(%),Total Time (us),Num Calls\n",
          "Start (ns),Duration (ns),CorrId,GrdX,Device,Ctx,Strm,Name\n1,2,3,4,A,1,7,k\n",
          " Total (MB)  Count  Avg (MB)  Operation\n"}) {
        EXPECT_THAT(refusalOf(stats), names("nsys stats", "nsys export --type sqlite")) << stats;
    }
    for (const char* console : {"&&&& RUNNING TensorRT.trtexec # trtexec --onnx=a.onnx\n",
                                "[03/01/2025-12:00:00] [I] GPU Compute Time: min = 1 ms\n"}) {
        EXPECT_THAT(refusalOf(console), names("trtexec printed", "--exportTimes")) << console;
    }
    for (const char* summary : {"==7== Profiling result:\n Type  Time(%)  Time  Calls  Avg  Name\n",
                                "\"Type\",\"Time(%)\",\"Time\",\"Calls\",\"Avg\",\"Name\"\n"}) {
        EXPECT_THAT(refusalOf(summary), names("output of nvprof", "--print-gpu-trace --csv")) << summary;
    }
    EXPECT_THAT(refusalOf("==PROF== Connected to process 7\n"), names("Nsight Compute", "slicescope record"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
