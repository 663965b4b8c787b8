#pragma once

#include <sstream>

#include "collector/sources/threads/perf_access.h"
#include "tests/collector/recorder/attaching.h"

namespace slicescope::test {

/// Records the loops of tests/doubles/host_scenes, and asks the report about them.
class HostScenes : public Attach {
protected:
    static std::string script() { return buildPath("tests/doubles/host_scenes.py"); }
    static std::string inPython(const std::string& arguments, const std::string& python = "python3") {
        return shellWord(python) + " " + shellWord(script()) + " " +
               shellWord(doubles("runtime/libcudart.so.13")) + " " + arguments;
    }
    static bool hasPerf() { return PerfAccess::find().whyNotThreads.empty(); }

    /// That of the line that ends in this comment.
    static std::string lineOf(const std::string& language, const std::string& comment) {
        std::istringstream source(readFile(buildPath("tests/doubles/host_scenes." + language)));
        int number = 1;
        for (std::string line;
             std::getline(source, line) && !line.ends_with((language == "py" ? "# " : "// ") + comment);) {
            ++number;
        }
        return std::to_string(number);
    }

    void record(const std::string& command, const std::string& options = "--tracer hooks") const {
        const Outcome outcome =
            shell(wrapper + "slicescope record --force -o trace.sscope " + options + " -- " + command);
        ASSERT_EQ(outcome.status, 0) << outcome.err;
    }

    /// With a dormant agent, and once it has loaded the runtime.
    auto spawnInPython(const std::string& arguments) {
        auto target = spawn("slicescope run -- " + inPython(arguments));
        EXPECT_TRUE(eventually([&] {
            return readFile("/proc/" + pidOf(*target) + "/maps").find("libcudart") != std::string::npos;
        }));
        return target;
    }

    /// As `a|b`, a row to a line.
    std::string ask(const std::string& sql) const {
        const Outcome outcome = shell("slicescope query --format csv trace.sscope " + shellWord(sql));
        std::string text = outcome.out.substr(outcome.out.find('\n') + 1);
        std::erase_if(text, [](char letter) { return letter == '"' || letter == '\r'; });
        std::ranges::replace(text, ',', '|');
        return text.empty() ? outcome.err : text.substr(0, text.size() - 1);
    }
    /// A busy test machine adds waits for a core to every scene.
    std::string largestGap(const std::string& columns = "state, function, line") const {
        return ask("SELECT " + columns +
                   " FROM report_host_gaps WHERE state != 'runnable' ORDER BY ns DESC LIMIT 1");
    }
    std::string messageOf(const std::string& finding) const {
        return ask("SELECT message FROM report_findings WHERE id = '" + finding + "'");
    }
    std::string callSites() const {
        return ask("SELECT kind, line FROM report_call_sites WHERE kind IN ('launch', 'sync') ORDER BY line");
    }
    static std::string sitesOfInfer(const std::string& language) {
        return "launch|" + lineOf(language, "launches first") + "\nlaunch|" +
               lineOf(language, "launches second") + "\nsync|" + lineOf(language, "syncs");
    }

    /// What runs the recorder.
    std::string wrapper;
};

}  // namespace slicescope::test
