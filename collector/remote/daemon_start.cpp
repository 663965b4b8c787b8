
#include <algorithm>

#include "collector/base/child_process.h"
#include "collector/base/error.h"
#include "collector/base/fd_io.h"
#include "collector/remote/daemon.h"

namespace slicescope::remote {
namespace {

constexpr char kPromptStart = '\x02';
constexpr char kPromptEnd = '\x03';

/// Returns what was said after the last prompt.
std::string serveSudoPrompts(int from, int to, const SudoTalk& talk) {
    std::string said;
    while (const std::optional<std::string> bytes = readSome(from)) {
        said += *bytes;
        const std::size_t start = said.find(kPromptStart);
        if (const std::size_t end = said.find(kPromptEnd, start); end != std::string::npos) {
            talk.tell(said.substr(0, start));
            writeAll(to, talk.askPassword(said.substr(start + 1, end - start - 1)) + '\n');
            said.erase(0, end + 1);
        }
    }
    return said;
}

std::string asOneLine(std::string text) {
    text.erase(text.find_last_not_of(" .\n") + 1).erase(0, text.find_first_not_of('\n'));
    std::ranges::replace(text, '\n', ' ');
    return text.starts_with("slicescope: ") ? text.substr(text.find(' ') + 1) : text;
}

}  // namespace

void startDaemon(const Job& job, const SudoTalk& talk) {
    const bool needsSudo = job.request().asRoot;
    std::vector<std::string> arguments{ownExecutable(), kDaemonCommand, job.folder()};
    if (needsSudo) {
        arguments.insert(arguments.begin(), {"sudo", "-S", "-p", {kPromptStart, '%', 'p', kPromptEnd}, "--"});
    }
    Pipe input;
    Pipe output;
    ChildProcess child =
        ChildProcess::spawn({arguments,
                             {input.readEnd.get(), output.writeEnd.get(), output.writeEnd.get()},
                             SpawnOptions::Leads::Session});
    output.writeEnd = OpenFile();
    const std::string said = serveSudoPrompts(output.readEnd.get(), input.writeEnd.get(), talk);
    child.wait();
    if (child.status() != 0) {
        throw Error(asOneLine(said) + (needsSudo ? ". Log in as a user who may use sudo, or as root." : "."));
    }
}

}  // namespace slicescope::remote
