#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "analysis/features/registry.h"
#include "analysis/io/load/load_trace.h"
#include "analysis/render/writers.h"
#include "collector/store/schema.h"
#include "tests/analysis/import/problems.h"
#include "tests/support/files.h"
#include "tests/support/writable_database.h"

// The same run as each tool would store it.
namespace slicescope::test {

enum class Format { Nsys, Nvprof, Sscope };

inline std::string nameOf(Format format) {
    return std::array{"Nsys", "Nvprof", "Sscope"}.at(static_cast<std::size_t>(format));
}
inline std::string formatName(const testing::TestParamInfo<Format>& info) { return nameOf(info.param); }
inline const auto kEveryDatabase = testing::Values(Format::Nsys, Format::Nvprof, Format::Sscope);

inline std::string kernelTableOf(Format format) {
    return std::array{"CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL", "kernel_events"}
        .at(static_cast<std::size_t>(format));
}

inline void execute(const std::filesystem::path& path, const std::string& sql) {
    writableDatabase(path).execute("PRAGMA synchronous = OFF;" + sql);
}

/// Where a test describes its run, by inserting rows. nvprof has one process in a file, and takes `function`
/// for a callback id.
inline constexpr const char* kRunTables = R"sql(
CREATE TEMP TABLE name (id INTEGER PRIMARY KEY, text);
INSERT INTO name VALUES (0, ''), (1, 'work'), (2, 'cudaLaunchKernel');
CREATE TEMP TABLE kernel (start, end, correlation DEFAULT 0, name DEFAULT 1, pid DEFAULT 1, gpu DEFAULT 0,
    stream DEFAULT 7, node DEFAULT 0);
CREATE TEMP TABLE copy (start, end, correlation DEFAULT 0, bytes DEFAULT 4096, pid DEFAULT 1, gpu DEFAULT 0,
    stream DEFAULT 7);
CREATE TEMP TABLE call (start, end, correlation, name DEFAULT 2, pid DEFAULT 1, function DEFAULT 211);
CREATE TEMP TABLE n AS WITH RECURSIVE c(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c WHERE i < 4999)
    SELECT i FROM c;
)sql";

inline constexpr const char* kAsNsys = R"sql(
CREATE TABLE StringIds AS SELECT id, text AS value FROM name;
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS SELECT start, end, correlation AS correlationId, name AS nameId,
    pid << 24 | pid AS globalTid FROM call;
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY AS SELECT start, end, correlation AS correlationId, bytes,
    pid << 24 AS globalPid, gpu AS deviceId, gpu + 1 AS contextId, stream AS streamId, 1 AS copyKind,
    0 AS srcKind, 2 AS dstKind FROM copy;
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS SELECT start, end, correlation AS correlationId,
    name AS demangledName, pid << 24 AS globalPid, gpu AS deviceId, gpu + 1 AS contextId, stream AS streamId,
    node AS graphNodeId, 8 AS gridX, 1 AS gridY, 1 AS gridZ, 64 AS blockX, 1 AS blockY, 1 AS blockZ,
    32 AS registersPerThread, 0 AS staticSharedMemory, 512 AS dynamicSharedMemory FROM kernel;
)sql";

inline constexpr const char* kAsNvprof = R"sql(
CREATE TABLE StringTable AS SELECT id AS _id_, text AS value FROM name;
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS SELECT start, end, correlation AS correlationId, function AS cbid,
    1 AS processId, 1 AS threadId FROM call;
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY AS SELECT start, end, correlation AS correlationId, bytes,
    gpu AS deviceId, gpu + 1 AS contextId, stream AS streamId, 1 AS copyKind, 1 AS srcKind, 3 AS dstKind
    FROM copy;
CREATE TABLE CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL AS SELECT start, end, correlation AS correlationId, name,
    gpu AS deviceId, gpu + 1 AS contextId, stream AS streamId, node AS graphNodeId, 8 AS gridX, 1 AS gridY,
    1 AS gridZ, 64 AS blockX, 1 AS blockY, 1 AS blockZ, 32 AS registersPerThread, 0 AS staticSharedMemory,
    512 AS dynamicSharedMemory FROM kernel;
)sql";

