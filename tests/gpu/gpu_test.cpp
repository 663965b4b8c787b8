// Records workloads on a real GPU, which nothing else may be using, and compares the trace with what
// they say of themselves.

#include <gmock/gmock.h>
#include <rapidjson/document.h>
#include <rapidjson/pointer.h>

#include <future>
#include <map>
#include <sstream>

#include "collector/events/catalog.h"
#include "tests/gpu/on_gpu.h"
#include "tests/support/writable_database.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::shellWord;
using Truth = std::map<std::string, std::int64_t>;

constexpr const char* kNeedsSwitches =
    "no switch records: set SLICESCOPE_TEST_CUPTI to a libcupti of 13.1 or newer";

class Gpu : public test::OnGpu {
protected:
    void record(const std::vector<std::string>& workloads) {
        std::string runs;
        for (const std::string& command : workloads) {
            runs += " --run " +
                    shellWord(shellWord(workload("")) + command + " >>" + shellWord(folder / "truth"));
        }
        const test::Outcome outcome = capture("record", runs);
        ASSERT_EQ(outcome.status, 0) << outcome.err;
        std::istringstream lines(test::readFile(folder / "truth"));
        for (std::string pid, key; lines >> pid >> key;) {
            lines >> truths[pid][key];
        }
        ASSERT_EQ(truths.size(), workloads.size());
        EXPECT_EQ(query("SELECT complete FROM trace"), "1");
        EXPECT_EQ(query("SELECT message FROM problems"), "");
    }

    rapidjson::Document json(const std::string& arguments) const {
        rapidjson::Document document;
        document.Parse(test::runShell(slicescope + " " + arguments + " --format json").out.c_str());
        return document;
    }

    bool hasSwitches() const {
        return query("SELECT DISTINCT value FROM facts WHERE key = 'switch_records'") == "yes";
    }

    /// Gives -1 for no row.
    std::int64_t number(const std::string& pid, const std::string& value, const std::string& from,
                        const std::string& condition = "end_ns >= start_ns") const {
        const std::string text =
            query("SELECT " + value + " FROM " + from + " WHERE pid = " + pid + " AND " + condition);
        return text.empty() ? -1 : std::stoll(text);
    }

    Truth recordedOf(const std::string& pid) const {
        Truth found{
            {"kernels", number(pid, "count(*)", "kernels", "end_ns > start_ns AND name = 'increment(int*)'")},
            {"graph_kernels", number(pid, "count(*)",
                                     "kernels JOIN (SELECT process, correlation, name AS function "
                                     "FROM calls) USING (process, correlation)",
                                     "function = 'cudaGraphLaunch'")},
            {"launch_calls", number(pid, "count(*)", "calls", "name LIKE '%LaunchKernel%'")},
            {"memset", number(pid, "count(*)", "memsets")},
            {"memset_bytes", number(pid, "sum(bytes)", "memsets")},
            {"rounds", number(pid, "count(*)", "ranges", "name = 'round'")},
            {"urgent_priority",
             number(pid, "min(priority)", "streams JOIN stream_owners USING (id)", "kind = 2")},
        };
        for (const std::string direction : {"host_to_device", "device_to_host", "device_to_device"}) {
            const std::string condition = "end_ns > start_ns AND direction = '" + direction + "'";
            found[direction] = number(pid, "count(*)", "copies", condition);
            found[direction + "_bytes"] = number(pid, "sum(bytes)", "copies", condition);
        }
        return found;
    }

    std::map<std::string, Truth> truths;
};

TEST_F(Gpu, OneProcessIsRecordedExactly) {
    ASSERT_NO_FATAL_FAILURE(record({"counted"}));
    const auto& [pid, truth] = *truths.begin();
    EXPECT_EQ(recordedOf(pid), truth);
    EXPECT_EQ(query("SELECT name, is_mark, tid = pid FROM ranges WHERE name != 'round' ORDER BY start_ns"),
              "main|0|1\ndone|1|1");
    EXPECT_EQ(query("SELECT count(DISTINCT tid) FROM calls WHERE name = 'cudaLaunchKernel'"), "2");
    EXPECT_EQ(query("SELECT DISTINCT scheduling FROM contexts JOIN stream_owners o ON o.context = number"),
              "4");
    EXPECT_EQ(query("SELECT length(uuid), sm_count > 0 FROM gpus"), "36|1");
    EXPECT_EQ(query("SELECT count(*) - count(DISTINCT correlation) FROM calls"), "0");
}

TEST_F(Gpu, TwoProcessesAreRecordedExactly) {
    ASSERT_NO_FATAL_FAILURE(record({"counted --rounds 300", "counted --rounds 500"}));
    for (const auto& [pid, truth] : truths) {
        EXPECT_EQ(recordedOf(pid), truth);
    }
    EXPECT_EQ(query("SELECT count(*) FROM gpus"), "1");
}

