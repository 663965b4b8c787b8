#pragma once

#include <QThreadPool>
#include <functional>
#include <memory>

#include "analysis/model/names.h"
#include "collector/base/progress.h"

namespace slicescope {

/// Freeing a million rows or events takes longer than a frame.
template <class Large>
void releaseElsewhere(std::shared_ptr<Large> large) {
    QThreadPool::globalInstance()->start([last = std::move(large)]() mutable { last.reset(); });
}

/// Does work off the UI thread, where only the result of the latest request matters.
class LatestJob {
public:
    LatestJob() {
        // One more than the job that counts, so that it need not wait for a stale one.
        pool_.setMaxThreadCount(2);
    }

    LatestJob(const LatestJob&) = delete;
    LatestJob& operator=(const LatestJob&) = delete;
    ~LatestJob() { discard(); }

    /// Of the latest work.
    const Progress& progress() const { return *progress_; }
    bool running() const { return running_; }

    /// Tells the work to stop; what it ends with is still delivered.
    void cancel() { progress_->isCancelled = true; }

    /// Cancels the work and drops its result.
    void discard() {
        cancel();
        pool_.clear();
        ++latest_;
        running_ = false;
    }

    /// Unless it is discarded first, hands the UI thread the work's result, or else one line on why it
    /// failed.
    template <class Work, class Deliver>
    void start(const Work& work, const Deliver& deliver,
               const std::function<void(const std::string&)>& fail) {
        discard();
        running_ = true;
        progress_ = std::make_shared<Progress>();
        pool_.start([this, number = latest_, progress = progress_, work, deliver, fail] {
            const ProgressScope scope(progress.get());
            std::function<void()> outcome;
            try {
                auto result = std::make_shared<decltype(work())>(work());
                outcome = [deliver, result] { deliver(std::move(*result)); };
            } catch (const std::bad_alloc&) {
                outcome = [fail] { fail("Out of memory. Use a machine with more, or a shorter trace."); };
            } catch (const std::exception& error) {
                outcome = [fail, line = printable(error.what())] { fail(line); };
            }
            QMetaObject::invokeMethod(&pool_, [this, number, outcome] {
                if (number == latest_) {
                    running_ = false;
                    outcome();
                }
            });
        });
    }

private:
    std::uint64_t latest_ = 0;
    bool running_ = false;
    std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
    QThreadPool pool_;
};

}  // namespace slicescope
