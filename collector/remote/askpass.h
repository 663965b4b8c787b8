#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collector/base/open_file.h"
#include "collector/base/scratch_folder.h"

// How ssh's questions reach the user. ssh has no terminal, since Ctrl+C there would end the link that the
// trace is to come back on. It runs this executable as its SSH_ASKPASS instead, which asks its caller.
namespace slicescope::remote {

struct Question {
    std::string text;
    bool isSecret = true;
};

/// Unset if the user gives no reply.
using Ask = std::function<std::optional<std::string>(const Question&)>;

/// Null if this process has no terminal.
Ask terminalAsker();

class AskpassServer {
public:
    AskpassServer();

    /// What sends ssh's questions here.
    std::vector<std::string> variables() const;
    /// Readable while a question waits.
    int descriptor() const { return listener_.get(); }
    /// Returns false if the user gave no reply. What needs none, such as "touch your key", goes to stderr.
    bool serveOne(const Ask& ask) const;

private:
    ScratchFolder folder_;
    OpenFile listener_;
};

/// The exit status if ssh has started this process to ask something, which is then done. Otherwise unset.
std::optional<int> actAsAskpass(int argc, char** argv);

}  // namespace slicescope::remote
