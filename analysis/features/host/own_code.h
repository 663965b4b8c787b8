#pragma once

#include "collector/events/catalog.h"

namespace slicescope::host {

/// Whose a line of code is, by the usual places and names of frameworks and of the system.
enum class Ownership : std::uint8_t {
    Framework,
    /// Installed, and no framework that we know. It stands in for the user's own where a stack has none.
    Package,
    Own,
};

Ownership ownershipOf(const Catalog& catalog, const Location& location);

/// `PIL` for a file in that package, `json` for one of the standard library, and empty for any other.
std::string_view packageOf(std::string_view file);

inline std::string_view fileNameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace slicescope::host
