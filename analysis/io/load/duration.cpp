#include <charconv>
#include <cmath>
#include <map>

#include "analysis/io/load/trace_source.h"
#include "collector/base/error.h"

namespace slicescope {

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
