#pragma once

#include <string>
#include <string_view>

#include "analysis/timeline/palette.h"

namespace slicescope::html {

inline constexpr std::size_t kLabelBytes = 160;

/// Any bytes as text for an element or a quoted attribute. What would exceed `mostBytes` loses its middle,
/// since a label ends in its pid and a sentence in its figures.
std::string escaped(std::string_view text, std::size_t mostBytes = kLabelBytes);

/// The same for a paragraph, in which no line will break between a figure and its unit.
std::string prose(std::string_view text);

/// `#56b4e9`
std::string cssColour(Rgb colour);
std::string swatch(Rgb colour);
/// A line in a fainter colour; nothing for no text.
std::string note(std::string_view text);
/// An attribute that explains its element on hover; nothing for no text.
std::string hoverOf(std::string_view meaning);
/// Takes the markup of its sample.
std::string keyItem(const std::string& sample, std::string_view label, std::string_view meaning);
/// Nothing for no items.
std::string legend(const std::string& items);

/// The bytes that one kind of content may still take of a page.
class Budget {
public:
    explicit Budget(std::size_t bytes) : left_(bytes) {}

    /// Moves nothing, and returns false, if the markup does not fit.
    bool spend(const std::string& markup, std::string& into) {
        if (markup.size() > left_) {
            return false;
        }
        left_ -= markup.size();
        into += markup;
        return true;
    }

private:
    std::size_t left_;
};

}  // namespace slicescope::html
