#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "collector/events/event_sink.h"
#include "collector/sqlite/sqlite.h"

// Tells the formats of other tools apart, and reads each into a sink.
namespace slicescope {

enum class FileFormat { Sqlite, NsysReport, Kineto, NvprofCsv, Tegrastats, Trtexec };

/// Tells a file's format from its content. Throws Error if it is missing, empty or of a kind that is not
/// read.
FileFormat detectFormat(const std::filesystem::path& path);

// Formats that are known, but not read. Each function takes the first bytes of a file, and completes
// "FILE is" with what it is and the command that gives a file to read.

/// For a Chrome trace. Empty unless a tool other than the PyTorch profiler wrote it.
std::optional<std::string_view> explainOtherChromeTrace(std::string_view head);

/// For a file of no format that is read.
std::optional<std::string_view> explainOtherOutput(std::string_view head);

inline constexpr std::string_view kOtherNvprofOutput =
    "output of nvprof, but has no GPU trace as CSV. Record with: nvprof -o run.nvvp COMMAND, or with: nvprof "
    "--print-gpu-trace --csv --log-file trace.csv COMMAND";

/// From the first bytes of a file, unpacked.
bool looksLikeKineto(std::string_view head);

/// Reads a trace of the PyTorch profiler, plain or gzipped, as a stream. Times stay on the file's clock.
void importKineto(const std::filesystem::path& path, EventSink& sink);

bool isNsysExport(const sqlite::Database& database);

/// Reads what `nsys export --type sqlite` writes. Times stay as Nsight Systems shows them, counted
/// from the start of its session.
void importNsysExport(const sqlite::Database& database, EventSink& sink);

/// Reads an .nsys-rep, whose format is private, by having `nsys export` write a temporary SQLite
/// file. Without `nsys`, throws an Error that gives the command to run.
void importNsysReport(const std::filesystem::path& path, EventSink& sink);

/// Whether the beginning of a file has the header of the GPU trace.
bool hasNvprofCsvHeader(std::string_view head);
/// Whether it has one of nvprof's own lines, such as `==123== Profiling result:`.
bool hasNvprofMessage(std::string_view head);

/// Reads what `nvprof --print-gpu-trace --csv` prints. Throws Error if the file has no such table.
void importNvprofCsv(const std::filesystem::path& path, EventSink& sink);

bool isNvprofDatabase(const sqlite::Database& database);

/// Reads what `nvprof -o` writes, and the Visual Profiler opens. Times are on the wall clock.
void importNvprofDatabase(const sqlite::Database& database, EventSink& sink);

/// Whether the beginning of a file has a line of tegrastats.
bool looksLikeTegrastats(std::string_view head);

/// `interval` is the time between lines, used if they have no timestamps.
void importTegrastats(const std::filesystem::path& path, std::optional<Nanos> interval, EventSink& sink);

/// Whether the beginning of a file is that of `trtexec --exportTimes` or `--exportProfile`.
bool looksLikeTrtexec(std::string_view head);

/// Each run in the file becomes a process with pid 0, and a fact `log` that names the run for people.
void importTrtexec(const std::filesystem::path& path, EventSink& sink);

}  // namespace slicescope
