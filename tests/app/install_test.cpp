// What `cmake --install` makes of this build.

#include <gmock/gmock.h>

#include "tests/collector/recorder/tracing.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

using Installing = Tracing;

TEST_F(Installing, WorksUnderAnyPrefixAndAfterAMove) {
    const Outcome outcome =
        shell("cmake --install " + shellWord(buildPath("")) + " --prefix \"$PWD/one place\" >/dev/null && " +
              "mv 'one place' other && ln -s other/bin/slicescope link && ./link record -o trace.sscope" +
              cuptiOption() + "--run 'echo $CUDA_INJECTION64_PATH; program init launch=3' && " +
              "./link report other/share/slicescope/examples/train-beside-infer.sscope");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out,
                AllOf(HasSubstr("/other/lib/libslicescope-agent.so"), HasSubstr("The time slice is")));
    EXPECT_EQ(kernels(), "3");
}

TEST_F(Installing, TheReferenceAndTheManPagesAreCurrent) {
    EXPECT_EQ(shell("slicescope reference").out, readFile(sourcePath("docs/reference/commands.md")));
    EXPECT_EQ(shell("slicescope reference --man").out, readFile(sourcePath("packaging/slicescope.1")));
    EXPECT_EQ(shell("slicescope reference --tables").out, readFile(sourcePath("docs/reference/tables.md")));
    EXPECT_EQ(shell("slicescope reference --schema").out,
              readFile(sourcePath("docs/reference/report.schema.json")));
    if (std::filesystem::exists(buildPath("bin/slicescope-gui"))) {
        const std::string options = " | grep -oE -- '--[a-z-]+' | sort -u";
        EXPECT_EQ(
            shell("slicescope-gui --help" + options).out,
            shell("tr -d '\\\\' <" + shellWord(sourcePath("packaging/slicescope-gui.1")) + options).out);
    }
}

TEST_F(Installing, BashCompletesCommandsOptionsAndChoices) {
    const auto completionsOf = [this](const std::string& words) {
        return shell(
                   "bash -c " +
                   shellWord(
                       "source " + shellWord(sourcePath("packaging/completion.bash")) +
                       "; COMP_WORDS=(slicescope " + words + "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); " +
                       R"(_slicescope slicescope "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}")"))
            .out;
    };
    EXPECT_EQ(completionsOf("re"), "record report\n");
    EXPECT_THAT(completionsOf("''"), AllOf(HasSubstr("self-test"), Not(HasSubstr("serve"))));
    EXPECT_EQ(completionsOf("attach --d"), "--delay --duration\n");
    EXPECT_EQ(completionsOf("report x --format ''"), "text json csv html\n");
    EXPECT_EQ(completionsOf("report ''"), "\n");
    EXPECT_THAT(completionsOf("record -- progra"), HasSubstr("program"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
