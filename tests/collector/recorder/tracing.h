#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include "tests/support/files.h"
#include "tests/support/query.h"
#include "tests/support/shell.h"

namespace slicescope::test {

inline std::string doubles(const std::string& path) { return buildPath("tests/doubles/" + path); }
inline std::string newCupti() { return doubles("cupti-13.2/libcupti.so.13"); }
inline std::string oldCupti() { return doubles("cupti-10.2/libcupti.so.10.2"); }

/// Whether Yama keeps a recorder from tracing even a child of the test.
inline bool isPtraceForbidden() {
    const std::string scope = runShell("cat /proc/sys/kernel/yama/ptrace_scope").out;
    return scope == "3\n" || (scope == "2\n" && geteuid() != 0);
}

/// Runs the real executable and agent on the stand-ins for CUDA, in a folder of its own.
class Tracing : public testing::Test {
protected:
    /// A shell script's start: the test's folder, with `program` and `slicescope` on the path.
    std::string preamble() const {
        return "cd " + shellWord(folder.path()) + " && export PATH=" + shellWord(doubles("")) + ":" +
               shellWord(buildPath("bin")) + ":\"$PATH\" LD_LIBRARY_PATH=" + shellWord(libraryPath) + " " +
               variables + " && ";
    }
    Outcome shell(const std::string& script) const { return runShell(preamble() + script); }
    std::string cuptiOption() const { return cupti.empty() ? " " : " --cupti " + shellWord(cupti) + " "; }

    std::string query(const std::string& sql, const std::string& file = "trace.sscope") const {
        return test::query(folder / file, sql);
    }
    std::string fact(const std::string& key) const {
        return query("SELECT value FROM facts WHERE key = '" + key + "'");
    }
    std::string kernels() const { return query("SELECT count(*) FROM kernels WHERE end_ns > start_ns"); }
    std::string kernelNames(const std::string& file = "trace.sscope") const {
        return query("SELECT group_concat(name) FROM (SELECT name FROM kernels ORDER BY start_ns)", file);
    }
    /// Whether the trace is complete, and the kinds of its problems.
    std::string health() const {
        return query("SELECT complete, (SELECT group_concat(kind) FROM problems) FROM trace");
    }

    /// A shell command that returns once the trace, as a reader sees it, has that many kernels.
    static std::string awaitKernels(int count) {
        return "until slicescope report --format json trace.sscope 2>&1 | grep -q '\"kernels\": *" +
               std::to_string(count) + ",'; do sleep 0.1; done";
    }

    TempDir folder;
    std::string cupti = newCupti();
    std::string libraryPath = doubles("driver");
    std::string variables;
};

}  // namespace slicescope::test
