#pragma once

#include <string>

#include "collector/agent/instructions.h"

namespace slicescope::agent {

struct LoadedCupti {
    void* handle = nullptr;
    std::string path;
};

/// Takes the copy that the user named, else the one that the program has loaded, else the one that the
/// recorder found. It is never unloaded. Throws Failure.
LoadedCupti loadCupti(const Instructions& instructions, int driverVersion);

}  // namespace slicescope::agent
