// Programs on other people's libraries, each read against its own clock.
#include <gmock/gmock.h>
#include <rapidjson/document.h>

#include <future>

#include "tests/gpu/on_gpu.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

struct Job {
    std::string name;
    bool isPaced = false;
    /// A finding that it must have, if any.
    std::string finding;
};

class GpuLibraries : public OnGpu {
protected:
    std::string traceOf(const Job& job) const { return shellWord(folder / (job.name + ".sscope")); }

    Outcome record(const Job& job) const {
        return runShell(slicescope + " record -o " + traceOf(job) + " -- python3 " +
                        shellWord(workload("libraries.py")) + " " + job.name + " " +
                        shellWord(folder / "lock"));
    }

    void expectTheTruth(const Job& job, const Outcome& recorded) const {
        SCOPED_TRACE(job.name);
        ASSERT_EQ(recorded.status, 0) << recorded.err;
        const double truth = std::stod(recorded.out.substr(recorded.out.find("step ") + 5));
        rapidjson::Document report;
        report.Parse(runShell(slicescope + " report --format json " + traceOf(job)).out.c_str());
        EXPECT_TRUE(report["trace"]["complete"].GetBool());
        ASSERT_EQ(report["frames"].Size(), 1U);
        const rapidjson::Value& frames = report["frames"][0];
        std::cout << job.name << ": " << frames["period_ns"].GetDouble() << " ns, by its clock " << truth
                  << " ns\n";
        EXPECT_NEAR(frames["period_ns"].GetDouble() / truth, 1, 0.05);
        EXPECT_EQ(frames["paced"].IsTrue(), job.isPaced);
        const auto isExpected = [&](const rapidjson::Value& finding) {
            return finding["id"].GetString() == job.finding;
        };
        EXPECT_TRUE(job.finding.empty() ||
                    std::any_of(report["findings"].Begin(), report["findings"].End(), isExpected));
    }
};

TEST_F(GpuLibraries, EachReportAgreesWithItsProgramsOwnClock) {
    if (runShell("python3 -c 'import timm, triton, numba_cuda'").status != 0) {
        GTEST_SKIP() << "python3 lacks timm, Triton or numba-cuda";
    }
    const std::vector<Job> jobs{{"timm_training"},
                                {"compiled"},
                                {"triton_tuned"},
                                {"numba_solver", false, "pageable_copy"},
                                {"camera", true, "launch_bound"}};
    std::vector<std::future<Outcome>> recordings;
    recordings.reserve(jobs.size());
    for (const Job& job : jobs) {
        recordings.push_back(std::async(std::launch::async, [&] { return record(job); }));
    }
    for (std::size_t index = 0; index < jobs.size(); ++index) {
        expectTheTruth(jobs[index], recordings[index].get());
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
