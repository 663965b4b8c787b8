#pragma once

#include <filesystem>

namespace slicescope {

enum class FileFormat { Sqlite, NsysReport, Kineto, Tegrastats, Trtexec };

/// Tells a file's format from its content. Throws Error if it is missing, empty or of no known kind.
FileFormat detectFormat(const std::filesystem::path& path);

}  // namespace slicescope
