#pragma once

#include <future>

#include "app/cli/result_file.h"
#include "collector/recorder/capture_options.h"
#include "collector/recorder/recent_events.h"
#include "collector/store/store_writer.h"

namespace slicescope {

/// Takes a recording to a file: as it goes, or with --keep-last only its latest stretch, when asked.
class TraceOutput {
public:
    /// Throws Error at once if the file may not be written.
    TraceOutput(OutputArguments arguments, CaptureOptions& options);

    EventSink& sink() { return recent_ ? static_cast<EventSink&>(*recent_) : *writer_; }
    /// Closes the file and prints its summary, or says why there is none. Returns whether all went well.
    bool finish(const CaptureOutcome& outcome);

private:
    /// Gives each stretch after the first a numbered file.
    void openNextFile();
    void saveInBackground(bool isComplete);

    const OutputArguments arguments_;
    std::string file_;
    int files_ = 0;
    std::unique_ptr<StoreWriter> writer_;
    std::optional<RecentEvents> recent_;
    std::future<void> saving_;
};

}  // namespace slicescope
