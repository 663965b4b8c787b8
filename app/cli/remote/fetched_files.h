#pragma once

#include <chrono>

#include "app/cli/result_file.h"
#include "collector/remote/client.h"

namespace slicescope {

/// Gets the bytes that have come: at the start, a few times a second, and at the end.
using ShowTransfer = std::function<void(std::int64_t)>;

/// Names and writes what comes from a board: the first file as asked, and any later ones with numbers.
class FetchedFiles {
public:
    /// Throws Error at once if the file may not be written.
    explicit FetchedFiles(OutputArguments output);

    /// In the working folder, and never over another file.
    void nameUnlessNamed(const std::string& name);
    /// Writes it whole or not at all, and returns its name. A recording with no work replaces nothing.
    std::string save(const remote::IncomingFile& file, const ShowTransfer& show, bool isRecording);
    /// Empty if none has come.
    const std::string& latest() const { return latest_; }
    /// The name that the user gave, if the first file had to take another.
    const std::optional<std::string>& lostName() const { return lostName_; }

private:
    OutputArguments output_;
    std::string latest_;
    std::optional<std::string> lostName_;
    /// Of the file that --force was meant for. Another recorder may have replaced it since.
    std::filesystem::file_time_type olderWrittenAt_;
};

/// Shows a transfer that takes over a second, if standard error is a terminal.
class TransferLine {
public:
    explicit TransferLine(std::int64_t total) : total_(total) {}

    void operator()(std::int64_t bytes) const;

private:
    std::int64_t total_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace slicescope
