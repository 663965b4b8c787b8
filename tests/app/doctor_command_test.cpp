// `slicescope doctor` from end to end, on the stand-ins for the driver and CUPTI.

#include <gmock/gmock.h>
#include <rapidjson/document.h>
#include <unistd.h>

#include <map>
#include <sstream>

#include "tests/support/files.h"
#include "tests/support/shell.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

namespace fs = std::filesystem;
using test::shellWord;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Doctor : public testing::Test {
protected:
    static test::Outcome run(const std::string& libraryPath, const std::string& arguments,
                             const std::string& variables = "") {
        return test::runShell("unset SUDO_UID; " + variables + " LD_LIBRARY_PATH=" + shellWord(libraryPath) +
                              " " + shellWord(test::buildPath("bin/slicescope")) + " " + arguments);
    }

    /// Fills `rows` with each check's status, finding and remedies, and returns the exit status.
    int examine(const std::string& libraryPath, const std::string& arguments = "",
                const std::string& variables = "") {
        const test::Outcome outcome = run(libraryPath, "doctor --format json " + arguments, variables);
        rapidjson::Document report;
        if (!report.Parse(outcome.out.c_str()).IsObject()) {
            ADD_FAILURE() << outcome.out << outcome.err;
            return -1;
        }
        EXPECT_EQ(report["format_version"].GetInt(), 1);
        EXPECT_EQ(report["can_record"].GetBool(), outcome.status == 0);
        for (const rapidjson::Value& check : report["checks"].GetArray()) {
            std::string& row = rows[check["id"].GetString()];
            row = std::string(check["status"].GetString()) + ": " + check["finding"].GetString();
            for (const rapidjson::Value& remedy : check["remedies"].GetArray()) {
                row += std::string(" ") + remedy.GetString();
            }
        }
        return outcome.status;
    }

    const std::string driver = test::buildPath("tests/doubles/driver");
    const std::string newCupti = test::buildPath("tests/doubles/cupti-13.2");
    const std::string oldCupti = test::buildPath("tests/doubles/cupti-10.2");
    const std::string namingNewCupti = "--cupti " + shellWord(newCupti + "/libcupti.so.13");
    std::map<std::string, std::string> rows;
};

TEST_F(Doctor, SaysWhetherTheDriverLoadsTheAgent) {
    examine(driver, namingNewCupti);
    EXPECT_THAT(rows["injection"], StartsWith("ok: "));
    EXPECT_EQ(examine(driver, namingNewCupti, "STAND_IN_NO_INJECTION=1"), 0);
    EXPECT_THAT(rows["injection"], StartsWith("limited: The driver ignores CUDA_INJECTION64_PATH."));
}

TEST_F(Doctor, TriesTheDriverAndCupti) {
    EXPECT_EQ(examine(driver, namingNewCupti), 0);
    EXPECT_THAT(rows, testing::ElementsAre(
                          testing::Key("agent"), testing::Key("cupti"), testing::Key("driver"),
                          testing::Key("gpus"), testing::Key("injection"), testing::Key("page_faults"),
                          testing::Key("platform"), testing::Key("privileges"), testing::Key("ptrace"),
                          testing::Key("samplers"), testing::Key("switch_records"), testing::Key("threads"),
                          testing::Key("tracer"), testing::Key("unified_memory")));
    EXPECT_THAT(rows["driver"], AllOf(StartsWith("ok"), HasSubstr("CUDA 13.0")));
    EXPECT_THAT(rows["gpus"], AllOf(StartsWith("ok"), HasSubstr("(GPU 0)")));
    EXPECT_THAT(rows["cupti"], StartsWith("ok: Release 13.2"));
    EXPECT_THAT(rows["privileges"], StartsWith("ok"));
    EXPECT_THAT(rows["switch_records"], HasSubstr("CUPTI gives them"));
}

TEST_F(Doctor, AnOldCuptiRecordsWithoutSwitches) {
    EXPECT_EQ(examine(driver + ":" + oldCupti, "", "STAND_IN_DRIVER_VERSION=10020"), 0);
    EXPECT_THAT(rows["cupti"], StartsWith("ok: Release 10.0 to 10.2"));
    EXPECT_THAT(rows["switch_records"], AllOf(StartsWith("unavailable"), HasSubstr("13.1")));
}

TEST_F(Doctor, FailsWithNoGpuOrAWrongCupti) {
    EXPECT_EQ(examine(driver, namingNewCupti, "STAND_IN_FAULT=no_device"), 1);
    EXPECT_THAT(rows["gpus"], StartsWith("unavailable"));
    EXPECT_THAT(rows["privileges"], StartsWith("unknown"));
    EXPECT_EQ(examine(driver, "--cupti " + shellWord(driver + "/libcuda.so.1")), 1);
    EXPECT_THAT(rows["cupti"], AllOf(StartsWith("unavailable"), HasSubstr("is not a CUPTI library")));
}

TEST_F(Doctor, ExplainsABrokenDriverInEightyColumns) {
    const test::TempDir folder;
    test::writeFile(folder / "libcuda.so.1", "damaged");
    const test::Outcome outcome = run(folder.path(), "doctor");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.err, "");
    EXPECT_THAT(outcome.out,
                AllOf(HasSubstr("unavailable  Driver: No NVIDIA driver"),
                      HasSubstr("fix: Install the driver"), HasSubstr("Recording is not possible.")));
    std::istringstream lines(outcome.out);
    for (std::string line; std::getline(lines, line);) {
        EXPECT_LE(line.size(), 80U) << line;
    }
}

class DoctorAsRoot : public Doctor {
protected:
    void SetUp() override {
        if (geteuid() != 0 || chown(theirs.path().c_str(), 54321, 54321) != 0) {
            GTEST_SKIP() << "needs root";
        }
    }

    test::TempDir theirs;
};

TEST_F(DoctorAsRoot, PassesOverAnotherUsersCupti) {
    const std::string cupti = theirs / "libcupti.so.10.2";
    fs::copy_file(oldCupti + "/libcupti.so.10.2", cupti);
    examine(driver + ":" + theirs.path().string(), "", "STAND_IN_DRIVER_VERSION=10020");
    EXPECT_THAT(rows["cupti"], AllOf(StartsWith("limited"), HasSubstr("passed over " + cupti)));

    const test::Outcome refused = run(
        driver, "record -o " + shellWord(theirs / "t.sscope") + " --cupti " + shellWord(cupti) + " -- true");
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.err, AllOf(HasSubstr("belongs to user 54321"), HasSubstr("only root can change")));
}

TEST_F(DoctorAsRoot, RunsNoCodeFromAnotherUsersDriver) {
    fs::copy_file(driver + "/libcuda.so.1", theirs / "libcuda.so.1");
    const test::TempDir log;
    // The loader's own account of each library that it initialises.
    const std::string watching = "LD_DEBUG=libs LD_DEBUG_OUTPUT=" + shellWord(log / "loader");
    EXPECT_EQ(examine(theirs.path().string() + ":" + driver, namingNewCupti, watching), 0);
    EXPECT_THAT(rows["driver"], HasSubstr(fs::canonical(driver).string()));
    examine(theirs.path(), namingNewCupti, watching);
    std::string account;
    for (const fs::directory_entry& file : fs::directory_iterator(log.path())) {
        account += test::readFile(file);
    }
    EXPECT_THAT(account, HasSubstr("calling init: " + driver));
    EXPECT_THAT(account, Not(HasSubstr("calling init: " + theirs.path().string())));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
