#pragma once

#include "analysis/table/feature.h"

namespace slicescope {

extern const TableSpec kHostGapsTable;
extern const TableSpec kCallSitesTable;
extern const TableSpec kThreadsTable;
extern const TableSpec kFunctionsTable;

/// `gil_contention` and `cpu_contention`.
std::vector<Finding> contentionFindings(const Scope& scope, std::span<const Finding> earlier);

/// What a late host was doing, and what to do about it.
struct LateHostAccount {
    std::string message;
    std::string advice;
    /// Whether its state is known for most of the time, so that it is no guess that it was not waiting.
    bool knowsState = false;
    Span worst;
    /// As in Finding. It names the line where it can.
    std::string briefRemedy;
    /// Whether that is the main thing that it did, as it is in a loop that keeps to a clock.
    bool sleepsOnTimer = false;
};

/// Leaves out the states that other findings have been charged for. Nothing if the trace does not tell.
std::optional<LateHostAccount> accountForLateHost(const Scope& scope, GpuProcessId gpuProcess,
                                                  std::span<const ThreadState> charged);

/// Such as `52.0 ms of each 67.2 ms step`, or just the time where there are no frames.
std::string perFrame(const Scope& scope, GpuProcessId gpuProcess, Nanos time);

/// How paced programs wait, and what could not be recorded.
std::vector<std::string> describeHosts(const Scope& scope);

}  // namespace slicescope
