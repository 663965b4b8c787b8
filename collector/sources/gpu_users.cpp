#include "collector/sources/gpu_users.h"

#include <algorithm>
#include <thread>

#include "collector/platform/processes.h"
#include "collector/sources/chip/instruments.h"
#include "collector/sources/chip/jetson_gauges.h"

namespace slicescope {
namespace {

namespace fs = std::filesystem;

bool isGpuNode(std::string_view path) {
    constexpr std::string_view kDiscrete = "/dev/nvidia";
    if (path.starts_with(kDiscrete)) {
        path.remove_prefix(kDiscrete.size());
        return !path.empty() && path.find_first_not_of("0123456789") == std::string_view::npos;
    }
    return path.starts_with("/dev/nvgpu/") || (path.starts_with("/dev/nvhost-") && path.ends_with("gpu"));
}

bool seesIdleTime(const Gauge& load) {
    const Reading value = load.read(monotonicNow());
    return value && *value < kFullLoad / 100 * 99;
}

/// Its load is that of a few milliseconds.
bool jetsonIdlesAtTimes(const Gauge& load) {
    for (int reading = 0; reading < 10; ++reading) {
        if (seesIdleTime(load)) {
            return true;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return false;
}

}  // namespace

void GpuUsers::sample() {
    if (unvisited_.empty()) {
        unvisited_ = allProcesses(proc_);
        std::erase_if(unvisited_, [this](pid_t pid) { return users_.contains(pid); });
    }
    for (int budget = descriptorsPerSample_; budget > 0 && !unvisited_.empty(); unvisited_.pop_back()) {
        if (const pid_t pid = unvisited_.back(); holdsGpu(pid, budget) && !isRecorder(pid, proc_)) {
            users_[pid] = {programNameOf(pid, proc_), ancestorsOf(pid, proc_)};
        }
    }
}

bool GpuUsers::holdsGpu(pid_t pid, int& budget) const {
    bool found = false;
    int visited = 0;
    // Entries of /proc vanish at any time, which is no error.
    std::error_code gone;
    for (fs::directory_iterator entry(proc_ / std::to_string(pid) / "fd", gone);
         entry != fs::directory_iterator() && !found && visited < descriptorsPerSample_;
         entry.increment(gone), ++visited) {
        found = isGpuNode(fs::read_symlink(entry->path(), gone).native());
    }
    budget -= std::max(visited, 1);
    return found;
}

std::string GpuUsers::listOthers(const std::set<pid_t>& recorded) const {
    const auto isRecorded = [&](pid_t pid) { return recorded.contains(pid); };
    std::string lines;
    for (const auto& [pid, user] : users_) {
        if (!isRecorded(pid) && std::ranges::none_of(user.ancestors, isRecorded)) {
            lines += (lines.empty() ? "" : "\n") + std::to_string(pid) + " " +
                     user.name.substr(0, user.name.find('\n'));
        }
    }
    return lines;
}

bool everyGpuIdlesAtTimes(const std::string& root) {
    if (const Gauge load = jetsonGpuLoad(root); load.read) {
        return jetsonIdlesAtTimes(load);
    }
    // Not in a child, which could inherit a lock that the sampler holds inside NVML.
    std::vector<Gauge> loads = findNvmlGpus().gauges;
    std::erase_if(loads, [](const Gauge& gauge) { return gauge.counter.quantity != Quantity::GpuLoad; });
    return !loads.empty() && std::ranges::all_of(loads, seesIdleTime);
}

}  // namespace slicescope
