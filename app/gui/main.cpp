#include <QApplication>
#include <QScreen>
#include <cstdio>

#include "analysis/features/registry.h"
#include "analysis/io/export/report_file.h"
#include "analysis/io/load/load_trace.h"
#include "app/gui/arguments.h"
#include "app/gui/window_saver.h"
#include "collector/base/error.h"
#include "collector/base/scratch_folder.h"
#include "ui/shell/export_menu.h"
#include "ui/shell/main_window.h"
#include "ui/shell/preferences.h"
#include "ui/shell/trace_page.h"

namespace slicescope {
namespace {

constexpr QSize kUsualSize(1600, 900);

/// Qt aborts where it finds no display, so that is settled before it looks.
void choosePlatform(const GuiArguments& arguments) {
    if (!arguments.screenshot.empty()) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        // The offscreen platform warns of each thing that only a real window can do.
        qputenv("QT_LOGGING_RULES", "default.warning=false");
    } else if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
               qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
        throw Error("There is no display. Add --screenshot OUT.png, or use: slicescope report FILE");
    }
}

void checkScreenshotPath(const GuiArguments& arguments) {
    std::error_code ignored;
    const auto isPicture = [&](const std::string& file) {
        return std::filesystem::equivalent(file, arguments.screenshot, ignored);
    };
    if (std::ranges::any_of(arguments.files, isPicture) ||
        std::ranges::any_of(arguments.comparedRuns, isPicture)) {
        throw Error(arguments.screenshot + " is the trace itself. Choose another name for the picture.");
    }
    if (!arguments.force && std::filesystem::exists(arguments.screenshot, ignored)) {
        throw Error(arguments.screenshot + " exists. Choose another name, or add --force to overwrite it.");
    }
}

void saveScreenshot(MainWindow& window, const std::string& path) {
    window.waitUntilSettled();
    if (!window.failure().isEmpty()) {
        throw Error(window.failure().toStdString());
    }
    QWidget& shown = window.comparison() != nullptr ? *window.comparison() : window;
    // checkScreenshotPath() has settled that it may be replaced.
    windowSaver().saveBytes({path, true},
                            [&](const WriteBytes& write) { writePng(shown.grab().toImage(), write); });
}

void saveReport(MainWindow& window, const GuiArguments& arguments, const Output& output) {
    window.waitUntilSettled();
    if (!window.failure().isEmpty()) {
        throw Error(window.failure().toStdString());
    }
    const Scope scope =
        window.document()->scopeOf(window.page()->timeline().state().range.value_or(kAllTime));
    const ReportRequest request{arguments.format.empty() ? "text" : arguments.format,
                                arguments.table,
                                {arguments.files.begin(), arguments.files.end()}};
    output.stream([&](const WriteBytes& write) { writeReport(scope, request, write); });
}

std::vector<std::string> inputOptionsOf(const GuiArguments& arguments) {
    std::vector<std::string> words;
    for (const std::string& offset : arguments.offsets) {
        words.insert(words.end(), {"--offset", offset});
    }
    if (arguments.interval) {
        words.insert(words.end(), {"--interval", optionTextOf(*arguments.interval)});
    }
    return words;
}

int run(const GuiArguments& arguments, char* program) {
    const bool onScreen = arguments.screenshot.empty();
    if (!onScreen) {
        checkScreenshotPath(arguments);
    }
    const std::optional<Output> output =
        arguments.output.empty()
            ? std::nullopt
            : std::optional(Output(
                  {arguments.output, arguments.force, {arguments.files.begin(), arguments.files.end()}}));
    choosePlatform(arguments);
    int words = 1;
    const QApplication application(words, &program);
    QApplication::setWindowIcon(QIcon(":/slicescope.png"));
    QApplication::setOrganizationName("Slicescope");
    QApplication::setApplicationName("slicescope-gui");
    // How Wayland finds the icon.
    QApplication::setDesktopFileName("slicescope-gui");
    // A picture is the same for everyone, and leaves nothing among the recent files.
    std::optional<ScratchFolder> blankSettings;
    if (!onScreen) {
        QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope,
                           QString::fromStdString(blankSettings.emplace().path));
    }
    const Theme usual = onScreen ? preferences::theme() : Theme::Light;
    applyTheme(arguments.theme.empty() ? usual : arguments.theme == "dark" ? Theme::Dark : Theme::Light);

    const MainWindow::Files named(arguments.files.begin(), arguments.files.end());
    MainWindow window(
        [&arguments, named](const MainWindow::Files& files) {
            // The offsets are for the files of the command line, and not for those that are opened later.
            const std::vector<std::string> offsets =
                files == named ? arguments.offsets : std::vector<std::string>();
            return loadTrace(sourcesOf({files.begin(), files.end()}, offsets, arguments.interval));
        },
        windowSaver());
    if (arguments.size) {
        window.resize(arguments.size->first, arguments.size->second);
    } else if (!window.restoreSize()) {
        window.resize(onScreen ? kUsualSize.boundedTo(window.screen()->availableSize()) : kUsualSize);
    }
    window.show();
    window.open(named, {arguments.from,
                        arguments.to,
                        {arguments.analysis, arguments.pids},
                        arguments.table,
                        inputOptionsOf(arguments)});
    if (output) {
        saveReport(window, arguments, *output);
    }
    if (!arguments.comparedRuns.empty()) {
        window.waitUntilSettled();
        window.compareWith({arguments.comparedRuns.begin(), arguments.comparedRuns.end()});
    }
    if (onScreen) {
        return QApplication::exec();
    }
    saveScreenshot(window, arguments.screenshot);
    return 0;
}

}  // namespace
}  // namespace slicescope

int main(int argc, char** argv) {
    using namespace slicescope;
    try {
        const std::optional<GuiArguments> arguments = parseGuiArguments(argc, argv);
        return arguments ? run(*arguments, argv[0]) : 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "slicescope-gui: %s\n", printable(error.what()).c_str());
        return dynamic_cast<const UsageError*>(&error) != nullptr ? 2 : 1;
    }
}
