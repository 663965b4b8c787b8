#include "app/gui/arguments.h"

#include <charconv>

#include "app/options/common_options.h"

namespace slicescope {
namespace {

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

void addWindowOptions(CLI::App& app, GuiArguments& arguments) {
    addInputOptions(app, arguments.files, arguments.offsets);
    addInterval(app, arguments.interval);
    app.add_option("--compare", arguments.comparedRuns, "Also set this run against the trace")
        ->allow_extra_args(false)
        ->type_name("FILE");
    addRangeOptions(app, arguments.from, arguments.to);
    addPids(app, arguments.pids);
    addAnalysisOptions(app, arguments.analysis);
    addTableOption(app, arguments.table, "Open on this table");
    CLI::Option* const output =
        app.add_option("-o,--output", arguments.output, "Also write the report to this file")
            ->type_name("FILE");
    app.add_option("--format", arguments.format, "That file's format (default: text)")
        ->check(CLI::IsMember({"text", "json", "csv", "html"}))
        ->needs(output);
    // The window leaves nothing out, and has no `probe`.
    app.get_option("--from")->description("Show and select what comes later, from the trace's start");
    app.get_option("--to")->description("Show and select what comes earlier");
    app.get_option("--coherency-cost")->description("The time per MiB that managed memory adds to a launch");
    app.add_option_function<std::string>(
           "--size", [&](const std::string& text) { arguments.size = sizeOf(text); },
           "The window's size in pixels, such as 1280x720")
        ->type_name("WxH");
    app.add_option("--theme", arguments.theme, "For this run only")->check(CLI::IsMember({"light", "dark"}));
    app.add_option("--screenshot", arguments.screenshot,
                   "Save a PNG picture of the window and exit; needs no display")
        ->type_name("FILE");
    app.add_flag("--force", arguments.force, "Overwrite that picture or that report");
}

void check(const GuiArguments& arguments) {
    checkRange(arguments.from, arguments.to);
    checkTableAndFormat(arguments.table, arguments.format);
    const AnalysisOptions& analysis = arguments.analysis;
    const bool isAboutATrace =
        !arguments.screenshot.empty() || !arguments.comparedRuns.empty() || arguments.from || arguments.to ||
        !arguments.pids.empty() || !arguments.table.empty() || !arguments.output.empty() || analysis.slice ||
        !analysis.frames.empty() || !analysis.deadlines.empty() || analysis.coherencyCost;
    if (arguments.files.empty() && isAboutATrace) {
        throw UsageError("Those options need a trace. Name its file too.");
    }
}

}  // namespace

std::optional<GuiArguments> parseGuiArguments(int argc, char** argv) {
    CLI::App app("Shows in a window who had the GPU, why it waited, and what memory cost.", "slicescope-gui");
    app.set_version_flag("--version", "slicescope-gui " SLICESCOPE_VERSION);
    app.option_defaults()->take_last();
    GuiArguments arguments;
    addWindowOptions(app, arguments);
    try {
        app.parse(argc, argv);
        check(arguments);
        return arguments;
    } catch (const CLI::Success& request) {
        app.exit(request);
        return std::nullopt;
    } catch (const CLI::ExtrasError&) {
        throw UsageError(app.remaining().front() + " is not an option. See --help.");
    } catch (const CLI::ArgumentMismatch& error) {
        // CLI11's message starts with the option's name.
        const std::string text = error.what();
        throw UsageError(text.substr(0, text.find(':')) + " needs a value. See --help.");
    } catch (const CLI::ParseError& error) {
        throw UsageError(error.what());
    }
}

}  // namespace slicescope
