#include <random>

#include "analysis/features/compare/comparison_report.h"
#include "analysis/features/ranges/counted_names.h"
#include "tests/analysis/ranges/asking.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using testing::ElementsAre;
using testing::HasSubstr;

class Ranges : public testing::Test {
protected:
    Catalog& catalog() { return scene.sink().catalog(); }
    ThreadId thread(int tid = 1) { return catalog().threadOf(scene.process(1), tid); }

    void launch(Nanos called, Nanos start, Nanos length, int tid = 0) {
        scene.kernel(1, start, start + length, {.launchedAt = called + 1, .tid = tid});
    }
    void inTensorRt(Nanos start, Nanos end, const std::string& name) {
        scene.sink().add(Range{start, end, thread(), catalog().intern(name), catalog().intern("TensorRT")});
    }
    /// One kernel of that length for each node, which is 0 if the trace lacks it.
    void replay(Nanos called, const std::vector<std::pair<std::int64_t, Nanos>>& nodes) {
        const auto correlation = static_cast<std::uint32_t>(1'000'000 + called);
        scene.sink().add(
            Call{called, called + 2, thread(), catalog().internFunction("cudaGraphLaunch"), correlation});
        for (Nanos time = called + 10; const auto& [node, length] : nodes) {
            scene.sink().add(Kernel{
                time, time + length, catalog().streamOf(scene.context(1), 7),
                catalog().intern(Launch{.name = catalog().intern("node"), .graphNode = node}), correlation});
            time += length;
        }
    }
    const Analysis& analysis() { return analysis_ ? *analysis_ : analysis_.emplace(analyse(scene.finish())); }
    std::string rows(const std::string& columns, const std::string& table = "ranges ORDER BY name") {
        return ask(analysis(), "SELECT " + columns + " FROM report_" + table);
    }
    std::string note(const std::string& table = "ranges") {
        return buildReport(analysis(), kAllTime, {table}).tables[0].note;
    }

    Scene scene;

private:
    std::optional<Analysis> analysis_;
};

TEST_F(Ranges, WorkAndGapsBelongToTheRangesThatLaunchedThem) {
    scene.range(1, 100, 1000, "step")
        .range(1, 200, 300, "conv")
        .range(1, 400, 800, "decode")
        .range(1, 800, 900, "nms");
    launch(110, 120, 30);
    launch(210, 260, 240);
    launch(850, 870, 10);
    launch(2000, 2010, 100);
    scene.copy(1, 5000, 5007, {.launchedAt = 220});
    EXPECT_EQ(rows("name, count, host_ns, kernels, gpu_ns, self_gpu_ns, copies, copy_ns, idle_ns"),
              "conv|1|100|1|240|240|1|7|60\ndecode|1|400|0|0|0|0|0|300\nnms|1|100|1|10|10|0|0|90\nstep|1|900|"
              "3|280|30|1|7|600");
    EXPECT_EQ(rows("id, parent, depth, name", "range_tree"),
              "0||0|step\n1|0|1|conv\n2|0|1|nms\n3|0|1|decode");
    EXPECT_THAT(note(), HasSubstr("26% of the kernels' time was launched outside any range."));
}

TEST_F(Ranges, TimeOnTheGpuLeavesARivalsTurnOut) {
    scene.range(1, 1 * kMs, 2 * kMs, "infer")
        .stay(1, 1 * kMs, 3 * kMs)
        .stay(2, 3 * kMs, 5 * kMs)
        .stay(1, 5 * kMs, 8 * kMs);
    launch(1 * kMs, 2 * kMs, 4 * kMs);
    scene.kernel(2, 3 * kMs, 5 * kMs);
    EXPECT_EQ(rows("gpu_ns / 1000000, round(on_gpu_ns / 1e6)"), "4|2");
}

