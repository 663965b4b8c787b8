#pragma once

#include "collector/recorder/recent/recent_stretch.h"
#include "collector/store/store_writer.h"

namespace slicescope {

struct StretchOutput {
    /// For each attempt, a writer that keeps nothing on a full disk.
    std::function<std::unique_ptr<StoreWriter>()> open;
    /// If set, it adds to the catalog.
    std::function<void(Catalog&)> describe;
    /// A larger file is deleted, as if it had not fitted.
    std::uint64_t mostBytes = std::numeric_limits<std::uint64_t>::max();
};

struct SavedStretch {
    std::filesystem::path path;
    bool hasWork = false;
    /// There was no room for all of it.
    bool isShortened = false;
};

/// While it does not fit, what lies farthest from the focus, which is from one time to another, is left out.
/// Throws Error, or StorageFull if not even the focus fits.
SavedStretch saveStretch(RecentStretch stretch, std::pair<Nanos, Nanos> focus, const StretchOutput& output);

}  // namespace slicescope
