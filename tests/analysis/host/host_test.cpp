// What is said of the host's part in the GPU's gaps.

#include <protozero/pbf_reader.hpp>
#include <zlib.h>

#include "analysis/features/host/own_code.h"
#include "analysis/io/export/exporters.h"
#include "analysis/io/load/load_trace.h"
#include "analysis/render/html/html_report.h"
#include "collector/events/wait_objects.h"
#include "tests/analysis/host/threaded_program.h"
#include "tests/analysis/ranges/asking.h"
#include "tests/support/files.h"
#include "tests/support/writable_database.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using enum ThreadState;

constexpr const char* kPil = "/venv/lib/python3.10/site-packages/PIL/Image.py";

class Host : public ThreadedProgram {
protected:
    std::string message() const { return column("findings", "message").at(0); }
    double gapTime(const std::string& where) const {
        return std::stod(ask(analysis, "SELECT total(ns) FROM report_host_gaps WHERE " + where));
    }

    void loadAndInfer(const std::string& function = "load_batch") {
        repeat(40, [&](int) {
            stay(Running,
                 stackOf({{"main", "train.py", 7},
                          {function, "train.py", 41},
                          {"<listcomp>", "train.py", 42},
                          {"resize", kPil, 9}}),
                 about(50 * kMs));
            infer();
        });
        finish();
    }

    void launchFrom(int tid, StackId stack) {
        const Nanos start = ++correlation_ * kMs;
        scene.sink().add(Call{start, start + kUs, catalog().threadOf(scene.process(1), tid),
                              catalog().internFunction("cudaLaunchKernel", stack), correlation_});
        scene.sink().add(Kernel{start + 2 * kUs, start + 9 * kUs, catalog().streamOf(scene.context(1), 7),
                                catalog().intern(Launch{catalog().intern("k")}), correlation_});
    }

private:
    std::uint32_t correlation_ = 0;
};

TEST_F(Host, ALateHostIsNamedByItsOwnLineAndTheLibraryThatItWasIn) {
    loadAndInfer();
    EXPECT_THAT(findings(), ElementsAre("host_late"));
    EXPECT_THAT(message(), AllOf(HasSubstr(" step for load_batch (train.py:42), mostly in PIL's resize."),
                                 Not(HasSubstr("If it was"))));
    EXPECT_NEAR(gapTime("1"), static_cast<double>(gap("host_late")), 10);
    EXPECT_EQ(ask(analysis,
                  "SELECT name, self_samples > 0, total_samples > 0 FROM report_functions WHERE name IN "
                  "('main', 'resize')"),
              "resize|1|1\nmain|0|1");
}

// Most of these gaps are far shorter than the time between two samples.
TEST_F(Host, SamplesSplitManyShortGapsAsTheTruthDoes) {
    const std::array<std::pair<ThreadState, StackId>, 5> doings{
        {{Running, stackOf({{"a", "x.py", 1}})},
         {Running, stackOf({{"b", "x.py", 2}})},
         {Asleep, stackOf({{"c", "x.py", 3}}, waits::kTimer)},
         {Gil, stackOf({{"d", "x.py", 4}}, waits::kGil)},
         {Asleep, stackOf({{"e", "x.py", 5}}, waits::kFile)}}};
    constexpr std::array<Nanos, 5> kLengths{kMs, 3 * kMs, 2 * kMs, 4 * kMs, 30 * kMs};
    std::array<Nanos, 5> truth{};
    repeat(2500, [&](int round) {
        for (std::size_t doing = 0; doing < (round % 10 == 0 ? 5U : 4U); ++doing) {
            const Nanos length = about(kLengths.at(doing));
            truth.at(doing) += length;
            stay(doings.at(doing).first, doings.at(doing).second, length);
        }
        program.launch("net", kMs);
        program.synchronize();
    });
    analysis = analyse(scene.finish());
    for (std::size_t doing = 0; doing < truth.size(); ++doing) {
        EXPECT_NEAR(gapTime("line = " + std::to_string(doing + 1)) / static_cast<double>(truth.at(doing)), 1,
                    0.12)
            << doing;
    }
}

TEST_F(Host, TheGilsTimeIsChargedOnceAndToItsHolder) {
    repeat(200, [&](int) {
        stay(Gil, stackOf({{"step", "app.py", 3}}, waits::kGil), 5 * kMs, 2);
        infer();
    });
    addBusyThread(2, stackOf({{"tracker", "app.py", 9}, {"<genexpr>", "app.py", 9}}));
    finish();
    EXPECT_THAT(findings(), ElementsAre("gil_contention"));
    EXPECT_THAT(message(), HasSubstr("Its thread 2, which runs tracker (app.py:9), held it."));
    EXPECT_THAT(column("findings", "advice")[0], HasSubstr("Move tracker to another process"));
    // The samples meet only half of these waits.
    EXPECT_NEAR(static_cast<double>(first("findings", "cost_ns")), 1000e6, 30e6);
}

