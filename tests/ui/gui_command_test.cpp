#include <gmock/gmock.h>

#include "collector/store/store_writer.h"
#include "tests/support/files.h"
#include "tests/support/french_locale.h"
#include "tests/support/scene.h"
#include "tests/support/shell.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using testing::HasSubstr;

class GuiCommand : public testing::Test {
protected:
    void SetUp() override {
        StoreWriter writer(folder / "two.sscope");
        test::Scene(writer).kernel(1, kMs, 5 * kMs).kernel(2, 6 * kMs, 9 * kMs);
        writer.finish();
    }

    test::Outcome gui(const std::string& arguments, const std::string& variables = "") {
        return test::runShell("cd " + test::shellWord(folder.path()) +
                              " && env -u DISPLAY -u WAYLAND_DISPLAY -u QT_QPA_PLATFORM " + variables + " " +
                              test::shellWord(test::buildPath("bin/slicescope-gui")) + " " + arguments);
    }

    void expectRefusal(const std::string& arguments, int status, const std::string& cause) {
        const test::Outcome outcome = gui(arguments);
        EXPECT_EQ(outcome.status, status) << arguments;
        EXPECT_THAT(outcome.err, HasSubstr(cause));
        EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
    }

    test::TempDir folder;
};

TEST_F(GuiCommand, TakesAScreenshotWithoutADisplay) {
    const test::Outcome outcome = gui("two.sscope --screenshot whole.png --size=1024x768");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.err, "");
    const std::string picture = test::readFile(folder / "whole.png");
    EXPECT_EQ(picture.substr(1, 3), "PNG");
    EXPECT_EQ(picture.substr(16, 8), std::string("\0\0\4\0\0\0\3\0", 8));

    EXPECT_EQ(gui("two.sscope --screenshot part.png --size 1024x768 --from 1ms --to 3ms").status, 0);
    EXPECT_TRUE(test::readFile(folder / "part.png") != picture);
}

TEST_F(GuiCommand, TakesTheOptionsOfAReport) {
    ASSERT_EQ(gui("two.sscope --pid 2 --table kernels --format csv -o kernels.csv --screenshot a.png").status,
              0);
    EXPECT_THAT(test::readFile(folder / "kernels.csv"),
                testing::AllOf(HasSubstr(",3000000,"), testing::Not(HasSubstr(",4000000,"))));
    expectRefusal("two.sscope --pid 3 --screenshot b.png", 1, "3");
}

TEST_F(GuiCommand, Pitfall09DrawsTheSameInAFrenchLocale) {
    const std::string view = "two.sscope --size 1024x768 --from 0.5ms --to 7.25ms --screenshot ";
    const test::FrenchLocale french;
    ASSERT_EQ(gui(view + "plain.png", "LC_ALL=C.UTF-8").status, 0);
    ASSERT_EQ(gui(view + "french.png", french.variables()).status, 0);
    EXPECT_TRUE(test::readFile(folder / "french.png") == test::readFile(folder / "plain.png"));
}

TEST_F(GuiCommand, ABadFileGetsOneLineAndNoPicture) {
    test::writeFile(folder / "notes.txt", "This is not a trace of anything.");
    expectRefusal("notes.txt --screenshot out.png", 1, "notes.txt");
    expectRefusal("missing.sscope --screenshot out.png", 1, "missing.sscope");
    expectRefusal("two.sscope --screenshot out.png --from 1s", 1, "earlier --from");
    EXPECT_FALSE(std::filesystem::exists(folder / "out.png"));
}

TEST_F(GuiCommand, OverwritesOnlyWhenForcedAndNeverTheTrace) {
    test::writeFile(folder / "old.png", "old");
    expectRefusal("two.sscope --screenshot old.png", 1, "--force");
    EXPECT_EQ(test::readFile(folder / "old.png"), "old");
    EXPECT_EQ(gui("two.sscope --screenshot old.png --force").status, 0);
    expectRefusal("two.sscope --screenshot two.sscope --force", 1, "the trace itself");
    expectRefusal("two.sscope --screenshot nowhere/out.png", 1, "nowhere/out.png");
}

TEST_F(GuiCommand, ExplainsWrongUsageAndAMissingDisplay) {
    expectRefusal("two.sscope", 1, "no display");
    expectRefusal("two.sscope --deadline 33", 2, "such as 33ms");
    expectRefusal("two.sscope --from 2ms --to 1ms", 2, "later than --from");
    expectRefusal("two.sscope --size big", 2, "--size");
    expectRefusal("two.sscope --frame", 2, "needs a value");
    expectRefusal("two.sscope --colour", 2, "not an option");
    expectRefusal("--screenshot out.png", 2, "need a trace");
    EXPECT_THAT(gui("--help").out, HasSubstr("--screenshot"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
