#include "app/load/load_trace.h"

#include "analysis/import/file_format.h"
#include "analysis/import/nsys_export.h"
#include "analysis/import/nsys_report.h"
#include "analysis/model/trace_builder.h"
#include "collector/events/error.h"
#include "collector/store/store_reader.h"

namespace slicescope {
namespace {

void readDatabase(const std::filesystem::path& path, EventSink& sink) {
    const sqlite::Database database(path, sqlite::Database::Access::Read);
    if (isTraceStore(database)) {
        readTraceStore(database, sink);
    } else if (isNsysExport(database)) {
        importNsysExport(database, sink);
    } else {
        throw Error(path.string() +
                    " is an SQLite database, but neither a Slicescope trace nor an Nsight Systems export. "
                    "Record one with: slicescope record -- COMMAND");
    }
}

}  // namespace

Trace loadTrace(const std::filesystem::path& path) {
    TraceBuilder builder;
    switch (detectFormat(path)) {
        case FileFormat::Sqlite: readDatabase(path, builder); break;
        case FileFormat::NsysReport: importNsysReport(path, builder); break;
    }
    return builder.finish();
}

}  // namespace slicescope