TEST_F(Ranges, AutogradsThreadWorksForTheThreadThatWaits) {
    catalog().editThread(thread(2)).name = "pt_autograd_0";
    scene.range(1, 100, 500, "backward").range(1, 50, 900, "loader", 3).range(1, 300, 400, "all_reduce", 2);
    launch(110, 1000, 1);
    launch(200, 1100, 10, 2);
    launch(310, 1200, 100, 2);
    launch(450, 1400, 1000, 4);
    EXPECT_EQ(rows("name, depth, gpu_ns", "range_tree"), "backward|0|111\nall_reduce|1|100\nloader|0|0");
}

TEST_F(Ranges, AgreeWithAPlainSearchHoweverTheyOverlap) {
    for (unsigned seed = 1; seed <= 5; ++seed) {
        std::mt19937 random(seed);
        Scene mixed;
        std::vector<std::tuple<Span, char, int>> ranges;
        for (int count = 0; count < 150; ++count) {
            const auto start = static_cast<Nanos>(1 + random() % 3000);
            const auto& [span, name, tid] = ranges.emplace_back(
                Span{start, start + static_cast<Nanos>(random() % (count % 9 == 0 ? 900 : 90))},
                'a' + random() % 6, 1 + random() % 2);
            mixed.range(1, span.start, span.end, std::string(1, name), tid);
        }
        std::map<char, Nanos> sums;
        for (Nanos index = 0; index < 400; ++index) {
            const auto called = static_cast<Nanos>(1 + random() % 3200);
            const auto own = static_cast<int>(1 + random() % 2);
            mixed.kernel(1, 10'000 + 1000 * index, 10'001 + 1001 * index,
                         {.launchedAt = called + 1, .tid = own});
            std::set<char> around;
            for (const auto& [span, name, tid] : ranges) {
                if (tid == own && span.contains(called) && around.insert(name).second) {
                    sums[name] += index + 1;
                }
            }
        }
        std::string expected;
        for (const auto& [name, sum] : sums) {
            expected += (expected.empty() ? "" : "\n") + std::string(1, name) + "|" + std::to_string(sum);
        }
        EXPECT_EQ(ask(analyse(mixed.finish()), "SELECT name, gpu_ns FROM report_ranges ORDER BY name"),
                  expected)
            << seed;
    }
}

TEST_F(Ranges, ARecursionCountsItsTimeOnce) {
    for (Nanos depth = 0; depth < 500; ++depth) {
        scene.range(1, 1 + depth, 2001 - depth, "visit");
    }
    launch(1000, 3000, 7);
    EXPECT_EQ(rows("count, host_ns, gpu_ns, self_gpu_ns"), "500|2000|7|7");
    EXPECT_EQ(rows("max(depth)", "range_tree"), "499");
}

TEST_F(Ranges, ThatAreTooTangledAreOwnedUpTo) {
    for (Nanos index = 1; index <= 1000; ++index) {
        scene.range(1, index, 5000 + index, std::string(static_cast<std::size_t>(index), 'x'));
    }
    launch(2000, 9000, 7);
    EXPECT_THAT(note(), HasSubstr("too many were open on one thread"));
}

std::set<std::string> namesAfterFolding(const std::vector<std::string>& inOrder) {
    std::vector<std::string_view> names;
    std::vector<std::uint32_t> uses;
    for (const std::string& name : inOrder) {
        uses.push_back(static_cast<std::uint32_t>(std::ranges::find(names, name) - names.begin()));
        if (uses.back() == names.size()) {
            names.emplace_back(name);
        }
    }
    std::set<std::string> left;
    for (std::size_t index = 0; const std::string& folded : foldCountedNames(names, uses)) {
        left.emplace(folded.empty() ? names[index] : folded);
        ++index;
    }
    return left;
}

