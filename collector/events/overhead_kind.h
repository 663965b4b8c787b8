#pragma once

#include <strings.h>

#include <array>
#include <string_view>

#include "collector/events/events.h"

namespace slicescope {

enum class OverheadKind : std::uint8_t { Profiler, ModuleLoad, CommandBufferFull, Paused };

/// Files have CUPTI's kinds of overhead by name: as our agent, Nsight Systems or PyTorch spells them, some
/// with a prefix and some in capitals. All other overhead is the profiler's own.
inline OverheadKind classifyOverhead(std::string_view name) {
    using enum OverheadKind;
    constexpr std::array<std::pair<std::string_view, OverheadKind>, 6> kKnown{
        {{kPausedName, Paused},
         {"JIT compilation", ModuleLoad},
         {"Driver compiler", ModuleLoad},
         {"Module loading", ModuleLoad},
         {"Lazy function loading", ModuleLoad},
         {"Command buffer full", CommandBufferFull}}};
    for (const auto& [ending, kind] : kKnown) {
        if (name.size() >= ending.size() &&
            strncasecmp(&name[name.size() - ending.size()], ending.data(), ending.size()) == 0) {
            return kind;
        }
    }
    return Profiler;
}

}  // namespace slicescope