TEST_F(Gpu, AKernelOfManyFlushPeriodsKeepsItsTimes) {
    ASSERT_NO_FATAL_FAILURE(record({"slice --kernel-us 1500000 --burst 1 --duration-ms 100"}));
    const auto& [pid, truth] = *truths.begin();
    const auto onGpu = static_cast<double>(truth.at("on_gpu_ns"));
    EXPECT_NEAR(static_cast<double>(number(pid, "sum(duration_ns)", "kernels")), onGpu, 0.01 * onGpu);
}

TEST_F(Gpu, KernelsStartAndEndWithinTheirOwnStays) {
    ASSERT_NO_FATAL_FAILURE(
        record({"slice --kernel-us 100 --burst 500", "slice --kernel-us 100 --burst 500"}));
    if (!hasSwitches()) {
        GTEST_SKIP() << kNeedsSwitches;
    }
    // Each stay is widened by the error of CUPTI's kernel times, which is well below a switch.
    EXPECT_EQ(query(R"sql(
        WITH moments (pid, time, entered) AS (
            SELECT pid, time_ns + iif(entered, -25000, 25000), entered FROM switches
            UNION ALL SELECT pid, start_ns, NULL FROM kernels
            UNION ALL SELECT pid, end_ns, NULL FROM kernels),
        placed AS (
            SELECT entered, max(iif(entered = 1, time, 0)) OVER earlier
                          > max(iif(entered = 0, time, 0)) OVER earlier AS is_inside
            FROM moments WINDOW earlier AS (PARTITION BY pid ORDER BY time))
        SELECT count(*) > 0, sum(NOT is_inside) FROM placed WHERE entered IS NULL)sql"),
              "1|0");
    EXPECT_EQ(query("SELECT count(*) FROM switches GROUP BY pid, time_ns HAVING count(*) > 1"), "");
}

TEST_F(Gpu, TheMeasuredSliceAgreesWithTheWorkloadsOwnClock) {
    ASSERT_NO_FATAL_FAILURE(record({"slice", "slice"}));
    if (!hasSwitches()) {
        GTEST_SKIP() << kNeedsSwitches;
    }
    const rapidjson::Document report = json("report " + shellWord(trace));
    ASSERT_TRUE(report.IsObject());
    const rapidjson::Value& slice = report["gpus"][0]["time_slice"];
    ASSERT_STREQ(slice["source"].GetString(), "measured");
    for (const auto& [pid, truth] : truths) {
        // A stay also holds the restoring and saving, which the kernel cannot see.
        const auto running = static_cast<double>(truth.at("running_ns"));
        const double turn = (running + static_cast<double>(truth.at("away_ns"))) / 2;
        EXPECT_NEAR(slice["slice_ns"].GetDouble(), running, 0.05 * running);
        EXPECT_NEAR(slice["turn_ns"].GetDouble(), turn, 0.05 * turn);
    }
}

TEST_F(Gpu, InferenceAgreesWithTheSwitchRecords) {
    ASSERT_NO_FATAL_FAILURE(record({"slice --kernel-us 100 --burst 300", "slice --kernel-us 400 --burst 50",
                                    "slice --kernel-us 8000 --burst 6"}));
    if (!hasSwitches()) {
        GTEST_SKIP() << kNeedsSwitches;
    }
    const rapidjson::Document measured = json("report " + shellWord(trace));
    test::writableDatabase(trace).execute("DELETE FROM switch_events");
    const rapidjson::Document inferred = json("report " + shellWord(trace));
    ASSERT_TRUE(measured.IsObject() && inferred.IsObject());
    ASSERT_STREQ(inferred["gpus"][0]["time_slice"]["source"].GetString(), "inferred");
    for (const char* figure :
         {"/gpus/0/time_slice/slice_ns", "/gpus/0/time_slice/turn_ns", "/processes/0/kernel_on_gpu_ns",
          "/processes/1/kernel_on_gpu_ns", "/processes/2/kernel_on_gpu_ns"}) {
        const double truth = rapidjson::Pointer(figure).Get(measured)->GetDouble();
        EXPECT_NEAR(rapidjson::Pointer(figure).Get(inferred)->GetDouble(), truth, 0.04 * truth) << figure;
    }
}

/// The probe itself checks every word that comes back.
void expectRoundTripsOfTwoKinds(const rapidjson::Document& probe) {
    ASSERT_TRUE(probe.IsObject());
    EXPECT_GE(probe["round_trips"].Size(), 6);
    for (const rapidjson::Value& trip : probe["round_trips"].GetArray()) {
        EXPECT_LT(trip["kernel_ns"].GetInt64(), trip["total_ns"].GetInt64());
    }
}

