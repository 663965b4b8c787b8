#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "collector/base/open_file.h"

// This end of the JSON lines that docs/reference/protocol.md describes.
namespace slicescope {

/// A string of the object in a line. Empty if it has none, or the line is no JSON.
std::string textIn(const std::string& line, std::string_view key);

class Message {
public:
    explicit Message(std::string_view type);
    /// The message of a line that another `slicescope` wrote.
    static Message continuing(const std::string& line);

    Message& add(std::string_view key, std::string_view text);
    Message& add(std::string_view key, std::int64_t number);
    /// Takes a whole JSON value, on any number of lines.
    Message& addJson(std::string_view key, std::string json);

    std::string line() const { return '{' + members_ + "}\n"; }

private:
    std::string members_;
};

/// Takes standard input and output for itself, for good. Whatever else this process or a child writes goes
/// to standard error, and whatever else it reads is empty.
class Protocol {
public:
    /// Says hello and does the work, whose exception becomes a `failed` message. Returns the exit status.
    static int serve(const std::function<int(Protocol&)>& work);

    /// From any thread. It is no error that nobody listens.
    void send(const Message& message);
    /// Whether the other end has ordered a stop, or has gone. Waits up to that long for either.
    bool isToldToStop(int timeoutMs = 0);

    /// Waits for the answer. Unset if told to stop instead.
    std::optional<std::string> ask(const std::string& question, bool isSecret);

private:
    Protocol();
    void obey(const std::string& order);

    OpenFile orders_;
    OpenFile messages_;
    std::mutex sending_;
    std::string partialOrder_;
    std::optional<std::string> answer_;
    bool isToldToStop_ = false;
};

}  // namespace slicescope
