#pragma once

#include <cctype>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "collector/doctor/cuda_trial.h"

namespace slicescope {

/// Makes a sentence of a cause, unless it starts with the name of one of CUDA's functions.
inline std::string capitalised(std::string text) {
    if (!text.empty() && !text.starts_with("cu")) {
        text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
    }
    return text;
}

/// One row of `slicescope doctor`. Its texts are whole sentences, with commands in backquotes.
struct Check {
    enum class Status { Ok, Limited, Unavailable, Unknown };

    /// Stable, for scripts.
    std::string id;
    std::string title;
    Status status = Status::Unknown;
    std::string finding;
    /// Each for a case of its own.
    std::vector<std::string> remedies;

    Check with(Status newStatus, std::string newFinding, std::vector<std::string> newRemedies = {}) const {
        return {id, title, newStatus, std::move(newFinding), std::move(newRemedies)};
    }

    /// From an error's message, whose last sentence is its remedy.
    Check withMessage(Status newStatus, const std::string& message) const {
        const std::size_t stop = message.rfind(". ");
        return stop == std::string::npos
                   ? with(newStatus, capitalised(message))
                   : with(newStatus, capitalised(message.substr(0, stop + 1)), {message.substr(stop + 2)});
    }
};

constexpr std::string_view nameOf(Check::Status status) {
    switch (status) {
        case Check::Status::Ok: return "ok";
        case Check::Status::Limited: return "limited";
        case Check::Status::Unavailable: return "unavailable";
        case Check::Status::Unknown: break;
    }
    return "unknown";
}

/// What can be recorded here. Changes nothing, and survives a driver that crashes or hangs.
/// `cupti` is the user's choice, or empty.
std::vector<Check> examineMachine(const std::filesystem::path& cupti);

/// Whether nothing that every recording needs is unavailable.
bool canRecord(const std::vector<Check>& checks);

// The checks of the board and the kernel. `root` is put before every path.

Check checkPlatform(const std::string& root);
Check checkPtrace(const std::string& root);

/// The errno of asking the kernel for samples of page faults with their addresses, or 0.
int tryPageFaultSampling();
Check checkPageFaults(int error, const std::string& root);

struct PerfAccess;
Check checkThreads(const PerfAccess& perf);

Check checkSamplers(const CallOutcome& nvml, const std::string& root);

}  // namespace slicescope
