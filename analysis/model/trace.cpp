#include "analysis/model/trace.h"

#include "analysis/model/names.h"

namespace slicescope {

std::vector<GpuProcessId> Trace::gpuProcessesOn(GpuId gpu) const {
    std::vector<GpuProcessId> ids;
    for (GpuProcessId id = 0; id < gpuProcesses_.size(); ++id) {
        if (gpuProcesses_[id].gpu() == gpu) {
            ids.push_back(id);
        }
    }
    return ids;
}

std::vector<Problem> Trace::problems() const {
    std::vector<Problem> problems = catalog_.problems();
    for (ProcessId process = 0; process < hosts_.size(); ++process) {
        const MissingWork& missing = hosts_[process].missingWork();
        if (missing.lost > 0) {
            problems.push_back(
                {"missing_gpu_records", missing.lost,
                 "Kernels or graphs that " + processLabel(process) +
                     " launched have no record on the GPU, so that time is unknown and not idle. The "
                     "profiler "
                     "dropped them, stopped early, or cannot trace this GPU. Record it again."});
        }
        if (missing.unaccounted > 0) {
            problems.push_back(
                {"launches_unaccounted", missing.unaccounted,
                 "Launches of " + processLabel(process) +
                     " before its first graph have no work. They may have been captured into that graph, "
                     "but this trace is too old to show captures. Record it again to be sure."});
        }
    }
    return problems;
}

bool Trace::complete() const {
    return catalog_.complete() &&
           std::ranges::all_of(hosts_, [](const HostProcess& host) { return host.missingWork().lost == 0; });
}

std::string Trace::processLabel(ProcessId process) const {
    const Process& described = catalog_.processes()[process];
    return (described.name.empty() ? "pid" : printable(described.name)) + " " + std::to_string(described.pid);
}

std::string Trace::gpuLabel(GpuId gpu) const {
    const std::string& name = catalog_.gpus()[gpu].name;
    return "GPU " + std::to_string(gpu) + (name.empty() ? "" : " (" + printable(name) + ")");
}

}  // namespace slicescope
