#include <gmock/gmock.h>
#include <rapidjson/document.h>
#include <rapidjson/pointer.h>
#include <rapidjson/schema.h>

#include <random>

#include "analysis/features/registry.h"
#include "analysis/io/export/exporters.h"
#include "analysis/io/export/perfetto/track.h"
#include "analysis/io/load/load_trace.h"
#include "analysis/render/writers.h"
#include "collector/store/store_writer.h"
#include "tests/support/files.h"
#include "tests/support/shell.h"
#include "tests/support/simulator.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

namespace fs = std::filesystem;
using test::kMs;
using test::kUs;
using test::readFile;
using test::shellWord;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Json = rapidjson::Value;

constexpr const char* kAwkwardName = "=\"C:\\a\",\xFF\x1B[2J";

rapidjson::Document parsed(const std::string& text) {
    rapidjson::Document json;
    json.Parse<rapidjson::kParseValidateEncodingFlag | rapidjson::kParseFullPrecisionFlag>(text.c_str());
    if (json.HasParseError()) {
        throw std::runtime_error("no JSON: " + text.substr(0, 200));
    }
    return json;
}

const Json& at(const Json& json, const char* path) {
    const Json* value = rapidjson::Pointer(path).Get(json);
    return value != nullptr ? *value : throw std::runtime_error(std::string("no ") + path);
}

std::string textAt(const Json& json, const char* path) { return at(json, path).GetString(); }

void contention(test::Scene& scene, bool switchRecords) {
    const test::Program program{
        .kernels = {700 * kUs}, .burst = 8, .switchRecords = switchRecords, .nvtx = true};
    simulate({.duration = 120 * kMs, .programs = {program, program}}, 1, scene);
}

void everyKindOfEvent(test::Scene& scene) {
    using enum MemoryEvent::Kind;
    contention(scene, true);
    scene.copy(1, kMs, 2 * kMs).kernel(1, 0, 0).kernel(3, kMs, 2 * kMs, {.name = kAwkwardName, .gpu = 1});
    EventSink& sink = scene.sink();
    Catalog& catalog = sink.catalog();
    catalog.editProcess(scene.process(3)).name = kAwkwardName;
    catalog.addProblem({"lost", 3, kAwkwardName});
    catalog.addLayer({scene.process(1), "conv", 2, kMs});
    catalog.setFactText(kNone, "other_gpu_users", "77 Xorg");
    for (const auto& [time, address, kind] : {std::tuple{1, 0x1000U, Allocation},
                                              {2, 0x9000, Allocation},
                                              {3, 0x9000, Release},
                                              {60, 0x1000, MigrationToHost}}) {
        sink.add(MemoryEvent{.start = time * kMs,
                             .end = time * kMs,
                             .address = address,
                             .amount = 4096,
                             .process = scene.process(1),
                             .gpu = 0,
                             .kind = kind});
    }
    const CounterId power = catalog.addCounter({Quantity::TotalPower, "VDD_IN", "sysfs"});
    sink.add(Sample{kMs, 2'000'000, power});
    sink.add(Sample{90 * kMs, 8'500'000, power});
    sink.add(Job{4 * kMs, 6 * kMs, 3 * kMs, 0, kNone, catalog.intern("DLA 1"), Job::Kind::Dla});
}

class Export : public testing::Test {
protected:
    void write(const std::function<void(test::Scene&)>& fill, bool isComplete = true) {
        StoreWriter writer(folder / "in", StoreWriter::Existing::Replace);
        test::Scene scene(writer);
        fill(scene);
        writer.catalog().setComplete(isComplete);
        writer.finish();
    }

    test::Outcome run(const std::string& arguments, const std::string& before = "") {
        return test::runShell("cd " + shellWord(folder.path()) + " && " + before +
                              shellWord(test::buildPath("bin/slicescope")) + " " + arguments);
    }

    rapidjson::Document report(const std::string& arguments) {
        return parsed(run("report --format json " + arguments).out);
    }

    /// Its events of one category, in the order of the file.
    std::vector<const Json*> perfetto(std::string_view category) {
        if (!exported.IsObject()) {
            exported = parsed(run("export in --format perfetto -o /dev/stdout").out);
        }
        std::vector<const Json*> events;
        for (const Json& event : exported["traceEvents"].GetArray()) {
            if (textAt(event, event.HasMember("cat") ? "/cat" : "/ph") == category) {
                events.push_back(&event);
            }
        }
        return events;
    }

