// Real interpreters, which ./test fetches from conda-forge.

#include "tests/collector/threads/scenes.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using testing::HasSubstr;

class Interpreters : public HostScenes, public testing::WithParamInterface<const char*> {
protected:
    void SetUp() override {
        if (!std::filesystem::exists(python)) {
            GTEST_SKIP() << "there is no " << python << "; ./test fetches it if micromamba is installed";
        }
    }

    const std::string python = buildPath("../tools/python/" + std::string(GetParam()) + "/bin/python");
};

class UnknownInterpreters : public Interpreters {};

INSTANTIATE_TEST_SUITE_P(CPython, Interpreters,
                         testing::Values("3.6", "3.7", "3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14"));
INSTANTIATE_TEST_SUITE_P(CPython, UnknownInterpreters, testing::Values("3.15"));

TEST_P(Interpreters, GiveTheirSampledLinesAndTheHolderOfTheGil_Soak) {
    record(inPython("all 0.9", python));
    EXPECT_EQ(fact("python_version"), GetParam());
    EXPECT_EQ(ask("SELECT DISTINCT function, line FROM report_host_gaps WHERE seen_by = 'samples' AND "
                  "(state, function) = ('asleep', 'größe')"),
              "größe|" + lineOf("py", "rests"));
    EXPECT_EQ(ask("SELECT line FROM report_host_gaps WHERE (state, function) = ('running', 'log') ORDER BY "
                  "ns DESC LIMIT 1"),
              lineOf("py", "dumps"));
    EXPECT_EQ(
        ask("SELECT DISTINCT r.function FROM thread_states s JOIN report_threads r ON r.tid = s.rival_tid "
            "WHERE s.state = 'gil' AND s.tid = s.pid"),
        "tracker (host_scenes.py:" + lineOf("py", "tracks") + ")");
}

// The interpreter itself is the plain algorithm.
TEST_P(Interpreters, AgreeOnEveryFrameOfRandomCode_Soak) {
    record(shellWord(python) + " " + shellWord(sourcePath("tests/doubles/random_calls.py")) + " " +
           shellWord(doubles("runtime/libcudart.so.13")));
    EXPECT_EQ(query("WITH RECURSIVE walk (start, id, text) AS (SELECT start_ns, stack, '' FROM calls WHERE "
                    "name = 'cuLaunchKernel' "
                    "UNION ALL SELECT start, caller, CASE kind WHEN 'python' THEN file || ':' || line || ' ' "
                    "|| text ELSE text END "
                    "FROM walk JOIN stack_frames USING (id)) SELECT trim(text) FROM walk WHERE id IS NULL "
                    "ORDER BY start") +
                  "\n",
              readFile(folder / "truth"));
}

TEST_P(UnknownInterpreters, GiveNativeStacksAndAReason_Soak) {
    record(inPython("gil 0.5", python));
    EXPECT_THAT(fact("python_stacks"), HasSubstr("its interpreter is Python 3.15"));
    EXPECT_EQ(query("SELECT count(*) > 0, total(kind = 'python') FROM stack_frames"), "1|0.0");
    EXPECT_THAT(messageOf("gil_contention"), HasSubstr("global interpreter lock"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
