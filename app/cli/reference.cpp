#include "app/cli/reference.h"

#include <array>

namespace slicescope {
namespace {

constexpr const char* kGeneral =
    "A time takes a unit, as in 250us, 33ms or 5s. Results go to standard output, and progress and warnings "
    "to\n"
    "standard error. No file is overwritten without --force. Every command has --help.\n";

const std::array<OptionHelp, 5> kStatuses{{
    {"0", "Done"},
    {"1", "Failed. record passes on the first status of its commands that is not 0"},
    {"2", "Wrong usage"},
    {"3", "compare found a regression"},
    {"130", "Stopped by Ctrl+C, before there was a result"},
}};

std::string usageOf(const CommandHelp& command) {
    return "slicescope " + command.name + " [OPTIONS]" + command.operands;
}

std::string withBackslashBefore(char special, const std::string& text) {
    std::string escaped;
    for (const char letter : text) {
        escaped += letter == special ? std::string{'\\', letter} : std::string{letter};
    }
    return escaped;
}

template <class Options>
std::string markdownTable(const std::string& heading, const Options& options) {
    std::string text = "| " + heading + " | Meaning |\n|---|---|\n";
    for (const OptionHelp& option : options) {
        text += "| `" + withBackslashBefore('|', option.form) + "` | " + option.meaning + " |\n";
    }
    return text;
}

std::string roff(const std::string& text) { return withBackslashBefore('-', text); }

template <class Options>
std::string roffList(const Options& options) {
    std::string text;
    for (const OptionHelp& option : options) {
        text += ".TP\n\\fB" + roff(option.form) + "\\fR\n" + roff(option.meaning) + ".\n";
    }
    return text;
}

}  // namespace

std::string markdownOf(const std::vector<CommandHelp>& commands) {
    std::string text = "<!-- Written by `slicescope reference`; see contributing.md. -->\n# Commands\n\n";
    text += kGeneral + ('\n' + markdownTable("Exit status", kStatuses));
    text += "\n[The window](window.md) has the options of `slicescope-gui`.\n";
    for (const CommandHelp& command : commands) {
        text += "\n## " + command.name + "\n\n" + command.purpose + ".\n\n`" + usageOf(command) + "`\n\n" +
                markdownTable("Argument", command.options);
    }
    return text;
}

std::string manPageOf(const std::vector<CommandHelp>& commands) {
    std::string text =
        ".\\\" Written by `slicescope reference --man`.\n"
        ".TH SLICESCOPE 1 \"\" Slicescope \"User Commands\"\n"
        ".nh\n.ad l\n"
        ".SH NAME\nslicescope \\- record CUDA programs, and tell how they shared the GPU\n"
        ".SH SYNOPSIS\n.nf\n";
    for (const CommandHelp& command : commands) {
        text += roff(usageOf(command)) + '\n';
    }
    text +=
        ".fi\n.SH DESCRIPTION\nSlicescope tells who had the GPU, why the GPU waited, and what memory "
        "cost.\n.PP\n";
    text += roff(kGeneral) + ".SH COMMANDS\n";
    for (const CommandHelp& command : commands) {
        text +=
            ".SS " + roff(command.name) + '\n' + roff(command.purpose) + ".\n" + roffList(command.options);
    }
    return text + ".SH EXIT STATUS\n" + roffList(kStatuses) +
           ".SH SEE ALSO\n.BR slicescope\\-gui (1).\nThe manual is in share/doc/slicescope, and the examples "
           "are in "
           "share/slicescope/examples, under the prefix of the installation.\n";
}

}  // namespace slicescope
