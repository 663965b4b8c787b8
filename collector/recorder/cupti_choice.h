#pragma once

#include <filesystem>
#include <string>

#include "collector/wire/environment.h"

namespace slicescope {

/// The recorder's half of choosing a CUPTI. Only an agent can see which copy its program has loaded.
struct CuptiChoice {
    /// 0 without a driver.
    int driverVersion = 0;
    /// Tells the agents which copy to use.
    wire::Variables environment;
    /// What to say of a program that has no copy of its own.
    std::string whyNoFallback;
};

/// `named` is the user's own choice, or empty. Throws Error if it is not a libcupti.
CuptiChoice chooseCupti(const std::filesystem::path& named);

}  // namespace slicescope
