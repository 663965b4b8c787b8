#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

// What passes between the two ends of a link, and between a job's daemon and the board's end.
namespace slicescope::remote {

/// The letters are in the logs of waiting jobs, which a later version may fetch. Change none.
enum class Kind : char {
    /// Either way, once a second.
    Beat = 'b',

    /// A Request. The daemon gets it in pieces, up to an empty one.
    Start = 'S',
    /// A job's name, or nothing for the only one.
    Resume = 'R',
    /// For the command's standard input. An empty one ends it.
    Input = 'i',
    /// Its number.
    Signal = 's',
    Password = 'p',
    /// After a file is on the client's disk.
    Received = 'r',

    /// The user whose password sudo wants.
    PasswordWanted = 'P',
    /// Its name, a zero byte and its Request.
    Job = 'J',
    Output = 'o',
    Errors = 'e',
    /// How many bytes of input the command has taken.
    InputTaken = 't',
    /// Its size. Data follows, up to an empty one.
    File = 'F',
    /// The same for the write-ahead log of the file before it.
    FileLog = 'L',
    /// The same for a job's glimpse.
    Glimpse = 'G',
    Data = 'd',
    /// The command's status, or nothing if the job was cut off.
    Exit = 'x',
    Failure = '!',
};

struct Packet {
    Kind kind;
    std::string payload;

    /// The kind, the payload's size in four bytes with the lowest first, and the payload.
    std::string bytes() const;
    long long number() const;
};

/// Cuts a stream into packets.
class PacketReader {
public:
    void feed(std::string_view bytes) { pending_ += bytes; }
    /// Unset until a whole one has come. Throws Error if the stream is not one of packets.
    std::optional<Packet> next();

private:
    std::string pending_;
};

using Clock = std::chrono::steady_clock;
inline constexpr std::chrono::seconds kBeatPeriod{1};
/// A link that is silent for this long has dropped. TCP may take hours to notice.
inline constexpr std::chrono::seconds kLongestSilence{20};

/// The board's end says this, in a line, before the packets begin. So does the shell that starts it.
inline constexpr std::string_view kLineMark = "@slicescope ";

}  // namespace slicescope::remote
