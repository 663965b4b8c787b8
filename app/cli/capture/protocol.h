#pragma once

#include <rapidjson/document.h>

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "collector/base/open_file.h"

// This end of the JSON lines that docs/reference/protocol.md describes.
namespace slicescope {

/// One JSON object. The keys that are added must outlive it.
class Message {
public:
    explicit Message(std::string_view type) { add("type", type); }
    /// It has no members if the line is no JSON object.
    static Message parse(const std::string& line);

    /// Empty if it has no such string.
    std::string text(const char* key) const;
    std::string line() const;

    /// The text is made printable.
    Message& add(const char* key, std::string_view text);
    Message& add(const char* key, std::int64_t number) { return addValue(key, rapidjson::Value(number)); }
    /// As add(), but it keeps line breaks.
    Message& addLines(const char* key, const std::string& text);
    Message& addFlag(const char* key, bool flag) { return addValue(key, rapidjson::Value(flag)); }
    /// Takes a whole JSON value, on any number of lines.
    Message& addJson(const char* key, const std::string& json);

private:
    Message() = default;
    Message& addValue(const char* key, rapidjson::Value value);

    rapidjson::Document json_{rapidjson::kObjectType};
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

    /// Waits for the reply. Unset if told to stop instead.
    std::optional<std::string> ask(const std::string& question, bool isSecret);

private:
    Protocol();
    void obey(const Message& order);

    OpenFile orders_;
    OpenFile messages_;
    std::mutex sending_;
    std::string partialOrder_;
    std::optional<std::string> reply_;
    bool isToldToStop_ = false;
};

}  // namespace slicescope