/// Pids and GPUs count without holes, from 1 and from 0.
inline constexpr const char* kAsSscope = R"sql(
CREATE TEMP TABLE lane AS SELECT pid, gpu, stream FROM kernel UNION SELECT pid, gpu, stream FROM copy;
CREATE TEMP TABLE shape AS SELECT DISTINCT name, node FROM kernel;
INSERT INTO trace VALUES (0, 1);
INSERT INTO strings SELECT * FROM name;
INSERT INTO functions SELECT id, id, 0 FROM name;
INSERT INTO launches SELECT rowid - 1, name, 0, 8, 1, 1, 64, 1, 1, 32, 0, 512, node FROM shape;
INSERT INTO gpus (id) SELECT DISTINCT gpu FROM lane;
INSERT INTO processes (id, pid) SELECT DISTINCT pid - 1, pid FROM lane;
INSERT INTO threads SELECT id, id, pid, '' FROM processes;
INSERT INTO contexts SELECT rowid - 1, pid - 1, gpu + 1, gpu, 0 FROM lane;
INSERT INTO streams SELECT rowid - 1, rowid - 1, stream, 0, NULL FROM lane;
INSERT INTO call_events SELECT start, end - start, pid - 1, name, correlation, 0 FROM call;
INSERT INTO transfer_events SELECT start, end - start, lane.rowid - 1, correlation, NULL, bytes, 1, 1, 3, 0
    FROM copy JOIN lane USING (pid, gpu, stream);
INSERT INTO kernel_events SELECT start, end - start, lane.rowid - 1, shape.rowid - 1, correlation, NULL
    FROM kernel JOIN lane USING (pid, gpu, stream) JOIN shape USING (name, node) ORDER BY kernel.rowid;
)sql";

/// `run` fills kRunTables, and `afterwards` changes the tool's own tables.
inline void writeRun(const std::filesystem::path& path, Format format, const std::string& run,
                     const std::string& afterwards = "") {
    const std::string sscope =
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}{}", schema::kApplicationId,
                    schema::kVersion, schema::definition(), kAsSscope);
    const std::array<std::string, 3> layouts{kAsNsys, kAsNvprof, sscope};
    std::filesystem::remove(path);
    execute(path, fmt::format("PRAGMA page_size = 1024; BEGIN; {}{};{} COMMIT; {}", kRunTables, run,
                              layouts.at(static_cast<std::size_t>(format)), afterwards));
}

inline constexpr std::string_view kTegrastatsLog =
    "03-01-2025 12:00:00 RAM 2048/8000MB CPU [10%@1000,off] EMC_FREQ 12%@204 GR3D_FREQ 39%@[305,612] "
    "NVDLA0 5%@1600 cpu@43.906C VDD_IN 5000mW/4000mW VDD_SOC 1000mW/900mW\n"
    "03-01-2025 12:00:01 RAM 2050/8000MB CPU [20%@1100,off] EMC_FREQ 95%@204 GR3D_FREQ 99%@[305,305] "
    "NVDLA0 off cpu@99.5C VDD_IN 7500mW/5000mW VDD_SOC 1500mW/950mW\n"
    "03-01-2025 12:00:02 RAM 2052/8000MB CPU [30%@1200,off] EMC_FREQ 14%@204 GR3D_FREQ 41%@[612,612] "
    "NVDLA0 7%@1600 cpu@44.5C VDD_IN 5100mW/5000mW VDD_SOC 1100mW/990mW\n";

inline constexpr std::string_view kTrtexecLog = R"([
{ "startEnqMs" : 0, "endEnqMs" : 0.5, "startH2dMs" : 0.1, "endH2dMs" : 0.3, "startComputeMs" : 0.3, "endComputeMs" : 7.757576, "h2dMs" : 0.2 }
, { "startEnqMs" : 8, "endEnqMs" : 8.5, "startComputeMs" : 8.3, "endComputeMs" : 17.3, "startD2hMs" : 17.3, "endD2hMs" : 17.4, "d2hMs" : 4e-05 }
]
[
{ "count" : 4 }
, { "name" : "input to nvm", "timeMs" : 2, "averageMs" : 0.5, "medianMs" : 0.5 }
, { "name" : "{conv}", "timeMs" : 30.5, "averageMs" : 7.625, "medianMs" : 7.5 }
]
)";

inline Report reportOn(const std::filesystem::path& path) {
    return buildReport(analyse(loadTrace(path)), kAllTime, allTableNames());
}

inline std::vector<std::int64_t> numbersIn(const Report& report, std::string_view table,
                                           std::string_view key) {
    std::vector<std::int64_t> numbers;
    for (const Row& row : report.table(table)->rows) {
        numbers.push_back(std::get<std::int64_t>(report.table(table)->cell(row, key)));
    }
    return numbers;
}

}  // namespace slicescope::test
