#include "analysis/model/trace.h"

#include "analysis/model/names.h"

namespace slicescope {

std::vector<TenantId> Trace::tenantsOn(GpuId gpu) const {
    std::vector<TenantId> ids;
    for (TenantId id = 0; id < tenants_.size(); ++id) {
        if (tenants_[id].gpu() == gpu) {
            ids.push_back(id);
        }
    }
    return ids;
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
