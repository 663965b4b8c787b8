#include "app/cli/remote/fetched_files.h"

#include <fmt/format.h>
#include <unistd.h>

#include "analysis/io/export/output.h"
#include "analysis/table/format.h"
#include "collector/store/store_reader.h"

namespace slicescope {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

namespace {

fs::file_time_type writtenAt(const fs::path& file) {
    std::error_code absent;
    return fs::last_write_time(file, absent);
}

}  // namespace

FetchedFiles::FetchedFiles(OutputArguments output) : output_(std::move(output)) {
    if (!output_.file.empty()) {
        output_.file = Output({output_.file, output_.force}).file();
        olderWrittenAt_ = writtenAt(output_.file);
    }
}

void FetchedFiles::nameUnlessNamed(const std::string& name) {
    if (output_.file.empty()) {
        // It comes from the board, which must not be able to plant a file that something here would run.
        const bool isResult = name.ends_with(".sscope") || name.ends_with(".tar.gz");
        output_ = {.file = fs::path(isResult ? name : name + ".sscope").filename(), .hasDefaultName = true};
    }
}

std::string FetchedFiles::save(const remote::IncomingFile& file, const ShowTransfer& show, bool isRecording) {
    const auto source = [&](const WriteBytes& write) {
        std::int64_t bytes = 0;
        Clock::time_point nextShowing;
        file.read([&](std::string_view piece) {
            if (Clock::now() >= nextShowing) {
                nextShowing = Clock::now() + 200ms;
                show(bytes);
            }
            write(piece);
            bytes += std::ssize(piece);
        });
        show(bytes);
    };
    if (file.isLog) {
        Output({latest_ + "-wal"}).stream(source);
        return latest_ + "-wal";
    }
    const bool isFirst = latest_.empty();
    const bool isForced = isFirst && output_.force && writtenAt(output_.file) == olderWrittenAt_;
    const MayReplace isWorthIt = [&](const fs::path& fetched) {
        return !isRecording || mayHoldWork(fetched);
    };
    latest_ = saveUnderFreeName(output_.file, source, isForced ? isWorthIt : nullptr);
    if (isFirst && !output_.hasDefaultName && latest_ != output_.file) {
        lostName_ = output_.file;
    }
    // SQLite would apply an older trace's log to this one.
    for (const char* suffix : {"-wal", "-shm"}) {
        std::error_code absent;
        fs::remove(latest_ + suffix, absent);
    }
    return latest_;
}

void TransferLine::operator()(std::int64_t bytes) const {
    if (Clock::now() > start_ + 1s && isatty(STDERR_FILENO) != 0) {
        const std::string line = "slicescope: fetched " + formatBytes(bytes) + " of " + formatBytes(total_);
        fmt::print(stderr, "\r\x1b[K{}", bytes < total_ ? line : "");
    }
}

}  // namespace slicescope
