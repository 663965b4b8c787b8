#include <gmock/gmock.h>

#include "analysis/features/registry.h"
#include "analysis/features/summary/summary_line.h"
#include "analysis/io/load/load_trace.h"
#include "analysis/render/text_summary.h"
#include "analysis/render/writers.h"
#include "analysis/table/format.h"
#include "tests/support/files.h"
#include "tests/support/simulator.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Summary, NamesTheLineToChangeAndItsGain) {
    const Analysis analysis = analyse(loadTrace(test::sourcePath("resources/examples/slow-loader.sscope")));
    const Report report = buildReport(analysis);
    const SummaryLine line = summaryLinesOf(report).at(0);
    EXPECT_THAT(line.figures, testing::ElementsAre("13.3/s", "75.1 ms", "17.3 ms", "9.9%"));
    EXPECT_EQ(line.change, "Late host: speed up load_batch (loader.py:18)");
    EXPECT_THAT(line.gain, StartsWith("period 75.1 ms → 16."));
    double whole = 0;
    for (const SummaryLine::Part& part : line.parts) {
        whole += part.share;
    }
    EXPECT_NEAR(whole, 1, 0.001);
    EXPECT_THAT(textOf(report), StartsWith(summaryTextOf(report)));
    EXPECT_THAT(briefTextOf(report, "t.sscope"),
                testing::AllOf(StartsWith(summaryTextOf(report)), HasSubstr("Late host cost"),
                               testing::Not(HasSubstr("Processes"))));
}

TEST(Summary, OfManyRivalsFitsFifteenLinesAndGivesTheirAdviceOnce) {
    test::Scene scene;
    const test::Program program{.kernels = {700 * kUs}, .burst = 6, .switchRecords = true, .nvtx = true};
    simulate({.duration = 600 * kMs, .programs = std::vector(9, program)}, 1, scene);
    const Analysis analysis = analyse(scene.finish());
    const Report report = buildReport(analysis);
    std::istringstream summary(summaryTextOf(report));
    int lines = 0;
    for (std::string line; std::getline(summary, line); ++lines) {
        EXPECT_LE(charactersIn(line), 80U) << line;
    }
    EXPECT_EQ(lines, 15);
    EXPECT_THAT(summary.str(), HasSubstr("… and 3 more"));

    const Table& findings = *report.findings();
    ASSERT_EQ(findings.rows.size(), 9U);
    const std::string advice = std::get<std::string>(findings.cell(findings.rows[0], "advice")).substr(0, 40);
    const std::string text = textOf(report);
    EXPECT_NE(text.find(advice), std::string::npos);
    EXPECT_EQ(text.find(advice), text.rfind(advice));
}

TEST(Summary, GivesNoVerdictWhereTheTraceDoesNotShowWhyTheGpuWaited) {
    test::Scene scene;
    for (Nanos start = kMs; start < 200 * kMs; start += start % 7 * kMs + 3 * kMs + 1) {
        scene.kernel(1, start, start + kMs);
    }
    scene.sink().catalog().setComplete(true);
    const Analysis analysis = analyse(scene.finish());
    EXPECT_THAT(summaryLinesOf(buildReport(analysis)).at(0).change, StartsWith("No verdict"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
