#pragma once

#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/support/files.h"
#include "tests/support/query.h"
#include "tests/support/shell.h"

namespace slicescope::test {

/// Runs the real executable on a real GPU. SLICESCOPE_TEST_CUPTI names the libcupti to use.
class OnGpu : public testing::Test {
protected:
    static std::string workload(const std::string& name) { return buildPath("tests/workloads/" + name); }

    std::string captureCommand(const std::string& verb, const std::string& arguments) const {
        return slicescope + " " + verb + " --force -o " + shellWord(trace) + " --tracer " + tracer +
               (tracer == "cupti" && cupti != nullptr ? " --cupti " + shellWord(cupti) : "") + " " +
               arguments;
    }
    /// Runs `record` or `attach`, which replaces the trace. Where an attach refuses this release of CUPTI, it
    /// takes the advice and goes on with hooks.
    Outcome capture(const std::string& verb, const std::string& arguments) {
        Outcome outcome = runShell(captureCommand(verb, arguments));
        if (outcome.err.find("joins late") != std::string::npos) {
            tracer = "hooks";
            outcome = runShell(captureCommand(verb, arguments));
        }
        return outcome;
    }

    std::string query(const std::string& sql) const { return test::query(trace, sql); }

    std::string fact(const std::string& key) const {
        return query("SELECT value FROM facts WHERE key = '" + key + "'");
    }

    /// As a shell takes it.
    const std::string slicescope = shellWord(buildPath("bin/slicescope"));
    std::string tracer = "cupti";
    const char* cupti = std::getenv("SLICESCOPE_TEST_CUPTI");
    TempDir folder;
    const std::filesystem::path trace = folder / "trace.sscope";
};

}  // namespace slicescope::test