TEST_F(Host, ARivalForTheCoreIsNamedUnlessItIsTheRecorder) {
    repeat(100, [&](int) {
        stay(Runnable, 0, 4 * kMs, 77, "ffmpeg");
        stay(Runnable, 0, 6 * kMs, 78, "slicescope");
        infer();
    });
    finish();
    EXPECT_THAT(findings(), ElementsAre("cpu_contention"));
    EXPECT_THAT(message(), HasSubstr("The process ffmpeg 77 had the core."));
    EXPECT_NEAR(static_cast<double>(first("findings", "cost_ns")), 400e6, 10e6);
}

TEST_F(Host, ALoopThatWaitsForABusyWorkerIsStarvedHoweverRegular) {
    repeat(40, [&](int frame) {
        stay(Asleep, stackOf({{"main", "app.py", 5}}, waits::kLock),
             (frame + 1) * 30 * kMs + about(kMs) - program.now());
        infer();
    });
    addBusyThread(2, stackOf({{"decode", "app.py", 9}}));
    finish();
    EXPECT_EQ(ask(analysis, "SELECT paced FROM report_frames"), "0");
    EXPECT_THAT(
        message(),
        HasSubstr(
            "It is starved: its worker thread 2 ran for 100% of that time, above all in decode (app.py:9)."));
}

TEST_F(Host, AWorkerThatWaitsForACoreStarvesItsLoopToo) {
    repeat(40, [&](int frame) {
        stay(Asleep, stackOf({{"main", "app.py", 5}}, waits::kLock),
             (frame + 1) * 30 * kMs + about(kMs) - program.now());
        infer();
    });
    const ThreadId worker = catalog().threadOf(scene.process(1), 2);
    for (Nanos time = kMs; time < program.now(); time += 200 * kUs) {
        scene.sink().add(ThreadSpan{time, time + 100 * kUs, worker, 1, 0, 0, 0, Running});
        scene.sink().add(ThreadSpan{time + 100 * kUs, time + 200 * kUs, worker, 1, 0, 0, 0, Runnable});
    }
    finish();
    EXPECT_EQ(ask(analysis, "SELECT paced FROM report_frames"), "0");
    EXPECT_THAT(message(), HasSubstr("thread 2 ran for 50% of that time, and waited for a core for 50%."));
}

TEST_F(Host, OnePollThatSawASleepDoesNotMakeAPreemptedLoopPaced) {
    catalog().setFact(scene.process(1), facts::kThreadStates, StateSource::Polling);
    repeat(40, [&](int frame) {
        if (frame == 20) {
            stay(Asleep, 0, kPeriod);
        }
        // The scheduler's tick gives the core back as regularly as a timer would.
        stay(Runnable, 0, (frame + 1) * 20 * kMs + about(kMs) - program.now(), 77, "ffmpeg");
        infer();
    });
    finish();
    EXPECT_EQ(ask(analysis, "SELECT paced FROM report_frames"), "0");
    EXPECT_THAT(findings(), ElementsAre("cpu_contention"));
}

TEST_F(Host, ASleepIsNoSureFaultWhereTheFramesAreTooFewToShowAClock) {
    repeat(8, [&](int frame) {
        stay(Asleep, stackOf({{"tick", "app.py", 5}}, waits::kTimer),
             (frame + 1) * 100 * kMs - program.now());
        infer();
    });
    finish();
    EXPECT_THAT(message(), AllOf(HasSubstr("whether that sleep keeps to a clock"),
                                 HasSubstr("If it does not, that cost")));
}

TEST_F(Host, ASleepThatKeepsToNoClockIsAFault) {
    repeat(40, [&](int) {
        stay(Asleep, stackOf({{"rest", "app.py", 5}}, waits::kTimer), 100 * kMs + about(4 * kMs));
        infer();
    });
    finish();
    EXPECT_THAT(message(), HasSubstr("slept on a timer. That cost"));
}

TEST_F(Host, AReadOfACameraIsHeadroomThoughItsStartsShowNoClock) {
    repeat(40, [&](int) {
        stay(Asleep, stackOf({{"grab", "app.py", 5}}, "/dev/video0"), about(30 * kMs));
        infer();
    });
    finish();
    EXPECT_THAT(findings(), ElementsAre());
    EXPECT_THAT(report.summary,
                testing::Contains(HasSubstr("while grab (app.py:5) waited for input from /dev/video0.")));
}

