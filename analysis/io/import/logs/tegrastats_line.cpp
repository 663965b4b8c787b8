#include "analysis/io/import/logs/tegrastats_line.h"

#include <algorithm>

#include "analysis/io/import/text_lines.h"

namespace slicescope::tegrastats {
namespace {

using enum Quantity;
using Value = std::optional<std::int64_t>;
constexpr std::size_t kAbsent = std::string_view::npos;

/// Passes each run of bytes between those separators.
template <char... kSeparators, class Visit>
void forEachPart(std::string_view text, Visit visit) {
    const auto separates = [](char byte) { return ((byte == kSeparators) || ...); };
    for (const char* start = std::ranges::find_if_not(text, separates); start != text.end();) {
        const char* const end = std::find_if(start, text.end(), separates);
        visit(std::string_view(start, end));
        start = std::find_if_not(end, text.end(), separates);
    }
}

bool dropSuffix(std::string_view& text, std::string_view suffix) {
    const bool present = text.ends_with(suffix);
    text.remove_suffix(present ? suffix.size() : 0);
    return present;
}

/// Keeps together a value that has blanks in it, as in `50 %@[624, 624]` or `50% @624`.
std::vector<std::string_view> wordsOf(std::string_view text) {
    std::vector<std::string_view> words;
    words.reserve(text.size() / 4);
    forEachPart<' ', '\t', '\r', '\xC2', '\xA0'>(text, [&](std::string_view word) {
        const std::string_view last = words.empty() ? "" : words.back();
        const bool goesOn = (word.starts_with('%') && !last.empty()) ||
                            (word.starts_with('@') && last.ends_with('%')) ||
                            (last.ends_with(',') && word.find_first_of("0123456789o") == 0);
        if (goesOn) {
            words.back() = {last.begin(), word.end()};
        } else {
            words.push_back(word);
        }
    });
    return words;
}

/// Takes `07-21-2025 16:33:42` off the end of the text.
std::optional<Timestamp> takeOwnStamp(std::string_view& text) {
    constexpr std::string_view kShape = "00-00-0000 00:00:00";
    const std::string_view whole = trimmed(text);
    const std::string_view end = whole.substr(whole.size() - std::min(whole.size(), kShape.size()));
    if (!std::ranges::equal(end, kShape, [](char byte, char shape) {
            return shape == '0' ? byte >= '0' && byte <= '9' : byte == shape;
        })) {
        return std::nullopt;
    }
    text = whole.substr(0, whole.size() - end.size());
    return findTimestamp(end);
}

struct Activity {
    Value load;
    Value clock;
};

/// `12%`, `12%@204`, `@1395`, `1395`, or `12%@[305,0]`, whose fastest part gives the clock.
Activity parseActivity(std::string_view text) {
    Activity activity;
    if (const std::size_t percent = text.find('%'); percent != kAbsent) {
        activity.load = parseScaled(trimmed(text.substr(0, percent)), 4);
        text.remove_prefix(percent + 1);
    }
    forEachPart<'@', '[', ',', ']', ' '>(text, [&](std::string_view clock) {
        activity.clock = std::max(activity.clock, parseScaled(clock, 6));
    });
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

/// `[7%@1728,off]`, or `[7%,off]@1728` with one clock for all: the means over the cores that are on.
void addCpu(Line& line, std::string_view list) {
    const std::size_t close = std::min(list.find(']'), list.size());
    std::vector<Activity> cores;
    forEachPart<'[', ','>(list.substr(0, close),
                          [&](std::string_view core) { cores.push_back(parseActivity(core)); });
    const auto meanOf = [&](Value Activity::*part) {
        double sum = 0;
        int count = 0;
        for (const Activity& core : cores) {
            sum += static_cast<double>((core.*part).value_or(0));
            count += core.*part ? 1 : 0;
        }
        return count == 0 ? Value() : static_cast<std::int64_t>(sum / count);
    };
    const Value common = parseActivity(list.substr(close)).clock;
    addActivity(line, {meanOf(&Activity::load), common ? common : meanOf(&Activity::clock)}, CpuLoad,
                CpuClock);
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
    } else if (name.starts_with("NVDLA") && name.size() == 11 && name.ends_with("_LOAD")) {
        addActivity(line, {parseActivity(value).load}, DlaLoad, DlaClock, std::string("DLA ") + name[5]);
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
    const auto words = wordsOf(start == kAbsent ? "" : text.substr(start));
    if (words.size() < 2 || !words[1].ends_with("MB")) {
        return std::nullopt;
    }
    const Value megabytes = parseScaled(words[1].substr(0, words[1].find('/')), 0);
    if (!megabytes || *megabytes < 0 || *megabytes > kNone) {
        return std::nullopt;
    }
    Line line;
    line.readings.reserve(words.size());
    line.readings.push_back({MemoryUsed, "", *megabytes * 1024 * 1024});
    std::string_view after;
    for (std::size_t index = 2; index < words.size(); ++index) {
        const std::size_t readings = line.readings.size();
        addTemperature(line, words[index]);
        addPair(line, words[index - 1], words[index]);
        after = line.readings.size() > readings ? std::string_view(words[index].end(), text.end()) : after;
    }
    std::string_view before = text.substr(0, start);
    line.stamps.own = takeOwnStamp(before);
    line.stamps.added = findTimestamp(before);
    if (!line.stamps.added) {
        line.stamps.added = findTimestamp(after);
    }
    return line;
}

}  // namespace slicescope::tegrastats
