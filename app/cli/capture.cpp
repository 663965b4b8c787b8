#include "app/cli/capture.h"

#include <fmt/chrono.h>

#include <cstdio>

#include "analysis/model/names.h"
#include "app/cli/report_command.h"
#include "app/save/output.h"
#include "collector/recorder/recording.h"
#include "collector/remote/job.h"

namespace slicescope {
namespace {

namespace fs = std::filesystem;

wire::MemoryMode memoryModeOf(const CaptureArguments& arguments) {
    if (arguments.memoryMode.empty()) {
        return arguments.light ? wire::MemoryMode::Off : wire::MemoryMode::Auto;
    }
    return wire::memoryModeNamed(arguments.memoryMode);
}

}  // namespace

void tell(const std::string& line) { std::fprintf(stderr, "slicescope: %s\n", printable(line).c_str()); }

CaptureOptions optionsFor(const CaptureArguments& arguments) {
    using std::chrono::nanoseconds;
    return {
        .agent = agentBesideExecutable(),
        .cupti = arguments.cupti,
        .isLight = arguments.light,
        .memoryMode = memoryModeOf(arguments),
        .awaitsProfilerStart = arguments.profilerRange,
        .checksDrain = !arguments.noDrainCheck,
        .delay = nanoseconds(arguments.delay.value_or(0)),
        .duration = arguments.duration ? std::optional(nanoseconds(*arguments.duration)) : std::nullopt,
        .chip = {arguments.samplePeriod ? std::optional(nanoseconds(*arguments.samplePeriod)) : std::nullopt,
                 !arguments.noCtxsw},
        .warn = tell};
}

std::string firstFree(const fs::path& wanted) {
    fs::path name = wanted;
    const std::string stem = wanted.filename().string().ends_with(".tar.gz") ? wanted.stem().stem() : wanted.stem();
    const std::string ending = wanted.filename().string().substr(stem.size());
    std::error_code ignored;
    for (int number = 2; fs::exists(name, ignored); ++number) {
        name.replace_filename(fmt::format("{}-{}{}", stem, number, ending));
    }
    return name;
}

bool announce(const std::string& file, const std::string& ending) {
    if (const std::optional<remote::Job>& job = remote::Job::ofThisProcess()) {
        job->handOverDraft();
        return false;
    }
    tell("wrote " + file + ending);
    return true;
}

void refuseToReplace(const OutputArguments& output) {
    if (std::error_code ignored; !output.force && fs::is_regular_file(output.file, ignored)) {
        throw Error(fs::absolute(output.file).string() + " already exists. Choose another name, or allow overwriting.");
    }
}

std::string freeDatedName() {
    return firstFree(fmt::format("slicescope-{:%Y%m%d-%H%M%S}.sscope", fmt::localtime(std::time(nullptr))));
}

TraceOutput::TraceOutput(OutputArguments arguments, CaptureOptions& options)
    : arguments_(std::move(arguments)) {
    openNextFile();
    if (arguments_.keepLast) {
        recent_.emplace(*arguments_.keepLast);
        recent_->catalog().setFact(kNone, "keep_last_ns", std::to_string(*arguments_.keepLast));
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
    if (announce(file_)) { Output().write(summaryOf(file_)); }
    return true;
}

}  // namespace slicescope
