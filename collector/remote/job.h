#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "collector/base/open_file.h"
#include "collector/remote/request.h"

namespace slicescope::remote {

/// A request on the board, from its start until its results are fetched. It is a folder, so that it lasts
/// through the end of a link, and of the board's power. Failures throw Error.
class Job {
public:
    explicit Job(std::filesystem::path folder) : folder_(std::move(folder)) {}

    static Job create(const Request& request);
    /// This user's job of that name, or the only one.
    static Job find(const std::string& name);
    /// Set in the `slicescope` that a daemon runs.
    static const std::optional<Job>& ofThisProcess();

    const std::filesystem::path& folder() const { return folder_; }
    std::string name() const { return folder_.filename(); }
    /// Without its variables, and with no argument but the subcommand: those may hold secrets.
    Request request() const;
    /// What makes ofThisProcess() this job.
    std::string variable() const;

    /// Packets, which the daemon appends.
    std::filesystem::path log() const { return folder_ / "log"; }
    /// A FIFO of packets, which the daemon holds open while the command runs.
    std::filesystem::path orders() const { return folder_ / "orders"; }
    /// For writing. Not open if the command has ended.
    OpenFile openOrders() const;

    /// It exists while the disk is nearly full and no link is there to tell anyone.
    std::filesystem::path haltSign() const { return folder_ / "halt"; }

    /// Where the command is to write.
    std::filesystem::path draft() const { return folder_ / "draft"; }
    /// The last seconds of a recording, for a live timeline. It is removed once it is sent, which asks for
    /// the next.
    std::filesystem::path glimpse() const { return folder_ / "glimpse"; }
    /// Makes that file the glimpse.
    void deliverGlimpse(const std::filesystem::path& file) const { handOver(file, glimpse()); }
    /// Makes the draft the next of the results.
    void deliverDraft() const;
    /// The oldest first.
    std::vector<std::filesystem::path> results() const;

    void remove() const;

private:
    void handOver(const std::filesystem::path& file, const std::filesystem::path& name) const;

    std::filesystem::path folder_;
};

}  // namespace slicescope::remote