TEST(CountedNames, FoldOnlyWhereTheNumberCountsFrames) {
    EXPECT_THAT(namesAfterFolding({"ProfilerStep#7", "ProfilerStep#8"}), ElementsAre("ProfilerStep"));
    EXPECT_THAT(namesAfterFolding({"detect 1", "detect 2", "detect 3"}), ElementsAre("detect"));
    EXPECT_THAT(namesAfterFolding({"frame_9 cam1", "frame_9 cam2", "frame_10 cam1", "frame_10 cam2"}),
                ElementsAre("frame_# cam1", "frame_# cam2"));
    EXPECT_THAT(namesAfterFolding({"layer1", "layer2", "layer3", "Conv_4", "Conv_5", "Conv_6"}),
                testing::SizeIs(6));
    EXPECT_THAT(namesAfterFolding({"Layer 1", "Layer 2", "Layer 3"}), testing::SizeIs(3));
    EXPECT_THAT(namesAfterFolding({"step 1", "step 2", "step 1", "step 2"}), testing::SizeIs(2));
    std::vector<std::string> epochs(60);
    std::ranges::generate(epochs, [index = 0]() mutable { return "batch " + std::to_string(index++ % 20); });
    EXPECT_THAT(namesAfterFolding(epochs), ElementsAre("batch"));
}

TEST_F(Ranges, OfEmitNvtxAreOperators) {
    scene.range(1, 10, 20, "aten::mm, seq = 5, op_id = 12, sizes = [[2], []], input_op_ids = [(0,0)]")
        .range(1, 30, 40, "aten::mm, op_id = 13");
    launch(11, 100, 3);
    launch(31, 200, 4);
    EXPECT_EQ(rows("name, kind, count, gpu_ns"), "aten::mm|operator|2|7");
    EXPECT_EQ(rows("shapes, gpu_ns", "operators"), "[[2]| []]|3");
}

TEST_F(Ranges, TensorRtsLayersKeepTheirNamesThroughAGraph) {
    for (const Nanos run : {100, 1000}) {
        inTensorRt(run, run + 100, "ExecutionContext::enqueue");
        inTensorRt(run + 10, run + 20, "onnx::Conv 1");
        inTensorRt(run + 30, run + 40, "onnx::Conv 2");
        inTensorRt(run + 50, run + 60, "onnx::Conv 3");
    }
    inTensorRt(10, 20, "Runtime::deserialize");
    launch(112, 300, 9);
    launch(114, 400, 2);
    launch(132, 500, 30);
    for (const auto& [node, time] : {std::pair(1, 1012), std::pair(2, 1014), std::pair(3, 1032)}) {
        scene.sink().add(GraphNode{time, node, 0, thread()});
        scene.sink().add(GraphNode{1500, 10 + node, 0, thread()});
        scene.sink().add(GraphNode{1501, 10 + node, node, thread()});
    }
    scene.range(1, 1400, 1600, "instantiate").range(1, 2000, 4000, "infer");
    replay(2000, {{11, 8}, {12, 2}, {13, 20}});
    replay(3000, {{11, 7}, {12, 2}, {13, 10}});
    EXPECT_EQ(rows("name, runs, total_ns, p50_ns, timed_by", "layers"),
              "onnx::Conv 2|3|60|20|kernels\nonnx::Conv 1|3|30|10|kernels\nonnx::Conv 3|2|0||kernels");
    EXPECT_EQ(rows("name, depth, graph_ns", "range_tree LIMIT 3"),
              "infer|0|49\nExecutionContext::enqueue|1|49\nonnx::Conv 2|2|30");
    EXPECT_EQ(rows("gpu_ns", "ranges WHERE name = 'instantiate'"), "0");
    EXPECT_THAT(note(), testing::StartsWith("A range that was captured"));
}

TEST_F(Ranges, WithoutNodesAGraphIsMatchedInOrderOrNotAtAll) {
    const auto capture = [&](Nanos start, const std::vector<std::string>& names) {
        scene.call(1, start, start + 1, "cudaStreamBeginCapture");
        for (const std::string& name : names) {
            start += 10;
            scene.range(1, start, start + 9, name).call(1, start + 1, start + 5, "cudaLaunchKernel");
        }
        scene.call(1, start + 20, start + 21, "cudaStreamEndCapture");
    };
    capture(100, {"a", "b"});
    replay(1000, {{0, 5}, {0, 50}});
    replay(2000, {{0, 1}, {0, 1}, {0, 1}});
    capture(3000, {"c", "d"});
    replay(4000, {{0, 1}, {0, 1}});
    EXPECT_EQ(rows("name, gpu_ns"), "a|5\nb|50\nc|0\nd|0");
    EXPECT_THAT(note(), testing::AllOf(HasSubstr("2 kernels in graphs are inferred"),
                                       HasSubstr("For 5 kernels of graphs")));
}

