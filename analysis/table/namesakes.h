#pragma once

#include <span>
#include <string>
#include <vector>

namespace slicescope {

struct KernelName {
    std::string brief;
    std::string full;
};

/// For each kernel, a mark that tells it from others of the same brief name, such as ` [128]`: a word of its
/// full name, or a number where no word does. Empty for a kernel that has no namesake.
std::vector<std::string> markNamesakes(std::span<const KernelName> kernels);

}  // namespace slicescope
