#pragma once

#include <string_view>

namespace slicescope {

// The words that every output uses, so that a thing has one name and one explanation.

/// Why time was lost: the cause of a gap, of a hold or of a slow frame, or a kind of finding.
struct Cause {
    /// As in JSON.
    std::string_view id;
    std::string_view title;
    std::string_view meaning;
    /// In a few words; empty where there is no finding of that id.
    std::string_view remedy;
};

/// An id that is no cause's gives that of `unknown`.
const Cause& causeOf(std::string_view id);

/// Takes the title of a cause, or the label of a row, a mark or a detail. Empty if it needs no explaining.
std::string_view meaningOf(std::string_view term);

}  // namespace slicescope
