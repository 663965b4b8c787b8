#include "analysis/io/import/tool_warnings.h"

#include <algorithm>

namespace slicescope {
namespace {

bool isOfLoss(std::string_view warning) {
    constexpr std::array<std::string_view, 8> kSigns{
        "Exceeded max GPU buffer",  "stopped early",
        "stopped by GPU profiler",  "ropped",
        "invalid timestamps",       "not recorded",
        "Internal profiling error", "CUPTI initialization failed"};
    return std::ranges::any_of(
        kSigns, [&](std::string_view sign) { return warning.find(sign) != std::string_view::npos; });
}

}  // namespace

void ToolWarnings::add(std::string_view warning) {
    // A tool may warn of each record. A loss must not drown in that.
    constexpr std::size_t kMostShown = 8;
    constexpr std::size_t kLongest = 400;
    const bool isFirstLoss = !tellOfLoss_ && isOfLoss(warning);
    tellOfLoss_ = tellOfLoss_ || isFirstLoss;
    std::string text(warning.substr(0, kLongest));
    std::ranges::replace_if(
        text, [](char letter) { return letter == '\t' || letter == '\n' || letter == '\r'; }, ' ');
    text.erase(text.find_last_not_of(' ') + 1);
    if (isFirstLoss || shown_.size() < kMostShown) {
        shown_.insert(text);
    }
    catalog_.addProblem({"source_warning", 1,
                         shown_.contains(text) ? tool_ + " warned: " + text + (text.ends_with('.') ? "" : ".")
                                               : tool_ + " gave further warnings, which are in its file."});
}

}  // namespace slicescope
