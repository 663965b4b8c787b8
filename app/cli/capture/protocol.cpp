#include "app/cli/capture/protocol.h"

#include <fcntl.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <csignal>
#include <sstream>

#include "analysis/model/names.h"
#include "app/cli/capture/output_relay.h"
#include "app/cli/commands.h"
#include "collector/base/fd_io.h"
#include "collector/base/system_error.h"

namespace slicescope {
namespace {

constexpr std::int64_t kVersion = 1;
/// Room for any password. It bounds what a line with no end can cost.
constexpr std::size_t kLongestOrder = 4096;
/// Not recursive, so that no nesting overflows the stack.
constexpr unsigned kParseFlags = rapidjson::kParseIterativeFlag | rapidjson::kParseFullPrecisionFlag;

}  // namespace

Message Message::parse(const std::string& line) {
    Message message;
    if (message.json_.Parse<kParseFlags>(line.c_str()).HasParseError() || !message.json_.IsObject()) {
        message.json_.SetObject();
    }
    return message;
}

std::string Message::text(const char* key) const {
    return json_.HasMember(key) && json_[key].IsString()
               ? std::string(json_[key].GetString(), json_[key].GetStringLength())
               : "";
}

std::string Message::line() const {
    rapidjson::StringBuffer buffer;
    rapidjson::Writer<rapidjson::StringBuffer> writer(buffer);
    json_.Accept(writer);
    return std::string(buffer.GetString()) + '\n';
}

Message& Message::add(const char* key, std::string_view text) {
    return addValue(key, {printable(text).c_str(), json_.GetAllocator()});
}

Message& Message::addLines(const char* key, const std::string& text) {
    std::string clean;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        clean += (clean.empty() ? "" : "\n") + printable(line);
    }
    return addValue(key, {clean.c_str(), json_.GetAllocator()});
}

Message& Message::addJson(const char* key, const std::string& json) {
    rapidjson::Document value(&json_.GetAllocator());
    return addValue(key, std::move(value.Parse<kParseFlags>(json.c_str()).Move()));
}

Message& Message::addValue(const char* key, rapidjson::Value value) {
    json_.AddMember(rapidjson::StringRef(key), value, json_.GetAllocator());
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
    reply_.reset();
    send(Message("question").addLines("text", question).addFlag("secret", isSecret));
    while (!reply_) {
        // A signal ends the wait too, since whoever catches it must get to act.
        if (isToldToStop_ || !isReadable(orders_.get(), -1) || isToldToStop()) {
            break;
        }
    }
    return std::exchange(reply_, std::nullopt);
}

void Protocol::obey(const Message& order) {
    const std::string type = order.text("type");
    isToldToStop_ |= type == "stop";
    if (type == "answer") {
        reply_ = order.text("text");
    }
}

bool Protocol::isToldToStop(int timeoutMs) {
    if (isToldToStop_ || !isReadable(orders_.get(), timeoutMs)) {
        return isToldToStop_;
    }
    const std::optional<std::string> bytes = readSome(orders_.get(), kLongestOrder);
    isToldToStop_ = !bytes;
    for (const char byte : bytes.value_or("")) {
        if (byte == '\n') {
            obey(Message::parse(std::exchange(partialOrder_, {})));
        } else if (partialOrder_.size() < kLongestOrder) {
            partialOrder_ += byte;
        }
    }
    return isToldToStop_;
}

}  // namespace slicescope
