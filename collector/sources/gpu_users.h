#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace slicescope {

/// Watches for processes that hold a GPU's device node open, and so may take turns on it unseen.
/// Without root it sees only the user's own processes.
class GpuUsers {
public:
    explicit GpuUsers(std::filesystem::path proc = "/proc", int descriptorsPerSample = 4096)
        : proc_(std::move(proc)), descriptorsPerSample_(descriptorsPerSample) {}

    /// Looks at a bounded number of descriptors, going on from where the last sample stopped.
    void sample();

    /// A line "PID NAME" for each one seen so far. Leaves out the recorded processes, and their
    /// children, which hold the node only because they were forked.
    std::string listOthers(const std::set<pid_t>& recorded) const;

private:
    struct User {
        std::string name;
        std::vector<pid_t> ancestors;
    };

    bool holdsGpu(pid_t pid, int& budget) const;

    std::filesystem::path proc_;
    int descriptorsPerSample_;
    std::vector<pid_t> unvisited_;
    std::map<pid_t, User> users_;
};

/// True if every GPU has lately been idle for some of the time, which rules out a kernel that never ends.
/// False if one has not, or if that cannot be told. `root` is put before the paths of a Jetson's files.
bool everyGpuIdlesAtTimes(const std::string& root = "");

}  // namespace slicescope
