#pragma once

#include <array>
#include <string_view>

#include "analysis/model/names.h"

// The words of the trace file's SQL views.
namespace slicescope {

inline std::string_view wordFor(MemoryEvent::Kind kind) {
    switch (kind) {
        case MemoryEvent::Kind::MigrationToDevice: return "migration_to_device";
        case MemoryEvent::Kind::MigrationToHost: return "migration_to_host";
        case MemoryEvent::Kind::MigrationToPeer: return "migration_to_peer";
        default: return nameOf(kind);
    }
}

inline std::string_view wordFor(MemoryEvent::Detail detail) {
    return detail == MemoryEvent::Detail::Unknown ? "" : nameOf(detail);
}

inline std::string_view wordFor(Job::Kind kind) {
    constexpr std::array kWords{"unknown", "dla", "enqueue", "upload", "compute", "download"};
    return kWords.at(static_cast<std::size_t>(kind));
}

}  // namespace slicescope
