#include "analysis/io/import/nsys/nsys_report.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "analysis/io/import/nsys/nsys_export.h"
#include "collector/base/error.h"
#include "collector/base/progress.h"
#include "collector/base/scratch_folder.h"
#include "collector/base/shell_word.h"

namespace slicescope {
namespace {

namespace fs = std::filesystem;

/// Starts a program in a process group of its own, so that its helpers can be ended with it. Returns an
/// errno.
int spawnLogged(std::vector<std::string> words, const fs::path& log, pid_t& child) {
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) {
        arguments.push_back(word.data());
    }
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int failure = posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/// Whether it succeeded. If the work is cancelled, ends it and throws Cancelled.
bool awaitSuccess(pid_t child) {
    int status = 0;
    try {
        while (waitpid(child, &status, WNOHANG) == 0) {
            checkCancelled();
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
        }
    } catch (const Cancelled&) {
        // It has nothing to save: its output goes with the scratch folder.
        kill(-child, SIGKILL);
        while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
        }
        throw;
    }
    checkCancelled();
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

std::string lastLine(const fs::path& log) {
    std::ifstream lines(log);
    std::string last = "it gave no reason";
    for (std::string line; std::getline(lines, line);) {
        last = line.empty() ? last : line;
    }
    return last;
}

}  // namespace

void importNsysReport(const fs::path& path, EventSink& sink) {
    const ScratchFolder scratch;
    const fs::path exported = scratch.path / "export.sqlite";
    const fs::path log = scratch.path / "log";
    reportProgress("Converting with nsys");
    pid_t child = 0;
    if (const int failure = spawnLogged(
            {"nsys", "export", "--type", "sqlite", "--output", exported, fs::absolute(path)}, log, child)) {
        const std::string cause =
            failure == ENOENT
                ? "nsys is not on the PATH to convert it. Where nsys is installed"
                : "nsys could not be started to convert it: " + std::string(std::strerror(failure)) +
                      ". Where nsys works";
        throw Error(path.string() + " is an Nsight Systems report, and " + cause +
                    ", run this and open the result: nsys export --type sqlite " + shellWord(path));
    }
    if (!awaitSuccess(child) || !fs::exists(exported)) {
        throw Error("nsys could not export " + path.string() + ": " + lastLine(log) +
                    ". Use an nsys at least as new as the one that recorded it.");
    }
    importNsysExport(sqlite::Database(exported), sink);
}

}  // namespace slicescope
