#include "analysis/render/html/markup.h"

#include <fmt/format.h>

#include "analysis/model/names.h"
#include "analysis/table/format.h"

namespace slicescope::html {
namespace {

constexpr std::string_view kEllipsis = "…";

std::string_view spellingOf(const char& byte) {
    switch (byte) {
        case '&': return "&amp;";
        case '<': return "&lt;";
        case '>': return "&gt;";
        case '"': return "&#34;";
        case '\'': return "&#39;";
        default: return {&byte, 1};
    }
}

std::string spelled(std::string_view text) {
    std::string markup;
    for (const char& byte : text) {
        markup += spellingOf(byte);
    }
    return markup;
}

/// How many of the bytes, once spelled, fit into the room.
template <class Iterator>
std::size_t fitting(Iterator first, const Iterator& last, std::size_t room) {
    std::size_t count = 0;
    for (; first != last && spellingOf(*first).size() <= room; ++first, ++count) {
        room -= spellingOf(*first).size();
    }
    return count;
}

}  // namespace

std::string escaped(std::string_view text, std::size_t mostBytes) {
    const std::string clean = printable(text);
    if (fitting(clean.begin(), clean.end(), mostBytes) == clean.size()) {
        return spelled(clean);
    }
    const std::size_t room = mostBytes - kEllipsis.size();
    std::size_t head = fitting(clean.begin(), clean.end(), room - room / 3);
    std::size_t tail = clean.size() - fitting(clean.rbegin(), clean.rend(), room / 3);
    while (!startsCharacter(clean[head])) {
        --head;
    }
    while (!startsCharacter(clean[tail])) {
        ++tail;
    }
    return spelled(clean.substr(0, head)).append(kEllipsis) + spelled(clean.substr(tail));
}

std::string prose(std::string_view text) {
    constexpr std::size_t kMostBytes = 1500;
    std::string bound;
    while (!text.empty()) {
        const std::size_t end = wordEnd(text);
        for (const char& byte : text.substr(0, end)) {
            bound += byte == ' ' ? std::string_view("\u00a0") : std::string_view(&byte, 1);
        }
        bound += text.substr(end, 1);
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return escaped(bound, kMostBytes);
}

std::string cssColour(Rgb colour) { return fmt::format("#{:06x}", colour); }

std::string swatch(Rgb colour) { return fmt::format(R"(<i style="--c:{}"></i>)", cssColour(colour)); }

std::string note(std::string_view text) {
    return text.empty() ? "" : "<p class=\"note\">" + prose(text) + "</p>\n";
}

std::string hoverOf(std::string_view meaning) {
    return meaning.empty() ? "" : " title=\"" + escaped(meaning) + '"';
}

std::string keyItem(const std::string& sample, std::string_view label, std::string_view meaning) {
    return fmt::format("<li{}>{}{}</li>", hoverOf(meaning), sample, escaped(label));
}

std::string legend(const std::string& items) {
    return items.empty() ? "" : "<ul class=\"legend\">" + items + "</ul>\n";
}

}  // namespace slicescope::html
