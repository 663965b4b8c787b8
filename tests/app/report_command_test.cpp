#include <gmock/gmock.h>
#include <rapidjson/document.h>
#include <rapidjson/pointer.h>

#include <sstream>

#include "collector/store/store_writer.h"
#include "tests/support/files.h"
#include "tests/support/shell.h"
#include "tests/support/simulator.h"
#include "tests/support/writable_database.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::shellWord;
using testing::HasSubstr;

class ReportCommand : public testing::Test {
protected:
    void SetUp() override {
        StoreWriter writer(folder / "two.sscope");
        test::Scene scene(writer);
        const test::Program program{.kernels = {200 * kUs}, .burst = 50, .switchRecords = true, .nvtx = true};
        simulate({.duration = 200 * kMs, .programs = {program, program}}, 1, scene);
        scene.copy(1, kMs, 2 * kMs).kernel(1, 0, 0);
        writer.add(MemoryEvent{.start = 3 * kMs,
                               .end = 4 * kMs,
                               .amount = 4096,
                               .process = scene.process(1),
                               .gpu = 0,
                               .kind = MemoryEvent::Kind::MigrationToHost});
        writer.finish();
    }

    test::Outcome slicescope(const std::string& arguments, const std::string& environment = "") {
        return test::runShell("cd " + shellWord(folder.path()) + " && " + environment + " " +
                              shellWord(test::buildPath("bin/slicescope")) + " " + arguments);
    }

    void expectRefusal(const std::string& file, const std::string& cause) {
        const test::Outcome outcome = slicescope("report " + file, "PATH=" + shellWord(folder.path()));
        EXPECT_EQ(outcome.status, 1);
        EXPECT_EQ(outcome.out, "");
        EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr(file), HasSubstr(cause)));
        EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
    }

    test::TempDir folder;
};

TEST_F(ReportCommand, PlacesALogBesideARecording) {
    test::writeFile(folder / "power.log", "RAM 1/9MB VDD_IN 4000/4000\nRAM 1/9MB VDD_IN 6000/5000\n");
    EXPECT_THAT(slicescope("report two.sscope power.log").out, HasSubstr("not_aligned"));
    const test::Outcome placed =
        slicescope("report --offset power.log=1s two.sscope power.log --interval 2s");
    EXPECT_THAT(placed.out, testing::AllOf(HasSubstr("about 10.0 J"), HasSubstr("spans 3.00 s")));
    EXPECT_EQ(slicescope("report two.sscope power.log --offset other.log=1s").status, 2);
}

TEST_F(ReportCommand, LeadsWithTheAnswer) {
    const test::Outcome outcome = slicescope("report two.sscope");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, testing::ContainsRegex("^Process +Rate.*Time slicing: run without app "
                                                    "2.*Findings.*app 1 and app 2 took turns on GPU 0"));
    EXPECT_THAT(outcome.out, HasSubstr("The time slice is 2.00 ms"));
    EXPECT_THAT(outcome.out, HasSubstr("The trace is incomplete"));
}

TEST_F(ReportCommand, JsonHasEveryPromisedKey) {
    rapidjson::Document json;
    ASSERT_FALSE(json.Parse(slicescope("report --format json two.sscope").out.c_str()).HasParseError());
    for (const auto& [object, keys] : std::map<std::string, std::string>{
             {"", "format_version frames gaps findings"},
             {"/trace", "start_ns end_ns complete"},
             {"/trace/counts", "kernels copies memsets api_calls samples inferences layers"},
             {"/trace/problems/0", "kind count message"},
             {"/gpus/0", "id name kernels busy_ns sharing"},
             {"/gpus/0/overlaps", "concurrent_kernels interleaved_kernels"},
             {"/gpus/0/time_slice", "source slice_ns low_ns high_ns switch_ns turn_ns samples reason"},
             {"/processes/0", "id pid name kernels kernel_wall_ns kernel_on_gpu_ns preempted_kernels source"},
             {"/processes/0/waited_for/0", "process pid ns"},
             {"/kernels/0", "process pid name count total_ns on_gpu_ns p50_ns p99_ns max_ns"},
             {"/frames/0", "process pid name count p50_ns p99_ns max_ns alone_p50_ns"},
             {"/findings/0", "id process pid cost_ns start_ns end_ns message advice"},
             {"/copies/0", "process pid direction count bytes total_ns"},
             {"/unified_memory/0",
              "process pid gpu source host_to_device_bytes device_to_host_bytes cpu_faults "
              "gpu_fault_groups"}}) {
        const rapidjson::Value* found = rapidjson::Pointer(object.c_str()).Get(json);
        ASSERT_NE(found, nullptr) << object;
        std::istringstream words(keys);
        for (std::string key; words >> key;) {
            EXPECT_TRUE(found->HasMember(key.c_str())) << object << '/' << key;
        }
    }
}

