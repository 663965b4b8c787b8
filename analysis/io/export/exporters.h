#pragma once

#include "analysis/io/export/cut.h"
#include "analysis/io/export/output.h"
#include "analysis/io/export/saving.h"
#include "analysis/table/flame_graph.h"
#include "analysis/table/scope.h"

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

// These two throw Error if the scope has no such stacks.
/// It has all weights, and opens on the one that is shown, or else on the first that it has.
void writePprof(const Scope& scope, std::optional<Weight> shown, const WriteBytes& write);
/// A line for each stack, with its time in nanoseconds.
void writeFolded(const Scope& scope, Weight weight, const WriteBytes& write);

/// Writes a .sscope file, whole or not at all. That of a whole trace gives the same reports as the trace.
void saveTrace(const Cut& cut, const Output& output);

}  // namespace slicescope
