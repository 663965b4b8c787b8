#pragma once

#include <span>

#include "analysis/io/load/placement.h"

namespace slicescope {

/// What one file saw of a process.
struct ProcessInFile {
    std::size_t part = 0;
    ProcessId process = 0;
    /// Otherwise the file only names it, or has its switch records.
    bool hasWork = false;
};

/// Finds the processes that several files hold. A pid alone proves nothing: pids repeat, in containers
/// even at one time.
class SameProcesses {
public:
    SameProcesses(const std::vector<Part>& parts, const std::vector<Placement>& placements);

    /// Each process's files: those with its work first, and otherwise in the order of the files.
    const std::vector<std::vector<ProcessInFile>>& all() const { return all_; }
    /// An index into all().
    std::size_t indexOf(std::size_t part, ProcessId process) const { return indexes_[part][process]; }
    std::span<const ProcessInFile> filesOf(std::size_t part, ProcessId process) const {
        return all_[indexOf(part, process)];
    }
    /// The earlier parts that have a process in common with this one, in order.
    const std::vector<std::size_t>& kinOf(std::size_t part) const { return kin_[part]; }

private:
    std::vector<std::vector<ProcessInFile>> all_;
    std::vector<std::vector<std::size_t>> indexes_;
    std::vector<std::vector<std::size_t>> kin_;
};

}  // namespace slicescope
