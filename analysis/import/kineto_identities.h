#pragma once

#include <filesystem>
#include <map>

#include "analysis/import/kineto_record.h"
#include "collector/events/catalog.h"

namespace slicescope::kineto {

/// Turns a file's numbers into the catalog's ids. A file is one process: in events of the GPU, `pid` is the
/// device's number and `tid` the stream's.
class Identities {
public:
    explicit Identities(Catalog& catalog) : catalog_(catalog), process_(catalog.addProcess({})) {}

    ProcessId process() const { return process_; }
    ThreadId threadOfCall(const Record& event);
    ThreadId threadOfRange(const Record& event);
    ContextId context(const Record& event);
    /// kNone for a sync that is on no stream.
    StreamId stream(const Record& event);
    StreamId stream(ContextId context, std::optional<std::int64_t> number);

    void describeDevice(const Record& device);
    void takeMetadata(const Record& event);
    /// Throws Error if the file has named more things than any real one.
    void checkLimits(const std::filesystem::path& file) const;
    /// Descriptions may follow what they describe, so they reach the catalog only now.
    void finish();

private:
    std::int64_t tidOf(const Record& event);

    Catalog& catalog_;
    ProcessId process_;
    std::optional<std::int64_t> callerPid_;
    std::optional<std::int64_t> annotatorPid_;
    bool hasSeveralCallers_ = false;
    /// By device and CUPTI's number.
    std::map<std::pair<std::int64_t, std::int64_t>, ContextId> contexts_;
    std::map<std::int64_t, Gpu> devices_;
    std::int64_t described_ = 0;
    std::map<std::int64_t, std::string> processNames_;
    std::map<std::pair<std::int64_t, std::int64_t>, std::string> threadNames_;
};

}  // namespace slicescope::kineto
