#include "collector/recorder/commands.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sstream>
#include <system_error>

#include "collector/base/command_text.h"
#include "collector/base/error.h"

namespace slicescope {
namespace {

std::vector<std::string> environmentWith(const wire::Variables& additions) {
    std::vector<std::string> entries;
    for (char** inherited = environ; *inherited != nullptr; ++inherited) {
        const std::string entry = *inherited;
        if (!additions.contains(entry.substr(0, entry.find('=')))) {
            entries.push_back(entry);
        }
    }
    for (const auto& [name, value] : additions) {
        entries.emplace_back(name).append("=").append(value);
    }
    return entries;
}

std::vector<char*> pointersTo(std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t index = 0; index < words.size(); ++index) {
        pointers[index] = words[index].data();
    }
    return pointers;
}

pid_t spawn(std::vector<std::string> arguments, std::vector<std::string> environment,
            const sigset_t& signalMask) {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &signalMask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t pid = 0;
    const int failure = posix_spawnp(&pid, arguments.at(0).c_str(), nullptr, &attributes,
                                     pointersTo(arguments).data(), pointersTo(environment).data());
    posix_spawnattr_destroy(&attributes);
    if (failure != 0) {
        throw Error("cannot start " + arguments[0] + ": " + std::generic_category().message(failure) +
                    ". Name an executable file, or use --run for a shell command.");
    }
    return pid;
}

}  // namespace

Command Command::direct(const std::vector<std::string>& arguments) {
    return {arguments, commandText(arguments)};
}

Command Command::inShell(const std::string& line) { return {{"/bin/sh", "-c", line}, line}; }

bool Command::startsContainer() const {
    std::istringstream words(text);
    bool isAfterEngine = false;
    for (std::string word; words >> word;) {
        if (isAfterEngine && (word == "run" || word == "exec" || word == "up" || word == "start")) {
            return true;
        }
        word.erase(0, word.rfind('/') + 1);
        isAfterEngine |=
            word == "docker" || word == "docker-compose" || word == "podman" || word == "nerdctl";
    }
    return false;
}

void execCommand(std::vector<std::string> arguments, const wire::Variables& additions) {
    std::vector<std::string> environment = environmentWith(additions);
    execvpe(arguments.at(0).c_str(), pointersTo(arguments).data(), pointersTo(environment).data());
    const std::string cause = std::generic_category().message(errno);
    throw Error("cannot start " + arguments[0] + ": " + cause + ". Name an executable file.");
}

Commands::Commands(const std::vector<Command>& commands, const wire::Variables& additions,
                   const sigset_t& signalMask) {
    // If our parent left it ignored, the kernel would discard the statuses.
    std::signal(SIGCHLD, SIG_DFL);
    try {
        for (const Command& command : commands) {
            children_.push_back({command, spawn(command.arguments, environmentWith(additions), signalMask)});
        }
    } catch (const Error&) {
        for (const pid_t pid : running()) {
            kill(pid, SIGTERM);
        }
        throw;
    }
}

bool Commands::reap() {
    for (Child& child : children_) {
        if (int status = 0; !child.status && waitpid(child.pid, &status, WNOHANG) == child.pid) {
            child.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
    }
    return running().empty();
}

std::vector<pid_t> Commands::running() const {
    std::vector<pid_t> pids;
    for (const Child& child : children_) {
        if (!child.status) {
            pids.push_back(child.pid);
        }
    }
    return pids;
}

int Commands::status() const {
    for (const Child& child : children_) {
        if (child.status.value_or(0) != 0) {
            return *child.status;
        }
    }
    return 0;
}

}  // namespace slicescope
