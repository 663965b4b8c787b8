#pragma once

#include <string>

#include "collector/events/stack_table.h"

namespace slicescope {

/// A Location whose texts are not yet in a catalog.
struct NamedFrame {
    std::string function;
    std::string module;
    std::string file;
    int line = 0;
    Location::Kind kind = Location::Kind::Native;

    bool operator==(const NamedFrame&) const = default;
};

}  // namespace slicescope
