#include "analysis/import/nsys_report.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "analysis/import/nsys_export.h"
#include "collector/events/error.h"
#include "collector/events/progress.h"
#include "collector/events/scratch_folder.h"
#include "collector/events/shell_word.h"

namespace slicescope {
namespace {

namespace fs = std::filesystem;

/// Whether the program succeeded; nothing if it is not installed.
std::optional<bool> runLogged(std::vector<std::string> words, const fs::path& log) {
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) {
        arguments.push_back(word.data());
    }
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    const int failure = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) {
        return std::nullopt;
    }
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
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
    const auto succeeded =
        runLogged({"nsys", "export", "--type", "sqlite", "--output", exported, fs::absolute(path)}, log);
    checkCancelled();
    if (!succeeded) {
        throw Error(path.string() +
                    " is an Nsight Systems report, and nsys is not on the PATH to convert it. Where nsys is "
                    "installed, run this and open the result: nsys export --type sqlite " +
                    shellWord(path));
    }
    if (!*succeeded || !fs::exists(exported)) {
        throw Error("nsys could not export " + path.string() + ": " + lastLine(log) +
                    ". Use an nsys at least as new as the one that recorded it.");
    }
    importNsysExport(sqlite::Database(exported), sink);
}

}  // namespace slicescope
