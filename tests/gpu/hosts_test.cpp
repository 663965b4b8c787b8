// PyTorch loops whose hosts keep the GPU waiting, each in a known way.

#include <fcntl.h>
#include <sys/file.h>

#include <future>
#include <thread>

#include "collector/base/open_file.h"
#include "tests/gpu/on_gpu.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

/// A scene, and what its report must say.
using Cause = std::pair<std::string, std::vector<std::string>>;

class GpuHosts : public OnGpu {
protected:
    /// It touches NAME.on once the recorder is there.
    Outcome captureScene(const std::string& verb, const std::string& scene) const {
        const std::string name = verb + "-" + scene;
        const std::string program =
            "python3 " + shellWord(workload("hosts.py")) + " " + scene + " lock >" + name + ".out";
        const std::string recorder = slicescope + " " + verb + " --profiler-range -o " + name + ".sscope ";
        const auto await = [&](const std::string& word, const std::string& file) {
            return "until grep -qs " + word + " " + name + file + " || ! kill -0 $!; do sleep 0.1; done; ";
        };
        return runShell("cd " + shellWord(folder.path()) + " || exit; " +
                        (verb == "record"
                             ? recorder + "-- " + program + " & " + await("ready", ".out")
                             : program + " & " + await("ready", ".out") + recorder + "$! >/dev/null 2>" +
                                   name + ".err & " + await("cudaProfilerStart", ".err")) +
                        "touch " + name + ".on; wait; " + slicescope + " query --format csv " + name +
                        ".sscope \"SELECT 'first: ' || id || ' ' || message FROM (SELECT * FROM "
                        "report_findings LIMIT 1) UNION ALL "
                        "SELECT id || ' ' || message FROM report_findings UNION ALL SELECT 'paced=' || paced "
                        "FROM report_frames UNION ALL "
                        "SELECT 'gap: ' || cause || ' ' || state || ' ' || function FROM (SELECT * FROM "
                        "report_host_gaps LIMIT 1) UNION ALL "
                        "SELECT 'unplaced=' || count(*) FROM kernels k JOIN calls c USING (correlation) "
                        "WHERE stack IS NULL\"");
    }
};

TEST_F(GpuHosts, EachPlantedCauseIsNamedUnderRecordAndAttach) {
    if (runShell("python3 -c 'import torchvision'").status != 0) {
        GTEST_SKIP() << "python3 lacks torchvision";
    }
    const std::vector<Cause> causes{
        {"loader", {"first: host_late", "for load_batch (hosts.py:", "unplaced=0"}},
        {"logged", {"first: host_late", "for log (hosts.py:"}},
        {"gil", {"first: gil_contention", "which runs tracker (hosts.py:"}},
        {"starved", {"first: host_late", "It is starved", "Pictures.__getitem__"}},
        {"camera", {"paced=1", "gap: headroom asleep camera"}},
        {"unpaced", {"paced=0", "gap: host_late running unpaced"}},
        {"pinned", {"cpu_contention", "The process sh "}}};
    OpenFile lock(open((folder / "lock").c_str(), O_CREAT | O_WRONLY | O_CLOEXEC, 0600));
    flock(lock.get(), LOCK_EX);
    std::map<std::string, std::pair<const Cause*, std::future<Outcome>>> runs;
    for (const std::string verb : {"record", "attach"}) {
        for (const Cause& cause : causes) {
            runs[verb + "-" + cause.first] = {&cause, std::async(std::launch::async, [&, verb] {
                                                  return captureScene(verb, cause.first);
                                              })};
        }
    }
    for (const auto& [name, run] : runs) {
        while (!std::filesystem::exists(folder / (name + ".on"))) {
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
        }
    }
    lock = OpenFile();
    for (auto& [name, run] : runs) {
        const Outcome outcome = run.second.get();
        for (const std::string& part : run.first->second) {
            EXPECT_THAT(outcome.out, testing::HasSubstr(part)) << name << ": " << outcome.err;
        }
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
