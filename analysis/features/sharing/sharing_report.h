#pragma once

#include "analysis/features/sharing/usage.h"
#include "analysis/table/feature.h"
#include "analysis/table/scope.h"

namespace slicescope {

const Sharing& sharingOf(const Analysis& analysis);
/// By GpuProcessId.
const std::vector<Usage>& usageOf(const Scope& scope);
/// By GpuProcessId: Usage::waitedFor, within its steady part.
const std::vector<std::map<GpuProcessId, Wait>>& steadyWaitsOf(const Scope& scope);

extern const TableSpec kGpusTable;
extern const TableSpec kProcessesTable;
extern const TableSpec kWaitsTable;
extern const TableSpec kBlameTable;

std::vector<Finding> sharingFindings(const Scope& scope, std::span<const Finding> earlier);

/// How each GPU was shared.
std::vector<std::string> describeSharing(const Scope& scope);
/// Says so if there is no kernel to tell that from.
std::vector<std::string> describeLackOfKernels(const Scope& scope);
/// The slice with its interval and source, or why it is unknown.
std::string describeTimeSlice(const TimeSlice& slice);

/// For each GPU that ran kernels, a histogram of the stays that start in the range, with the slice marked.
std::vector<Chart> stayCharts(const Analysis& analysis, Span range);
/// The table `waits` with a row for each process that waited and a column for each rival. A row's evidence is
/// its longest wait.
Table waitMatrix(const Trace& trace, const Table& waits);

/// Names the shown processes whose time on the GPU is withheld, and says why. Empty if there are none.
std::string withheldNote(const Scope& scope);

/// A part of a process's time on the GPU, which is unknown where the whole is withheld.
inline Cell onGpuCell(const Scope& scope, GpuProcessId gpuProcess, Nanos time) {
    return usageOf(scope)[gpuProcess].isWithheld() ? Cell() : Cell(time);
}

/// What to do about the time that a process loses to a recorded rival, given how it loses it, how full
/// their kernels keep the GPU, and what the platform offers.
std::string adviseOnSharing(const Scope& scope, GpuProcessId victim, GpuProcessId rival);

/// Who an unrecorded rival may be, and how to find out.
std::string adviseOnOutsider(const Scope& scope, GpuProcessId victim);

/// For a rival that does nearly all its work on a DLA.
std::string adviseOnDlaContext(const Scope& scope, GpuProcessId victim, GpuProcessId rival);

}  // namespace slicescope
