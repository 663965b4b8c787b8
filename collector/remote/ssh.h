#pragma once

#include <optional>
#include <string>

#include "collector/base/child_process.h"
#include "collector/base/fd_io.h"
#include "collector/remote/askpass.h"

namespace slicescope::remote {

/// The system's `ssh`, running `sh` on a host. One connection carries everything, so a password is asked for
/// once, and the login shell, whichever it is, has only that one word to read.
class Ssh {
public:
    /// With a null `ask`, ssh is left to the user's own SSH_ASKPASS.
    Ssh(const std::string& host, Ask ask);
    Ssh(const Ssh&) = delete;
    Ssh& operator=(const Ssh&) = delete;
    ~Ssh();

    /// Queues them for exchange().
    void send(std::string_view bytes) { unsent_ += bytes; }
    /// Waits a moment, or until `other` is readable. Sends what it can and returns what came, which may be
    /// nothing. Unset once ssh has ended.
    std::optional<std::string> exchange(int other = -1);

    /// After the end: the last line of ssh's or the shell's messages, without a full stop.
    std::string lastWords() const;
    /// After the end: whether ssh itself failed, as opposed to what it ran.
    bool hasFailedItself() const { return process_->status() == 255; }

private:
    void passMessagesOn();
    void reap();

    const Ask ask_;
    std::optional<AskpassServer> askpass_;
    Pipe input_;
    Pipe output_;
    Pipe errors_;
    /// Set by the constructor.
    std::optional<ChildProcess> process_;
    std::string unsent_;
    std::string messages_;
};

}  // namespace slicescope::remote
