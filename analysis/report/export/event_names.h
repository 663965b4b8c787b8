#pragma once

#include <array>
#include <string_view>

#include "analysis/report/memory_tables.h"

// The words of the trace file's SQL views.
namespace slicescope {

inline std::string_view wordFor(MemoryEvent::Kind kind) {
    constexpr std::array kWords{"unknown",
                                "migration_to_device",
                                "migration_to_host",
                                "migration_to_peer",
                                "cpu_fault",
                                "gpu_fault_group",
                                "thrashing",
                                "throttling",
                                "remote_map",
                                "allocation",
                                "earlier_allocation",
                                "release",
                                "attach",
                                "prefetch",
                                "advice",
                                "use",
                                "opaque_launch",
                                "sampled_fault",
                                "fault_count"};
    return kWords.at(static_cast<std::size_t>(kind));
}

inline std::string_view wordFor(MemoryEvent::Detail detail) {
    return detail == MemoryEvent::Detail::Unknown ? "" : nameOf(detail);
}

inline std::string_view wordFor(Job::Kind kind) {
    constexpr std::array kWords{"unknown", "dla", "enqueue", "upload", "compute", "download"};
    return kWords.at(static_cast<std::size_t>(kind));
}

}  // namespace slicescope
