#pragma once

#include <gmock/gmock.h>

#include <functional>

#include "analysis/features/registry.h"
#include "tests/support/columns.h"
#include "tests/support/host_program.h"
#include "tests/support/matchers.h"

namespace slicescope::test {

/// The tests write a program, and then read what is said of it.
class ProgramTest : public testing::Test {
protected:
    ProgramTest() { scene.sink().catalog().setComplete(true); }

    static void repeat(int times, const std::function<void(int)>& body) {
        for (int index = 0; index < times; ++index) {
            body(index);
        }
    }

    void finish(AnalysisOptions options = {}) {
        analysis = analyse(scene.finish(), std::move(options));
        report = buildReport(analysis, kAllTime, allTableNames());
    }

    template <class Value = std::string>
    std::vector<Value> column(std::string_view name, std::string_view key) const {
        return columnOf<Value>(report, name, key);
    }

    Nanos first(std::string_view name, std::string_view key) const { return column<Nanos>(name, key).at(0); }
    std::vector<std::string> findings() const { return column("findings", "id"); }

    std::int64_t problem(std::string_view kind) const {
        const auto found = std::ranges::find(report.problems, kind, &Problem::kind);
        return found == report.problems.end() ? 0 : found->count;
    }

    Nanos gap(std::string_view cause) const {
        const std::vector<std::string> causes = column("gaps", "cause");
        const auto found = std::ranges::find(causes, cause);
        return found == causes.end() ? 0 : column<Nanos>("gaps", "total_ns").at(found - causes.begin());
    }

    Scene scene;
    HostProgram program{scene};
    Analysis analysis;
    Report report;
};

}  // namespace slicescope::test