    std::set<std::string> files() const {
        std::set<std::string> names;
        for (const auto& entry : fs::directory_iterator(folder.path())) {
            names.insert(entry.path().filename());
        }
        return names;
    }

    test::TempDir folder;
    rapidjson::Document exported;
};

TEST(Csv, HoldsNoFormulaAndLeavesTheUnknownEmpty) {
    for (const std::string start : {"=", "+", "-", "@"}) {
        EXPECT_EQ(csvField(start + "1"), "\"'" + start + "1\"");
    }
    EXPECT_EQ(csvField(" =1;@a-b"), "\" '=1;'@a-b\"");
    EXPECT_EQ(csvField("\t=1\n"), "\"\uFFFD=1\uFFFD\"");
    const Table table{.columns = {{"a.b"}, {"c"}, {"d"}, {"e"}},
                      .rows = {{{std::int64_t{-5}, Cell(), 0.25, "x,\"y\""}}}};
    EXPECT_EQ(csvOf(table), "a.b,c,d,e\n-5,,0.25,\"x,\"\"y\"\"\"\n");
}

TEST_F(Export, WritesTablesAndEventsAsCsv) {
    write([](test::Scene& scene) {
        scene.kernel(1, 1000, 1500, {kAwkwardName}).copy(1, 2000, 2100).kernel(1, 0, 0);
    });
    const std::string name = "\"'=\"\"C:\\a\"\",\uFFFD\uFFFD[2J\"";
    const test::Outcome kernels = run("report in --format csv");
    EXPECT_THAT(kernels.out,
                testing::AllOf(testing::StartsWith("process,pid,gpu,short_name,"), HasSubstr(name)));
    EXPECT_THAT(kernels.err, HasSubstr("without a usable time"));
    const std::string events = run("report in --format csv --table events").out;
    EXPECT_THAT(events, HasSubstr("\nkernel,1000,1500,500,0,1,,0,1,7,," + name));
    EXPECT_THAT(events, HasSubstr("\ncopy,2000,2100,100,"));
    EXPECT_EQ(run("report in --table events").status, 2);
    EXPECT_EQ(run("compare in in --format csv --table runs").out, "run,name\n0,\"in\"\n1,\"in\"\n");
}

TEST_F(Export, GivesEveryEventAllColumns) {
    write([](test::Scene& scene) { everyKindOfEvent(scene); });
    std::istringstream lines(run("export in --format csv --pid 1 -o /dev/stdout").out);
    std::set<std::string> kinds;
    std::string line;
    while (std::getline(lines, line)) {
        ASSERT_EQ(std::ranges::count(line, ','), 16) << line;
        kinds.insert(line.substr(0, line.find(',')));
    }
    EXPECT_THAT(kinds,
                ElementsAre("call", "copy", "job", "kernel", "kind", "memory", "range", "sample", "switch"));
}

TEST_F(Export, PerfettoIsExactOnAnEpochClockAndPartsOverlaps) {
    constexpr Nanos kEpoch = 1'712'345'678'901'234'567;
    const std::vector<Span> spans{{0, 101}, {101, 202}, {1000, 11'000}, {9005, 21'000}, {21'000, 21'000}};
    write([&](test::Scene& scene) {
        for (const Span span : spans) {
            scene.kernel(1, kEpoch + span.start, kEpoch + span.end, {kAwkwardName});
        }
    });
    std::vector<Span> read;
    std::vector<bool> isOnFirstTrack;
    for (const Json* kernel : perfetto("cuda_kernel")) {
        const Nanos start = std::llround((*kernel)["ts"].GetDouble() * 1000) +
                            exported["baseTimeNanoseconds"].GetInt64() - kEpoch;
        read.push_back({start, start + std::llround((*kernel)["dur"].GetDouble() * 1000)});
        isOnFirstTrack.push_back((*kernel)["tid"] == (*perfetto("cuda_kernel").front())["tid"]);
        EXPECT_EQ(textAt(*kernel, "/name"), "=\"C:\\a\",\uFFFD\uFFFD[2J");
    }
    EXPECT_EQ(read, spans);
    EXPECT_THAT(isOnFirstTrack, ElementsAre(true, true, true, false, true));
}

