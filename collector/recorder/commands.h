#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "collector/wire/environment.h"

namespace slicescope {

struct Command {
    std::vector<std::string> arguments;
    /// As the user typed it.
    std::string text;

    static Command direct(const std::vector<std::string>& arguments);
    static Command inShell(const std::string& line);

    /// As `docker run` does, whose program is no child of ours.
    bool startsContainer() const;
};

/// Replaces this process. Throws Error if the program cannot start.
[[noreturn]] void execCommand(std::vector<std::string> arguments, const wire::Variables& additions);

/// The child processes of one recording.
class Commands {
public:
    struct Child {
        Command command;
        pid_t pid = 0;
        /// 128 plus the signal, if one ended it. Empty while it runs.
        std::optional<int> status;
    };

    /// Starts them with `additions` on top of our environment. Throws Error if one cannot start.
    Commands(const std::vector<Command>& commands, const wire::Variables& additions,
             const sigset_t& signalMask);

    /// Collects the statuses of those that have ended. Returns whether all have.
    bool reap();
    std::vector<pid_t> running() const;
    /// The first that is not zero, in the order of the command line.
    int status() const;
    const std::vector<Child>& children() const { return children_; }

private:
    std::vector<Child> children_;
};

}  // namespace slicescope
