#include "analysis/import/tegrastats_line.h"

#include <algorithm>
#include <chrono>

#include "analysis/import/decimal.h"

namespace slicescope::tegrastats {
namespace {

using enum Quantity;
using Value = std::optional<std::int64_t>;
constexpr std::size_t kAbsent = std::string_view::npos;
constexpr std::string_view kBlanks = " \t\r\xC2\xA0";

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> parts;
    std::size_t start = text.find_first_not_of(separators);
    while (start != kAbsent) {
        const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
        parts.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return parts;
}

bool dropSuffix(std::string_view& text, std::string_view suffix) {
    const bool present = text.ends_with(suffix);
    text.remove_suffix(present ? suffix.size() : 0);
    return present;
}

/// `07-21-2025 16:33:42` at the end of the text, or with the year first, as scripts add it.
Value parseStamp(std::string_view text) {
    // Besides punctuation: the bytes of a no-break space and of a byte order mark.
    const std::vector<std::string_view> words = split(text, " \t\xC2\xA0\xEF\xBB\xBF-:/T[],");
    if (words.size() < 6) {
        return std::nullopt;
    }
    std::array<int, 6> fields{};
    for (std::size_t index = 0; index < fields.size(); ++index) {
        const Value field = parseScaled(words[words.size() - fields.size() + index], 0);
        if (!field || *field > 2099) {
            return std::nullopt;
        }
        fields.at(index) = static_cast<int>(*field);
    }
    if (fields[0] > 31) {
        std::rotate(fields.begin(), fields.begin() + 1, fields.begin() + 3);
    }
    const auto [month, day, year, hour, minute, second] = fields;
    const auto date = std::chrono::year(year) / month / day;
    if (month > 12 || day > 31 || !date.ok() || year < 1970 || hour > 23 || minute > 59 || second > 60) {
        return std::nullopt;
    }
    return ((std::chrono::sys_days(date).time_since_epoch().count() * 24 + hour) * 60 + minute) * 60 + second;
}

struct Activity {
    Value load;
    Value clock;
};

/// `12%`, `12%@204`, `@1395`, `1395`, or `12%@[305,0]`, whose fastest part gives the clock.
Activity parseActivity(std::string_view text) {
    Activity activity;
    if (const std::size_t percent = text.find('%'); percent != kAbsent) {
        activity.load = parseScaled(text.substr(0, percent), 4);
        text.remove_prefix(percent + 1);
    }
    for (const std::string_view clock : split(text, "@[,]")) {
        activity.clock = std::max(activity.clock, parseScaled(clock, 6));
    }
    return activity;
}

void addActivity(Line& line, const Activity& activity, Quantity load, Quantity clock,
                 const std::string& name = {}) {
    if (activity.load) {
        line.readings.push_back({load, name, activity.load});
    }
    if (activity.clock) {
        line.readings.push_back({clock, name, activity.clock});
    }
}

/// `[7%@1728,off]`: the means over the cores that are on.
void addCpu(Line& line, std::string_view list) {
    std::vector<Activity> cores;
    for (const std::string_view core : split(list.substr(0, list.find(']')), "[,")) {
        cores.push_back(parseActivity(core));
    }
    const auto meanOf = [&](Value Activity::*part) {
        double sum = 0;
        int count = 0;
        for (const Activity& core : cores) {
            sum += static_cast<double>((core.*part).value_or(0));
            count += core.*part ? 1 : 0;
        }
        return count == 0 ? Value() : static_cast<std::int64_t>(sum / count);
    };
    addActivity(line, {meanOf(&Activity::load), meanOf(&Activity::clock)}, CpuLoad, CpuClock);
}

void addDla(Line& line, char core, std::string_view value) {
    const std::string name = std::string("DLA ") + core;
    const Activity activity = parseActivity(value);
    if (value == "off" || activity.load || activity.clock) {
        line.readings.push_back({DlaPowered, name, value != "off" && activity.clock != 0 ? 1 : 0});
        addActivity(line, activity, DlaLoad, DlaClock, name);
    }
}

/// `2798mW/2798mW`, with any number of averages and peaks after the present value.
void addRail(Line& line, std::string_view name, std::string_view value) {
    std::string_view now = value.substr(0, value.find('/'));
    // JetPack 4 writes no unit, so there only its name tells a rail from any other pair of numbers.
    const bool isRail = dropSuffix(now, "mW") || name.starts_with("VDD") || name.starts_with("POM_") ||
                        name == "GPU" || name == "CPU" || name == "SOC" || name == "CV" || name == "SYS5V";
    const Value power = parseScaled(now, 3);
    if (isRail && power && name != "NC") {
        const bool feedsAll = name == "VDD_IN" || name == "POM_5V_IN" || name == "VIN";
        line.readings.push_back({feedsAll ? TotalPower : Power, std::string(name), power});
    }
}

/// `cpu@43.9C` or `cpu@52.9C/52.9C`
void addTemperature(Line& line, std::string_view word) {
    constexpr std::int64_t kOffline = -256'000;
    const std::size_t at = word.find('@');
    if (at == 0 || at == kAbsent) {
        return;
    }
    const std::string_view zone = word.substr(0, at);
    std::string_view degrees = word.substr(at + 1);
    degrees = degrees.substr(0, degrees.find('/'));
    const Value heat = dropSuffix(degrees, "C") ? parseScaled(degrees, 3) : std::nullopt;
    // The PMIC's zone is no sensor: it always reads 50 or 100.
    if (heat && zone != "PMIC") {
        line.readings.push_back({Temperature, std::string(zone), *heat > kOffline ? heat : std::nullopt});
    }
}

/// `CPU` names a list of loads or a rail, so the value's shape decides.
void addPair(Line& line, std::string_view name, std::string_view value) {
    dropSuffix(name, "_FREQ");
    if (value.find('/') != kAbsent) {
        addRail(line, name, value);
    } else if ((name == "CPU" || name == "cpu") && value.starts_with('[')) {
        addCpu(line, value);
    } else if (name == "GR3D") {
        addActivity(line, parseActivity(value), GpuLoad, GpuClock);
    } else if (name == "EMC") {
        addActivity(line, parseActivity(value), EmcLoad, EmcClock);
    } else if (name.starts_with("NVDLA") && name.size() == 6) {
        addDla(line, name.back(), value);
    }
}

/// The last `RAM` that begins a line's readings. What precedes it may be a line that was cut short.
std::size_t findStart(std::string_view text) {
    std::size_t at = text.rfind("RAM");
    while (at != kAbsent && at > 0 && text[at - 1] >= 'A' && text[at - 1] <= 'Z') {
        at = text.rfind("RAM", at - 1);
    }
    return at;
}

}  // namespace

std::optional<Line> parseLine(std::string_view text) {
    const std::size_t start = findStart(text);
    const auto words = split(start == kAbsent ? "" : text.substr(start), kBlanks);
    if (words.size() < 2 || !words[1].ends_with("MB")) {
        return std::nullopt;
    }
    const Value megabytes = parseScaled(words[1].substr(0, words[1].find('/')), 0);
    if (!megabytes || *megabytes < 0 || *megabytes > kNone) {
        return std::nullopt;
    }
    Line line{parseStamp(text.substr(0, start)), {{MemoryUsed, "", *megabytes * 1024 * 1024}}};
    for (std::size_t index = 2; index < words.size(); ++index) {
        addTemperature(line, words[index]);
        addPair(line, words[index - 1], words[index]);
    }
    return line;
}

}  // namespace slicescope::tegrastats
