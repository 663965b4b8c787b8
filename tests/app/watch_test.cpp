#include <arpa/inet.h>

#include "collector/base/open_file.h"
#include "tests/collector/recorder/attaching.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

/// The stand-in camera's mishaps take 400 ms, and the limits lie well beyond what a busy machine does to it.
constexpr const char* kLimits = " --deadline 300ms --stall 350ms --before 1s --after 200ms ";

class Watch : public AttachByPtrace {
protected:
    Watch() { fs::create_symlink(doubles("camera"), folder / camera); }

    std::unique_ptr<Child> startCamera(const std::string& arguments = "") const {
        return spawn("./" + camera + " " + arguments);
    }
    /// Returns once the camera has settled, so that a slow frame is an incident.
    std::unique_ptr<Child> watch(const std::string& options, const std::string& wrapper = "") {
        std::unique_ptr<Child> watcher = spawn(wrapper + "slicescope watch " + camera + kLimits + options);
        if (options.find("--listen") != std::string::npos) {
            url = lineWith(*watcher, "serving ").substr(std::size("slicescope: serving"));
        }
        awaitSettling(*watcher);
        return watcher;
    }
    static void awaitSettling(const Child& watcher) {
        awaitLine(watcher, "has a frame");
        std::this_thread::sleep_for(std::chrono::milliseconds(1200));
    }
    static std::string lineWith(const Child& child, const std::string& part) {
        std::string line;
        while (!(line = child.readLine()).empty() && line.find(part) == std::string::npos) {
        }
        return line;
    }
    static void stop(Child& watcher) {
        kill(watcher.pid(), SIGTERM);
        EXPECT_EQ(watcher.wait(), 0);
    }
    std::vector<std::string> saved(const std::string& extension = ".sscope") const {
        std::vector<std::string> names;
        for (const fs::directory_entry& entry : fs::directory_iterator(folder / "out")) {
            if (entry.path().extension() == extension) {
                names.push_back("out/" + entry.path().filename().string());
            }
        }
        std::ranges::sort(names);
        return names;
    }
    std::string ask(const std::string& file, const std::string& sql) const {
        const std::string text = shell("slicescope query --format csv " + file + " " + shellWord(sql)).out;
        return text.substr(text.find('\n') + 1);
    }
    std::string scrape() const { return shell("curl --silent --fail --noproxy '*' " + url).out; }

    /// No other test's process has this name.
    const std::string camera = "c" + folder.path().filename().string().substr(16);
    std::string url;
};

TEST_F(Watch, SavesEachPlantedFrameOnceWithItsCause_Soak) {
    const auto target = startCamera();
    const auto watcher = watch("--dir out");
    touch("pause");
    EXPECT_THAT(lineWith(*watcher, "saved "),
                AllOf(HasSubstr("-deadline.sscope"), HasSubstr("in lookUpLabels (camera.cpp)")));
    touch("bigger");
    EXPECT_THAT(lineWith(*watcher, "saved "),
                AllOf(HasSubstr("-deadline.sscope"), HasSubstr("for more work")));
    touch("late");
    EXPECT_THAT(lineWith(*watcher, "saved "),
                AllOf(HasSubstr("-stall.sscope"), HasSubstr("in reopenSensor (camera.cpp)")));
    expectEndsWell(*target);
    EXPECT_THAT(lineWith(*watcher, "ended"), EndsWith(" has ended."));
    stop(*watcher);
    ASSERT_EQ(saved().size(), 3U);
    // The file knows its deadline, so it needs no option.
    EXPECT_EQ(ask(saved()[1], "SELECT cause FROM report_slow_frames WHERE late"), "\"more_work\"\n");
    EXPECT_THAT(readFile(folder / saved(".txt").at(0)),
                testing::StartsWith("This stretch was saved because " + camera));
}

