#include "app/cli/capture/trace_output.h"

#include "analysis/io/export/output.h"
#include "app/cli/report_command.h"
#include "app/cli/tell.h"

namespace slicescope {

TraceOutput::TraceOutput(OutputArguments arguments, CaptureOptions& options)
    : arguments_(std::move(arguments)) {
    openNextFile();
    if (arguments_.keepLast) {
        recent_.emplace(*arguments_.keepLast);
        recent_->catalog().setFact(facts::kKeepLast, *arguments_.keepLast);
        options.onSaveSignal = [this](bool isComplete) { saveInBackground(isComplete); };
    }
}

void TraceOutput::openNextFile() {
    const bool isAsNamed = !arguments_.file.empty() && files_ == 0;
    file_ = isAsNamed ? arguments_.file
                      : (arguments_.file.empty() ? freeDatedName() : firstFree(arguments_.file));
    writer_ =
        std::make_unique<StoreWriter>(file_, arguments_.force && isAsNamed ? StoreWriter::Existing::Replace
                                                                           : StoreWriter::Existing::Refuse);
    ++files_;
}

/// The recording goes on meanwhile, and outlives a failure.
void TraceOutput::saveInBackground(bool isComplete) {
    RecentEvents::Snapshot snapshot = recent_->snapshot();
    if (snapshot.batches.empty()) {
        tell("there is nothing to save yet.");
        return;
    }
    snapshot.catalog.setComplete(isComplete);
    saving_ = std::async(std::launch::async,
                         [this, earlier = std::move(saving_), snapshot = std::move(snapshot)]() mutable {
                             if (earlier.valid()) {
                                 earlier.get();
                             }
                             try {
                                 if (!writer_) {
                                     openNextFile();
                                 }
                                 const std::unique_ptr<StoreWriter> writer = std::move(writer_);
                                 std::exchange(snapshot, {}).moveInto(*writer);
                                 writer->finish();
                                 announce(file_, ", and goes on recording.");
                             } catch (const std::exception& error) {
                                 tell(error.what());
                             }
                         });
}

bool TraceOutput::finish(const CaptureOutcome& outcome) {
    if (saving_.valid()) {
        saving_.get();
    }
    if (!outcome.storageFailure.empty()) {
        tell(outcome.storageFailure);
        return false;
    }
    if (!outcome.whyEmpty.empty()) {
        writer_.reset();
        tell("nothing was recorded: " + outcome.whyEmpty);
        return false;
    }
    if (recent_) {
        if (!writer_) {
            openNextFile();
        }
        recent_->snapshot().moveInto(*writer_);
        recent_.reset();
    }
    writer_->finish();
    if (announce(file_)) {
        Output().write(summaryOf(file_));
    }
    return true;
}

}  // namespace slicescope
