#include "app/cli/capture/protocol.h"

#include <fcntl.h>
#include <poll.h>
#include <rapidjson/reader.h>

#include <array>
#include <csignal>
#include <sstream>

#include "analysis/render/json_writer.h"
#include "app/cli/capture/output_relay.h"
#include "app/cli/command_line.h"
#include "collector/base/fd_io.h"
#include "collector/base/system_error.h"

namespace slicescope {
namespace {

constexpr std::int64_t kVersion = 1;
constexpr std::size_t kLongestOrder = 4096;

/// As jsonString, but it keeps line breaks.
std::string jsonLines(const std::string& text) {
    std::string joined;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        const std::string quoted = jsonString(line);
        joined += (joined.empty() ? "" : "\\n") + quoted.substr(1, quoted.size() - 2);
    }
    return '"' + joined + '"';
}

/// Finds a string among the outermost object's members.
struct TextFinder : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TextFinder> {
    bool StartObject() {
        ++depth;
        return true;
    }
    bool EndObject(rapidjson::SizeType /*members*/) {
        --depth;
        return true;
    }
    bool Key(const char* text, rapidjson::SizeType length, bool /*copy*/) {
        key.assign(text, length);
        return true;
    }
    bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
        if (depth == 1 && key == wanted) {
            found.assign(text, length);
        }
        return true;
    }

    int depth = 0;
    std::string key;
    std::string_view wanted;
    std::string found;
};

}  // namespace

std::string textIn(const std::string& line, std::string_view key) {
    TextFinder finder;
    finder.wanted = key;
    rapidjson::StringStream stream(line.c_str());
    return rapidjson::Reader().Parse<rapidjson::kParseIterativeFlag>(stream, finder).IsError() ? ""
                                                                                               : finder.found;
}

Message Message::continuing(const std::string& line) {
    Message message("");
    message.members_ = line.size() < 2 ? "" : line.substr(1, line.size() - 2);
    return message;
}

Message::Message(std::string_view type) : members_("\"type\":" + jsonString(type)) {}

Message& Message::add(std::string_view key, std::string_view text) { return addJson(key, jsonString(text)); }

Message& Message::add(std::string_view key, std::int64_t number) {
    return addJson(key, std::to_string(number));
}

Message& Message::addJson(std::string_view key, std::string json) {
    // Within strings, line breaks are escaped.
    std::erase(json, '\n');
    members_ += ',' + jsonString(key) + ':' + json;
    return *this;
}

Protocol::Protocol() : orders_(privateCopyOf(STDIN_FILENO)), messages_(privateCopyOf(STDOUT_FILENO)) {
    const OpenFile nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
    if (dup2(nothing.get(), STDIN_FILENO) < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
        throw SystemError("cannot set the protocol apart from other output");
    }
    // The recorded programs would inherit SIG_IGN.
    std::signal(SIGPIPE, [](int /*number*/) {});
}

int Protocol::serve(const std::function<int(Protocol&)>& work) {
    Protocol protocol;
    protocol.send(Message("hello").add("protocol", kVersion).add("version", SLICESCOPE_VERSION));
    try {
        return work(protocol);
    } catch (const std::exception& error) {
        protocol.send(Message("failed").add("message", error.what()));
        return kExitFailed;
    }
}

void Protocol::send(const Message& message) {
    const std::scoped_lock lock(sending_);
    writeAll(messages_.get(), message.line());
}

std::optional<std::string> Protocol::ask(const std::string& question, bool isSecret) {
    answer_.reset();
    send(Message("question")
             .addJson("text", jsonLines(question))
             .addJson("secret", isSecret ? "true" : "false"));
    while (!answer_) {
        // A signal ends the wait too, since whoever catches it must get to act.
        pollfd waiting{.fd = orders_.get(), .events = POLLIN};
        if (isToldToStop_ || poll(&waiting, 1, -1) < 0 || isToldToStop()) {
            break;
        }
    }
    return std::exchange(answer_, std::nullopt);
}

void Protocol::obey(const std::string& order) {
    const std::string type = textIn(order, "type");
    isToldToStop_ |= type == "stop";
    if (type == "answer") {
        answer_ = textIn(order, "text");
    }
}

bool Protocol::isToldToStop(int timeoutMs) {
    pollfd waiting{.fd = orders_.get(), .events = POLLIN};
    if (isToldToStop_ || poll(&waiting, 1, timeoutMs) <= 0) {
        return isToldToStop_;
    }
    std::array<char, kLongestOrder> bytes{};
    const ssize_t count = read(orders_.get(), bytes.data(), bytes.size());
    isToldToStop_ = count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN);
    for (ssize_t index = 0; index < count; ++index) {
        if (bytes[index] == '\n') {
            obey(std::exchange(partialOrder_, {}));
        } else if (partialOrder_.size() < kLongestOrder) {
            partialOrder_ += bytes[index];
        }
    }
    return isToldToStop_;
}

}  // namespace slicescope
