#pragma once

#include <cctype>
#include <string>
#include <string_view>
#include <vector>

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

}  // namespace slicescope