TEST_F(Host, AutogradsKernelsLeadToTheLineThatAskedForThem) {
    catalog().editThread(catalog().threadOf(scene.process(1), 2)).name = "pt_autograd_0";
    const StackId engine =
        catalog().intern(Stack{0, catalog().intern(Location{catalog().intern("Engine::thread_main"),
                                                            catalog().intern("libtorch_cpu.so")})});
    for (const int line : {10, 20}) {
        launchFrom(1,
                   stackOf({{"train", "gan.py", line},
                            {"backward", "/usr/lib/python3/dist-packages/torch/autograd/__init__.py", 1}}));
        repeat(line, [&](int) { launchFrom(2, engine); });
    }
    finish();
    EXPECT_EQ(ask(analysis, "SELECT function, line, kernels FROM report_call_sites"),
              "train|20|21\ntrain|10|11");
    EXPECT_EQ(ask(analysis, "SELECT name, count FROM report_calls"), "cudaLaunchKernel|32");
}

TEST_F(Host, WorkThatHasNoStackIsCountedBeneathTheCallSites) {
    const StackId own = stackOf({{"step", "app.py", 3}});
    repeat(5, [&](int launch) { launchFrom(1, launch < 2 ? StackId() : own); });
    finish();
    EXPECT_EQ(ask(analysis, "SELECT function, kernels FROM report_call_sites"), "step|3");
    EXPECT_THAT(report.table("call_sites")->note, HasSubstr("leaves out 2 kernels and copies with no stack"));
}

TEST_F(Host, ACutAndAPageKeepTheStacksAsText) {
    loadAndInfer("<b>;x");
    const TempDir folder;
    saveTrace(Cut(analysis.trace, {kSecond, 2 * kSecond}), Output({folder / "cut.sscope"}));
    EXPECT_EQ(
        ask(analyse(loadTrace(folder / "cut.sscope")), "SELECT function, line FROM report_host_gaps LIMIT 1"),
        "<b>;x|42");
    EXPECT_THAT(htmlOf(analysis, kAllTime, report, "t"),
                AllOf(HasSubstr("GPU idle time caused"), HasSubstr("&lt;b&gt;;x (train.py:41)</span>"),
                      Not(HasSubstr("<b>;x"))));
    std::string folded;
    writeFolded({analysis, kAllTime}, Weight::Idle, [&](std::string_view piece) { folded += piece; });
    EXPECT_THAT(folded, HasSubstr(";main (train.py:7);<b>,x (train.py:41);<listcomp> (train.py:42);resize "));
}

TEST_F(Host, PprofHasTheIdleTimeWithItsLeafFirst) {
    loadAndInfer();
    const TempDir folder;
    writePprof({analysis, kAllTime}, Weight::Idle,
               [&](std::string_view bytes) { writeFile(folder / "p.gz", std::string(bytes)); });
    std::string bytes(1 << 16, 0);
    gzFile file = gzopen((folder / "p.gz").c_str(), "r");
    bytes.resize(gzread(file, bytes.data(), static_cast<unsigned>(bytes.size())));
    gzclose(file);
    std::vector<std::string> strings;
    std::int64_t idle = 0;
    std::vector<std::uint64_t> deepest;
    for (protozero::pbf_reader profile(bytes); profile.next();) {
        if (profile.tag() != 2) {
            profile.tag() == 6 ? void(strings.push_back(profile.get_string())) : profile.skip();
            continue;
        }
        protozero::pbf_reader sample = profile.get_message();
        sample.next(1);
        const auto locations = sample.get_packed_uint64();
        deepest =
            locations.size() > deepest.size() ? std::vector(locations.begin(), locations.end()) : deepest;
        sample.next(2);
        idle += *std::next(sample.get_packed_int64().begin(), 2);
    }
    EXPECT_THAT(strings, AllOf(testing::Contains("load_batch"), testing::Contains("nanoseconds")));
    EXPECT_EQ(strings.at(0), "");
    EXPECT_THAT(deepest, ElementsAre(4, 3, 2, 1));
    EXPECT_NEAR(static_cast<double>(idle) / static_cast<double>(gap("host_late")), 1, 0.01);
}

