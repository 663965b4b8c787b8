// Records each scene of the workload `stalls` on a real GPU, from its start and by attaching.

#include <rapidjson/document.h>

#include "tests/collector/attach/child.h"
#include "tests/gpu/on_gpu.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

struct StallScene {
    std::string name;
    /// The only finding, if any. A pipeline on several queues may still have a small `queue_blocking`.
    std::string finding;
    /// The scene with that finding remedied, if its frame time is to be foreseen.
    std::string cure;
    /// It takes some dozens of frames to tell a clock from a fixed sleep.
    bool isPaced = false;
};

void PrintTo(const StallScene& scene, std::ostream* out) { *out << scene.name; }

class GpuStalls : public OnGpu, public testing::WithParamInterface<StallScene> {
protected:
    void assertCaptures(const std::string& verb, const std::string& arguments) {
        const Outcome outcome = capture(verb, arguments);
        ASSERT_EQ(outcome.status, 0) << outcome.err;
    }

    rapidjson::Document table(const std::string& name) const {
        rapidjson::Document document;
        document.Parse(runShell(slicescope + " report --format json --table " + name + " " + shellWord(trace))
                           .out.c_str());
        return document;
    }

    void expectTheFinding() const {
        const StallScene& scene = GetParam();
        const rapidjson::Document findings = table("findings");
        if (tracer == "hooks" && scene.finding == "queue_blocking") {
            EXPECT_EQ(query("SELECT count(*) FROM problems WHERE kind = 'shared_queues'"), "1");
            EXPECT_EQ(findings.Size(), 0U);
            return;
        }
        std::string ids;
        for (const auto& finding : findings.GetArray()) {
            const std::string id = finding["id"].GetString();
            const bool isSlight =
                finding["fixed_frame_ns"].GetDouble() > 0.85 * finding["frame_ns"].GetDouble();
            ids += id == "queue_blocking" && isSlight && (scene.name == "depth" || scene.name == "breadth")
                       ? ""
                       : id;
        }
        EXPECT_EQ(ids, scene.finding);
        // Neither a capture nor the edges of an attach are lost records.
        EXPECT_THAT(runShell(slicescope + " report --format json " + shellWord(trace)).out,
                    testing::Not(testing::HasSubstr("missing_gpu_records")));
    }

    void attachToScene(const std::string& option) {
        Child target({stalls, GetParam().name, "--frames", "0", option, "1"});
        ASSERT_THAT(target.readLine(), testing::HasSubstr("ready"));
        const std::string duration = GetParam().isPaced ? "--duration 2s " : "--duration 500ms ";
        ASSERT_NO_FATAL_FAILURE(assertCaptures("attach", duration + std::to_string(target.pid())));
        EXPECT_EQ(target.finish(), 0);
    }

    const std::string stalls = workload("stalls");
};

TEST_P(GpuStalls, ARecordingFindsTheCauseAndForeseesTheCure) {
    ASSERT_NO_FATAL_FAILURE(assertCaptures("record", "-- " + shellWord(stalls) + " " + GetParam().name +
                                                         (GetParam().isPaced ? " --frames 60" : "")));
    expectTheFinding();
    if (!GetParam().cure.empty() && !HasFailure()) {
        const double foreseen = table("findings")[0]["fixed_frame_ns"].GetDouble();
        const std::string told = runShell(shellWord(stalls) + " " + GetParam().cure).out;
        const double cured = std::stod(told.substr(told.rfind(' ')));
        std::cout << GetParam().name << ": foreseen " << foreseen << " ns, cured " << cured << " ns\n";
        EXPECT_NEAR(foreseen / cured, 1, 0.2);
    }
}

TEST_P(GpuStalls, HooksFindTheSameOrSayWhatTheyCannotTell) {
    tracer = "hooks";
    ASSERT_NO_FATAL_FAILURE(attachToScene(""));
    expectTheFinding();
}

TEST_P(GpuStalls, AnAttachFindsTheSameWithoutNvtx) {
    ASSERT_NO_FATAL_FAILURE(attachToScene("--no-nvtx"));
    expectTheFinding();
}

INSTANTIATE_TEST_SUITE_P(Scenes, GpuStalls,
                         testing::ValuesIn(std::vector<StallScene>{
                             {"sync-spin"},
                             {"sync-yield"},
                             {"sync-blocking", "sync_wakeup", "sync-spin"},
                             {"poll-sleep", "host_late", "sync-spin"},
                             {"host-work", "host_late", "sync-spin"},
                             {"tiny", "launch_bound"},
                             {"graph"},
                             {"depth"},
                             {"breadth"},
                             {"depth-one-queue", "queue_blocking", "depth"},
                             {"breadth-one-queue", "queue_blocking", "breadth"},
                             {"null-stream", "default_stream", "depth"},
                             {"malloc-free", "implicit_sync", "depth"},
                             {"pageable", "pageable_copy", "depth"},
                             {"events"},
                             {"full-sms"},
                             {.name = "camera", .isPaced = true},
                         }));

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
