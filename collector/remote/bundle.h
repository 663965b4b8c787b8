#pragma once

#include <optional>
#include <string>

namespace slicescope::remote {

/// A portable build of this version, as packaging/build-bundle packs it.
struct Bundle {
    /// Tells it from other builds of the version.
    std::string name;
    std::string archive;
};

/// `architecture` is as `uname -m` gives it. Throws Error for one that is there and cannot be used.
std::optional<Bundle> findBundle(const std::string& architecture);

/// What is missing, and where to put it.
std::string explainMissingBundle(const std::string& architecture);

}  // namespace slicescope::remote