TEST_F(Watch, FollowsANameThroughACrashAFailureAndAHang_Soak) {
    auto target = startCamera("nvtx");
    const auto watcher = watch("--dir out");
    touch("crash");
    EXPECT_THAT(lineWith(*watcher, "saved "), AllOf(HasSubstr("-crash.sscope"), HasSubstr("ended abruptly")));
    const std::string firstPid = pidOf(*target);
    target = startCamera("nvtx");
    awaitSettling(*watcher);
    touch("fail");
    EXPECT_THAT(lineWith(*watcher, "saved "), HasSubstr(pidOf(*target) + " exited with status 3"));
    EXPECT_EQ(ask(saved().at(1), "SELECT group_concat(pid) FROM processes"), "\"" + pidOf(*target) + "\"\n");
    EXPECT_THAT(readFile(folder / saved().at(1)), Not(HasSubstr("(" + firstPid + ")")));
    target = startCamera("nvtx");
    awaitSettling(*watcher);
    touch("hang");
    EXPECT_THAT(lineWith(*watcher, "saved "),
                AllOf(HasSubstr("-stall.sscope"), HasSubstr("in reopenSensor")));
    stop(*watcher);
    EXPECT_EQ(saved().size(), 3U);
}

TEST_F(Watch, KilledItHarmsNoTargetAndTheNextDeletesOnlyItsOwnOldestFiles_Soak) {
    const auto target = startCamera();
    auto watcher = watch("--dir out --max-disk 1MB");
    const auto save = [&] {
        kill(watcher->pid(), SIGUSR1);
        const std::string line = lineWith(*watcher, "saved ");
        return line.substr(line.find("out/"), line.find(" because") - line.find("out/"));
    };
    const std::string oldest = save();
    const std::string edited = save();
    EXPECT_THAT(shell("slicescope watch " + camera + " --dir out").err,
                HasSubstr("another watch saves in out"));
    kill(watcher->pid(), SIGKILL);
    watcher->wait();
    writeFile(folder / edited, "the user's now");
    writeFile(folder / "out/watch-20000101-000000-signal.sscope", "a stranger's");
    writeFile(folder / "out/.slicescope-watch/draft.sscope", "half written");
    EXPECT_EQ(ask(oldest, "SELECT count(*) > 50 FROM kernels"), "1\n");

    watcher = watch("--dir out --max-disk 1MB");
    std::vector<std::string> later;
    while (fs::exists(folder / oldest) && later.size() < 5) {
        later.push_back(save());
    }
    stop(*watcher);
    later.insert(later.begin(), {"out/watch-20000101-000000-signal.sscope", edited});
    EXPECT_THAT(saved(), testing::UnorderedElementsAreArray(later));
    expectEndsWell(*target);
}

TEST_F(Watch, HeldUpAndRobbedOfItsFolderItStillSavesWhatHappened_Soak) {
    const auto target = startCamera();
    const auto watcher = watch("--dir out");
    kill(watcher->pid(), SIGSTOP);
    fs::remove_all(folder / "out");
    touch("pause");
    // Longer than it keeps events for.
    std::this_thread::sleep_for(std::chrono::seconds(12));
    kill(watcher->pid(), SIGCONT);
    EXPECT_THAT(lineWith(*watcher, "saved"), HasSubstr("-deadline.sscope because"));
    stop(*watcher);
    EXPECT_EQ(saved().size(), 1U);
}

TEST_F(Watch, WhatDidNotFitIntoMemoryIsALossAndNoStall_Soak) {
    const std::string name = uniqueProgram();
    const auto target = start("./" + name + " init touch=ready loop=launch=600,sleep=20");
    const auto watcher =
        spawn("slicescope watch " + name + " --memory 1MB --stall 350ms --dir out --deadline nobody=1s");
    EXPECT_THAT(lineWith(*watcher, "--deadline"), HasSubstr("names 'nobody', which is no target"));
    awaitLine(*watcher, "Raise --memory");
    std::this_thread::sleep_for(std::chrono::seconds(4));
    stop(*watcher);
    EXPECT_THAT(saved(), ElementsAre());
    expectEndsWell(*target);
}

