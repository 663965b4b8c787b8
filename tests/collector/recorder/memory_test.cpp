// Unified memory from end to end, on stand-ins for CUDA. The page faults are real.

#include <rapidjson/document.h>

#include "collector/sources/faults/fault_sampler.h"
#include "tests/collector/attach/child.h"
#include "tests/collector/recorder/tracing.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using testing::HasSubstr;

/// Each buffer is known by its number of pages.
constexpr const char* kAllocate =
    " um=managed:a:8 um=managed:idle:5 um=mapped:m:3 um=register:r:2 um=pinned:p:6 um=pinned:copied:7 ";
constexpr const char* kLaunchAll = " um=launch:a um=launch-struct:m:r um=launch-buffer:p ";
constexpr const char* kUses = "plain|8\nwith_struct|2\nwith_struct|3\nwith_buffer|6";
/// The second write to a page does not fault, until a launch has taken the page away.
constexpr const char* kPingPong =
    " um=write:a:0:3 um=write:a:1:1 sleep=2 um=launch:a sync sleep=2 um=write:a:2:2 sleep=2 um=launch:a sync "
    "sleep=2"
    " um=write-in-thread:a:7:1 ";
constexpr const char* kHandOvers =
    "cpu_to_gpu arguments 8 -\ngpu_to_cpu faults 8 2\ncpu_to_gpu arguments 8 -\ngpu_to_cpu faults 8 1\n";
constexpr const char* kFaultedPages = "0,1,2,2,3,7";

class Memory : public Tracing {
protected:
    Memory() { variables = "STAND_IN_TEGRA=1"; }

    std::string capture(const std::string& verb) const {
        return "slicescope " + verb + " -o trace.sscope" + cuptiOption();
    }
    Outcome record(const std::string& options, const std::string& steps) const {
        Outcome outcome = shell(capture("record") + options + " -- program init " + steps);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return outcome;
    }
    Child spawn(const std::string& command) const {
        return Child({"/bin/sh", "-c", preamble() + "exec " + command + " 2>&1"});
    }
    /// Lets a program go on from its `loop` or `await=stop` once its faults are watched, and waits for the
    /// recorder.
    void finish(Child& recorder) const {
        EXPECT_TRUE(
            eventually([this] { return fact("um_faults") == "sampled" || fact("um_faults") == "counted"; }));
        writeFile(folder / "stop", "");
        EXPECT_EQ(recorder.wait(), 0);
    }
    void attachTo(const std::string& starter) const {
        Child target = spawn(starter + "program init" + kAllocate + "touch=ready loop=sync,sleep=5" +
                             kLaunchAll + kPingPong + "um=free:a");
        ASSERT_TRUE(eventually([this] { return std::filesystem::exists(folder / "ready"); }));
        Child recorder = spawn(capture("attach") + std::to_string(target.pid()));
        finish(recorder);
        EXPECT_EQ(target.wait(), 0);
        EXPECT_EQ(events("kind IN ('earlier_allocation', 'release')", "amount, kind"),
                  "earlier_allocation|mapped|2\nearlier_allocation|mapped|3\nearlier_allocation|managed|5\n"
                  "earlier_allocation|mapped|6\nearlier_allocation|managed|8\nrelease||8");
        EXPECT_EQ(uses(), kUses + std::string("\nplain|8\nplain|8"));
        EXPECT_EQ(faultedPages(), kFaultedPages);
        // Who had it before the first launch is not known.
        EXPECT_EQ(handOvers(), "gpu_to_cpu faults 8 3\n" + std::string(kHandOvers));
        EXPECT_EQ(health(), "1|late_attach");
    }

    static bool canSampleFaults() {
        try {
            const FaultSampler sampler(getpid());
            return true;
        } catch (const Error&) {
            return false;
        }
    }
    static std::string inPages(const std::string& bytes) {
        return "(" + bytes + ") / " + std::to_string(getpagesize());
    }
    std::string events(const std::string& condition, const std::string& order = "start_ns, kind") const {
        return query("SELECT kind, detail, " + inPages("amount") + " FROM unified_memory WHERE " + condition +
                     " ORDER BY " + order);
    }
    std::string uses() const {
        return query("SELECT name, " + inPages("amount") +
                     " FROM kernels k JOIN unified_memory m USING (correlation, stream) "
                     "WHERE kind = 'use' AND m.start_ns <= k.start_ns ORDER BY k.start_ns, 2");
    }
    /// Those keys of a table of the report, with sizes in pages.
    std::string reported(const char* table, const std::vector<std::string>& keys) const {
        rapidjson::Document report;
        report.Parse(
            shell(std::string("slicescope report trace.sscope --format json --table ") + table).out.c_str());
        if (!report.IsArray()) {
            return "no such table";
        }
        std::string rows;
        for (const auto& row : report.GetArray()) {
            for (const std::string& key : keys) {
                const auto& cell = row[key.c_str()];
                const int unit = key == "bytes" ? getpagesize() : 1;
                rows += cell.IsString() ? cell.GetString()
                                        : (cell.IsNull() ? "-" : std::to_string(cell.GetInt64() / unit));
                rows += key == keys.back() ? "\n" : " ";
            }
        }
        return rows;
    }
    std::string handOvers() const {
        return reported("hand_overs", {"direction", "evidence", "bytes", "faulted_pages"});
    }
    std::string faultedPages() const {
        return query("SELECT group_concat(page) FROM (SELECT " + inPages("f.address - a.address") +
                     " AS page FROM unified_memory f, unified_memory a WHERE f.kind = 'sampled_fault' AND "
                     "a.detail = 'managed' AND " +
                     inPages("a.amount") + " = 8 ORDER BY f.start_ns)");
    }
};

