#pragma once

#include <map>
#include <unordered_map>

#include "collector/events/catalog.h"
#include "collector/sqlite/sqlite.h"

namespace slicescope {

/// The name of the table for one of CUPTI's activity kinds, such as `MEMCPY`.
inline std::string activityTable(const std::string& kind) { return "CUPTI_ACTIVITY_KIND_" + kind; }

/// Turns the numbers in an nvprof database, which holds one process, into Catalog ids. It describes every
/// GPU of the machine, so each enters the Catalog only when an event names it.
class NvprofIdentities {
public:
    enum class Api { Driver, Runtime };

    NvprofIdentities(const sqlite::Database& database, Catalog& catalog);

    ProcessId process() const { return process_; }
    StringId string(std::int64_t id);
    StringId kernelName(std::int64_t id);
    FunctionId function(Api api, std::int64_t callbackId);
    GpuId gpu(std::int64_t device);
    ThreadId thread(std::uint32_t tid) { return catalog_.threadOf(process_, tid); }
    /// Takes the `objectKind` at the column and the `objectId` after it. What belongs to no thread goes to
    /// one that is numbered like the process.
    ThreadId threadAt(const sqlite::Statement& row, int column);
    /// `device` places a context that the file does not describe.
    ContextId context(std::int64_t number, std::optional<std::int64_t> device = std::nullopt);
    StreamId stream(ContextId context, std::int64_t number);

private:
    void readProcess(const sqlite::Database& database);
    void readGpus(const sqlite::Database& database);
    const std::string& text(std::int64_t id) const;

    std::filesystem::path path_;
    Catalog& catalog_;
    ProcessId process_ = 0;
    std::unordered_map<std::int64_t, std::string> texts_;
    std::map<std::int64_t, Gpu> describedGpus_;
    std::map<std::int64_t, std::int64_t> contextDevices_;
    /// By the numbers of context and stream.
    std::map<std::pair<std::int64_t, std::int64_t>, Stream> describedStreams_;

    std::unordered_map<std::int64_t, StringId> strings_;
    std::unordered_map<std::int64_t, StringId> kernelNames_;
    std::map<std::pair<Api, std::int64_t>, FunctionId> functions_;
    std::map<std::int64_t, GpuId> gpus_;
    std::map<std::pair<ContextId, std::int64_t>, StreamId> streams_;
};

}  // namespace slicescope
