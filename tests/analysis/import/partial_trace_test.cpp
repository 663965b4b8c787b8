#include "analysis/io/load/partial_trace.h"

#include <gmock/gmock.h>

#include <random>

#include "analysis/io/export/exporters.h"
#include "analysis/io/load/load_trace.h"
#include "collector/store/store_writer.h"
#include "tests/analysis/import/input_files.h"
#include "tests/support/files.h"
#include "tests/support/simulator.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;

std::string eventsOf(const Trace& trace, Span fromStart) {
    std::string text;
    const Cut cut(trace, {trace.span().start + fromStart.start, trace.span().start + fromStart.end}, {});
    writeEventsCsv(cut, [&](std::string_view bytes) { text += bytes; });
    for (const Problem& remark : cut.remarks()) {
        text += remark.message;
    }
    return text;
}

TEST(PartialTrace, GivesTheSameCutAsTheWholeUntilItsFileIsEdited) {
    const test::TempDir folder;
    const std::filesystem::path file = folder / "long.sscope";
    {
        StoreWriter writer(file);
        test::Scene scene(writer);
        scene.range(1, kMs, 4000 * kMs, "all of it");
        simulate({.duration = 4000 * kMs,
                  .programs =
                      {{.kernels = {20 * kUs, 40 * kUs}, .burst = 300, .switchRecords = true, .nvtx = true},
                       {.kernels = {30 * kUs}, .burst = 50, .switchRecords = true, .nvtx = true}}},
                 1, scene);
        writer.catalog().setComplete(true);
        writer.finish();
    }
    const Trace whole = loadTrace(file);
    std::mt19937 random(22);
    for (int round = 0; round < 8; ++round) {
        const Nanos start = round == 0 ? 0 : static_cast<Nanos>(random() % 3950) * kMs;
        const Span range{start, start + static_cast<Nanos>(1 + random() % 40'000) * kUs};
        const std::optional<Trace> part = loadAround(file, range);
        ASSERT_TRUE(part) << start;
        EXPECT_LT(part->host(0).calls().size(), whole.host(0).calls().size() / 3);
        EXPECT_TRUE(eventsOf(*part, range) == eventsOf(whole, range)) << start;
    }
    EXPECT_FALSE(loadAround(file, {0, 3000 * kMs})) << "the whole costs no more";
    EXPECT_FALSE(loadFirstPart(file)) << "it is too short to need a first part";

    test::execute(file, "INSERT INTO kernel_events SELECT * FROM kernel_events LIMIT 1");
    EXPECT_FALSE(loadAround(file, {0, kMs}));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