TEST_F(Export, PerfettoLinksLaunchesEvenOnSkewedClocks) {
    write([](test::Scene& scene) {
        scene.kernel(1, 2 * kMs, 3 * kMs, {.launchedAt = kMs})
            .kernel(2, 4 * kMs, 5 * kMs, {.launchedAt = 6 * kMs});
    });
    const auto kernels = perfetto("cuda_kernel");
    const auto calls = perfetto("cuda_call");
    for (const auto& [from, to] : {std::pair(calls.at(0), kernels.at(0)), {kernels.at(1), calls.at(1)}}) {
        EXPECT_TRUE(at(*from, "/flow_out").GetBool() && at(*to, "/flow_in").GetBool());
        EXPECT_EQ(at(*from, "/bind_id").GetInt(), at(*to, "/bind_id").GetInt());
    }
    EXPECT_NE(at(*calls[0], "/bind_id").GetInt(), at(*calls[1], "/bind_id").GetInt());
}

TEST_F(Export, PerfettoHasCountersRangesAndStays) {
    write(everyKindOfEvent);
    EXPECT_EQ(at(*perfetto("C").at(1), "/args/mW").GetDouble(), 8500);
    EXPECT_EQ(textAt(*perfetto("stay").at(0), "/args/source"), "measured");
    EXPECT_GT(perfetto("nvtx").size(), 10);
    EXPECT_EQ(perfetto("job").size(), 1);
    EXPECT_EQ(perfetto("memory").size(), 4);
    EXPECT_EQ(at(exported, "/otherData/problems").Size(), 2);
}

TEST(PerfettoTrack, NeverLetsEventsCrossInALane) {
    std::mt19937 random(1);
    std::vector<Span> spans(300);
    for (Span& span : spans) {
        span.start = static_cast<Nanos>(random() % 1000);
        span.end = span.start + static_cast<Nanos>(random() % 30);
    }
    std::ranges::sort(spans, {}, [](Span span) { return std::pair(span.start, -span.end); });
    for (const bool nests : {false, true}) {
        perfetto::Track track(1, "", nests);
        std::map<std::size_t, std::vector<Span>> lanes;
        for (const Span span : spans) {
            std::vector<Span>& lane = lanes[track.laneFor(span)];
            ASSERT_TRUE(std::ranges::all_of(lane, [&](Span earlier) {
                return span.clippedTo(earlier).empty() || (nests && span.end <= earlier.end);
            }));
            lane.push_back(span);
        }
        EXPECT_EQ(lanes.rbegin()->first + 1, lanes.size());
        EXPECT_LT(lanes.size(), 15);
    }
}

TEST_F(Export, ATraceGivesTheSameReportAsItsInputs) {
    write(everyKindOfEvent, false);
    test::writeFile(folder / "log", "RAM 1/9MB VDD_IN 4000/4000\nRAM 1/9MB VDD_IN 6000/5000\nRAM 1/");
    for (const std::string inputs : {"in", "log", "in log --offset log=1ms"}) {
        ASSERT_EQ(run("export --format sscope -o out --force " + inputs).status, 0);
        EXPECT_EQ(run("report --format json out").out, run("report --format json " + inputs).out) << inputs;
    }
}

TEST_F(Export, ACutKeepsLaunchesAndBoundingSwitches) {
    write([](test::Scene& scene) {
        scene.stay(1, kMs, 5 * kMs).stay(1, 8 * kMs, 30 * kMs).stay(1, 40 * kMs, 50 * kMs);
        scene.kernel(1, 2 * kMs, 3 * kMs, {.name = "early", .launchedAt = kMs + kUs});
        scene.kernel(1, 12 * kMs, 14 * kMs, {.launchedAt = 2 * kMs});
        scene.kernel(1, 41 * kMs, 42 * kMs, {.launchedAt = 25 * kMs});
        scene.range(1, 2 * kMs, 15 * kMs, "divided").range(1, 12 * kMs, 13 * kMs, "whole");
    });
    ASSERT_EQ(run("export in --format sscope --from 10ms --to 20ms -o out").status, 0);
    const Trace cut = loadTrace(folder / "out");
    const GpuProcess& gpuProcess = cut.gpuProcess(0);
    ASSERT_EQ(gpuProcess.kernels().size(), 1);
    ASSERT_EQ(cut.host(0).calls().size(), 1);
    EXPECT_EQ(gpuProcess.callOf(gpuProcess.kernels()[0]), cut.host(0).calls().data());
    ASSERT_EQ(gpuProcess.switches().size(), 2);
    EXPECT_EQ((Span{gpuProcess.switches()[0].time, gpuProcess.switches()[1].time}),
              (Span{8 * kMs, 30 * kMs}));
    EXPECT_EQ(cut.host(0).ranges().size(), 1);
    EXPECT_EQ(cut.catalog().problems().at(0).kind, "cut");
    EXPECT_THAT(readFile(folder / "out"), Not(HasSubstr("early")));
}

