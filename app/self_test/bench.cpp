#include "app/self_test/bench.h"

#include <fcntl.h>

#include <algorithm>
#include <thread>

#include "collector/base/command_text.h"
#include "collector/base/fd_io.h"
#include "collector/base/files.h"
#include "collector/base/progress.h"
#include "collector/base/system_error.h"

namespace slicescope::self_test {
namespace {

using namespace std::chrono_literals;

/// A Jetson Nano at its lowest clocks needs a fraction of this.
constexpr auto kTimeout = 90s;

std::string headingFor(const Words& arguments) { return "$ " + commandText(arguments) + '\n'; }

ChildProcess startLogged(const std::filesystem::path& log, const Words& arguments) {
    const OpenFile nothing = openFile("/dev/null", O_RDONLY);
    const OpenFile output(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644));
    if (!output || !writeAll(output.get(), headingFor(arguments))) {
        throw SystemError("cannot write " + log.string(), "Set TMPDIR to a folder with 50 MB free.");
    }
    // posix_spawn can enter a folder only from glibc 2.29 on, which JetPack 4 lacks.
    Words inFolder{"/bin/sh", "-c", R"(cd "$0" && exec "$@")", log.parent_path()};
    inFolder.insert(inFolder.end(), arguments.begin(), arguments.end());
    return ChildProcess::spawn(
        {inFolder, {nothing.get(), output.get(), output.get()}, SpawnOptions::Leads::Session});
}

}  // namespace

Run::Run(const std::filesystem::path& folder, const std::string& name, const Words& arguments)
    : log_(folder / (name + ".txt")),
      headingBytes_(headingFor(arguments).size()),
      process_(startLogged(log_, arguments)) {}

void Run::awaitOutput(const std::string& text) {
    for (bool isLast = false; !isLast; pause()) {
        isLast = process_.hasEnded();
        if (output().find(text) != std::string::npos) {
            return;
        }
    }
    fail("ended early");
}

std::string Run::awaitSuccess() {
    while (!process_.hasEnded()) {
        pause();
    }
    if (const int status = process_.status().value_or(0); status != 0) {
        fail("ended with status " + std::to_string(status));
    }
    return output();
}

std::string Run::output() const {
    const std::string text = readFile(log_);
    return text.substr(std::min(headingBytes_, text.size()));
}

void Run::pause() const {
    checkCancelled();
    if (std::chrono::steady_clock::now() > start_ + kTimeout) {
        fail("did not end in " + std::to_string(kTimeout.count()) + " s");
    }
    std::this_thread::sleep_for(20ms);
}

void Run::fail(const std::string& what) const {
    std::string said = output();
    said.erase(said.find_last_not_of('\n') + 1);
    const std::size_t complaint = said.rfind("slicescope: ");
    said.erase(0, complaint != std::string::npos ? complaint : said.rfind('\n') + 1);
    throw Error("It " + what + "; see " + log_.filename().string() + ". " + said.substr(0, said.find('\n')));
}

Words Bench::slicescope(const Words& arguments) const {
    Words all{ownExecutable(), arguments.front()};
    // `top` is tried as users run it, and naming a libcupti would make it take CUPTI.
    if (!cupti.empty() && std::ranges::count(arguments, "hooks") == 0 && arguments.front() != "probe" &&
        arguments.front() != "workload" && arguments.front() != "top") {
        all.insert(all.end(), {"--cupti", cupti});
    }
    all.insert(all.end(), arguments.begin() + 1, arguments.end());
    return all;
}

}  // namespace slicescope::self_test