TEST_F(Ranges, CallsAreSummedAndARecordingSaysWhichItLacks) {
    catalog().setFact(scene.process(1), facts::kCallRecords, true);
    scene.call(1, 10, 13, "cudaMalloc").call(1, 20, 21, "cudaMalloc").call(1, 30, 39, "cudaMalloc");
    scene.call(1, 100, 100 + 5 * kSecond, "cudaDeviceSynchronize");
    EXPECT_EQ(rows("name, count, total_ns, p50_ns, max_ns", "calls"),
              "cudaDeviceSynchronize|1|5000000000|5000000000|5000000000\ncudaMalloc|3|13|3|9");
    EXPECT_THAT(note("calls"), HasSubstr("leaves out the rest"));
}

/// Each frame decodes, and then runs two layers.
compare::RunSummary runOf(Nanos head, Nanos allocating) {
    Scene scene;
    Catalog& catalog = scene.sink().catalog();
    catalog.setComplete(true);
    const auto inTensorRt = [&](Nanos start, Nanos end, const char* name) {
        scene.sink().add(Range{start, end, catalog.threadOf(scene.process(1), 1), catalog.intern(name),
                               catalog.intern("TensorRT")});
    };
    for (Nanos time = kMs, frame = 0; frame < 40; ++frame) {
        const Nanos infer = time + kMs + allocating;
        const Nanos end = infer + 3 * kMs + head;
        scene.range(1, time, end, "frame " + std::to_string(frame)).range(1, time + 1, infer, "decode");
        scene.call(1, time + 2, time + 3 + allocating, "cudaMalloc")
            .call(1, infer + 50, end - 1, "cudaStreamSynchronize");
        inTensorRt(infer, infer + 40, "ExecutionContext::enqueue");
        inTensorRt(infer + 1, infer + 10, "backbone");
        inTensorRt(infer + 11, infer + 20, "head");
        scene.kernel(1, infer + 100, infer + 100 + 2 * kMs, {"conv", 7, 0, infer + 5});
        scene.kernel(1, infer + 200 + 2 * kMs, infer + 200 + 2 * kMs + head, {"conv", 7, 0, infer + 15});
        time = end + 10;
    }
    return compare::summarise("run", analyse(scene.finish()));
}

std::string summaryOfChange(const compare::RunSummary& base, const compare::RunSummary& other) {
    return testing::PrintToString(buildComparison({&base, 1}, {&other, 1}).report.summary);
}

TEST(CompareRanges, NamesTheNarrowestRangeAndTheCallThatExplainAChange) {
    const compare::RunSummary base = runOf(kMs, 0);
    EXPECT_THAT(summaryOfChange(base, runOf(2 * kMs, 0)),
                testing::AllOf(
                    HasSubstr(R"(kernel time per frame in \"head\" of app rose from 1.00 ms to 2.00 ms)"),
                    HasSubstr("time of layer head rose"), testing::Not(HasSubstr("cudaStreamSynchronize"))));
    EXPECT_THAT(summaryOfChange(base, runOf(kMs, 2 * kMs)),
                testing::AllOf(HasSubstr(R"(host time per frame in \"decode\" of app rose)"),
                               HasSubstr("in cudaMalloc of app is new")));
    EXPECT_THAT(summaryOfChange(base, base), testing::Not(HasSubstr("per frame in")));
}

TEST(CompareRanges, SetsLayersOfNvtxAgainstTrtexecsProfile) {
    Scene log;
    log.sink().catalog().setComplete(true);
    log.sink().catalog().addLayer({log.process(0), "backbone", 10, 20 * kMs});
    log.sink().catalog().addLayer({log.process(0), "head", 10, 5 * kMs});
    EXPECT_THAT(summaryOfChange(compare::summarise("profile", analyse(log.finish())), runOf(kMs, 0)),
                testing::AllOf(HasSubstr("layer head went from 500 "), HasSubstr("timed by trtexec")));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
