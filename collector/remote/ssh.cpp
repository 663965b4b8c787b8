#include "collector/remote/ssh.h"

#include <poll.h>

#include <csignal>

#include "collector/base/error.h"

namespace slicescope::remote {
namespace {

/// Bounds how late the caller notices a signal or an order to stop.
constexpr int kPollMs = 50;
/// For ssh to close the connection in good order.
constexpr std::chrono::seconds kSshExitTimeout{2};
/// Only the last line is ever quoted.
constexpr std::size_t kKeptMessageBytes = 4096;

}  // namespace

Ssh::Ssh(const std::string& host, Ask ask) : ask_(std::move(ask)) {
    // What a configuration asks of an interactive login would get in the way, or fail while one is open.
    SpawnOptions ssh{{"ssh", "-T", "-x", "-oRemoteCommand=none", "-oClearAllForwardings=yes",
                      "-oPermitLocalCommand=no", "--", host, "sh"},
                     {input_.readEnd.get(), output_.writeEnd.get(), errors_.writeEnd.get()},
                     SpawnOptions::Leads::Session};
    if (ask_) {
        ssh.variables = askpass_.emplace().variables();
    }
    process_ = ChildProcess::spawn(ssh);
    input_.readEnd = OpenFile();
    output_.writeEnd = OpenFile();
    errors_.writeEnd = OpenFile();
    for (const OpenFile* end : {&input_.writeEnd, &output_.readEnd, &errors_.readEnd}) {
        makeNonBlocking(*end);
    }
}

Ssh::~Ssh() {
    if (!process_->status()) {
        kill(process_->pid(), SIGTERM);
        reap();
    }
}

std::optional<std::string> Ssh::exchange(int other) {
    std::array<pollfd, 5> waiting{{{askpass_ ? askpass_->descriptor() : -1, POLLIN, 0},
                                   {output_.readEnd.get(), POLLIN, 0},
                                   {errors_.readEnd.get(), POLLIN, 0},
                                   {unsent_.empty() ? -1 : input_.writeEnd.get(), POLLOUT, 0},
                                   {other, POLLIN, 0}}};
    poll(waiting.data(), waiting.size(), kPollMs);
    passMessagesOn();
    if (waiting[0].revents != 0 && !askpass_->serveOne(ask_)) {
        throw Error("ssh got no answer to its question. Answer it, or set up a key with ssh-copy-id.");
    }
    if (!writeSome(input_.writeEnd.get(), unsent_)) {
        unsent_.clear();
    }
    std::optional<std::string> bytes = readSome(output_.readEnd.get());
    if (!bytes && !process_->status()) {
        reap();
        passMessagesOn();
    }
    return bytes;
}

std::string Ssh::lastWords() const {
    const std::string text = messages_.substr(0, messages_.find_last_not_of(" .\r\n") + 1);
    const std::string line = text.substr(text.rfind('\n') + 1);
    return line.empty() ? "ssh ended with status " + std::to_string(process_->status().value_or(0)) : line;
}

/// As they come: they may be a banner, or a warning that the host's key has changed.
void Ssh::passMessagesOn() {
    const std::optional<std::string> bytes = readSome(errors_.readEnd.get());
    if (!bytes) {
        errors_.readEnd = OpenFile();
        return;
    }
    writeAll(STDERR_FILENO, *bytes);
    messages_ += *bytes;
    messages_.erase(0, messages_.size() - std::min(messages_.size(), kKeptMessageBytes));
}

void Ssh::reap() {
    input_.writeEnd = OpenFile();
    if (!process_->waitFor(kSshExitTimeout)) {
        process_->kill();
    }
}

}  // namespace slicescope::remote
