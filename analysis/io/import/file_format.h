#pragma once

#include <filesystem>

namespace slicescope {

enum class FileFormat { Sqlite, NsysReport, Kineto, NvprofCsv, Tegrastats, Trtexec };

/// Tells a file's format from its content. Throws Error if it is missing, empty or of a kind that is not
/// read.
FileFormat detectFormat(const std::filesystem::path& path);

}  // namespace slicescope