class SampledMemory : public Memory {
protected:
    void SetUp() override {
        if (!canSampleFaults()) {
            GTEST_SKIP() << "this machine denies perf_event_open";
        }
    }
};

TEST_F(Memory, ATegraFallsBackAndSaysWhy) {
    record("", std::string(kAllocate) + kLaunchAll +
                   "um=launch-graph um=attach:a:host um=attach:a:stream um=free:a um=reset");
    EXPECT_EQ(fact("um_mode"), "fallback");
    EXPECT_THAT(fact("um_reason"),
                testing::AllOf(HasSubstr("no concurrent managed access"), HasSubstr("(28)")));
    EXPECT_EQ(query("SELECT concurrent_managed_access FROM gpus"), "0");
    EXPECT_EQ(
        events("kind IN ('allocation', 'attach', 'opaque_launch')"),
        "allocation|managed|8\nattach|global|8\nallocation|managed|5\nattach|global|5\nallocation|mapped|3\n"
        "allocation|registered|2\nallocation|mapped|6\nopaque_launch||0\nattach|host|8\nattach|stream|8");
    EXPECT_EQ(events("kind = 'release'", "amount"),
              "release||2\nrelease||3\nrelease||5\nrelease||6\nrelease||8");
    EXPECT_EQ(query("SELECT stream FROM unified_memory WHERE detail = 'stream'"), "13");
    EXPECT_THAT(query("SELECT site FROM unified_memory WHERE detail = 'managed'"),
                HasSubstr("::allocateManaged("));
    EXPECT_EQ(uses(), kUses);
    EXPECT_EQ(health(), "1|");
}

TEST_F(Memory, AStrippedProgramsCallSiteIsAnOffset) {
    ASSERT_EQ(shell("strip -o bare " + shellWord(doubles("program")) + " && " + capture("record") +
                    "-- ./bare init um=managed:a:1")
                  .status,
              0);
    EXPECT_THAT(query("SELECT site FROM unified_memory WHERE kind = 'allocation'"),
                testing::StartsWith("bare+0x"));
}

TEST_F(Memory, AnOldDriverShowsOnlyArgumentsThatComeInABuffer) {
    cupti = oldCupti();
    variables += " STAND_IN_DRIVER_VERSION=10020";
    record("", std::string(kAllocate) + kLaunchAll);
    EXPECT_EQ(events("kind IN ('use', 'opaque_launch')"), "opaque_launch||0\nopaque_launch||0\nuse||6");
}

TEST_F(Memory, LaunchesAreHeardOnlyWhileThereIsSomethingToMatch) {
    // The stand-in aborts if these launches have a callback.
    variables += " STAND_IN_FAULT=heard-launch";
    record("--cpu off",
           "um=pinned:p:1 launch-named=unheard um=managed:a:1 um=launch:a um=free:a launch-named=unheard");
    EXPECT_EQ(kernelNames(), "unheard,plain,unheard");
    EXPECT_EQ(uses(), "plain|1");
}

TEST_F(Memory, WhatIsAllocatedDuringAPauseIsAnnouncedAfterIt) {
    record("--profiler-range",
           "um=managed:gone:1 um=free:gone um=managed:a:8 um=attach:a:host um=launch:a profiler-start "
           "um=launch:a "
           "profiler-stop um=launch:a um=free:a");
    EXPECT_EQ(events("1", "start_ns, kind DESC"),
              "earlier_allocation|managed|8\nattach|host|8\nuse||8\nrelease||8");
    EXPECT_THAT(query("SELECT site FROM unified_memory"), HasSubstr("allocateManaged"));
}

