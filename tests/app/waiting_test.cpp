// A report that has to wait for another program: its reader, or nsys.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/ioctl.h>

#include <csignal>
#include <future>

#include "collector/base/open_file.h"
#include "collector/store/store_writer.h"
#include "tests/support/files.h"
#include "tests/support/scene.h"
#include "tests/support/shell.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::shellWord;

class Waiting : public testing::Test {
protected:
    test::Outcome slicescope(const std::string& arguments, const std::string& environment = "") {
        return test::runShell("cd " + shellWord(folder.path()) + " && " + environment + " " +
                              shellWord(test::buildPath("bin/slicescope")) + " " + arguments);
    }

    test::TempDir folder;
};

TEST_F(Waiting, ANonBlockingPipeGetsTheWholeOutput) {
    StoreWriter writer(folder / "run");
    test::Scene scene(writer);
    for (int index = 1; index <= 100; ++index) {
        scene.kernel(1, index * test::kMs, index * test::kMs + 5, {.name = "k" + std::to_string(index)});
    }
    writer.finish();
    const std::string whole = slicescope("report run --format json").out;

    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    const OpenFile reader(ends[0]);
    const int room = fcntl(ends[1], F_SETPIPE_SZ, 4096);
    ASSERT_GT(std::ssize(whole), room);
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    auto status = std::async(std::launch::async, [&] {
        const OpenFile inherited(ends[1]);
        return slicescope("report run --format json >&" + std::to_string(ends[1])).status;
    });
    // Nothing is read until the pipe is full.
    for (int waiting = 0;
         waiting < room && status.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready;) {
        ioctl(reader.get(), FIONREAD, &waiting);
    }
    std::string got;
    for (char byte = 0; read(reader.get(), &byte, 1) == 1;) {
        got += byte;
    }
    EXPECT_EQ(status.get(), 0);
    EXPECT_EQ(got, whole);
}

TEST_F(Waiting, CtrlCEndsAConversion) {
    test::writeFile(folder / "run", "NVIDIA Tegra Profiler Report 2025");
    test::writeFile(folder / "nsys", "#!/bin/sh\necho $$ >pid\nkill -INT $PPID\nsleep 20\ntouch finished\n");
    std::filesystem::permissions(folder / "nsys", std::filesystem::perms::owner_all);
    EXPECT_EQ(slicescope("report run", "PATH=\"$PWD:$PATH\" env --default-signal=INT").status, 130);
    EXPECT_FALSE(std::filesystem::exists(folder / "finished"));
    EXPECT_NE(kill(std::stoi(test::readFile(folder / "pid")), 0), 0);
}

TEST_F(Waiting, AnNsysThatCannotStartIsNotCalledMissing) {
    test::writeFile(folder / "run", "NVIDIA Tegra Profiler Report 2025");
    test::writeFile(folder / "nsys", "#!/bin/sh\n");
    EXPECT_THAT(slicescope("report run", "PATH=\"$PWD\"").err,
                testing::HasSubstr("nsys could not be started to convert it: Permission denied"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
