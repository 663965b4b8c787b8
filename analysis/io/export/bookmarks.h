#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "analysis/table/bookmark.h"

namespace slicescope {

// Bookmarks are kept in a file of their own, since a trace holds only what was recorded, and may be another
// tool's.

/// Beside the first of the files that form the trace. Other files with it give another name, as they may move
/// its start.
std::filesystem::path bookmarkFileOf(std::span<const std::filesystem::path> files);

/// In order of time; none if there is no such file. Throws Error if it cannot be read.
std::vector<Bookmark> readBookmarks(const std::filesystem::path& file);

std::string bookmarksAsJson(std::span<const Bookmark> bookmarks);

}  // namespace slicescope
