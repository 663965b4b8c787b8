#include "analysis/io/load/trace_source.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "collector/base/error.h"

namespace slicescope {
namespace {

bool isSameFile(const std::filesystem::path& a, const std::filesystem::path& b) {
    std::error_code ignored;
    return a == b || std::filesystem::equivalent(a, b, ignored);
}

}  // namespace

std::vector<TraceSource> sourcesOf(const std::vector<std::string>& files,
                                   const std::vector<std::string>& offsets, std::optional<Nanos> interval) {
    std::vector<TraceSource> sources;
    const auto find = [&](const std::string& file) {
        return std::ranges::find_if(sources, [&](const TraceSource& s) { return isSameFile(s.path, file); });
    };
    for (const std::string& file : files) {
        if (find(file) != sources.end()) {
            throw Error(file + " is named twice. Name each file once.");
        }
        sources.push_back({file, std::nullopt, interval});
    }
    for (const std::string& text : offsets) {
        const std::size_t equals = text.rfind('=');
        const auto source = equals == std::string::npos ? sources.end() : find(text.substr(0, equals));
        if (source == sources.end()) {
            throw Error("--offset " + text + " names none of the files. Write it as FILE=TIME.");
        }
        source->offset = parseDuration(text.substr(equals + 1));
        if (!source->offset) {
            throw Error("--offset " + text +
                        " has no usable time. Give one such as 2.5s, to the file that began later.");
        }
    }
    if (!offsets.empty() && sources.size() == 1) {
        throw Error("--offset places a file among others. Name those too, or leave it out.");
    }
    return sources;
}

std::optional<Nanos> parseDuration(std::string_view text) {
    static const std::map<std::string_view, double> kUnits{
        {"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"min", 60e9}, {"h", 3600e9}};
    if (text == "0") {
        return 0;
    }
    double amount = 0;
    const auto [rest, failure] = std::from_chars(text.data(), text.data() + text.size(), amount);
    const auto unit = kUnits.find(text.substr(rest - text.data()));
    if (failure != std::errc() || unit == kUnits.end()) {
        return std::nullopt;
    }
    const double nanos = amount * unit->second;
    return nanos >= 0 && nanos < 1e18 ? std::optional<Nanos>(std::llround(nanos)) : std::nullopt;
}

Nanos requireDuration(const std::string& text, Nanos least) {
    const std::optional<Nanos> time = parseDuration(text);
    if (!time || *time < least) {
        throw Error("'" + text + "' is not a usable time. Give a " + (least > 0 ? "positive " : "") +
                    "number with ns, us, ms, s, min or h, such as 33ms.");
    }
    return *time;
}

std::pair<Nanos, std::string> requireDeadline(const std::string& text) {
    const std::size_t equals = text.rfind('=');
    return {requireDuration(text.substr(equals + 1), 1),
            equals == std::string::npos ? "" : text.substr(0, equals)};
}

}  // namespace slicescope
