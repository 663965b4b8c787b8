#include "analysis/io/import/nsys/nsys_identities.h"

#include "analysis/io/import/foreign_table.h"
#include "collector/events/call_kind.h"
#include "collector/events/enum_names.h"
#include "collector/events/limits.h"

namespace slicescope {
namespace {

using sqlite::Statement;

// A global id packs machine, pid and tid, the last two in 24 bits each.
constexpr int kIdBits = 24;
constexpr std::int64_t kIdMask = (1 << kIdBits) - 1;

/// Keeps contexts that have no CUPTI id apart from those that do, and those of different GPUs apart.
std::int64_t syntheticNumber(std::int64_t gpuId, std::int64_t number) {
    return -1 - ((gpuId & 0xFFFF) << 32 | (number & 0xFFFFFFFF));
}

}  // namespace

NsysIdentities::NsysIdentities(const sqlite::Database& database, Catalog& catalog)
    : path_(database.path()), catalog_(catalog) {
    forEachRow(database, "StringIds", {"id", "value"},
               [&](const Statement& row) { texts_.emplace(row.integer(0), row.text(1)); });
    forEachRow(database, "PROCESSES", {"globalPid", "name"}, [&](const Statement& row) {
        const std::string_view path = row.text(1);
        processNames_[row.integer(0) >> kIdBits] = path.substr(path.rfind('/') + 1);
    });
    forEachRow(database, "ThreadNames", {"globalTid", "priority", "nameId"}, [&](const Statement& row) {
        Pair& best = threadNames_[row.integer(0)];
        best = std::max(best, Pair{row.integer(1), row.integer(2)});
    });
    forEachRow(database, "TARGET_INFO_CUDA_STREAM", {"processId", "streamId", "flag", "priority"},
               [&](const Statement& row) {
                   describedStreams_[{row.integer(0), row.integer(1)}] = {
                       .kind = known<StreamKind>(row.integer(2)), .priority = row.as<int>(3)};
               });
    for (const char* table : {"TARGET_INFO_CUDA_CONTEXT_INFO", "TARGET_INFO_CUDA_NULL_STREAM"}) {
        forEachRow(database, table, {"processId", "nullStreamId|streamId"}, [&](const Statement& row) {
            describedStreams_[{row.integer(0), row.integer(1)}].kind = StreamKind::Null;
        });
    }
    readGpus(database);
}

void NsysIdentities::readGpus(const sqlite::Database& database) {
    const auto describe = [&](const Statement& row) {
        Gpu& gpu = describedGpus_[row.integer(0)];
        if (!row.isNull(3)) {
            gpu.integrated = row.integer(3) == 0;
        }
        if (gpu.smCount == 0) {
            gpu = {std::string(row.text(1)), std::string(row.text(2)), gpu.integrated,  row.as<int>(4),
                   row.as<int>(5),           row.as<int>(6),           row.as<int>(7),  row.as<int>(8),
                   row.as<int>(9),           row.as<int>(10),          row.as<int>(11), row.integer(12)};
        }
    };
    // Until 2021 the limits had a table and column names of their own.
    for (const char* table : {"TARGET_INFO_GPU", "TARGET_INFO_CUDA_GPU"}) {
        forEachRow(database, table,
                   {"id|deviceId", "uuid", "name", "isDiscrete", "computeMajor|computeCapabilityMajor",
                    "computeMinor|computeCapabilityMinor", "smCount|numMultiprocessors",
                    "maxWarpsPerSm|maxWarpsPerMultiprocessor", "maxBlocksPerSm|maxBlocksPerMultiprocessor",
                    "maxRegistersPerSm|maxRegistersPerMultiprocessor",
                    "maxShmemPerSm|maxSharedMemoryPerMultiprocessor", "asyncEngines|numMemcpyEngines",
                    "totalMemory|globalMemorySize"},
                   describe);
    }
    forEachRow(database, "TARGET_INFO_CUDA_DEVICE", {"pid", "cudaId", "gpuId"}, [&](const Statement& row) {
        if (!row.isNull(2)) {
            machineGpus_[{row.integer(0), row.integer(1)}] = row.integer(2);
        }
    });
}

const std::string& NsysIdentities::text(std::int64_t id) const {
    const auto found = texts_.find(id);
    return found == texts_.end() ? catalog_.text(0) : found->second;
}

StringId NsysIdentities::string(std::int64_t id) {
    // Each kernel names two strings, and hashing them took a twentieth of the import.
    auto& [recentId, recent] = recentStrings_[static_cast<std::uint64_t>(id) % recentStrings_.size()];
    if (recentId != id) {
        recentId = id;
        recent = remembered(strings_, id, [&] { return catalog_.intern(text(id)); });
    }
    return recent;
}

FunctionId NsysIdentities::function(std::int64_t nameId) {
    return remembered(functions_, nameId,
                      [&] { return catalog_.internFunction(plainFunctionName(text(nameId))); });
}

GpuId NsysIdentities::gpu(std::int64_t gpuId) {
    return remembered(gpus_, gpuId, [&] {
        limits::kGpus.check(gpus_.size() + 1, path_);
        return catalog_.addGpu(describedGpus_[gpuId]);
    });
}

ProcessId NsysIdentities::process(std::int64_t globalId) {
    const std::int64_t key = globalId >> kIdBits;
    return remembered(processes_, key, [&] {
        limits::kProcesses.check(processes_.size() + 1, path_);
        const std::int64_t pid = key & kIdMask;
        std::string name = processNames_[key];
        if (const auto mainThread = threadNames_.find(key << kIdBits | pid);
            name.empty() && mainThread != threadNames_.end()) {
            name = text(mainThread->second.second).substr(0, limits::kLongestLabel);
        }
        return catalog_.addProcess({pid, name});
    });
}

bool NsysIdentities::knowsProcess(std::int64_t globalId) const {
    return processes_.contains(globalId >> kIdBits);
}

ThreadId NsysIdentities::thread(std::int64_t globalTid) {
    return remembered(threads_, globalTid, [&] {
        const ThreadId id = catalog_.threadOf(process(globalTid), globalTid & kIdMask);
        if (const auto named = threadNames_.find(globalTid); named != threadNames_.end()) {
            catalog_.editThread(id).name = text(named->second.second).substr(0, limits::kLongestLabel);
        }
        return id;
    });
}

std::int64_t NsysIdentities::machineGpu(ProcessId process, std::int64_t device) const {
    const auto mapped = machineGpus_.find({pidOf(process), device});
    return mapped == machineGpus_.end() ? device : mapped->second;
}

GpuId NsysIdentities::gpuOf(std::int64_t globalPid, std::int64_t device) {
    return gpu(machineGpu(process(globalPid), device));
}

ContextId NsysIdentities::context(std::int64_t globalPid, std::int64_t device, std::int64_t context) {
    const ProcessId owner = process(globalPid);
    const std::int64_t gpuId = machineGpu(owner, device);
    // What belongs to no context carries 0.
    const ContextId id = catalog_.contextOf(owner, context > 0 ? context : syntheticNumber(gpuId, -1));
    if (catalog_.contexts()[id].gpu == kNone) {
        catalog_.editContext(id).gpu = gpu(gpuId);
    }
    return id;
}

StreamId NsysIdentities::stream(std::int64_t globalPid, std::int64_t device, std::int64_t context,
                                std::int64_t stream) {
    return remembered(streams_, {globalPid, device, context, stream}, [&] {
        const StreamId id = catalog_.streamOf(this->context(globalPid, device, context), stream);
        const Stream& described = describedStreams_[{pidOf(process(globalPid)), stream}];
        catalog_.editStream(id).kind = described.kind;
        catalog_.editStream(id).priority = described.priority;
        return id;
    });
}

ContextId NsysIdentities::hardwareContext(std::int64_t globalPid, std::int64_t gpuId, std::int64_t context) {
    const ContextId id = catalog_.contextOf(process(globalPid), syntheticNumber(gpuId, context));
    catalog_.editContext(id).gpu = gpu(gpuId);
    return id;
}

}  // namespace slicescope
