// Device memory and the captures of graphs, from the stand-ins to the report.

#include <gmock/gmock.h>

#include "tests/collector/attach/child.h"
#include "tests/collector/recorder/tracing.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

class Reported : public Tracing {
protected:
    void record(const std::string& options, const std::string& steps) const {
        const Outcome outcome = shell("slicescope record -o trace.sscope" + cuptiOption() + options +
                                      " -- program init " + steps);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
    }
    std::string ask(const std::string& sql) const {
        const std::string out = shell("slicescope query --format csv trace.sscope " + shellWord(sql)).out;
        return out.substr(out.find('\n') + 1);
    }
    std::string changes() const {
        return query(
            "SELECT group_concat(kind || ' ' || type || ' ' || (bytes >> 20), ', ') FROM (SELECT * FROM "
            "device_memory ORDER BY time_ns)");
    }
};

TEST_F(Reported, AGraphsKernelsBelongToTheRangesOfTheirCapture) {
    record("--tracer cupti",
           "push=conv capture-node=1 capture-node=2 pop push=relu capture-node=3 pop "
           "push=build instantiate=3 pop push=replay graph=3 graph=3 pop sync");
    EXPECT_EQ(ask("SELECT name, kernels FROM report_ranges ORDER BY name"),
              "\"build\",0\n\"conv\",4\n\"relu\",2\n\"replay\",6\n");
}

class DeviceMemoryOf : public Reported, public testing::WithParamInterface<std::string> {
protected:
    DeviceMemoryOf() { cupti = GetParam() == "cupti" ? cupti : ""; }

    const std::string tracer = "--tracer " + GetParam();
};

INSTANTIATE_TEST_SUITE_P(Tracers, DeviceMemoryOf, testing::Values("cupti", "hooks"), withoutDashes);

TEST_P(DeviceMemoryOf, ARecordingHasEachKindOfAllocationWithItsSite) {
    record(tracer,
           "push=load um=device:a:3 pop um=pooled:p:5 um=map:m:2 um=array:7 um=free-pooled:p um=unmap:m:4 "
           "um=device:b:1 um=free:a um=reset um=device:c:6 um=launch-graph");
    EXPECT_EQ(query("SELECT group_concat(bytes >> 20) FROM device_memory_events WHERE kind = 1"),
              "3,5,2,2,7,1,6");
    EXPECT_EQ(query("SELECT group_concat(bytes >> 20) FROM device_memory_events WHERE kind = 4"), "32,0")
        << changes();
    EXPECT_EQ(ask("SELECT peak_bytes >> 20, peak_used_bytes >> 20, live_bytes >> 20 FROM "
                  "report_device_memory_peaks"),
              "46,19,6\n");
    EXPECT_EQ(ask("SELECT site, library, peak_bytes >> 20 FROM report_device_memory WHERE range = 'load'"),
              "\"allocateOnDevice\",\"program\",3\n");
}

TEST_F(Reported, WhatWasAllocatedBeforeTheRecordingIsThereFromItsStart) {
    record("--profiler-range",
           "um=device:gone:9 um=device:a:3 um=free:gone profiler-start um=launch-graph um=free:a "
           "um=launch-graph");
    EXPECT_EQ(changes(), "earlier_allocation plain 3, release plain 3");
    EXPECT_EQ(ask("SELECT site, peak_bytes >> 20 FROM report_device_memory"), "\"allocateOnDevice\",3\n");
}

TEST_P(DeviceMemoryOf, AnAttachStartsFromWhatTheDriverReports) {
    if (isPtraceForbidden()) {
        GTEST_SKIP() << "Yama forbids ptrace";
    }
    const auto spawn = [&](const std::string& command) {
        return Child({"/bin/sh", "-c", preamble() + "exec " + command + " 2>&1"});
    };
    Child target = spawn(
        "program init um=device:a:3 um=device:b:4 um=map:m:8 touch=ready loop=um=launch-graph,sleep=5 "
        "um=free:a um=launch-graph");
    ASSERT_TRUE(eventually([this] { return std::filesystem::exists(folder / "ready"); }));
    Child recorder = spawn("slicescope attach -o trace.sscope" + cuptiOption() + tracer + " " +
                           std::to_string(target.pid()));
    EXPECT_THAT(recorder.readLine(), testing::HasSubstr("recording"));
    writeFile(folder / "stop", "");
    EXPECT_EQ(recorder.wait(), 0);
    EXPECT_EQ(target.wait(), 0);
    EXPECT_EQ(ask("SELECT site, peak_bytes >> 20, live_bytes >> 20 FROM report_device_memory"),
              "\"(before the recording)\",23,20\n")
        << changes();
}

TEST_P(DeviceMemoryOf, ALightRecordingHasNone) {
    record(tracer + " --light", "um=device:a:3 cuda=launch:work:1000 cuda=sync");
    EXPECT_EQ(changes(), "");
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