TEST_F(Export, ACutKeepsLiveAllocations) {
    write(everyKindOfEvent);
    ASSERT_EQ(run("export in --format sscope --from 50ms -o out").status, 0);
    const Trace cut = loadTrace(folder / "out");
    const auto events = cut.host(cut.gpuProcess(0).process()).memoryEvents();
    ASSERT_EQ(events.size(), 2);
    EXPECT_EQ(events[0].kind, MemoryEvent::Kind::EarlierAllocation);
    EXPECT_EQ(events[0].address, 0x1000);
}

TEST_F(Export, ACutDoesNotPassADroppedRivalOffAsAbsent) {
    write([](test::Scene& scene) { contention(scene, true); });
    ASSERT_EQ(run("export in --format sscope --pid 1 -o measured").status, 0);
    const rapidjson::Document measured = report("measured");
    EXPECT_TRUE(at(measured, "/processes/0/waited_for") == at(report("in"), "/processes/0/waited_for"));
    EXPECT_TRUE(at(measured, "/processes/1/kernels").IsNull());

    write([](test::Scene& scene) { scene.kernel(1, kMs, 2 * kMs).kernel(2, 3 * kMs, 4 * kMs); });
    ASSERT_EQ(run("export in --format sscope --pid 1 -o inferred").status, 0);
    const rapidjson::Document inferred = report("inferred");
    EXPECT_EQ(textAt(inferred, "/gpus/0/sharing"), "unknown");
    EXPECT_THAT(textAt(inferred, "/answer/0"),
                testing::AllOf(HasSubstr("app 2 used that GPU too"), Not(HasSubstr("only"))));
    EXPECT_EQ(textAt(inferred, "/trace/problems/1/kind"), "rival_left_out");
    EXPECT_FALSE(at(inferred, "/trace/complete").GetBool());
}

TEST_F(Export, PidNarrowsAReportThatStillKnowsTheRivals) {
    write(everyKindOfEvent);
    const rapidjson::Document whole = report("in");
    const rapidjson::Document narrow = report("--pid 1 in");
    EXPECT_TRUE(at(narrow, "/processes/0") == at(whole, "/processes/0"));
    EXPECT_EQ(at(narrow, "/processes").Size(), 2);
    EXPECT_EQ(at(narrow, "/kernels").Size(), 1);
    EXPECT_EQ(at(narrow, "/waits").Size(), 1);
    EXPECT_EQ(at(narrow, "/waits/0/rival_pid").GetInt(), 2);
    EXPECT_TRUE(at(narrow, "/trace/counts/kernels") == at(whole, "/processes/0/kernels"));
    EXPECT_EQ(at(report("in --pid 1 --pid 3"), "/kernels").Size(), 2);
    EXPECT_THAT(run("report in --pid 9").err, HasSubstr("no process with pid 9. It has app 1"));
}

TEST_F(Export, LeavesTheOldFileWhenTheDiskFills) {
    write([](test::Scene& scene) {
        for (Nanos start = kUs; start < 20 * kMs; start += kUs) {
            scene.kernel(1, start, start + 500);
        }
    });
    test::writeFile(folder / "out", "old");
    for (const std::string format : {"sscope", "perfetto", "csv"}) {
        const test::Outcome outcome =
            run("export in -o out --force --format " + format, "prlimit --fsize=300000 ");
        EXPECT_EQ(outcome.status, 1);
        EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("cannot write out"), HasSubstr("Free some space")));
        EXPECT_EQ(readFile(folder / "out"), "old");
        EXPECT_THAT(files(), ElementsAre("in", "out"));
    }
}

TEST_F(Export, LeavesNothingWhenCancelled) {
    write(everyKindOfEvent);
    const Trace trace = loadTrace(folder / "in");
    const Output output({folder / "out"});
    Progress progress;
    const ProgressScope scope(&progress);
    const auto cancelMidway = [&](const WriteBytes& pass) {
        pass("half");
        progress.isCancelled = true;
    };
    EXPECT_THROW(output.stream(cancelMidway), Cancelled);
    EXPECT_THROW(saveTrace(Cut(trace), output), Cancelled);
    EXPECT_THAT(files(), ElementsAre("in"));
}

