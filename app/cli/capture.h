#pragma once

#include <future>
#include <optional>
#include <string>

#include "collector/recorder/capture_options.h"
#include "collector/recorder/recent_events.h"
#include "collector/store/store_writer.h"

// What `record`, `attach` and `top` share.
namespace slicescope {

struct CaptureArguments {
    std::string cupti;
    bool light = false;
    /// Empty for the default.
    std::string memoryMode;
    bool profilerRange = false;
    bool noDrainCheck = false;
    bool noCtxsw = false;
    std::optional<Nanos> samplePeriod;
    std::optional<Nanos> delay;
    std::optional<Nanos> duration;
};

struct OutputArguments {
    std::string file;
    bool force = false;
    std::optional<Nanos> keepLast;
    bool speaksProtocol = false;
};

/// One line on standard error.
void tell(const std::string& line);

CaptureOptions optionsFor(const CaptureArguments& arguments);

/// `spike.sscope`, `spike-2.sscope`, and so on, whichever is free first.
std::string firstFree(const std::filesystem::path& wanted);

/// Says that a file is written. On a board, hands it to the machine that asked instead, and returns false.
bool announce(const std::string& file, const std::string& ending = "");

/// For --protocol. A writer would refuse too, but in terms of flags that the other end's user never sees.
void refuseToReplace(const OutputArguments& output);

/// The name of a trace that was given none.
std::string freeDatedName();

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
