#include "collector/remote/askpass.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <termios.h>

#include "collector/base/child_process.h"
#include "collector/base/fd_io.h"
#include "collector/base/system_error.h"

namespace slicescope::remote {
namespace {

constexpr const char* kAskpassVariable = "SLICESCOPE_ASKPASS_FOLDER";

/// A question's first byte.
constexpr char kSecret = 's';
constexpr char kOpen = 'o';
constexpr char kNotice = 'n';

OpenFile openTerminal() { return OpenFile(open("/dev/tty", O_RDWR | O_CLOEXEC)); }

std::optional<std::string> askOnTerminal(const Question& question) {
    const OpenFile terminal = openTerminal();
    termios before{};
    if (tcgetattr(terminal.get(), &before) != 0) {
        return std::nullopt;
    }
    termios asking = before;
    if (question.isSecret) {
        asking.c_lflag = (asking.c_lflag & ~ECHO) | ECHONL;
    }
    tcsetattr(terminal.get(), TCSAFLUSH, &asking);
    writeAll(terminal.get(), question.text);
    // Ctrl+C interrupts it, which leaves it empty.
    std::string line = readSome(terminal.get()).value_or("");
    tcsetattr(terminal.get(), TCSANOW, &before);
    if (!line.ends_with('\n')) {
        writeAll(terminal.get(), "\n");
        return std::nullopt;
    }
    line.pop_back();
    return line;
}

/// Through the folder's descriptor, since a socket's path may have only 107 bytes.
template <class Call>
bool onAskpassSocket(Call call, const OpenFile& socket, const std::filesystem::path& folder) {
    const OpenFile pinned(open(folder.c_str(), O_PATH | O_CLOEXEC));
    sockaddr_un address{.sun_family = AF_UNIX};
    (pinned.pinnedPath() + "/askpass").copy(address.sun_path, sizeof(address.sun_path) - 1);
    return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0;
}

OpenFile newSocket() { return OpenFile(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)); }

char kindOf(std::string_view question) {
    const char* const hint = std::getenv("SSH_ASKPASS_PROMPT");
    if (hint != nullptr) {
        return hint == std::string_view("none") ? kNotice : kOpen;
    }
    const auto has = [&](const char* words) { return question.find(words) != std::string_view::npos; };
    return has("(yes/no") || has("type 'yes'") ? kOpen : kSecret;
}

}  // namespace

Ask terminalAsker() { return openTerminal() ? Ask(askOnTerminal) : nullptr; }

AskpassServer::AskpassServer() : listener_(newSocket()) {
    if (!onAskpassSocket(bind, listener_, folder_.path) || listen(listener_.get(), 4) != 0) {
        throw SystemError("cannot make a socket in " + folder_.path.string(),
                          "Set TMPDIR to a local folder.");
    }
}

std::vector<std::string> AskpassServer::variables() const {
    std::vector<std::string> all{kAskpassVariable + ('=' + folder_.path.string()),
                                 "SSH_ASKPASS=" + ownExecutable(), "SSH_ASKPASS_REQUIRE=force"};
    // Before OpenSSH 8.4, only this makes it use SSH_ASKPASS.
    if (std::getenv("DISPLAY") == nullptr) {
        all.emplace_back("DISPLAY=none");
    }
    return all;
}

bool AskpassServer::serveOne(const Ask& ask) const {
    const OpenFile asker(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    const std::string question = readSome(asker.get()).value_or("");
    if (question.empty()) {
        return true;
    }
    if (question[0] == kNotice) {
        writeAll(STDERR_FILENO, question.substr(1) + '\n');
        return true;
    }
    const std::optional<std::string> reply = ask({question.substr(1), question[0] == kSecret});
    if (reply) {
        writeAll(asker.get(), *reply + '\n');
    }
    return reply.has_value();
}

std::optional<int> actAsAskpass(int argc, char** argv) {
    const char* const folder = std::getenv(kAskpassVariable);
    if (folder == nullptr || argc != 2) {
        return std::nullopt;
    }
    const OpenFile socket = newSocket();
    if (!onAskpassSocket(connect, socket, folder) ||
        !writeAll(socket.get(), kindOf(argv[1]) + std::string(argv[1]))) {
        return 1;
    }
    const std::optional<std::string> reply = readSome(socket.get());
    return reply && writeAll(STDOUT_FILENO, *reply) ? 0 : 1;
}

}  // namespace slicescope::remote
