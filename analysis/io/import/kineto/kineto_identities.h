#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "analysis/io/import/kineto/kineto_record.h"
#include "collector/events/catalog.h"

namespace slicescope::kineto {

/// Takes off the event's `pid` the label that a merger of several ranks' traces put before it, as in
/// `[TP00] 100`, and returns it. Empty if there is none.
std::string_view takeRankLabel(Record& event);

/// A file's `deviceProperties`.
class Devices {
public:
    void describe(const Record& device);
    /// With nothing known, if the file does not describe it.
    Gpu numbered(std::int64_t number) const;
    std::size_t size() const { return devices_.size(); }

private:
    std::map<std::int64_t, Gpu> devices_;
    std::int64_t described_ = 0;
};

/// Turns the numbers of one process into the catalog's ids. In events of the GPU, `pid` is the device's
/// number and `tid` the stream's.
class Identities {
public:
    /// `rank` is the process's label in a merged file.
    Identities(Catalog& catalog, std::string rank)
        : catalog_(catalog), process_(catalog.addProcess({})), rank_(std::move(rank)) {}

    ProcessId process() const { return process_; }
    ThreadId threadOfCall(const Record& event);
    ThreadId threadOfRange(const Record& event);
    ContextId context(const Record& event);
    /// kNone for a sync that is on no stream.
    StreamId stream(const Record& event);
    StreamId stream(ContextId context, std::optional<std::int64_t> number);

    void takeMetadata(const Record& event);
    /// Throws Error if the file has named more things than any real one.
    void checkLimits(const std::filesystem::path& file) const;
    /// Descriptions may follow what they describe, so they reach the catalog only now.
    void finish(const Devices& devices);
    /// After that; kNone for a device that did no work.
    GpuId gpuOf(std::int64_t device) const { return gpus_.contains(device) ? gpus_.at(device) : kNone; }

private:
    std::int64_t tidOf(const Record& event);
    ThreadId threadOf(const Record& event);

    Catalog& catalog_;
    ProcessId process_;
    std::string rank_;
    std::optional<std::int64_t> callerPid_;
    std::optional<std::int64_t> annotatorPid_;
    bool hasSeveralCallers_ = false;
    /// By device and CUPTI's number.
    std::map<std::pair<std::int64_t, std::int64_t>, ContextId> contexts_;
    std::set<std::int64_t> devices_;
    std::map<std::int64_t, GpuId> gpus_;
    std::set<ThreadId> threads_;
    std::map<std::int64_t, std::string> processNames_;
    std::map<std::pair<std::int64_t, std::int64_t>, std::string> threadNames_;
};

}  // namespace slicescope::kineto
