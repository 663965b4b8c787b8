#pragma once

#include <future>
#include <memory>

#include "collector/recorder/capture_options.h"
#include "collector/recorder/recent/recent_events.h"
#include "collector/recorder/recent/save_stretch.h"

namespace slicescope {

/// The trace is written as the recording goes, or with `keepLast` only its latest stretch, when asked.
struct FileOutput {
    std::function<std::filesystem::path()> name;
    /// Holds for the first file. SIGUSR1 can make more, which get numbers.
    ExistingFile existing = ExistingFile::Refuse;
    std::optional<Nanos> keepLast;
    /// On another thread, for each file that SIGUSR1 made.
    std::function<void(const std::filesystem::path&)> onSaved;
    StoreWriter::WhyNoMoreSpace whyNoMoreSpace;
    /// What that stretch may take.
    std::size_t mostBytes = std::numeric_limits<std::size_t>::max();
};

struct CaptureTotals {
    Nanos elapsed = 0;
    /// Counted only where there are both a file and a live view.
    std::int64_t events = 0;
    std::int64_t dropped = 0;
};

/// The last seconds of a recording that goes on, cut loose from it.
struct LiveSnapshot {
    RecentStretch recent;
    std::vector<LiveProcess> processes;
    Nanos takenAt = 0;
    CaptureTotals totals;
    /// The recording is over, so all has arrived.
    bool isLast = false;
};

struct LiveOutput {
    /// How far each snapshot reaches back beyond the one before.
    Nanos stretch = 0;
    std::chrono::seconds firstAfter{};
    /// Once a second, on another thread, so that neither an analysis nor a slow reader keeps the agents
    /// waiting. Returns false to end the recording.
    std::function<bool(const LiveSnapshot&)> show;
    /// What the stretch may take.
    std::size_t mostBytes = 32 << 20;
};

/// Takes one recording to a file, to a live view, or to both.
class CaptureSession {
public:
    /// Needs at least one output. Throws Error at once if the file may not be written.
    CaptureSession(CaptureOptions options, std::optional<FileOutput> file,
                   std::optional<LiveOutput> live = {});
    CaptureSession(const CaptureSession&) = delete;
    CaptureSession& operator=(const CaptureSession&) = delete;

    /// These two are what to record with.
    const CaptureOptions& options() const { return options_; }
    EventSink& sink() { return *sink_; }

    /// Completes the file, or says why there is no whole one. The sink takes nothing more.
    std::optional<std::string> finishFile(const CaptureOutcome& outcome);
    /// Gives the live view the last snapshot, on this thread.
    void finishLive();
    const std::filesystem::path& path() const { return path_; }
    /// With `keepLast`, only before finishFile().
    CaptureTotals totals();

private:
    using Clock = std::chrono::steady_clock;

    std::unique_ptr<StoreWriter> openFile();
    SavedStretch saveKept(RecentStretch stretch);
    void saveInBackground();
    bool showInBackground(const std::vector<LiveProcess>& processes);

    CaptureOptions options_;
    const std::optional<FileOutput> file_;
    const std::optional<LiveOutput> live_;
    std::filesystem::path path_;
    int savedFiles_ = 0;
    std::unique_ptr<StoreWriter> writer_;
    std::optional<RecentEvents> kept_;
    std::optional<RecentEvents> shown_;
    std::optional<Tee> tee_;
    EventSink* sink_ = nullptr;
    Clock::time_point startedAt_;
    Clock::time_point nextShow_;
    /// Last, so that their threads end before what they use.
    std::future<void> saving_;
    std::future<bool> showing_;
};

}  // namespace slicescope
