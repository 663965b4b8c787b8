#pragma once

#include <map>
#include <unordered_map>

#include "collector/events/catalog.h"
#include "collector/sqlite/sqlite.h"

namespace slicescope {

/// Turns the numbers in an Nsight Systems export into Catalog ids. An export describes every process,
/// thread, stream and GPU of the machine, so each enters the Catalog only when an event names it.
class NsysIdentities {
public:
    NsysIdentities(const sqlite::Database& database, Catalog& catalog);

    /// Empty for an id that the export lacks.
    const std::string& text(std::int64_t id) const;
    StringId string(std::int64_t id);
    FunctionId function(std::int64_t nameId);
    /// Takes a globalPid or a globalTid.
    ProcessId process(std::int64_t globalId);
    bool knowsProcess(std::int64_t globalId) const;
    ThreadId thread(std::int64_t globalTid);
    /// `device` is the number by which that process knows it.
    GpuId gpuOf(std::int64_t globalPid, std::int64_t device);
    ContextId context(std::int64_t globalPid, std::int64_t device, std::int64_t context);
    StreamId stream(std::int64_t globalPid, std::int64_t device, std::int64_t context, std::int64_t stream);
    /// Switch records number contexts as the hardware does, and GPUs as the machine does.
    ContextId hardwareContext(std::int64_t globalPid, std::int64_t gpuId, std::int64_t context);

private:
    using Pair = std::pair<std::int64_t, std::int64_t>;

    void readGpus(const sqlite::Database& database);
    GpuId gpu(std::int64_t gpuId);
    std::int64_t machineGpu(ProcessId process, std::int64_t device) const;
    std::int64_t pidOf(ProcessId process) const { return catalog_.processes()[process].pid; }

    std::filesystem::path path_;
    Catalog& catalog_;
    std::unordered_map<std::int64_t, std::string> texts_;
    std::map<std::int64_t, std::string> processNames_;
    /// The priority of the name, and its id.
    std::map<std::int64_t, Pair> threadNames_;
    std::map<std::int64_t, Gpu> describedGpus_;
    /// By pid and CUDA device number, which CUDA_VISIBLE_DEVICES makes differ between processes.
    std::map<Pair, std::int64_t> machineGpus_;
    /// By pid and stream number.
    std::map<Pair, Stream> describedStreams_;

    std::unordered_map<std::int64_t, StringId> strings_;
    std::array<std::pair<std::optional<std::int64_t>, StringId>, 1024> recentStrings_;
    std::unordered_map<std::int64_t, FunctionId> functions_;
    std::unordered_map<std::int64_t, ThreadId> threads_;
    std::map<std::int64_t, ProcessId> processes_;
    std::map<std::int64_t, GpuId> gpus_;
    std::map<std::array<std::int64_t, 4>, StreamId> streams_;
};

}  // namespace slicescope
