#include "collector/recorder/recent/save_stretch.h"

#include <algorithm>

namespace slicescope {
namespace {

SavedStretch writeWhole(const RecentStretch& stretch, bool isShortened, const StretchOutput& output) {
    const std::unique_ptr<StoreWriter> writer = output.open();
    stretch.copyInto(*writer);
    if (isShortened) {
        writer->catalog().addProblem(
            {"cut_short", 1, "The stretch is shorter than was asked, since the disk had no room for more."});
    }
    if (output.describe) {
        output.describe(writer->catalog());
    }
    writer->finish();
    if (std::error_code unknown;
        std::filesystem::file_size(writer->path(), unknown) > output.mostBytes && !unknown) {
        std::filesystem::remove(writer->path(), unknown);
        throw StorageFull("the trace is larger than is allowed");
    }
    return {writer->path(), writer->hasWork(), isShortened};
}

}  // namespace

SavedStretch saveStretch(RecentStretch stretch, std::pair<Nanos, Nanos> focus, const StretchOutput& output) {
    // Each keeps two thirds, so all together write at most three times as much as the first.
    constexpr int kMostAttempts = 24;
    // A recording may be far shorter than what was to be kept of it.
    const Nanos began = stretch.batches.empty() ? stretch.from : stretch.batches.front()->newest - kSecond;
    const auto nearer = [](Nanos edge, Nanos goal) { return goal + (edge - goal) / 3 * 2; };
    for (int attempt = 1;; ++attempt) {
        try {
            return writeWhole(stretch, attempt > 1, output);
        } catch (const StorageFull&) {
            if (attempt == kMostAttempts) {
                throw;
            }
            stretch.narrow(nearer(std::max(stretch.from, began), focus.first),
                           nearer(stretch.to, focus.second));
        }
    }
}

}  // namespace slicescope
