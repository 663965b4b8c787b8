#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collector/events/events.h"

namespace slicescope::kineto {

inline constexpr int kDeepestNesting = 64;

/// The values that we use, of an event, a device or the file's head.
enum class Field : std::uint8_t {
    // clang-format off
    Ignored,
    /// Of a record that is a single string or number.
    Value,
    Phase, Category, Name, Pid, Tid, Start, Duration, Arguments,
    Label, Device, InDevice, Context, InContext, Stream, Correlation, Bytes, Size, Registers, SharedMemory,
    GridX, GridY, GridZ, BlockX, BlockY, BlockZ, GraphNode, Channel, AwaitedStream, AwaitedCall,
    Shapes, DeviceType, DeviceId, Address, TotalAllocated, TotalReserved,
    Id, Uuid, Memory, Major, Minor, Sms, WarpSize, ThreadsPerSm, RegistersPerSm, SharedPerSm, Rank,
    Count,
    // clang-format on
};

/// A JSON value's known fields, as they were written. Types drift between versions, so `7` and `"7"` are
/// the same. It points into the text that was parsed.
struct Record {
    std::array<std::string_view, static_cast<std::size_t>(Field::Count)> fields;
    /// Of a record that is a list of strings.
    std::span<const std::string_view> items;

    std::string_view operator[](Field field) const { return fields[static_cast<std::size_t>(field)]; }
    std::optional<std::int64_t> integer(Field field) const;
    /// 0 unless it is a count that fits.
    std::int32_t count(Field field) const;
    /// Of microseconds, exactly. Empty if it is negative, absurd or no number.
    std::optional<Nanos> time(Field field) const;
};

/// Empty unless all of the text is one.
std::optional<std::int64_t> parseInteger(std::string_view text);

class RecordParser {
public:
    struct Result {
        bool isValid = false;
        bool isTooDeep = false;
        /// The bytes that were read, and perhaps overwritten.
        std::size_t length = 0;
    };

    RecordParser();
    RecordParser(const RecordParser&) = delete;
    RecordParser& operator=(const RecordParser&) = delete;
    ~RecordParser();

    /// Reads the value at the start of a text that ends in a zero byte. Strings are unescaped in place.
    Result parse(char* text, Record& record);

private:
    struct Reader;
    std::unique_ptr<Reader> reader_;
    std::vector<std::string_view> items_;
    std::string shapes_;
};

}  // namespace slicescope::kineto