TEST(OwnCode, IsToldFromFrameworksByItsPlace) {
    using enum host::Ownership;
    Catalog catalog;
    const auto python = [&](const char* file) {
        return host::ownershipOf(catalog,
                                 {catalog.intern("f"), 0, catalog.intern(file), 1, Location::Kind::Python});
    };
    const auto native = [&](const char* function, const char* module, const char* file = "") {
        return host::ownershipOf(catalog,
                                 {catalog.intern(function), catalog.intern(module), catalog.intern(file)});
    };
    EXPECT_THAT((std::vector{python("/home/a/torch/train.py"), python("/opt/ros/ws/bin/node.py"),
                             native("main", "/usr/local/bin/robot"),
                             native("cudaInfer", "/home/a/libnet.so", "/home/a/net.cu")}),
                testing::Each(Own));
    EXPECT_THAT((std::vector{python("/usr/local/bin/yolo"),
                             python("/v/lib/python3.8/site-packages/ultralytics/engine.py")}),
                testing::Each(Package));
    EXPECT_THAT((std::vector{python(kPil), python("/usr/lib/python3.6/json/encoder.py"),
                             python("<frozen importlib._bootstrap>"), python("/tmp/torchinductor_a/x.py"),
                             native("std::sort", "robot"), native("cudaLaunchKernel", "robot"),
                             native("get", "robot", "/usr/include/c++/11/future"),
                             native("cv::resize", "/usr/local/lib/libopencv_imgproc.so.4"),
                             native("gst_pad_push", "/usr/lib/aarch64-linux-gnu/libgstreamer-1.0.so.0")}),
                testing::Each(Framework));
}

TEST(NsysThreads, SchedulingSamplesAndOsCallsExplainAGap) {
    const TempDir folder;
    // Thread 5 of process 5 is 83886085.
    writableDatabase(folder / "x.sqlite").execute(R"(
        CREATE TABLE StringIds (id, value);
        INSERT INTO StringIds VALUES (1, 'k'), (2, 'cudaLaunchKernel_v7000'), (3, 'nanosleep'), (4, 'main'), (5, 'app'),
            (6, 'void rest<int>(int)'), (7, '0x7f00'), (8, 'libcupti.so.12'), (9, 'libz.so');
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, globalPid, deviceId, contextId, streamId, correlationId, demangledName);
        INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1010000, 9000000, 83886080, 0, 1, 7, 1, 1), (13010000, 21000000, 83886080, 0, 1, 7, 2, 1);
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, nameId, correlationId, callchainId);
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1000000, 1005000, 83886085, 2, 1, 1), (13000000, 13005000, 83886085, 2, 2, NULL);
        CREATE TABLE CUDA_CALLCHAINS (id, stackDepth, symbol, module, unresolved);
        INSERT INTO CUDA_CALLCHAINS VALUES (1, 0, 7, 8, 1), (1, 1, 4, 5, NULL);
        CREATE TABLE SCHED_EVENTS (start, cpu, isSchedIn, globalTid);
        INSERT INTO SCHED_EVENTS VALUES (500, 0, 1, 83886085), (10000000, 0, 0, 83886085), (13000000, 0, 1, 83886085),
            (30000000, 0, 0, 83886085), (900, 1, 1, 100663302);
        CREATE TABLE OSRT_API (start, end, globalTid, nameId, callchainId);
        INSERT INTO OSRT_API VALUES (9990000, 13000000, 83886085, 3, 1);
        CREATE TABLE OSRT_CALLCHAINS (id, stackDepth, symbol, module);
        INSERT INTO OSRT_CALLCHAINS VALUES (1, 0, 6, 5), (1, 1, 4, 5);
        CREATE TABLE COMPOSITE_EVENTS (id, start, globalTid, cpuCycles);
        INSERT INTO COMPOSITE_EVENTS VALUES (1, 700, 83886085, 1), (2, 25000000, 83886085, 1);
        CREATE TABLE SAMPLING_CALLCHAINS (id, stackDepth, symbol, module, unresolved);
        INSERT INTO SAMPLING_CALLCHAINS VALUES (1, 0, 7, 9, 1), (1, 1, 4, 5, NULL), (2, 0, 4, 5, NULL);)");
    const Analysis analysis = analyse(loadTrace(folder / "x.sqlite"));
    EXPECT_EQ(analysis.trace.span().start, 1000000);
    EXPECT_EQ(ask(analysis, "SELECT state, function, within, ns FROM report_host_gaps"),
              "asleep|rest|a timer|3000000\nrunning|||1000000");
    EXPECT_EQ(ask(analysis, "SELECT running_ns, runnable_ns, asleep_ns FROM report_threads"),
              "26999500||3000000");
    EXPECT_EQ(ask(analysis, "SELECT name, self_samples, total_samples FROM report_functions"),
              "main|1|2\n[libz.so]|1|1");
    EXPECT_EQ(ask(analysis, "SELECT function, calls, kernels FROM report_call_sites"), "main|1|1");
    EXPECT_EQ(ask(analysis, "SELECT * FROM report_unread"), "records of threads in processes without CUDA|1");
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
