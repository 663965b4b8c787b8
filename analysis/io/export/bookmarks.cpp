#include "analysis/io/export/bookmarks.h"

#include <fmt/format.h>
#include <rapidjson/document.h>
#include <zlib.h>

#include <fstream>

#include "analysis/model/names.h"
#include "analysis/render/writers.h"
#include "collector/base/error.h"

namespace slicescope {
namespace {

std::optional<std::int64_t> integerIn(const rapidjson::Value& entry, const char* key) {
    return entry.HasMember(key) && entry[key].IsInt64() ? std::optional(entry[key].GetInt64()) : std::nullopt;
}

std::optional<Bookmark> bookmarkIn(const rapidjson::Value& entry) {
    constexpr Span kPossible{-(Nanos{1} << 60), Nanos{1} << 60};
    if (!entry.IsObject() || !entry.HasMember("note") || !entry["note"].IsString()) {
        return std::nullopt;
    }
    const Span span{integerIn(entry, "from_ns").value_or(kAllTime.end),
                    integerIn(entry, "to_ns").value_or(kAllTime.end)};
    if (!kPossible.contains(span.start) || !kPossible.contains(span.end) || span.end < span.start) {
        return std::nullopt;
    }
    return Bookmark{span, integerIn(entry, "pid"), printable(entry["note"].GetString())};
}

}  // namespace

std::filesystem::path bookmarkFileOf(std::span<const std::filesystem::path> files) {
    std::string others;
    for (const std::filesystem::path& file : files.subspan(1)) {
        others += file.filename().string() + '/';
    }
    const auto sum = crc32_z(0, reinterpret_cast<const Bytef*>(others.data()), others.size());
    return files.front().string() + (others.empty() ? "" : fmt::format("+{:08x}", sum)) + ".notes.json";
}

std::vector<Bookmark> readBookmarks(const std::filesystem::path& file) {
    constexpr std::uintmax_t kMostBytes = 4 << 20;
    std::error_code ignored;
    if (!std::filesystem::exists(file, ignored)) {
        return {};
    }
    const auto failure = [&](const char* why) {
        return Error(fmt::format("the notes in {} are left out, because {}. Mend or remove that file.",
                                 file.string(), why));
    };
    if (std::filesystem::file_size(file, ignored) > kMostBytes) {
        throw failure("it is no plain file of under 4 MiB");
    }
    std::ifstream stream(file);
    if (!stream) {
        throw failure("it may not be read");
    }
    const std::string text(std::istreambuf_iterator<char>(stream), {});
    rapidjson::Document json;
    // With a length, it passes over the byte order mark that some editors add.
    if (json.Parse<rapidjson::kParseIterativeFlag>(text.data(), text.size()).HasParseError() ||
        !json.IsArray()) {
        throw failure("it is no JSON list");
    }
    std::vector<Bookmark> bookmarks;
    for (const rapidjson::Value& entry : json.GetArray()) {
        std::optional<Bookmark> bookmark = bookmarkIn(entry);
        if (!bookmark) {
            throw failure("one lacks its from_ns, its to_ns or its note");
        }
        bookmarks.push_back(std::move(*bookmark));
    }
    std::ranges::stable_sort(bookmarks, {}, [](const Bookmark& one) { return one.span.start; });
    return bookmarks;
}

std::string bookmarksAsJson(std::span<const Bookmark> bookmarks) {
    Table table{.columns = {{"from_ns"}, {"to_ns"}, {"pid"}, {"note"}}};
    for (const Bookmark& one : bookmarks) {
        table.rows.push_back({{one.span.start, one.span.end, cellOf(one.pid), printable(one.note)}});
    }
    return jsonOf(table);
}

}  // namespace slicescope
