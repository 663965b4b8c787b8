#include <gmock/gmock.h>

#include "analysis/features/chip/energy.h"
#include "analysis/features/chip/inferences.h"
#include "analysis/features/chip/quantities.h"
#include "analysis/features/chip/readings.h"
#include "analysis/features/registry.h"
#include "analysis/io/import/text_lines.h"
#include "analysis/io/load/load_trace.h"
#include "analysis/render/writers.h"
#include "tests/analysis/import/noon.h"
#include "tests/analysis/import/problems.h"
#include "tests/support/columns.h"
#include "tests/support/files.h"
#include "tests/support/scene.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kNoon;
using test::kUs;
using test::problemsOf;
using testing::ElementsAre;
using testing::IsEmpty;

std::string orinLine(const std::string& time, const std::string& extra = "") {
    return "03-01-2025 " + time + " RAM 2048/8000MB (lfb 9x4MB) SWAP 0/99MB (cached 0MB) " +
           "CPU [10%@1000,30%@2000,off] EMC_FREQ 12%@204 GR3D_FREQ 39%@[305,612] " + extra +
           " cpu@43.906C CV0@-256C VDD_IN 5000mW/4000mW VDD_SOC 1000mW/900mW\n";
}

/// Each counter as `label = its first value`, or `label?` if it is unavailable.
std::vector<std::string> firstValues(const Trace& trace) {
    std::vector<std::string> texts;
    for (CounterId id = 0; const Counter& counter : trace.catalog().counters()) {
        const auto samples = trace.samples(id++);
        EXPECT_NE(samples.empty(), counter.whyUnavailable.empty());
        texts.push_back(counterLabel(counter) +
                        (samples.empty() ? "?"
                                         : " = " + formatQuantity(counter.quantity,
                                                                  static_cast<double>(samples[0].value))));
    }
    return texts;
}

std::vector<Nanos> millisecondsAfterNoon(const Trace& trace) {
    std::vector<Nanos> times;
    for (const Sample& sample : trace.samples(0)) {
        times.push_back((sample.time - kNoon) / kMs);
    }
    return times;
}

class Logs : public testing::Test {
protected:
    Trace load(const std::string& content, std::optional<Nanos> interval = std::nullopt) {
        test::writeFile(folder / "log", content);
        return loadTrace(sourcesOf({folder / "log"}, {}, interval));
    }

    test::TempDir folder;
};

