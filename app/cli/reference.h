#pragma once

#include <string>
#include <vector>

// The manual's command reference and the man page, from the same words as --help.
namespace slicescope {

struct OptionHelp {
    /// Such as `-o, --output FILE`.
    std::string form;
    std::string meaning;
};

struct CommandHelp {
    std::string name;
    /// What follows the options.
    std::string operands;
    std::string purpose;
    std::vector<OptionHelp> options;
};

std::string markdownOf(const std::vector<CommandHelp>& commands);
std::string manPageOf(const std::vector<CommandHelp>& commands);

}  // namespace slicescope
