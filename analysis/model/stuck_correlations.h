#pragma once

#include <set>
#include <utility>
#include <vector>

#include "collector/events/catalog.h"

namespace slicescope {

/// Finds the correlation ids that CUPTI gave to every call of a thread, as it can once its records have been
/// turned off and on again. Such an id would tie all the thread's work to one launch.
class StuckCorrelations {
public:
    /// In the order of their source, and also those without a usable time: a thread that is stuck may lose
    /// its calls' times. Kernels tell where there are no calls at all.
    void see(const Call& call, const Catalog& catalog);
    void see(const Kernel& kernel, const Catalog& catalog);

    /// Once the catalog has its facts.
    std::set<std::pair<ProcessId, std::uint32_t>> all(const Catalog& catalog) const;

private:
    /// Of successive events with one id.
    struct Run {
        std::uint32_t correlation = 0;
        std::int64_t length = 0;
        std::int64_t launches = 0;
    };

    static Run& extend(std::vector<Run>& runs, std::size_t owner, std::uint32_t correlation);

    std::vector<Run> byThread_;
    std::vector<Run> byStream_;
    std::set<std::pair<ProcessId, std::uint32_t>> ofCalls_;
    std::set<std::pair<ProcessId, std::uint32_t>> ofKernels_;
};

}  // namespace slicescope
