#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace slicescope::remote {

/// One run of `slicescope` on a board. No shell reads any of it.
struct Request {
    /// The first is the subcommand.
    std::vector<std::string> arguments;
    /// Each is `NAME=value`.
    std::vector<std::string> variables;
    /// Empty for the home folder.
    std::string folder;
    /// What the user calls the result. With none there is nothing to fetch, and the run ends with the link.
    std::string resultName;
    bool asRoot = false;
    bool speaksProtocol = false;
    /// The width of the terminal that each stream leads to, or 0 if it leads elsewhere.
    int outputColumns = 0;
    int errorColumns = 0;

    bool outlivesLink() const { return !resultName.empty(); }

    /// Fields that each end in a zero byte and begin with a letter for their meaning.
    std::string bytes() const;
    static Request from(std::string_view bytes);

    bool operator==(const Request&) const = default;
};

}  // namespace slicescope::remote