TEST_F(Watch, AFullDiskEndsNothingAndCostsNoSavedFile_Soak) {
    if (runShell("unshare -m true").status != 0) {
        GTEST_SKIP() << "mounting needs root";
    }
    const auto target = startCamera();
    fs::create_directory(folder / "out");
    const auto watcher = watch("--dir out --metrics-file out/metrics.prom",
                               R"(unshare -m sh -c 'mount -t tmpfs -o size=2m tmpfs out && exec "$@"' sh )");
    const std::string disk = "/proc/" + pidOf(*watcher) + "/cwd/out";
    const auto save = [&] {
        kill(watcher->pid(), SIGUSR1);
        return lineWith(*watcher, "SIGUSR1");
    };
    EXPECT_THAT(save(), HasSubstr("saved out/"));
    const std::string before = shell("cksum " + disk + "/watch-*").out;
    shell("cat /dev/zero >" + disk + "/filler");
    EXPECT_THAT(save(), HasSubstr("could not be saved: the disk is full"));
    EXPECT_EQ(shell("cksum " + disk + "/watch-*").out, before);
    fs::remove(disk + "/filler");
    EXPECT_THAT(save(), HasSubstr("saved out/"));
    stop(*watcher);
    expectEndsWell(*target);
}

TEST_F(Watch, PrometheusReadsItWhileAnotherScraperStalls_Soak) {
    const std::string tools = sourcePath("build/tools/prometheus/usr/bin");
    if (!fs::exists(tools)) {
        GTEST_SKIP() << "./test unpacks Prometheus where there is apt-get";
    }
    const auto target = startCamera("nvtx");
    const auto watcher = watch("--listen 0 --metrics-file metrics.prom");
    ASSERT_THAT(url, testing::StartsWith("http://127.0.0.1:"));
    const std::string port = url.substr(17, url.rfind('/') - 17);
    const OpenFile stalled(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address{
        AF_INET, htons(static_cast<std::uint16_t>(std::stoi(port))), {htonl(INADDR_LOOPBACK)}};
    ASSERT_EQ(connect(stalled.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    ASSERT_EQ(write(stalled.get(), "GET /met", 8), 8);

    writeFile(folder / "prometheus.yml",
              "scrape_configs: [{job_name: robots, scrape_interval: 200ms, static_configs: "
              "[{targets: ['127.0.0.1:" +
                  port + "']}]}]\n");
    const auto prometheus = spawn(shellWord(tools + "/prometheus") +
                                  " --config.file=prometheus.yml "
                                  "--storage.tsdb.path=data --web.listen-address=127.0.0.1:0");
    const std::string listening = lineWith(*prometheus, "Listening on");
    const auto evaluate = [&](const std::string& expression) {
        return shell("NO_PROXY=127.0.0.1 " + shellWord(tools + "/promtool") + " query instant http://" +
                     listening.substr(listening.rfind('=') + 1) + " " + shellWord(expression));
    };
    touch("pause");
    EXPECT_TRUE(eventually([&] {
        return evaluate("slicescope_deadline_misses_total == 1").out.find("frame=\"frame\"") !=
               std::string::npos;
    }));
    EXPECT_THAT(evaluate("histogram_quantile(0.5, slicescope_frame_latency_seconds_bucket) < 0.1").out,
                HasSubstr(camera));

    // A rate has no value until a second scrape has the series.
    EXPECT_TRUE(eventually([&] {
        return evaluate("rate(slicescope_deadline_misses_total[1m])").out.find("=>") != std::string::npos;
    }));

    // Every query of the dashboard is sound, and asks for something that can be served.
    std::istringstream expressions(
        shell(
            "python3 -c " +
            shellWord("import json, sys\nfor panel in json.load(open(sys.argv[1]))['panels']:\n"
                      "    for target in panel['targets']: print(target['expr'].replace('$__rate_interval', "
                      "'1m').replace('$instance', '.*'))") +
            " " + shellWord(sourcePath("packaging/monitoring/grafana-dashboard.json")))
            .out);
    int answered = 0;
    for (std::string expression; std::getline(expressions, expression);) {
        const Outcome outcome = evaluate(expression);
        EXPECT_EQ(outcome.status, 0) << expression << outcome.err;
        answered += outcome.out.find("=>") != std::string::npos ? 1 : 0;
    }
    EXPECT_GE(answered, 6) << "the stand-in has no rival, and no chip to sample";

    writeFile(folder / "scraped", scrape());
    for (const char* file : {"scraped", "metrics.prom"}) {
        const Outcome check = shell(shellWord(tools + "/promtool") + " check metrics <" + file);
        EXPECT_EQ(check.status, 0) << check.err;
        EXPECT_THAT(readFile(folder / file), HasSubstr("slicescope_incidents_total"));
    }
    stop(*watcher);
    expectEndsWell(*target);
}

TEST_F(Watch, ListensOnlyWhenAskedAndEndsWithItsPids) {
    const auto target = startCamera();
    ASSERT_TRUE(eventually([&] {
        return readFile("/proc/" + pidOf(*target) + "/maps").find("libcuda.so") != std::string::npos;
    }));
    const auto watcher = spawn("slicescope watch --dir out --stall 0 " + pidOf(*target));
    awaitLine(*watcher, "It has no deadline.");
    const std::string process = "/proc/" + pidOf(*watcher);
    EXPECT_EQ(
        shell("ls -l " + process + "/fd | grep -oP 'socket:.\\K[0-9]+' | grep -wf - " + process + "/net/tcp*")
            .out,
        "");
    expectEndsWell(*target);
    EXPECT_EQ(watcher->wait(), 0);
    EXPECT_THAT(saved(), ElementsAre());
}

TEST_F(Watch, RefusesWhatItCannotDoBeforeItAttaches) {
    EXPECT_THAT(shell("slicescope watch camera").err, HasSubstr("one of --dir, --listen and --metrics-file"));
    EXPECT_THAT(shell("slicescope watch camera --listen 127.0.0.1").err, HasSubstr("does not end in a port"));
    EXPECT_THAT(shell("slicescope watch camera --listen 70000").err, HasSubstr("does not end in a port"));
    EXPECT_THAT(shell("slicescope watch camera --dir /dev/null/out").err,
                HasSubstr("cannot save in /dev/null/out"));
    EXPECT_THAT(shell("slicescope watch camera --metrics-file no/such.prom").err, HasSubstr("no/such.prom"));
    EXPECT_THAT(shell("slicescope watch camera --dir out --max-disk 5").err, HasSubstr("at least 1MB"));
}

class KeepLast : public Attach {};

TEST_F(KeepLast, AFileHoldsNoNameFromBeforeItsStretch) {
    const Outcome outcome =
        shell("slicescope record -o trace.sscope --keep-last 200ms" + cuptiOption() +
              "-- program init launch=1 launch-new=60000 sleep=1500 launch=1 launch-new=2");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(kernelNames(),
              "scale(float*, int),a_name_that_is_new_each_time_60001,a_name_that_is_new_each_time_60002");
    EXPECT_LT(std::stoi(query("SELECT count(*) FROM strings")), 100);
}

TEST_F(KeepLast, OnAFullDiskItKeepsItsNewestEvents) {
    const Outcome outcome =
        shell("ulimit -S -f 2048; slicescope record -o trace.sscope --keep-last 1min" + cuptiOption() +
              "-- sh -c 'ulimit -S -f unlimited; exec program init steadily=40000 launch-named=newest'");
    EXPECT_THAT(outcome.err, HasSubstr("has only the newest events"));
    EXPECT_THAT(kernelNames(), EndsWith(",newest"));
    EXPECT_GT(std::stoi(kernels()), 5000);
    EXPECT_THAT(health(), HasSubstr("cut_short"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
