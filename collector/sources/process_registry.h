#pragma once

#include <map>
#include <string>

#include "collector/events/catalog.h"

namespace slicescope {

/// The process for an agent that has just said hello: the one that a ProcessRegistry added for its pid, or a
/// new one.
ProcessId processForAgent(Catalog& catalog, std::int64_t pid);

/// Finds the processes behind the pids that the kernel's drivers give. `root` is put before /proc.
class ProcessRegistry {
public:
    ProcessRegistry(const std::string& root, Catalog& catalog);

    /// False in a container with pids of its own, where the drivers' mean nothing.
    bool sharesKernelsPids() const { return sharesKernelsPids_; }
    bool isAlive(std::int64_t pid) const;

    /// Notes who that is, while it still runs.
    void meet(std::int64_t pid);
    /// Meets the thread's process. Returns its pid, or 0 if that is unknown.
    std::int64_t meetThread(std::int64_t tid);

    /// The latest with that pid, or kNone.
    ProcessId find(std::int64_t pid) const;
    /// Adds one that is not in the catalog.
    ProcessId require(std::int64_t pid);

private:
    /// Now and then, since a recording may last for days.
    template <class Value>
    void forgetEnded(std::map<std::int64_t, Value>& byId) const;

    std::string proc_;
    Catalog& catalog_;
    bool sharesKernelsPids_ = true;
    std::map<std::int64_t, Process> met_;
    std::map<std::int64_t, std::int64_t> pidOfThread_;
};

}  // namespace slicescope
