#pragma once

#include "analysis/io/export/cut.h"
#include "analysis/io/export/output.h"
#include "analysis/io/export/saving.h"
#include "analysis/table/analysis.h"

// Writes the events of a cut in each format.
namespace slicescope {

/// Its name for `--table`. It is streamed, and so is no Table.
inline constexpr const char* kEventsTable = "events";

/// One row for each event that has a time.
void writeEventsCsv(const Cut& cut, const WriteBytes& write);

/// Chrome's JSON, which older viewers open too, or Perfetto's own.
enum class PerfettoFormat { Json, Protobuf };

/// The analysis is that of the cut's whole trace.
void writePerfetto(const Cut& cut, const Analysis& analysis, PerfettoFormat format, const WriteBytes& write);

/// Writes a .sscope file, whole or not at all. That of a whole trace gives the same reports as the trace.
void saveTrace(const Cut& cut, const Output& output);

}  // namespace slicescope
