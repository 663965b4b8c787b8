#include "analysis/io/import/logs/timestamp.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <span>
#include <string>
#include <vector>

namespace slicescope {
namespace {

using enum Timestamp::Clock;
constexpr Nanos kMinute = 60 * kSecond;
constexpr Nanos kHour = 60 * kMinute;

bool isDigit(char byte) { return byte >= '0' && byte <= '9'; }
bool isLetter(char byte) { return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z'); }

/// -1 unless they are digits that fit.
std::int64_t valueOf(std::string_view digits) {
    std::int64_t value = -1;
    std::from_chars(digits.begin(), digits.end(), value);
    return value;
}

/// A run of digits or of letters.
struct Word {
    std::string_view text;
    /// What parts it from the word before.
    std::string_view lead;

    bool isNumber() const { return isDigit(text.front()); }
    bool hasDigits(std::size_t least, std::size_t most) const {
        return isNumber() && text.size() >= least && text.size() <= most;
    }
    bool is(std::string_view name) const {
        // ASCII letters differ between their cases in this one bit.
        return std::ranges::equal(text, name, [](char a, char b) { return (a | 0x20) == (b | 0x20); });
    }
    std::int64_t value() const { return valueOf(text); }
};
using Words = std::span<const Word>;

std::vector<Word> wordsOf(std::string_view text) {
    std::vector<Word> words;
    while (true) {
        const auto* const start =
            std::ranges::find_if(text, [](char byte) { return isDigit(byte) || isLetter(byte); });
        if (start == text.end()) {
            return words;
        }
        const auto* const end = std::find_if_not(start, text.end(), isDigit(*start) ? isDigit : isLetter);
        words.push_back({{start, end}, {text.begin(), start}});
        text = {end, text.end()};
    }
}

Nanos nanosOfFraction(std::string_view digits) {
    std::string padded(digits);
    padded.resize(9, '0');
    return valueOf(padded);
}

/// Takes the fraction of a second that the words may begin with.
void takeFraction(Words& words, Timestamp& stamp) {
    if (!words.empty() && words[0].isNumber() &&
        (words[0].lead == "." || words[0].lead == "," || words[0].lead == ":")) {
        stamp.time += nanosOfFraction(words[0].text);
        stamp.hasFraction = true;
        words = words.subspan(1);
    }
}

std::optional<Nanos> midnightOf(std::int64_t year, std::int64_t month, std::int64_t day) {
    if (year < 1970 || year > 2099 || month < 1 || month > 12 || day < 1 || day > 31) {
        return std::nullopt;
    }
    const auto date =
        std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
    return date.ok() ? std::optional(std::chrono::sys_days(date).time_since_epoch().count() * 24 * kHour)
                     : std::nullopt;
}

std::optional<Nanos> timeOfDay(std::int64_t hour, std::int64_t minute, std::int64_t second) {
    return hour < 24 && minute < 60 && second <= 60
               ? std::optional(hour * kHour + minute * kMinute + second * kSecond)
               : std::nullopt;
}

/// From 1; 0 if it names none.
int monthOf(const Word& word) {
    constexpr std::array kNames{"jan", "feb", "mar", "apr", "may", "jun",
                                "jul", "aug", "sep", "oct", "nov", "dec"};
    const auto* const found =
        std::ranges::find_if(kNames, [&](const char* name) { return Word{word.text.substr(0, 3)}.is(name); });
    return found == kNames.end() ? 0 : static_cast<int>(found - kNames.begin()) + 1;
}

/// `2026-03-04`, `04.03.2026`, or `03-04-2026` as tegrastats has it unless that is no date.
std::optional<Nanos> numericDate(Words numbers) {
    const std::int64_t first = numbers[0].value();
    const std::int64_t second = numbers[1].value();
    const std::int64_t third = numbers[2].value();
    if (numbers[0].hasDigits(4, 4)) {
        return midnightOf(first, second, third);
    }
    return numbers[1].lead == "." || first > 12 ? midnightOf(third, second, first)
                                                : midnightOf(third, first, second);
}

/// From the words around a time of day. `date` puts the year after it.
std::optional<Nanos> findDate(Words before, Words after) {
    std::vector<Word> numbers;
    std::int64_t month = 0;
    std::int64_t day = 0;
    std::int64_t year = 0;
    for (const Word& word : before.last(std::min<std::size_t>(before.size(), 4))) {
        if (word.isNumber()) {
            numbers.push_back(word);
        }
        month = monthOf(word) > 0 ? monthOf(word) : month;
        day = word.hasDigits(1, 2) ? word.value() : day;
        year = word.hasDigits(4, 4) ? word.value() : year;
    }
    if (month == 0) {
        return numbers.size() >= 3 ? numericDate(Words(numbers).last(3)) : std::nullopt;
    }
    for (const Word& word : after.first(std::min<std::size_t>(after.size(), 3))) {
        year = year == 0 && word.hasDigits(4, 4) && word.lead == " " ? word.value() : year;
    }
    return midnightOf(year, month, day);
}

/// How far east of UTC, from `Z`, `UTC`, `+01:00` or `-0800`. Names such as CST mean several zones.
std::optional<Nanos> findZone(Words words) {
    const bool saysUtc = !words.empty() && (words[0].is("Z") || words[0].is("UTC") || words[0].is("GMT"));
    words = words.subspan(saysUtc ? 1 : 0);
    if (words.empty() || !(words[0].hasDigits(2, 2) || words[0].hasDigits(4, 4)) ||
        !(words[0].lead.ends_with('+') || words[0].lead.ends_with('-'))) {
        return saysUtc ? std::optional<Nanos>(0) : std::nullopt;
    }
    const bool hasColon = words.size() > 1 && words[1].lead == ":" && words[1].hasDigits(2, 2);
    const std::int64_t minutes = valueOf(hasColon ? words[1].text : words[0].text.substr(2));
    const Nanos east =
        valueOf(words[0].text.substr(0, 2)) * kHour + std::max<std::int64_t>(minutes, 0) * kMinute;
    return words[0].lead.ends_with('-') ? -east : east;
}

/// Completes a time of day from the words that follow it, and from its day's midnight if that is known.
Timestamp completed(Nanos time, std::optional<Nanos> midnight, Words before, Words after) {
    Timestamp stamp{time, TimeOfDay};
    takeFraction(after, stamp);
    if (!after.empty() && (after[0].is("AM") || after[0].is("PM"))) {
        stamp.time = stamp.time % (12 * kHour) + (after[0].is("PM") ? 12 * kHour : 0);
        after = after.subspan(1);
    }
    midnight = midnight ? midnight : findDate(before, after);
    if (midnight) {
        const std::optional<Nanos> zone = findZone(after);
        stamp.time += *midnight - zone.value_or(0);
        stamp.clock = zone ? Utc : Local;
    }
    return stamp;
}

/// `16:33:42`, with whatever date stands around it.
std::optional<Timestamp> clockAt(Words words, std::size_t at) {
    const Words clock = words.subspan(at);
    const auto isPart = [&](std::size_t index) {
        return clock[index].lead == ":" && clock[index].hasDigits(2, 2);
    };
    if (clock.size() < 3 || !clock[0].hasDigits(1, 2) || !isPart(1) || !isPart(2)) {
        return std::nullopt;
    }
    const auto time = timeOfDay(clock[0].value(), clock[1].value(), clock[2].value());
    return time ? std::optional(completed(*time, std::nullopt, words.first(at), clock.subspan(3)))
                : std::nullopt;
}

/// `20260304_100000` or `2026-03-04-10-00-00`, as in the names of files.
std::optional<Timestamp> compactAt(Words words, std::size_t at) {
    constexpr std::size_t kDigits = 14;
    std::string digits;
    for (; at < words.size() && digits.size() < kDigits && (words[at].isNumber() || words[at].is("T"));
         ++at) {
        digits += words[at].isNumber() ? words[at].text : "";
    }
    if (digits.size() != kDigits) {
        return std::nullopt;
    }
    const auto part = [&](std::size_t from, std::size_t length = 2) {
        return valueOf(digits.substr(from, length));
    };
    const auto midnight = midnightOf(part(0, 4), part(4), part(6));
    const auto time = timeOfDay(part(8), part(10), part(12));
    return midnight && time ? std::optional(completed(*time, midnight, {}, words.subspan(at))) : std::nullopt;
}

/// Seconds, milliseconds, microseconds or nanoseconds since 1970, which their number of digits tells apart.
std::optional<Timestamp> epochAt(Words words, std::size_t at) {
    constexpr std::size_t kWhole = 10;
    const std::string_view digits = words[at].text;
    if (!words[at].hasDigits(kWhole, 19) || digits.size() % 3 != 1 || words[at].lead == "." ||
        digits[0] < '1' || digits[0] > '3') {
        return std::nullopt;
    }
    Timestamp stamp{valueOf(digits.substr(0, kWhole)) * kSecond + nanosOfFraction(digits.substr(kWhole)), Utc,
                    digits.size() > kWhole};
    if (Words after = words.subspan(at + 1); !stamp.hasFraction) {
        takeFraction(after, stamp);
    }
    return stamp;
}

/// `12.345` alone. A whole number may count lines.
std::optional<Timestamp> elapsedAt(Words words, std::size_t at) {
    if (at != 0 || words.size() != 2 || !words[0].hasDigits(1, 9)) {
        return std::nullopt;
    }
    Timestamp stamp{words[0].value() * kSecond, Elapsed};
    Words after = words.subspan(words[1].lead == ":" ? 2 : 1);
    takeFraction(after, stamp);
    return stamp.hasFraction ? std::optional(stamp) : std::nullopt;
}

}  // namespace

std::optional<Timestamp> findTimestamp(std::string_view text) {
    const std::vector<Word> words = wordsOf(text);
    for (const auto read : {epochAt, clockAt, compactAt, elapsedAt}) {
        for (std::size_t at = words.size(); at-- > 0;) {
            if (const auto stamp = read(words, at)) {
                return stamp;
            }
        }
    }
    return std::nullopt;
}

}  // namespace slicescope
