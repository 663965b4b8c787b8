#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include "collector/wire/descriptor.h"

// This end of the JSON lines that docs/protocol.md describes.
namespace slicescope {

class Message {
public:
    explicit Message(std::string_view type);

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
    bool isToldToStop(int patienceMs = 0);

private:
    Protocol();

    wire::Descriptor orders_;
    wire::Descriptor messages_;
    std::mutex sending_;
    std::string partialOrder_;
    bool isToldToStop_ = false;
};

}  // namespace slicescope
