#include "app/gui/arguments.h"

#include <charconv>

#include "analysis/io/load/duration.h"
#include "collector/base/error.h"

namespace slicescope {
namespace {

struct TimeOption {
    std::string_view flag;
    std::optional<Nanos>* target;
    Nanos least;
};

Nanos timeOf(const std::string& flag, const std::string& text, Nanos least) {
    try {
        return requireDuration(text, least);
    } catch (const Error& error) {
        throw UsageError(flag + ": " + error.what());
    }
}

Deadline deadlineOf(const std::string& text) {
    try {
        const auto [time, process] = requireDeadline(text);
        return {time, process};
    } catch (const Error& error) {
        throw UsageError(std::string("--deadline: ") + error.what());
    }
}

std::pair<int, int> sizeOf(const std::string& text) {
    int width = 0;
    int height = 0;
    const char* end = text.data() + text.size();
    const char* cross = std::from_chars(text.data(), end, width).ptr;
    if (*cross != 'x' || std::from_chars(cross + 1, end, height).ptr != end || width < 800 || height < 480 ||
        std::max(width, height) > 8192) {
        throw UsageError("--size: '" + text + "' is not a usable size. Give one from 800x480 to 8192x8192.");
    }
    return {width, height};
}

void check(const GuiArguments& arguments) {
    if (arguments.from && arguments.to && *arguments.from >= *arguments.to) {
        throw UsageError("--to: it must be later than --from.");
    }
    if (!arguments.theme.empty() && arguments.theme != "light" && arguments.theme != "dark") {
        throw UsageError("--theme: '" + arguments.theme + "' is no theme. Give light or dark.");
    }
    if (arguments.files.empty() && (!arguments.screenshot.empty() || !arguments.comparedRuns.empty() ||
                                    arguments.from || arguments.to)) {
        throw UsageError("--screenshot, --compare, --from and --to need a trace. Name its file too.");
    }
}

}  // namespace

const char* const kGuiHelp = R"(Shows in a window who had the GPU, why it waited, and what memory cost.
Usage: slicescope-gui [FILE...] [OPTIONS]

  FILE                Whatever `slicescope report` reads; several form one trace
  --offset FILE=TIME  Place that file this long after the trace's start
  --interval TIME     The time between the lines of a log without timestamps
  --compare FILE      Also set this run against the trace
  --from TIME         Show and select what comes later, from the trace's start
  --to TIME           Show and select what comes earlier
  --slice TIME        A time slice that you know, to use instead of an inferred one
  --frame NAME        The NVTX range or kernel that marks a frame; or PROCESS=NAME
  --deadline TIME     Mark the frames that take longer; or PROCESS=TIME
  --coherency-cost T  The time that a MiB of managed memory adds to a launch
  --size WxH          The window's size in pixels, such as 1280x720
  --theme light|dark  For this run only
  --screenshot FILE   Save a PNG picture of the window and exit; needs no display
  --force             Overwrite that picture
  -h, --help          Print this and exit
  --version           Print the version and exit
)";

GuiArguments parseGuiArguments(std::span<char* const> words) {
    GuiArguments arguments;
    const std::array<TimeOption, 5> times{{{"--from", &arguments.from, 0},
                                           {"--to", &arguments.to, 1},
                                           {"--interval", &arguments.interval, 1},
                                           {"--slice", &arguments.analysis.slice, 1},
                                           {"--coherency-cost", &arguments.analysis.coherencyCost, 0}}};
    for (auto next = words.begin(); next != words.end();) {
        const std::string word = *next++;
        const std::string flag = word.substr(0, word.find('='));
        const auto value = [&] {
            std::string text = flag != word          ? word.substr(flag.size() + 1)
                               : next != words.end() ? *next++
                                                     : "";
            if (text.empty()) {
                throw UsageError(flag + " needs a value. See --help.");
            }
            return text;
        };
        if (const auto time = std::ranges::find(times, flag, &TimeOption::flag); time != times.end()) {
            *time->target = timeOf(flag, value(), time->least);
        } else if (flag == "--offset") {
            arguments.offsets.push_back(value());
        } else if (flag == "--compare") {
            arguments.comparedRuns.push_back(value());
        } else if (flag == "--frame") {
            arguments.analysis.frames.push_back(value());
        } else if (flag == "--deadline") {
            arguments.analysis.deadlines.push_back(deadlineOf(value()));
        } else if (flag == "--theme") {
            arguments.theme = value();
        } else if (flag == "--size") {
            arguments.size = sizeOf(value());
        } else if (flag == "--screenshot") {
            arguments.screenshot = value();
        } else if (word == "--force") {
            arguments.force = true;
        } else if (word == "--help" || word == "-h") {
            arguments.help = true;
        } else if (word == "--version") {
            arguments.version = true;
        } else if (word.starts_with('-')) {
            throw UsageError(word + " is not an option. See --help.");
        } else {
            arguments.files.push_back(word);
        }
    }
    check(arguments);
    return arguments;
}

}  // namespace slicescope