TEST_F(Export, NeverReplacesAnInputOrALink) {
    write([](test::Scene& scene) { scene.kernel(1, kMs, 2 * kMs); });
    const std::string before = readFile(folder / "in");
    fs::create_symlink("in", folder / "soft");
    fs::create_hard_link(folder / "in", folder / "hard");
    for (const std::string name : {"in", "soft", "hard"}) {
        EXPECT_THAT(run("export in --format sscope --force -o " + name).err, HasSubstr("the trace itself"));
    }
    EXPECT_EQ(readFile(folder / "in"), before);

    test::writeFile(folder / "out", "old");
    fs::create_symlink("out", folder / "latest");
    EXPECT_THAT(run("report in -o latest").err, HasSubstr("--force"));
    EXPECT_EQ(run("report in -o latest --force").status, 0);
    EXPECT_TRUE(fs::is_symlink(folder / "latest"));
    EXPECT_THAT(readFile(folder / "out"), HasSubstr("app 1"));
    EXPECT_THAT(run("export in --format sscope -o pipe --force", "mkfifo pipe && ").err,
                HasSubstr("not a file"));
}

TEST_F(Export, SendsNoEscapeSequenceToATerminal) {
    write(everyKindOfEvent);
    const std::string name = shellWord(kAwkwardName);
    fs::copy_file(folder / "in", folder / kAwkwardName);
    const std::vector<std::string> commands{"report " + name,
                                            "report " + name + " --format csv",
                                            "report in --pid 9",
                                            "report " + name + " " + name,
                                            "report in --table " + name,
                                            "report in --frame " + name,
                                            "report in -o " + name,
                                            "report x" + name,
                                            "compare in " + name + " --fail-above 1% --table runs",
                                            name};
    for (const std::string& arguments : commands) {
        const test::Outcome outcome = run(arguments);
        EXPECT_THAT(outcome.out + outcome.err,
                    testing::AllOf(HasSubstr("[2J"), Not(HasSubstr("\x1B")), Not(HasSubstr("\xFF"))))
            << arguments;
    }
}

class Schema : public Export {
protected:
    const Json& resolved(const Json& node) const {
        return node.HasMember("$ref") ? at(schema, textAt(node, "/$ref").substr(1).c_str()) : node;
    }

    /// The schema lets keys be added, so the validator alone would not notice one that it lacks.
    void expectDescribed(const Json& value, const Json& node) const {
        const Json& described = resolved(node);
        if (value.IsArray() && !value.Empty()) {
            expectDescribed(value[0], at(described, "/items"));
        } else if (value.IsObject()) {
            for (const auto& member : value.GetObject()) {
                expectDescribed(
                    member.value,
                    at(described, (std::string("/properties/") + member.name.GetString()).c_str()));
            }
        }
    }

    const rapidjson::Document schema =
        parsed(readFile(test::sourcePath("docs/reference/report.schema.json")));
};

TEST_F(Schema, AcceptsRealReportsAndNoBrokenOne) {
    write(everyKindOfEvent);
    test::writeFile(folder / "log", "RAM 1/9MB GR3D_FREQ 5% VDD_IN 4000/4000\nRAM 1/9MB VDD_IN 6000/5000\n");
    const rapidjson::SchemaDocument compiled(schema);
    std::vector<std::string> cases{"in --deadline 1ms", "log"};
    for (const char* const samples : {"tests/data", "resources/examples"}) {
        for (const auto& entry : fs::directory_iterator(test::sourcePath(samples))) {
            if (entry.path().extension() == ".sscope") {
                cases.push_back(shellWord(entry.path()));
            }
        }
    }
    for (const std::string& inputs : cases) {
        rapidjson::Document json = report(inputs);
        rapidjson::SchemaValidator validator(compiled);
        EXPECT_TRUE(json.Accept(validator)) << inputs;
        expectDescribed(json, schema);
        json["trace"]["counts"].RemoveMember("kernels");
        rapidjson::SchemaValidator second(compiled);
        EXPECT_FALSE(json.Accept(second));
    }
}

TEST_F(Schema, AcceptsEveryTableByItself) {
    write(everyKindOfEvent);
    for (const std::string& name : allTableNames()) {
        const rapidjson::Document rows = report("in --deadline 1us --table " + name);
        const rapidjson::SchemaDocument compiled(at(schema, ("/definitions/" + name).c_str()));
        rapidjson::SchemaValidator validator(compiled);
        EXPECT_TRUE(rows.Accept(validator)) << name;
        expectDescribed(rows, at(schema, ("/definitions/" + name).c_str()));
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