TEST_F(Memory, KeepingTheLastStretchKeepsOlderAllocations) {
    record("--keep-last 200ms",
           "um=managed:gone:1 um=free:gone um=managed:a:8 um=attach:a:host sleep=500 um=launch:a");
    EXPECT_EQ(events("kind NOT IN ('use', 'fault_count')", "kind DESC"),
              "earlier_allocation|managed|8\nattach|host|8");
}

TEST_F(Memory, TheOptionAndCuptisAnswerChooseTheMode) {
    const auto modeWith = [this](const std::string& options) {
        const std::string said = record("--force " + options, "um=managed:a:1 um=launch:a").err;
        return fact("um_mode") + " " +
               query("SELECT count(*) FROM unified_memory WHERE kind IN ('allocation', 'use')") +
               (said.find("Use --um fallback") != std::string::npos ? " refused" : "");
    };
    EXPECT_EQ(modeWith("--um native"), "off 0 refused");
    EXPECT_EQ(modeWith("--light"), "off 0");
    EXPECT_EQ(modeWith("--light --um auto"), "fallback 2");
    variables = "";
    EXPECT_EQ(modeWith("--um off"), "off 0");
    EXPECT_EQ(fact("um_faults"), "none");
    EXPECT_EQ(modeWith("--um fallback"), "fallback 2");
    variables = "STAND_IN_COUNTER_ERROR=14";
    EXPECT_EQ(modeWith(""), "fallback 2");
    EXPECT_THAT(fact("um_reason"), HasSubstr("(14)"));
    variables = "STAND_IN_COUNTER_ENABLE_ERROR=27";
    EXPECT_EQ(modeWith(""), "fallback 2");
    EXPECT_NE(fact("um_faults"), "none");
    // Without managed memory, `auto` does not start the counters.
    record("--force", "um=mapped:m:1 um=launch:m");
    EXPECT_EQ(fact("um_mode"), "native");
    EXPECT_EQ(shell("slicescope record --um sometimes -- true").status, 2);
}

TEST_F(Memory, NativeCountersArriveFromEitherCupti) {
    variables = "";
    for (const std::string& library : {oldCupti(), newCupti()}) {
        cupti = library;
        record("--force",
               "um=managed:a:8 um=prefer:a:gpu um=write:a:1:3 um=launch:a um=prefetch:a:host "
               "um=prefetch:a:gpu um=free:a");
        EXPECT_EQ(fact("um_mode") + " " + fact("um_faults") + " " + fact("um_reason"), "native none ");
        EXPECT_EQ(
            query("SELECT kind, detail, iif(amount < 10, amount, " + inPages("amount") +
                  "), duration_ns, gpu, " + inPages("address - min(address) OVER ()") +
                  " FROM unified_memory ORDER BY 1, 5"),
            "advice|set_preferred_location|1|0|0|0\nallocation|managed|8|0|0|0\nattach|global|8|0|0|0\n"
            "cpu_fault||1|0||1\ngpu_fault_group|write|2|3000|0|0\nmigration_to_device|speculation|3|2000|0|"
            "0\n"
            "migration_to_host|coherence|3|1000|0|1\nprefetch||2|0||0\nprefetch||2|0|0|0\nrelease||8|0|0|0\n"
            "remote_map|thrashing|3|0|0|0\nthrashing||3|0||0\nthrottling||3|500|0|0");
        EXPECT_THAT(
            reported("migrations", {"kind", "count", "bytes", "total_ns"}),
            testing::AllOf(HasSubstr("host_to_device 1 3 2000\n"), HasSubstr("device_to_host 1 3 1000\n")));
        EXPECT_EQ(health() + query("SELECT concurrent_managed_access FROM gpus"), "1|1");
    }
}

TEST_F(Memory, NativeCountersSurviveAttachAndDetach) {
    variables = "";
    Child target = spawn(
        "slicescope run -- program init um=managed:a:8 touch=ready "
        "loop=um=write:a:0:2,um=launch:a,sync,sleep=1");
    ASSERT_TRUE(eventually([this] { return std::filesystem::exists(folder / "ready"); }));
    for (int cycle = 0; cycle < 2; ++cycle) {
        EXPECT_EQ(
            shell(capture("attach") + "--force --duration 100ms " + std::to_string(target.pid())).status, 0);
        EXPECT_EQ(fact("um_mode") + " " + fact("detach"), "native full");
        EXPECT_EQ(events("kind = 'earlier_allocation'"), "earlier_allocation|managed|8");
        EXPECT_THAT(events("kind = 'migration_to_device'"), HasSubstr("speculation|2"));
    }
    writeFile(folder / "stop", "");
    EXPECT_EQ(target.wait(), 0);
}