TEST_F(Gpu, TheMemoryProbeTimesMappedAndCopiedBuffers) {
    expectRoundTripsOfTwoKinds(json("probe --memory --kinds mapped,copied"));
}

TEST_F(Gpu, TheMemoryProbeTimesManagedBuffers) {
    if (std::getenv("SLICESCOPE_TEST_MANAGED") == nullptr) {
        GTEST_SKIP() << "it allocates managed memory: set SLICESCOPE_TEST_MANAGED on hardware of your own";
    }
    expectRoundTripsOfTwoKinds(json("probe --memory --kinds managed,attached"));
}

TEST_F(Gpu, TheProbeAgreesWithTheSwitchRecords) {
    ASSERT_NO_FATAL_FAILURE(record({"slice", "slice"}));
    if (!hasSwitches()) {
        GTEST_SKIP() << kNeedsSwitches;
    }
    const rapidjson::Document report = json("report " + shellWord(trace));
    ASSERT_TRUE(report.IsObject());
    const rapidjson::Value& recorded = report["gpus"][0]["time_slice"];
    for (const std::string mode : {"", "--short-blocks"}) {
        SCOPED_TRACE("probe " + mode);
        const rapidjson::Document probe = json("probe " + mode);
        ASSERT_TRUE(probe.IsObject());
        const rapidjson::Value& probed = probe["gpus"][0]["time_slice"];
        ASSERT_STREQ(probed["source"].GetString(), "measured");
        for (const char* const key : {"slice_ns", "turn_ns"}) {
            EXPECT_NEAR(probed[key].GetDouble(), recorded[key].GetDouble(), 0.05 * recorded[key].GetDouble());
        }
        ASSERT_EQ(probe["probe_contexts"].Size(), 2);
        for (const rapidjson::Value& context : probe["probe_contexts"].GetArray()) {
            EXPECT_EQ(std::to_string(context["sm_count"].GetInt()), query("SELECT sm_count FROM gpus"));
        }
    }
}

TEST_F(Gpu, SamplesAgreeWithNvidiaSmi) {
    // Both are averaged over the workload's second half, when it has long been steady.
    auto asked = std::async(std::launch::async, [] {
        return test::runShell(
            "sleep 3; for round in 1 2 3 4 5; do sleep 0.2; nvidia-smi --format=csv,noheader,nounits "
            "--query-gpu=uuid,utilization.gpu,clocks.sm,clocks.mem,power.draw,temperature.gpu; done");
    });
    ASSERT_NO_FATAL_FAILURE(record({"slice --duration-ms 6000"}));
    const std::string uuid = "GPU-" + query("SELECT uuid FROM gpus") + ",";
    std::array<double, 5> sums{};
    int rounds = 0;
    std::istringstream lines(asked.get().out);
    std::string line;
    while (std::getline(lines, line)) {
        if (line.starts_with(uuid)) {
            ++rounds;
            std::istringstream values(line.substr(uuid.size()));
            for (double& sum : sums) {
                double value = 0;
                (values >> value).ignore();
                sum += value;
            }
        }
    }
    ASSERT_GT(rounds, 0);
    const std::array<std::pair<Quantity, double>, 5> perUnit{{{Quantity::GpuLoad, 1e4},
                                                              {Quantity::GpuClock, 1e6},
                                                              {Quantity::EmcClock, 1e6},
                                                              {Quantity::Power, 1e6},
                                                              {Quantity::Temperature, 1e3}}};
    for (std::size_t index = 0; const auto& [quantity, scale] : perUnit) {
        const std::string mean = query(
            "SELECT avg(value) FROM trace, sample_events JOIN counters ON id = counter WHERE name = 'GPU 0' "
            "AND "
            "(SELECT max(end_ns) FROM kernels) - origin_ns - time BETWEEN 5e8 AND 3e9 AND quantity = " +
            std::to_string(static_cast<int>(quantity)));
        const double theirs = sums[index++] / rounds;
        std::cout << "ours " << std::stod(mean) / scale << ", nvidia-smi " << theirs << '\n';
        EXPECT_NEAR(std::stod(mean) / scale, theirs, 0.05 * theirs + 1);
    }
}

using GpuSelfTest = test::OnGpu;

TEST_F(GpuSelfTest, Passes) {
    const test::Outcome outcome =
        test::runShell(slicescope + " self-test -o " + shellWord(folder / "report.tar.gz") +
                       (cupti != nullptr ? " --cupti " + shellWord(cupti) : ""));
    EXPECT_EQ(outcome.status, 0) << outcome.out;
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
