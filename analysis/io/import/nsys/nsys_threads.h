#pragma once

#include "analysis/io/import/nsys/nsys_identities.h"
#include "collector/events/event_sink.h"

namespace slicescope {

/// Reads one of an export's tables of call chains.
class NsysCallChains {
public:
    NsysCallChains(const sqlite::Database& database, const std::string& table, Catalog& catalog,
                   NsysIdentities& ids);

    /// 0 for one that the table lacks.
    StackId operator[](std::int64_t id) const;

private:
    std::unordered_map<std::int64_t, StackId> stacks_;
};

/// The scheduling, samples and OS calls of the processes that are in the catalog by now. Returns how many
/// records of other processes it left out.
std::int64_t readNsysThreads(const sqlite::Database& database, EventSink& sink, NsysIdentities& ids);

}  // namespace slicescope
