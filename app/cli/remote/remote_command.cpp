#include "app/cli/remote/remote_command.h"

#include <sys/ioctl.h>

#include "analysis/io/export/output.h"
#include "app/cli/capture/glimpse.h"
#include "app/cli/capture/protocol.h"
#include "app/cli/commands.h"
#include "app/cli/remote/fetched_files.h"
#include "app/cli/tell.h"
#include "collector/base/fd_io.h"
#include "collector/base/files.h"
#include "collector/remote/client.h"

namespace slicescope {
namespace {

using remote::IncomingFile;
using remote::Request;

bool records(const Request& request) {
    return !request.arguments.empty() &&
           (request.arguments[0] == "record" || request.arguments[0] == "attach");
}

/// Shows a person what the same command would, had it run here.
class TerminalListener final : public remote::Listener {
public:
    explicit TerminalListener(OutputArguments output) : files_(std::move(output)) {}

    void onJob(const Request& request) override {
        request_ = request;
        files_.nameUnlessNamed(request.resultName);
    }

    bool onOutput(std::string_view bytes) override {
        // Messages for a window that has lost its link.
        return request_.speaksProtocol || writeAll(STDOUT_FILENO, bytes);
    }

    void onFile(const IncomingFile& file) override {
        const std::string name = files_.save(file, TransferLine(file.size), records(request_));
        tell("wrote " + name);
    }

    void tell(const std::string& line) override { slicescope::tell(line); }
    bool isToldToStop() override { return false; }

    /// Takes the status of the command on the board, and returns ours.
    int conclude(int status) const {
        if (records(request_) && !files_.latest().empty()) {
            Output().write(summaryOf(files_.latest()));
        }
        if (const std::optional<std::string>& name = files_.lostName()) {
            slicescope::tell(*name +
                             " is left as it is, because another program wrote it meanwhile or the GPU was "
                             "given no work. Use the file named above.");
            return status != 0 ? status : 1;
        }
        return status;
    }

private:
    FetchedFiles files_;
    Request request_;
};

/// Passes the board's messages on to the program that started us, as if they were ours.
class ProtocolListener final : public remote::Listener {
public:
    ProtocolListener(Protocol& protocol, OutputArguments output)
        : protocol_(protocol), liveFile_(output.liveFile), files_(std::move(output)) {}

    void onJob(const Request& /*request*/) override {}

    bool onOutput(std::string_view bytes) override {
        partial_ += bytes;
        for (std::size_t end = 0; (end = partial_.find('\n')) != std::string::npos;
             partial_.erase(0, end + 1)) {
            Message message = Message::parse(partial_.substr(0, end));
            const std::string type = message.text("type");
            if (type == "finished") {
                finished_.emplace(std::move(message));
            } else if (type != "hello") {
                protocol_.send(message);
            }
        }
        return true;
    }

    void onFile(const IncomingFile& file) override {
        files_.save(
            file,
            [&](std::int64_t bytes) {
                protocol_.send(Message("fetching").add("bytes", bytes).add("total_bytes", file.size));
            },
            true);
    }

    /// It is read whole first, so that trouble with this disk cannot cost the link.
    void onGlimpse(const IncomingFile& file) override {
        std::string bytes;
        file.read([&](std::string_view piece) { bytes += piece; });
        try {
            if (!liveFile_.empty() && !pathExists(liveFile_)) {
                Output({liveFile_}).write(bytes);
            }
        } catch (const Error& error) {
            liveFile_.clear();
            protocol_.send(warningOfNoMoreGlimpses(error));
        }
    }

    void tell(const std::string& line) override { protocol_.send(Message("notice").add("message", line)); }
    bool isToldToStop() override { return protocol_.isToldToStop(); }

    /// Not before the trace is here, and with its name here.
    void sendFinished() {
        if (finished_ && !files_.latest().empty()) {
            protocol_.send(finished_->add("file", std::filesystem::absolute(files_.latest()).string()));
        }
    }

private:
    Protocol& protocol_;
    std::string liveFile_;
    FetchedFiles files_;
    std::string partial_;
    std::optional<Message> finished_;
};

int columnsOf(int stream) {
    constexpr int kUsualColumns = 80;
    winsize size{};
    if (ioctl(stream, TIOCGWINSZ, &size) != 0) {
        return 0;
    }
    return size.ws_col > 0 ? size.ws_col : kUsualColumns;
}

Request requestFor(const HostArguments& arguments, const OutputArguments& output) {
    const std::string& folder = arguments.folder;
    return {.arguments = arguments.typed,
            .variables = arguments.variables,
            .folder = folder == "~" || folder.starts_with("~/") ? '.' + folder.substr(1) : folder,
            .resultName = std::filesystem::path(output.file).filename(),
            .asRoot = arguments.sudo,
            .speaksProtocol = output.speaksProtocol,
            .outputColumns = output.speaksProtocol ? 0 : columnsOf(STDOUT_FILENO),
            .errorColumns = output.speaksProtocol ? 0 : columnsOf(STDERR_FILENO)};
}

}  // namespace

int runOnHost(const HostArguments& arguments, const OutputArguments& output) {
    const Request request = requestFor(arguments, output);
    if (output.speaksProtocol) {
        return Protocol::serve([&](Protocol& protocol) {
            if (!output.file.empty()) {
                refuseToReplace(output);
            }
            ProtocolListener listener(protocol, output);
            const auto ask = [&](const remote::Question& question) {
                return protocol.ask(question.text, question.isSecret);
            };
            const int status = remote::startJob({arguments.host, ask}, request, listener);
            listener.sendFinished();
            return status;
        });
    }
    TerminalListener listener(output);
    // The others would only take input from a script that calls them.
    const bool readsInput = request.arguments.front() == "record" || request.arguments.front() == "top";
    const int status = remote::startJob(
        {arguments.host, remote::terminalAsker(), readsInput ? STDIN_FILENO : -1}, request, listener);
    return listener.conclude(status);
}

int runFetch(const FetchArguments& arguments) {
    TerminalListener listener(arguments.output);
    const int status = remote::resumeJob({arguments.host, remote::terminalAsker()}, arguments.job,
                                         arguments.stops, listener);
    return listener.conclude(status);
}

}  // namespace slicescope
