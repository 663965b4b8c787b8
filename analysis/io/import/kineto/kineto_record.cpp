#include "analysis/io/import/kineto/kineto_record.h"

#include <rapidjson/reader.h>

#include <charconv>

#include "analysis/io/import/text_lines.h"

namespace slicescope::kineto {
namespace {

using enum Field;

struct KnownKey {
    std::string_view text;
    Field field = Ignored;
};

/// A hash table that is filled at compile time: a large file has a hundred million keys.
class KeyTable {
public:
    constexpr KeyTable(std::initializer_list<KnownKey> keys) {
        for (const KnownKey& key : keys) {
            slots_[slotOf(key.text)] = key;
        }
    }

    Field find(std::string_view text) const { return text.empty() ? Ignored : slots_[slotOf(text)].field; }

private:
    static constexpr std::size_t kSlots = 256;

    constexpr std::size_t slotOf(std::string_view text) const {
        std::size_t slot =
            (text.size() * 29 + static_cast<std::size_t>(text.front() * 7 + text.back())) % kSlots;
        while (slots_[slot].field != Ignored && slots_[slot].text != text) {
            slot = (slot + 1) % kSlots;
        }
        return slot;
    }

    std::array<KnownKey, kSlots> slots_{};
};

// clang-format off
constexpr KeyTable kOuterKeys{
    {"ph", Phase}, {"cat", Category}, {"name", Name}, {"pid", Pid}, {"tid", Tid}, {"ts", Start},
    {"dur", Duration}, {"args", Arguments}, {"id", Id}, {"uuid", Uuid}, {"totalGlobalMem", Memory},
    {"computeMajor", Major}, {"computeMinor", Minor}, {"numSms", Sms}, {"warpSize", WarpSize},
    {"maxThreadsPerMultiprocessor", ThreadsPerSm}, {"regsPerMultiprocessor", RegistersPerSm},
    {"sharedMemPerMultiprocessor", SharedPerSm}, {"rank", Rank}};
constexpr KeyTable kArgumentKeys{
    {"name", Label}, {"device", Device}, {"inDevice", InDevice}, {"context", Context},
    {"inContext", InContext}, {"stream", Stream}, {"correlation", Correlation}, {"bytes", Bytes},
    {"size", Size}, {"registers per thread", Registers}, {"shared memory", SharedMemory}, {"grid", GridX},
    {"block", BlockX}, {"graph node id", GraphNode}, {"channel", Channel}, {"wait_on_stream", AwaitedStream},
    {"wait_on_cuda_event_record_corr_id", AwaitedCall}, {"Input Dims", Shapes}, {"Input dims", Shapes},
    {"Device Type", DeviceType}, {"Device Id", DeviceId}, {"Bytes", Bytes}, {"Addr", Address},
    {"Total Allocated", TotalAllocated}, {"Total Reserved", TotalReserved}};
// clang-format on

// NOLINTBEGIN(readability-identifier-naming): RapidJSON calls these by name.
struct Handler : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
    Handler(Record& filled, std::vector<std::string_view>& listed, std::string& written)
        : record(filled), items(listed), shapes(written) {}

    bool StartObject() {
        inArguments = depth == 1 ? next == Arguments : inArguments;
        next = Ignored;
        return ++depth <= kDeepestNesting;
    }
    bool StartArray() {
        isList = isList || depth == 0;
        inShapes = inShapes || next == Shapes;
        addToShapes("[");
        next = next == GridX || next == BlockX ? next : Ignored;
        return ++depth <= kDeepestNesting;
    }
    bool EndObject(rapidjson::SizeType /*members*/) {
        next = Ignored;
        --depth;
        return true;
    }
    bool EndArray(rapidjson::SizeType elements) {
        if (inShapes) {
            shapes += ']';
            inShapes = depth > 3;
        }
        return EndObject(elements);
    }

    void addToShapes(std::string_view text) {
        if (inShapes) {
            shapes.append(shapes.empty() || shapes.back() == '[' ? "" : ", ").append(text);
        }
    }

    bool Key(const char* text, rapidjson::SizeType length, bool /*copy*/) {
        if (depth == 1) {
            next = kOuterKeys.find({text, length});
        } else {
            next = depth == 2 && inArguments ? kArgumentKeys.find({text, length}) : Ignored;
        }
        return true;
    }
    bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
        if (isList && depth == 1) {
            items.emplace_back(text, length);
        }
        addToShapes({text, length});
        const auto index = static_cast<std::size_t>(next);
        record.fields[index] = {text, length};
        const bool inShape = next >= GridX && next < BlockZ && next != GridZ;
        next = inShape ? static_cast<Field>(index + 1) : Ignored;
        return true;
    }

    Record& record;
    std::vector<std::string_view>& items;
    std::string& shapes;
    Field next = Value;
    int depth = 0;
    bool inArguments = false;
    bool inShapes = false;
    bool isList = false;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

std::optional<std::int64_t> parseInteger(std::string_view text) {
    std::int64_t value = 0;
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
    // A script that rewrites a trace may turn 7 into 7.0.
    const std::string_view rest(end, text.end());
    return failure == std::errc() && (rest.empty() || rest == ".0") ? std::optional(value) : std::nullopt;
}

std::optional<std::int64_t> Record::integer(Field field) const { return parseInteger((*this)[field]); }

std::int32_t Record::count(Field field) const {
    const std::int64_t value = integer(field).value_or(0);
    return value > 0 && value <= std::numeric_limits<std::int32_t>::max() ? static_cast<std::int32_t>(value)
                                                                          : 0;
}

std::optional<Nanos> Record::time(Field field) const {
    // The year 2096; two such times still add up within 64 bits.
    constexpr std::int64_t kMostMicros = 4'000'000'000'000'000;
    const std::string_view text = (*this)[field];
    std::int64_t micros = 0;
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), micros);
    if (failure != std::errc() || text.front() == '-' || micros > kMostMicros) {
        return std::nullopt;
    }
    const std::string_view rest(end, text.end());
    if (rest.empty()) {
        return micros * 1000;
    }
    // parseScaled alone would be too slow, and stops short of times since 1970.
    if (const auto nanos = rest.size() == 4 && rest[0] == '.' ? parseInteger(rest.substr(1)) : std::nullopt) {
        return *nanos >= 0 ? std::optional(micros * 1000 + *nanos) : std::nullopt;
    }
    if (rest.find_first_of("eE") != std::string_view::npos) {
        return parseScaled(text, 3);
    }
    const auto nanos = rest[0] == '.' ? parseScaled(rest, 3) : std::nullopt;
    return nanos ? std::optional(micros * 1000 + *nanos) : std::nullopt;
}

struct RecordParser::Reader : rapidjson::Reader {};

RecordParser::RecordParser() : reader_(std::make_unique<Reader>()) {}
RecordParser::~RecordParser() = default;

// GCC otherwise stops inlining RapidJSON's smallest steps in a unit of this size.
[[gnu::flatten]] RecordParser::Result RecordParser::parse(char* text, Record& record) {
    record = {};
    items_.clear();
    shapes_.clear();
    Handler handler(record, items_, shapes_);
    rapidjson::InsituStringStream stream(text);
    constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseStopWhenDoneFlag |
                                rapidjson::kParseNumbersAsStringsFlag;
    const bool isValid = !reader_->Parse<kFlags>(stream, handler).IsError();
    record.items = items_;
    record.fields[static_cast<std::size_t>(Shapes)] = shapes_;
    return {isValid, handler.depth > kDeepestNesting, stream.Tell()};
}

}  // namespace slicescope::kineto
