#include "analysis/io/import/logs/trtexec_records.h"

#include <rapidjson/reader.h>

#include <utility>

#include "analysis/io/import/input_file.h"
#include "analysis/io/import/text_lines.h"
#include "collector/base/progress.h"
#include "collector/events/limits.h"

namespace slicescope::trtexec {
namespace {

constexpr std::size_t kAbsent = std::string::npos;

// NOLINTBEGIN(readability-identifier-naming): RapidJSON calls these by name.
struct FlatObject : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, FlatObject> {
    bool StartObject() { return ++objects == 1; }
    static bool StartArray() { return false; }
    bool Key(const char* text, rapidjson::SizeType length, bool /*copy*/) {
        key.assign(text, length);
        return true;
    }
    bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
        record.fields[key].assign(text, length);
        return true;
    }

    Record record;
    std::string key;
    int objects = 0;
};
// NOLINTEND(readability-identifier-naming)

/// Parses the object at `at`, and moves past it.
std::optional<Record> takeObject(const std::string& text, std::size_t& at) {
    rapidjson::StringStream stream(text.c_str() + at);
    FlatObject object;
    if (!rapidjson::Reader().Parse<rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseNumbersAsStringsFlag>(
            stream, object)) {
        return std::nullopt;
    }
    at += stream.Tell();
    return std::move(object.record);
}

/// Absent unless the object at `at` begins with the key `name`, as a layer does.
std::size_t afterNameKey(const std::string& text, std::size_t at) {
    constexpr std::string_view kName = "\"name\"";
    const std::size_t key = text.find_first_not_of(" \t\r\n", at + 1);
    return key != kAbsent && text.compare(key, kName.size(), kName) == 0 ? key + kName.size() : kAbsent;
}

std::size_t findLayer(const std::string& text, std::size_t from) {
    std::size_t at = text.find('{', from);
    while (at != kAbsent && afterNameKey(text, at) == kAbsent) {
        at = text.find('{', at + 1);
    }
    return at;
}

/// Like takeObject, for a layer whose name is not valid JSON. The name is all that precedes the next key.
/// Not by repairJson(), which would also accept the decimal commas that this importer refuses.
std::optional<Record> takeUnescapedLayer(const std::string& text, std::size_t& at) {
    const std::size_t from = afterNameKey(text, at);
    if (from == kAbsent) {
        return std::nullopt;
    }
    const std::string_view rest = std::string_view(text).substr(from, findLayer(text, from) - from);
    const std::size_t times = rest.find("\"timeMs\"");
    const std::size_t open = rest.find('"');
    const std::size_t close = rest.substr(0, times).rfind('"');
    const std::size_t end = rest.find('}', times);
    if (end == kAbsent || close == kAbsent || close <= open) {
        return std::nullopt;
    }
    std::size_t start = 0;
    std::optional<Record> record = takeObject("{" + std::string(rest.substr(times, end + 1 - times)), start);
    if (record) {
        record->fields["name"] = rest.substr(open + 1, close - open - 1);
        at = from + end + 1;
    }
    return record;
}

std::optional<Record> takeRecord(const std::string& text, std::size_t& at) {
    std::optional<Record> record = takeObject(text, at);
    return record ? std::move(record) : takeUnescapedLayer(text, at);
}

}  // namespace

std::optional<std::int64_t> Record::number(std::string_view key, int decimals) const {
    const auto field = fields.find(key);
    return field == fields.end() ? std::nullopt : parseScaled(field->second, decimals);
}

Records readRecords(const std::filesystem::path& path) {
    InputFile file(path, limits::kLogBytes);
    std::string text;
    while (file.appendTo(text)) {
    }
    Records records{.isCut = file.isBroken()};
    bool inRun = false;
    std::size_t at = text.find_first_of("[]{");
    while (at != kAbsent) {
        if (text[at] != '{') {
            records.isCut = records.isCut || (inRun && text[at] == '[');
            inRun = false;
            ++at;
        } else if (auto record = takeRecord(text, at)) {
            reportProgress("Parsing", static_cast<std::int64_t>(at), std::ssize(text));
            for (const auto& [key, value] : record->fields) {
                limits::kTextBytes.check(value.size(), path);
            }
            if (!std::exchange(inRun, true)) {
                records.runs.emplace_back();
                limits::kProcesses.check(records.runs.size(), path);
            }
            records.runs.back().push_back(std::move(*record));
        } else {
            ++records.skipped;
            at = text.find('\n', at);
        }
        at = text.find_first_of("[]{", at);
    }
    records.isCut = records.isCut || inRun;
    return records;
}

}  // namespace slicescope::trtexec