TEST_F(ReportCommand, RefusesBadFilesInOneLine) {
    const std::string whole = test::readFile(folder / "two.sscope");
    test::writeFile(folder / "empty", "");
    test::writeFile(folder / "notes.sscope", "hello");
    test::writeFile(folder / "cut", whole.substr(0, 1000));
    test::writeFile(folder / "newer", whole);
    test::writeFile(folder / "run.nsys-rep", "NVIDIA Tegra Profiler Report 2025");
    test::writableDatabase(folder / "newer").execute("PRAGMA user_version = 1000");
    test::writableDatabase(folder / "shop.db").execute("CREATE TABLE orders (id)");
    expectRefusal("missing", "No such file");
    expectRefusal("empty", "is empty");
    expectRefusal("..", "is a folder");
    expectRefusal("notes.sscope", "is not a trace");
    expectRefusal("cut", "is damaged");
    expectRefusal("newer", "newer Slicescope");
    expectRefusal("shop.db", "neither a Slicescope trace nor");
    expectRefusal("run.nsys-rep", "nsys export --type sqlite run.nsys-rep");
}

TEST_F(ReportCommand, ConvertsAnNsightReportWithNsys) {
    test::writeFile(folder / "run", "NVIDIA Tegra Profiler Report 2025");
    test::writableDatabase(folder / "export")
        .execute(
            "CREATE TABLE StringIds (id, value); CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end);"
            "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1, 2)");
    test::writeFile(folder / "nsys", "#!/bin/sh\necho exporting\ncp export \"$5\"\n");
    std::filesystem::permissions(folder / "nsys", std::filesystem::perms::owner_all);
    EXPECT_THAT(slicescope("report run", "PATH=\"$PWD:$PATH\"").out, HasSubstr("1 kernel,"));
    test::writeFile(folder / "nsys", "#!/bin/sh\necho too new >&2\nexit 1\n");
    expectRefusal("run", "too new");
}

TEST_F(ReportCommand, ShowsTheProgressOfLongWorkAndStopsOnCtrlC) {
    test::writeFile(folder / "run", "NVIDIA Tegra Profiler Report 2025");
    test::writeFile(folder / "nsys", "#!/bin/sh\nuntil [ -s log ]; do sleep 0.1; done\nkill -INT $PPID\n");
    std::filesystem::permissions(folder / "nsys", std::filesystem::perms::owner_all);
    std::filesystem::create_directory(folder / "scratch");
    const test::Outcome outcome = slicescope("report run -o scratch/out 2>log",
                                             "TMPDIR=scratch PATH=\"$PWD:$PATH\" env --default-signal=INT");
    EXPECT_EQ(outcome.status, 130);
    EXPECT_THAT(test::readFile(folder / "log"), HasSubstr("slicescope: Converting with nsys ("));
    EXPECT_TRUE(std::filesystem::is_empty(folder / "scratch"));
}

TEST_F(ReportCommand, ChangesNoInputAndOverwritesOnlyWithForce) {
    const std::string before = test::readFile(folder / "two.sscope");
    test::writeFile(folder / "out", "precious");
    EXPECT_EQ(slicescope("report two.sscope -o out").status, 1);
    EXPECT_EQ(test::readFile(folder / "out"), "precious");
    EXPECT_EQ(slicescope("report two.sscope -o two.sscope --force").status, 1);
    EXPECT_EQ(slicescope("report two.sscope -o out --force").status, 0);
    EXPECT_THAT(test::readFile(folder / "out"), HasSubstr("took turns"));
    EXPECT_EQ(test::readFile(folder / "two.sscope"), before);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST_F(ReportCommand, WrongUsageIsStatusTwo) {
    for (const char* arguments : {"", "report", "frobnicate", "report two.sscope --format xml",
                                  "report two.sscope --from 5", "report two.sscope --from 2s --to 1s"}) {
        EXPECT_EQ(slicescope(arguments).status, 2) << arguments;
    }
}

TEST_F(ReportCommand, NarrowsToOneTableAndARange) {
    const test::Outcome outcome = slicescope("report two.sscope --table kernels --from 0 --to 0.5s");
    EXPECT_THAT(
        outcome.out,
        testing::StartsWith("Kernels\nNo kernel starts in this range.\nWarning: The trace is incomplete"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
