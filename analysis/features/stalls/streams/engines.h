#pragma once

#include "analysis/features/stalls/stall_types.h"

namespace slicescope {

/// The part of the GPU that does a piece of work. Memsets and copies within the GPU have no fixed one.
enum class Engine : std::uint8_t { Upload, Download, Compute, Any };

inline Engine engineOf(const Gpu& gpu, TransferKind kind) {
    if (isDownload(kind)) {
        return gpu.copyEngines == 1 ? Engine::Upload : Engine::Download;
    }
    return isUpload(kind) ? Engine::Upload : Engine::Any;
}

}  // namespace slicescope
