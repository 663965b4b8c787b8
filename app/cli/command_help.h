#pragma once

#include <CLI/CLI.hpp>

#include "app/cli/reference.h"

// Reads the reference out of the parser. A header, so that CLI11 is compiled only once.
namespace slicescope {

inline OptionHelp helpOf(const CLI::Option& option) {
    // CLI11 writes a choice as TEXT:{a,b}, and a type that has a check as TYPE:NAME.
    std::string value = option.get_expected_max() > 0 ? option.get_type_name() : "";
    const std::size_t choices = value.find('{');
    std::string meaning = option.get_description();
    if (choices != std::string::npos) {
        const std::string list = value.substr(choices + 1, value.find('}') - choices - 1);
        meaning += ". One of " + CLI::detail::find_and_replace(list, ",", ", ");
    }
    value = value.starts_with("TEXT") ? "NAME" : value.substr(0, value.find(':'));
    if (option.get_positional()) {
        return {value + (option.get_expected_max() > 1 ? "..." : ""), meaning};
    }
    const std::string shortName = option.get_snames().empty() ? "" : '-' + option.get_snames().front() + ", ";
    return {shortName + "--" + option.get_lnames().front() + (value.empty() ? "" : ' ' + value), meaning};
}

inline std::vector<CommandHelp> helpOf(const CLI::App& app) {
    std::vector<CommandHelp> commands;
    for (const CLI::App* command :
         app.get_subcommands([](const CLI::App* each) { return !each->get_group().empty(); })) {
        CommandHelp& help = commands.emplace_back(
            CommandHelp{command->get_name(), command->get_allow_extras() ? " -- COMMAND..." : "",
                        command->get_description()});
        for (const CLI::Option* option : command->get_options()) {
            if (option == command->get_help_ptr()) {
                continue;
            }
            const std::string& form = help.options.emplace_back(helpOf(*option)).form;
            if (option->get_required()) {
                help.operands +=
                    ' ' + form.substr(form.find(", ") == std::string::npos ? 0 : form.find(", ") + 2);
            } else if (option->get_positional()) {
                help.operands += " [" + form + ']';
            }
        }
    }
    return commands;
}

}  // namespace slicescope
