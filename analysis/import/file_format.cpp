#include "analysis/import/file_format.h"

#include <cstring>
#include <fstream>

#include "collector/events/error.h"

namespace slicescope {
namespace {

using namespace std::string_view_literals;

std::string readHead(const std::filesystem::path& path) {
    std::error_code failure;
    const auto status = std::filesystem::status(path, failure);
    if (failure) {
        throw Error("cannot open " + path.string() + ": " + failure.message() + ". Check the path.");
    }
    if (!std::filesystem::is_regular_file(status)) {
        throw Error(path.string() +
                    (std::filesystem::is_directory(status) ? " is a folder" : " is a pipe or device") +
                    ", not a trace. Name a .sscope or .sqlite file.");
    }
    std::ifstream file(path, std::ios::binary);
    if (!file) {
        throw Error("cannot open " + path.string() + ": " + std::strerror(errno) +
                    ". Check its permissions.");
    }
    std::string head(64, '\0');
    file.read(head.data(), std::ssize(head));
    head.resize(file.gcount());
    return head;
}

}  // namespace

FileFormat detectFormat(const std::filesystem::path& path) {
    const std::string head = readHead(path);
    if (head.empty()) {
        throw Error(path.string() + " is empty. Copy or record it again.");
    }
    if (head.starts_with("SQLite format 3\0"sv)) {
        return FileFormat::Sqlite;
    }
    if (head.starts_with("NVIDIA Tegra Profiler Report")) {
        return FileFormat::NsysReport;
    }
    if (head.starts_with("\xFD"
                         "7zXZ") ||
        head.starts_with("\x1F\x8B") || head.starts_with("PK\x03\x04")) {
        throw Error(path.string() + " is compressed. Unpack it first.");
    }
    throw Error(path.string() +
                " is not a trace that Slicescope reads. Give it a .sscope recording, or an Nsight Systems "
                "report or SQLite export.");
}

}  // namespace slicescope
