#include "collector/recorder/capture_session.h"

#include <algorithm>
#include <utility>

#include "collector/base/monotonic_clock.h"

namespace slicescope {

using namespace std::chrono_literals;

CaptureSession::CaptureSession(CaptureOptions options, std::optional<FileOutput> file,
                               std::optional<LiveOutput> live)
    : options_(std::move(options)), file_(std::move(file)), live_(std::move(live)) {
    if (file_) {
        writer_ = openFile();
        sink_ = writer_.get();
    }
    if (file_ && file_->keepLast) {
        sink_ = &kept_.emplace(*file_->keepLast, file_->mostBytes);
        sink_->catalog().setFact(facts::kKeepLast, *file_->keepLast);
        options_.onSaveSignal = [this] { saveInBackground(); };
    }
    startedAt_ = Clock::now();
    if (live_) {
        EventSink& shown =
            shown_.emplace(live_->stretch, live_->mostBytes, RecentEvents::EndsWith::NewestEvent);
        sink_ = file_ ? &tee_.emplace(*sink_, shown) : &shown;
        nextShow_ = startedAt_ + live_->firstAfter;
        options_.onProgress = [this,
                               goesOn = options_.onProgress](const std::vector<LiveProcess>& processes) {
            return (!goesOn || goesOn(processes)) && showInBackground(processes);
        };
    }
}

std::unique_ptr<StoreWriter> CaptureSession::openFile() {
    using enum StoreWriter::WhenFull;
    path_ = file_->name();
    auto writer =
        std::make_unique<StoreWriter>(path_, savedFiles_ == 0 ? file_->existing : ExistingFile::Avoid,
                                      file_->keepLast ? KeepNothing : KeepWhatFits, WhenTaken::StepAside);
    writer->askBeforeEachFlush(file_->whyNoMoreSpace);
    return writer;
}

SavedStretch CaptureSession::saveKept(RecentStretch stretch) {
    const Nanos newest = stretch.newest;
    // The first was opened at the start, to refuse a bad name at once.
    const SavedStretch saved = saveStretch(std::move(stretch), {newest, newest},
                                           {[this] { return writer_ ? std::move(writer_) : openFile(); }});
    ++savedFiles_;
    if (saved.isShortened) {
        options_.warn("the disk is nearly full, so " + saved.path.string() +
                      " has only the newest events. Free some space, or choose another disk with -o.");
    }
    return saved;
}

/// The recording goes on meanwhile, and outlives a failure.
void CaptureSession::saveInBackground() {
    RecentStretch stretch = kept_->snapshot();
    if (stretch.batches.empty()) {
        options_.warn("there is nothing to save yet.");
        return;
    }
    auto save = [this, earlier = std::move(saving_), stretch = std::move(stretch)]() mutable {
        if (earlier.valid()) {
            earlier.get();
        }
        try {
            file_->onSaved(saveKept(std::exchange(stretch, {})).path);
        } catch (const std::exception& error) {
            options_.warn(error.what());
        }
    };
    saving_ = std::async(std::launch::async, std::move(save));
}

bool CaptureSession::showInBackground(const std::vector<LiveProcess>& processes) {
    try {
        if (showing_.valid() && showing_.wait_for(0s) == std::future_status::ready && !showing_.get()) {
            return false;
        }
    } catch (const std::exception&) {
        // A view that fails must not cost the trace.
        if (!file_) {
            throw;
        }
    }
    if (Clock::now() >= nextShow_ && !showing_.valid()) {
        // After a slow one, the next does not follow at once to catch up.
        nextShow_ = std::max(nextShow_ + 1s, Clock::now() + 500ms);
        showing_ = std::async(std::launch::async, live_->show,
                              LiveSnapshot{shown_->snapshot(), processes, monotonicNow(), totals()});
    }
    return true;
}

void CaptureSession::finishLive() {
    if (showing_.valid()) {
        showing_.get();
    }
    live_->show({shown_->snapshot(), {}, monotonicNow(), totals(), true});
}

CaptureTotals CaptureSession::totals() {
    CaptureTotals totals{std::chrono::nanoseconds(Clock::now() - startedAt_).count(),
                         tee_ ? tee_->count() : 0};
    for (const Problem& problem : sink_->catalog().problems()) {
        totals.dropped += problem.kind == "dropped_records" ? problem.count : 0;
    }
    return totals;
}

std::optional<std::string> CaptureSession::finishFile(const CaptureOutcome& outcome) {
    if (saving_.valid()) {
        saving_.get();
    }
    if (!outcome.storageFailure.empty()) {
        return outcome.storageFailure;
    }
    if (!outcome.whyEmpty.empty()) {
        writer_.reset();
        return "nothing was recorded: " + outcome.whyEmpty;
    }
    SavedStretch saved;
    if (kept_) {
        saved = saveKept(kept_->snapshot());
    } else {
        writer_->finish();
        saved = {writer_->path(), writer_->hasWork()};
    }
    // Not sooner: a slow reader must not hold up the file.
    if (showing_.valid()) {
        showing_.wait();
    }
    const std::string wanted = std::exchange(path_, saved.path);
    if (path_ == wanted || savedFiles_ > 1 || file_->existing == ExistingFile::Avoid) {
        return std::nullopt;
    }
    return (saved.hasWork ? "another program wrote " + wanted + " meanwhile"
                          : "the GPU was given no work, so " + wanted + " is left as it is") +
           ". This recording is in " + path_.string() + ".";
}

}  // namespace slicescope
