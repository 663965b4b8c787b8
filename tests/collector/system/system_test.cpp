#include <gtest/gtest.h>

#include "collector/base/command_text.h"
#include "collector/platform/cuda_search.h"
#include "collector/sources/gpu_users.h"
#include "tests/support/files.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

namespace fs = std::filesystem;

void addProcess(const test::TempDir& proc, pid_t pid, pid_t parent, const std::string& openFile) {
    const fs::path folder = proc / std::to_string(pid);
    fs::create_directories(folder / "fd");
    fs::create_symlink(openFile, folder / "fd/3");
    test::writeFile(folder / "cmdline", "/bin/program" + std::to_string(pid));
    test::writeFile(folder / "stat", "1 (odd) name) S " + std::to_string(parent) + " 0");
}

TEST(ProgramName, IsTheScriptRatherThanItsInterpreter) {
    EXPECT_EQ(programName({"/usr/bin/python3.12", "-u", "-W", "ignore", "jobs/train.py", "data"}),
              "train.py");
    EXPECT_EQ(programName({"python", "-m", "vllm.serve"}), "vllm.serve");
    EXPECT_EQ(programName({"python3", "-c", "import torch"}), "python3");
    EXPECT_EQ(programName({"./trtexec", "model.onnx"}), "trtexec");
    EXPECT_EQ(programName({}), "");
}

TEST(CommandText, CanBeTypedAgain) {
    using namespace std::string_view_literals;
    EXPECT_EQ(commandText(splitArguments("run\0it's\0\0--n=1\0\0\0"sv)), "run 'it'\\''s' '' --n=1");
}

TEST(GpuUsers, ListsHoldersOfGpuNodesThatAreNotRecorded) {
    const test::TempDir proc;
    addProcess(proc, 10, 1, "/dev/nvidia0");
    addProcess(proc, 11, 10, "/dev/nvidia0");
    addProcess(proc, 20, 1, "/dev/nvidia12");
    addProcess(proc, 21, 1, "/dev/nvgpu/igpu0/ctrl");
    addProcess(proc, 22, 1, "/dev/nvhost-ctrl-gpu");
    addProcess(proc, 30, 1, "/dev/nvidiactl");
    addProcess(proc, 31, 1, "/dev/nvhost-nvdla0");
    GpuUsers users(proc.path());
    users.sample();
    fs::remove_all(proc / "20");
    users.sample();
    EXPECT_EQ(users.listOthers({10}), "20 program20\n21 program21\n22 program22");
}

TEST(GpuUsers, SpreadsALargeScanOverSeveralSamples) {
    const test::TempDir proc;
    for (const pid_t pid : {10, 11, 12}) {
        addProcess(proc, pid, 1, "/dev/nvidia0");
    }
    GpuUsers users(proc.path(), 2);
    users.sample();
    EXPECT_EQ(users.listOthers({}).size(), std::string("10 program10\n11 program11").size());
    users.sample();
    EXPECT_EQ(users.listOthers({}), "10 program10\n11 program11\n12 program12");
}

TEST(FindCupti, TakesTheNewestThatFitsAndPassesOverBrokenFiles) {
    const test::TempDir broken;
    test::writeFile(broken / "libcupti.so.13", "not a library");
    const std::vector<std::string> folders{broken.path(), test::buildPath("tests/doubles/cupti-*")};
    const auto chosenFor = [&](int driver) {
        return findCupti({"", driver}, folders).value_or(CudaLibrary{}).version;
    };
    EXPECT_EQ(chosenFor(13000), 130201);
    EXPECT_EQ(chosenFor(12060), 12);
    EXPECT_EQ(chosenFor(9000), 0);
}

TEST(GpuLoad, OnlyAReadingBelowFullRulesOutAnEndlessKernel) {
    const test::TempDir root;
    const std::filesystem::path device = root / "sys/class/devfreq/17000000.gpu/device";
    std::filesystem::create_directories(device);
    for (const auto& [load, idles] : {std::pair{"640\n", true}, {"999\n", false}, {"", false}}) {
        test::writeFile(device / "load", load);
        EXPECT_EQ(everyGpuIdlesAtTimes(root.path()), idles) << load;
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