TEST(Decimals, AreExact) {
    EXPECT_EQ(parseScaled("3510.03", 6), 3'510'030'000);
    EXPECT_EQ(parseScaled("-0.0379839", 6), -37'984);
    EXPECT_EQ(parseScaled("4.1e-05", 6), 41);
    EXPECT_EQ(parseScaled("1.2E+06", 6), 1'200'000'000'000);
    for (const char* bad : {"", "-", ".", "1,5", "1.2.3", "1e", "1e30", "nan"}) {
        EXPECT_EQ(parseScaled(bad, 6), std::nullopt) << bad;
    }
}

TEST_F(Logs, ReadsAnOrin) {
    EXPECT_THAT(
        firstValues(load(orinLine("12:00:00", "NVDLA0 off NVDLA1_FREQ @1600 NC 0mW/0mW"))),
        ElementsAre("Memory used = 2.00 GiB", "CPU load = 20%", "CPU clock = 1,500 MHz", "EMC load = 12%",
                    "EMC clock = 204 MHz", "GPU load = 39%", "GPU clock = 612 MHz", "DLA 0 powered = 0%",
                    "DLA 1 powered = 100%", "DLA 1 clock = 1,600 MHz", "cpu temperature = 43.9 °C",
                    "CV0 temperature?", "VDD_IN power = 5.00 W", "VDD_SOC power = 1.00 W", "DLA load?"));
}

TEST_F(Logs, TellsRailsFromLoadsByShape) {
    const Trace trace = load(
        "RAM 1/9MB (lfb 1x4MB) IRAM 0/252kB(lfb 252kB) CPU [50%@102] EMC_FREQ 0% GR3D_FREQ 5% "
        "GPU@28C PMIC@100C GPU 700/650 CPU 300/310 CV -150/-10\n");
    EXPECT_THAT(
        firstValues(trace),
        ElementsAre("Memory used = 1.00 MiB", "CPU load = 50%", "CPU clock = 102 MHz", "GPU load = 5.0%",
                    "GPU temperature = 28.0 °C", "GPU power = 700 mW", "CPU power = 300 mW",
                    "CV power = -150 mW", "GPU clock?", "EMC load?", "EMC clock?", "DLA powered?"));
}

TEST_F(Logs, ThorHasNoLoad) {
    EXPECT_THAT(firstValues(load("RAM 1/9MB GR3D_FREQ @[900,900,900] cpu@52.9C/60C VIN 9mW/8mW/20mW")),
                testing::IsSupersetOf(
                    {"GPU load?", "GPU clock = 900 MHz", "cpu temperature = 52.9 °C", "VIN power = 9 mW"}));
}

TEST_F(Logs, ADlaThatIsNotNamedIsOff) {
    const Trace trace =
        load(orinLine("12:00:00") + orinLine("12:00:01", "NVDLA0_FREQ @1395") + orinLine("12:00:02"));
    const auto& counters = trace.catalog().counters();
    const auto id = std::ranges::find(counters, Quantity::DlaPowered, &Counter::quantity) - counters.begin();
    EXPECT_EQ(meanOf(trace, static_cast<CounterId>(id), kAllTime), 0.5);
}

TEST_F(Logs, SpreadsLinesOverTheirSecond) {
    const Trace trace =
        load(orinLine("12:00:00") + orinLine("12:00:01") + orinLine("12:00:01") + orinLine("12:00:02"));
    EXPECT_THAT(millisecondsAfterNoon(trace), ElementsAre(750, 1250, 1750, 2250));
    EXPECT_EQ(countInstants(trace, kAllTime), 4);
    const Trace stepped = load(orinLine("12:00:00") + orinLine("11:00:01"));
    EXPECT_THAT(millisecondsAfterNoon(stepped), ElementsAre(500, 1500));
    EXPECT_THAT(problemsOf(stepped), ElementsAre("clock_stepped 1"));
}

TEST_F(Logs, SaysThatTheIntervalIsAssumed) {
    const std::string line = "RAM 1/9MB POM_5V_IN 2000/2000 POM_5V_GPU 500/500\n";
    EXPECT_THAT(problemsOf(load(line + line)), ElementsAre("assumed_interval 1"));
    const Trace given = load(line + line + line, 50 * kMs);
    EXPECT_THAT(problemsOf(given), IsEmpty());
    EXPECT_DOUBLE_EQ(totalEnergy(given, given.span()).value().joules, 0.2);
}

TEST_F(Logs, UntidinessChangesNoResult) {
    const auto tablesOf = [](Trace trace) {
        const Report report = buildReport(analyse(std::move(trace)));
        return std::to_string(report.counts.samples) + jsonOf(*report.table("counters")) +
               jsonOf(*report.table("energy"));
    };
    const std::string first = orinLine("12:00:00");
    const std::string last = orinLine("12:00:01");
    const std::string clean = tablesOf(load(first + last));
    const std::string third = orinLine("12:00:02");
    for (std::size_t length = 1; length < third.find("1000mW/") + 6; length += 3) {
        Trace cut = load(first + last + third.substr(0, length));
        EXPECT_THAT(problemsOf(cut), ElementsAre("skipped_lines 1"));
        EXPECT_EQ(tablesOf(std::move(cut)), clean) << length;
    }
    const std::string crlf = first.substr(0, first.size() - 1) + "\r\n";
    const std::vector<std::string> logs{"\xEF\xBB\xBF" + first + last,
                                        "RAM and power, run 2\n\n" + first + "\n" + last,
                                        crlf + last,
                                        first.substr(0, first.size() - 1) + "\r" + last,
                                        first + last.substr(0, last.size() - 1),
                                        first + orinLine("12:00:01", "NEW 3/4 NEW_FREQ 5%@6 new"),
                                        first + third.substr(0, 70) + last};
    for (const std::string& untidy : logs) {
        EXPECT_EQ(tablesOf(load(untidy)), clean) << untidy;
    }
}

constexpr std::string_view kTensorRt10 = R"([
  { "startEnqMs" : 0, "endEnqMs" : 0.5, "startH2dMs" : 0.1, "endH2dMs" : 0.3, "startComputeMs" : 0.3, "endComputeMs" : 17.3, "startD2hMs" : 17.3, "endD2hMs" : 17.3, "h2dMs" : 0.2, "computeMs" : 17.0001, "d2hMs" : 4e-05, "latencyMs" : 17.2001 }
)";

TEST_F(Logs, TakesDurationsFromTheirDigits) {
    const Trace trace = load(std::string(kTensorRt10) + "]\n");
    const auto runs = findInferences(trace, kAllTime);
    ASSERT_EQ(runs.size(), 1);
    EXPECT_EQ(runs[0].p50, 17'200'140);
    EXPECT_EQ(runs[0].medianOf(&Inference::enqueue), 500 * kUs);
    EXPECT_THAT(problemsOf(trace), IsEmpty());
    EXPECT_TRUE(trace.catalog().complete());
}

TEST_F(Logs, KeepsAppendedRunsApartAndSurvivesACut) {
    const std::string run(kTensorRt10);
    const Analysis analysis = analyse(load(run + "]\n" + run + R"(, { "startEnqMs" : 18, "end)"));
    const auto runs = findInferences(analysis.trace, kAllTime);
    ASSERT_EQ(runs.size(), 2);
    EXPECT_LT(runs[0].slowest.end, runs[1].slowest.start);
    EXPECT_THAT(problemsOf(analysis.trace), ElementsAre("skipped_lines 1", "truncated 1", "not_aligned 2"));
    const Report report = buildReport(analysis);
    EXPECT_EQ(report.counts.inferences, 2);
    EXPECT_THAT(textOf(report),
                testing::HasSubstr("In run 1 of log, the median of 1 inference took 17.2 ms"));
}

TEST_F(Logs, UndoesTheSwapOfTensorRt7) {
    const Trace trace = load(
        R"([{"startEnqMs":1,"endEnqMs":1.25,"startInMs":2,"endInMs":9,"startComputeMs":1.25,"endComputeMs":8,)"
        R"("startOutMs":8,"endOutMs":8.5,"inMs":0.25,"computeMs":6.75,"outMs":0.5}])");
    const Inference inference = findInferences(trace, kAllTime).at(0).inferences.at(0);
    EXPECT_EQ(inference.enqueue, 7 * kMs);
    EXPECT_EQ(inference.latency(), 7500 * kUs);
    EXPECT_EQ(inference.span.length(), 7500 * kUs);
}

TEST_F(Logs, TellsDlaLayersOnlyWhereTheFileDoes) {
    const std::vector<std::string> names{
        "{ForeignNode[a...b]}",       "in to nvm", "{ForeignNode[c...d]}", "out from nvm", "{e,f}",
        "{e,f} output reformatter 0", "f finish",  R"(say "hi"] \q)",      "\xFF\x01"};
    std::string text = "[\n  { \"count\" : 4 }\n";
    for (const std::string& name : names) {
        text +=
            R"(, { "name" : ")" + name + R"(", "timeMs" : 2, "averageMs" : 0.5, "percentage" : 1 })" + "\n";
    }
    const Analysis analysis = analyse(load(text + "]\n"));
    std::string devices;
    for (std::size_t index = 0; const Layer& layer : analysis.trace.catalog().layers()) {
        EXPECT_EQ(layer.name, names.at(index++));
        devices += layer.onDla == true ? 'D' : layer.onDla == false ? 'G' : '?';
    }
    EXPECT_EQ(devices, "?GDGDGGGG");
    EXPECT_EQ(std::ranges::count(test::columnOf(buildReport(analysis), "layers", "device"), "DLA"), 2);
}

TEST_F(Logs, RefusesWhatItCannotRead) {
    EXPECT_THROW(load(R"([{ "name" : "a", "timeMs" : 1,5, "averageMs" : 0,5 }])"), Error);
    EXPECT_THROW(load("RAM 1/2MB is all that this says"), Error);
    EXPECT_THROW(sourcesOf({"a", "a"}), Error);
    EXPECT_THROW(sourcesOf({"a"}, {"a=1s"}), Error);
    EXPECT_THROW(sourcesOf({"a", "b"}, {"c=1s"}), Error);
    EXPECT_THROW(sourcesOf({"a", "b"}, {"b=-1s"}), Error);
    EXPECT_EQ(sourcesOf({"a", "b=c"}, {"b=c=2s"}).at(1).offset, 2 * kSecond);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
