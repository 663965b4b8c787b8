#include "analysis/io/import/importers.h"
#include "analysis/io/import/input_file.h"
#include "collector/base/error.h"

namespace slicescope {
namespace {

using namespace std::string_view_literals;

constexpr auto kSqlite = "SQLite format 3\0"sv;
constexpr auto kNsysReport = "NVIDIA Tegra Profiler Report"sv;

std::string readHead(const std::filesystem::path& path) {
    std::error_code failure;
    const auto status = std::filesystem::status(path, failure);
    if (failure) {
        throw Error("cannot open " + path.string() + ": " + failure.message() + ". Check the path.");
    }
    if (!std::filesystem::is_regular_file(status)) {
        throw Error(path.string() +
                    (std::filesystem::is_directory(status) ? " is a folder" : " is a pipe or device") +
                    ", not a trace. Name a trace file or a saved log.");
    }
    InputFile file(path);
    // A log may begin with a title, or with whatever else its terminal showed.
    std::string head;
    while (head.size() < std::size_t{256} * 1024 && file.appendTo(head)) {
    }
    if (file.isGzipped() && (head.starts_with(kSqlite) || head.starts_with(kNsysReport))) {
        throw Error(path.string() + " is compressed, and only text is read that way. Unpack it first.");
    }
    if (head.empty() && file.isBroken()) {
        throw Error(path.string() + " is compressed, but too damaged to unpack. Copy it again.");
    }
    return head;
}

}  // namespace

FileFormat detectFormat(const std::filesystem::path& path) {
    const std::string head = readHead(path);
    if (head.empty()) {
        throw Error(path.string() + " is empty. Copy or record it again.");
    }
    if (head.starts_with(kSqlite)) {
        return FileFormat::Sqlite;
    }
    if (head.starts_with(kNsysReport)) {
        return FileFormat::NsysReport;
    }
    if (head.starts_with("\xFD"
                         "7zXZ") ||
        head.starts_with("\x1F\x8B") || head.starts_with("PK\x03\x04")) {
        throw Error(path.string() + " is compressed. Unpack it first.");
    }
    if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
        throw Error(path.string() + " is UTF-16 text. Convert it first: iconv -f UTF-16 -t UTF-8");
    }
    const auto refuseIf = [&](std::optional<std::string_view> explanation) {
        if (explanation) {
            throw Error(path.string() + " is " + std::string(*explanation));
        }
    };
    if (looksLikeKineto(head)) {
        // Other tools write Chrome traces too, some with the same categories.
        refuseIf(explainOtherChromeTrace(head));
        return FileFormat::Kineto;
    }
    if (looksLikeTrtexec(head)) {
        return FileFormat::Trtexec;
    }
    if (hasNvprofCsvHeader(head)) {
        return FileFormat::NvprofCsv;
    }
    if (looksLikeTegrastats(head)) {
        return FileFormat::Tegrastats;
    }
    // The table comes last, after all that the program printed.
    if (hasNvprofMessage(head)) {
        return FileFormat::NvprofCsv;
    }
    refuseIf(explainOtherOutput(head));
    throw Error(
        path.string() +
        " is not a trace that Slicescope reads. Give it a .sscope recording, a file of Nsight Systems "
        "or nvprof, a PyTorch profiler trace, a tegrastats log, or trtexec's exported times or profile.");
}

}  // namespace slicescope
