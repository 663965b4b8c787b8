// tegrastats logs as scripts stamp them, and the fields of less common boards.

#include <fmt/format.h>

#include "analysis/io/import/logs/timestamp.h"
#include "tests/analysis/import/noon.h"
#include "tests/analysis/import/text_input.h"
#include "tests/support/scene.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kNoon;
using test::problemsOf;
using testing::ElementsAre;
using testing::IsEmpty;
using StampedLogs = test::TextInput;
using enum Timestamp::Clock;

constexpr Nanos kHour = 3600 * kSecond;
const std::string kReadings = "RAM 1/9MB GR3D_FREQ 50%@921 VDD_IN 5000mW/5000mW";

std::string lines(int count) {
    std::string text;
    for (int line = 0; line < count; ++line) {
        text += kReadings + "\n";
    }
    return text;
}

std::vector<Nanos> millisecondsOf(const Trace& trace) {
    std::vector<Nanos> times;
    for (const Sample& sample : trace.samples(0)) {
        times.push_back((sample.time - trace.span().start) / kMs);
    }
    return times;
}

TEST(Timestamps, AreReadAsToolsWriteThem) {
    const std::vector<std::tuple<const char*, Nanos, Timestamp::Clock>> cases{
        {"1740830400", kNoon, Utc},
        {"[1740830400.250000001]", kNoon + 250 * kMs + 1, Utc},
        {"17, 1740830400250,", kNoon + 250 * kMs, Utc},
        {"1740830400250000001", kNoon + 250 * kMs + 1, Utc},
        {"2025-03-01T12:00:00.25Z", kNoon + 250 * kMs, Utc},
        {"2025-03-01T17:30:00,25+05:30", kNoon + 250 * kMs, Utc},
        {"Sat, 01 Mar 2025 04:00:00 -0800", kNoon, Utc},
        {"Sat Mar  1 12:00:00 UTC 2025", kNoon, Utc},
        {"Sat Mar  1 12:00:00 +08 2025", kNoon - 8 * kHour, Utc},
        {"Sat Mar  1 12:00:00 CST 2025", kNoon, Local},
        {"Sat 01 Mar 2025 01:00:00 PM CET", kNoon + kHour, Local},
        {"2025年 03月 01日 星期六 12:00:00 CST", kNoon, Local},
        {"2025/03/01 12:00:00 - 17", kNoon, Local},
        {"01.03.2025 12:00:00", kNoon, Local},
        {"20250301_120000", kNoon, Local},
        {"Mar 01 12:00:00.5 orin tegrastats[812]:", 12 * kHour + 500 * kMs, TimeOfDay},
        {"[   12.250]", 12'250 * kMs, Elapsed}};
    for (const auto& [text, time, clock] : cases) {
        EXPECT_THAT(findTimestamp(text), testing::Optional(testing::FieldsAre(time, clock, testing::_)))
            << text;
    }
    for (const char* text : {"", "17", "run 2.5", "25:00:00", "12:00"}) {
        EXPECT_FALSE(findTimestamp(text)) << text;
    }
}

TEST_F(StampedLogs, HaveTheTimesOnTheirLines) {
    for (const char* shape : {"174083040{0} {1}\n", "Mar 01 12:00:0{0} {1}\n", "{1} 2025-03-01 12:00:0{0}\n",
                              "174083040{0}\n{1}\n", "{1}\n--- 12:00:0{0} ---\n"}) {
        std::string log;
        for (const char* second : {"0.0", "0.1", "2.5"}) {
            log += fmt::format(fmt::runtime(shape), second, kReadings);
        }
        const Trace trace = load(log);
        EXPECT_THAT(millisecondsOf(trace), ElementsAre(0, 100, 2500)) << shape;
        EXPECT_THAT(problemsOf(trace), IsEmpty()) << shape;
    }
    EXPECT_EQ(load("1740830400.5 " + lines(1)).catalog().factText(kNone, "clock"), "wall");
    EXPECT_THAT(millisecondsOf(load("Feb 28 23:59:59 " + lines(1) + "Mar 01 00:00:01 " + lines(1))),
                ElementsAre(0, 2000));
}

TEST_F(StampedLogs, ShareTheTimeBetweenTheLinesOfDate) {
    const auto date = [](const char* time) { return fmt::format("Sat Mar  1 {} UTC 2025\n", time); };
    const Trace trace = load(lines(1) + date("12:00:00") + lines(4) + date("12:00:02") + lines(2) +
                             date("12:01:00") + lines(2));
    EXPECT_THAT(millisecondsOf(trace), ElementsAre(0, 500, 1000, 1500, 2000, 2500, 3000, 60'500, 61'000));
    EXPECT_THAT(problemsOf(trace), IsEmpty());
    const std::string twoRuns = date("12:00:00") + lines(3) + date("13:00:00") + lines(3);
    EXPECT_THAT(problemsOf(load(twoRuns)), ElementsAre("interpolated_times 1"));
    EXPECT_THAT(millisecondsOf(load(twoRuns, 100 * kMs)),
                ElementsAre(0, 100, 200, 3'600'000, 3'600'100, 3'600'200));
    EXPECT_THAT(problemsOf(load(date("12:00:00") + lines(3))),
                ElementsAre("assumed_interval 1", "skipped_lines 1"));
}

TEST_F(StampedLogs, KeepTheBoardsOwnTimesIfAPipeHeldTheLinesBack) {
    const auto stamped = [&](const char* first, const char* second) {
        return millisecondsOf(load(fmt::format("{} 03-01-2025 12:00:00 {}{} 03-01-2025 12:00:05 {}", first,
                                               lines(1), second, lines(1))));
    };
    EXPECT_THAT(stamped("1740830400.1", "1740830405.3"), ElementsAre(0, 5200));
    EXPECT_THAT(stamped("1740830409.1", "1740830409.2"), ElementsAre(0, 5000));
}

TEST_F(StampedLogs, HaveEveryFieldOfRarerBoards) {
    const auto valuesOf = [&](const std::string& fields, Quantity quantity) {
        const Trace trace = load("RAM 1/9MB " + fields + " cpu@40C\n");
        std::vector<std::int64_t> values;
        for (CounterId id = 0; id < trace.catalog().counters().size(); ++id) {
            if (trace.catalog().counters()[id].quantity == quantity && !trace.samples(id).empty()) {
                values.push_back(trace.samples(id)[0].value);
            }
        }
        return values;
    };
    EXPECT_THAT(valuesOf("GR3D_FREQ 50 %@[305, 624]", Quantity::GpuLoad), ElementsAre(500'000));
    EXPECT_THAT(valuesOf("GR3D_FREQ 50 %@[305, 624]", Quantity::GpuClock), ElementsAre(624'000'000));
    EXPECT_THAT(valuesOf("NVDLA0_LOAD 85% NVDLA1_LOAD 0%", Quantity::DlaLoad), ElementsAre(850'000, 0));
    EXPECT_THAT(valuesOf("cpu [10%,30%,off]@1734", Quantity::CpuClock), ElementsAre(1'734'000'000));
    EXPECT_THAT(valuesOf("cpu [10%, 30%, off]@1734", Quantity::CpuLoad), ElementsAre(200'000));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