TEST_F(SampledMemory, AKnownPatternGivesItsPages) {
    // A forked child's faults are not the program's.
    Child recorder = spawn(capture("record") + "-- program init" + kAllocate + "await=stop" + kPingPong +
                           "fork=um=write:a:5:1 um=free:a");
    finish(recorder);
    EXPECT_EQ(faultedPages(), kFaultedPages);
    EXPECT_EQ(handOvers(), kHandOvers);
    EXPECT_EQ(
        query("SELECT count(DISTINCT tid), sum(tid = pid) FROM unified_memory WHERE kind = 'sampled_fault'"),
        "2|5");
    EXPECT_EQ(fact("um_faults") + " " + health(), "sampled 1|");
}

TEST_F(SampledMemory, SamplesThatFindNoRoomAreCounted) {
    std::string flood;
    for (int round = 0; round < 40; ++round) {
        flood += " um=write:a:0:1024 um=launch:a";
    }
    // The kernel tells of a loss with its next sample, on the same CPU.
    Child recorder = spawn(capture("record") + "-- taskset -c " + std::to_string(sched_getcpu()) +
                           " program init um=managed:a:1024 await=go" + flood +
                           " touch=done loop=um=write:a:0:1,um=launch:a,sleep=5");
    ASSERT_TRUE(eventually([this] { return fact("um_faults") == "sampled"; }));
    kill(recorder.pid(), SIGSTOP);
    writeFile(folder / "go", "");
    EXPECT_TRUE(eventually([this] { return std::filesystem::exists(folder / "done"); }));
    kill(recorder.pid(), SIGCONT);
    EXPECT_TRUE(eventually([this] { return health() == "0|lost_faults"; }));
    writeFile(folder / "stop", "");
    EXPECT_EQ(recorder.wait(), 0);
    EXPECT_EQ(query("SELECT count(*) + (SELECT count FROM problems) >= 40 * 1024 FROM unified_memory "
                    "WHERE kind = 'sampled_fault'"),
              "1");
}

TEST_F(SampledMemory, ADormantAgentFindsEarlierAllocations) { attachTo("slicescope run -- "); }

TEST_F(Memory, ADormantAgentThatTracksKnowsSitesAndAttachmentsAtEachAttach) {
    Child target =
        spawn("slicescope run --track-memory" + cuptiOption() +
              "-- program init um=managed:a:8 um=managed:b:3 um=managed:c:2 um=attach:a:stream um=free:c "
              "touch=ready loop=um=launch:a,sync,sleep=1");
    ASSERT_TRUE(eventually([this] { return std::filesystem::exists(folder / "ready"); }));
    for (int cycle = 0; cycle < 2; ++cycle) {
        EXPECT_EQ(
            shell(capture("attach") + "--force --duration 100ms " + std::to_string(target.pid())).status, 0);
        EXPECT_EQ(
            events("kind IN ('earlier_allocation', 'attach', 'release')", "amount, kind DESC"),
            "earlier_allocation|managed|3\nattach|global|3\nearlier_allocation|managed|8\nattach|stream|8");
        EXPECT_EQ(query("SELECT count(*) FROM unified_memory WHERE site LIKE '%allocateManaged%'"), "2");
        EXPECT_EQ(query("SELECT stream FROM unified_memory WHERE detail = 'stream'"), "13");
        EXPECT_EQ(fact("detach"), "full");
    }
    writeFile(folder / "stop", "");
    EXPECT_EQ(target.wait(), 0);
}

TEST_F(SampledMemory, AColdAttachFindsEarlierAllocations) {
    if (isPtraceForbidden()) {
        GTEST_SKIP() << "this machine forbids ptrace";
    }
    attachTo("");
}

TEST_F(Memory, FaultsAreCountedWhereSamplingIsDenied) {
    Child recorder = spawn("without_perf " + capture("record") +
                           "-- program init um=managed:a:500 await=go um=write:a:0:500 "
                           "um=launch:a um=write:a:0:500 touch=done await=end");
    ASSERT_TRUE(eventually([this] { return fact("um_faults") == "counted"; }));
    writeFile(folder / "go", "");
    EXPECT_TRUE(eventually([this] {
        return query(
                   "SELECT sum(amount) BETWEEN 1000 AND 1200 FROM unified_memory WHERE kind = 'fault_count' "
                   "AND tid = pid") == "1";
    }));
    writeFile(folder / "end", "");
    EXPECT_THAT(recorder.readLine(), HasSubstr("perf_event_open failed"));
    EXPECT_EQ(recorder.wait(), 0);
    EXPECT_EQ(events("kind IN ('use', 'sampled_fault')"), "use||500");
    EXPECT_EQ(health(), "1|");
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
