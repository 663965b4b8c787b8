// What `compare` judges when no metric is named, and what every output says of missing records.
#include <gmock/gmock.h>

#include <functional>
#include <random>

#include "collector/store/store_writer.h"
#include "tests/support/files.h"
#include "tests/support/host_program.h"
#include "tests/support/shell.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::HostProgram;
using test::kMs;
using test::kUs;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Programs : public testing::Test {
protected:
    using Step = std::function<void(HostProgram&, Nanos index)>;

    void write(const std::string& file, const Step& step, Nanos steps = 80) {
        StoreWriter writer(folder / file);
        test::Scene scene(writer);
        HostProgram program(scene);
        for (Nanos index = 0; index < steps; ++index) {
            step(program, index);
        }
        writer.catalog().setComplete(true);
        writer.finish();
    }

    /// Line breaks in the output become spaces.
    test::Outcome run(const std::string& arguments) {
        test::Outcome outcome =
            test::runShell("cd " + test::shellWord(folder.path()) + " && " +
                           test::shellWord(test::buildPath("bin/slicescope")) + " " + arguments);
        std::ranges::replace(outcome.out, '\n', ' ');
        return outcome;
    }

    static Step flatOut(Nanos hostWork, bool waits) {
        return [=](HostProgram& program, Nanos) {
            program.copy(TransferKind::HostToDevice, 8192);
            program.launchAll("layer", 6, kMs);
            if (waits) {
                program.synchronize();
            }
            program.work(hostWork);
        };
    }

    Step camera(Nanos layer, Nanos dropsEvery = 1000) {
        return [=, this](HostProgram& program, Nanos tick) {
            program.sleepUntil((tick + 1) * 40 * kMs + static_cast<Nanos>(random_() % (200 * kUs)));
            if (tick % dropsEvery != dropsEvery - 1) {
                program.launchAll("layer", 6, layer);
                program.synchronize();
            }
        };
    }

    test::TempDir folder;

private:
    std::mt19937 random_{1};
};

TEST_F(Programs, TheGateJudgesThePeriodOfOneThatRunsFlatOut) {
    write("ahead", flatOut(0, false));
    write("waiting", flatOut(2 * kMs, true));
    const test::Outcome slower = run("compare ahead waiting --fail-above 5%");
    EXPECT_EQ(slower.status, 3);
    EXPECT_THAT(slower.out,
                AllOf(StartsWith("The gate fails: the period"), HasSubstr("waiting is slower than ahead")));
    EXPECT_EQ(run("compare waiting ahead --fail-above 5%").status, 0);
    const test::Outcome byLatency = run("compare ahead waiting --fail-above 5% --metric frame_p50");
    EXPECT_EQ(byLatency.status, 0);
    EXPECT_THAT(byLatency.out, HasSubstr("waiting is faster than ahead. The median latency"));
}

TEST_F(Programs, TheGateJudgesTheLatencyAndTheDropsOfAPacedOne) {
    write("base", camera(kMs));
    write("again", camera(kMs));
    write("slow", camera(2 * kMs));
    write("dropping", camera(kMs, 8), 400);
    EXPECT_EQ(run("compare base again --fail-above 5%").status, 0);
    EXPECT_THAT(run("compare base slow --fail-above 5%").out,
                StartsWith("The gate fails: the median latency"));
    const test::Outcome dropping = run("compare base dropping --fail-above 5%");
    EXPECT_EQ(dropping.status, 3);
    EXPECT_THAT(dropping.out, AllOf(StartsWith("The gate fails: the share of dropped frames"),
                                    HasSubstr("from 0% to 12%")));
}

TEST_F(Programs, OneBaselineMakesNoChangeOfTheUsualScatter) {
    write("base", flatOut(0, true));
    write("other", flatOut(200 * kUs, true));
    EXPECT_THAT(run("compare base other").out, StartsWith("other is as fast as base"));
}

TEST_F(Programs, KernelsThatAreNewOrGoneCount) {
    const auto model = [](const char* type, Nanos length) {
        return [=](HostProgram& program, Nanos) {
            program.launch("common");
            program.launchAll(type, 5, length);
            program.synchronize();
        };
    };
    write("float", model("float", kMs));
    write("double", model("double", 2 * kMs));
    write("float-once", model("float", kMs), 1);
    write("double-once", model("double", 2 * kMs), 1);
    const test::Outcome framed = run("compare float double --fail-above 5% --metric kernel_wall");
    EXPECT_EQ(framed.status, 3);
    EXPECT_THAT(framed.out, AllOf(HasSubstr("of all kernels"), HasSubstr("5 kernels are new"),
                                  HasSubstr("5 kernels are gone")));
    const test::Outcome once = run("compare float-once double-once --fail-above 5% --metric kernel_wall");
    EXPECT_EQ(once.status, 1);
    EXPECT_THAT(once.out, HasSubstr("are new or gone"));
}

TEST_F(Programs, EveryOutputShowsThatRecordsAreMissing) {
    write("holed", [](HostProgram& program, Nanos index) {
        program.recordWork(index != 40);
        flatOut(0, true)(program, index);
    });
    EXPECT_THAT(run("report holed --table kernels").out, HasSubstr("(missing_gpu_records:"));
    EXPECT_THAT(run("report holed --table kernels --format html").out,
                HasSubstr("have no record on the GPU"));
    for (const char* command : {"report holed --table kernels --format json", "report holed --format csv",
                                "export holed --format perfetto -o out.json"}) {
        const test::Outcome outcome = run(command);
        EXPECT_THAT(outcome.err, AllOf(HasSubstr("incomplete"), HasSubstr("missing_gpu_records"))) << command;
        EXPECT_THAT(outcome.out, Not(HasSubstr("missing_gpu_records"))) << command;
    }
    EXPECT_EQ(run("compare holed holed --fail-above 5%").status, 1);
}

TEST_F(Programs, ACutLosesNoRecordsAndInventsNoFrames) {
    write("whole", [](HostProgram& program, Nanos) {
        for (int layer = 0; layer < 8; ++layer) {
            program.launchAll("layer", 3, kMs);
        }
        program.synchronize();
    });
    for (const char* range :
         {"--from 100ms --to 110ms", "--from 96ms --to 125ms", "--from 90ms --to 150ms"}) {
        ASSERT_EQ(run(std::string("export whole --format sscope --force -o part ") + range).status, 0);
        EXPECT_THAT(run("report part --format json").out,
                    AllOf(HasSubstr("\"complete\": true"), HasSubstr("\"frames\": []")))
            << range;
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
