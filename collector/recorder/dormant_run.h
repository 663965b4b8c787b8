#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "collector/recorder/cupti_choice.h"

namespace slicescope {

/// Replaces this process with the command, whose CUDA processes each get a dormant agent. `tracking` is
/// the choice of CUPTI, if they are to follow allocations from the start. Throws Error if it cannot start.
[[noreturn]] void execWithDormantAgent(const std::vector<std::string>& arguments,
                                       const std::filesystem::path& agent,
                                       const std::optional<CuptiChoice>& tracking);

}  // namespace slicescope
