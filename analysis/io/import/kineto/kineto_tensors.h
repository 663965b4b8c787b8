#pragma once

#include "analysis/io/import/kineto/kineto_identities.h"
#include "collector/events/event_sink.h"

namespace slicescope::kineto {

/// What `profile_memory=True` records: each tensor's block in PyTorch's cache, which we take for a pool.
class Tensors {
public:
    /// Returns false unless the record is of a GPU's memory.
    bool add(const Record& record, Identities& ids);
    /// The file is not in order of time, and its GPUs are known only at its end.
    void finish(const Identities& ids, EventSink& sink);

private:
    struct Change {
        DeviceMemory event;
        std::int64_t device = 0;
        /// The cache's totals afterwards. Files from before PyTorch 1.10 lack them.
        std::optional<std::int64_t> allocated;
        std::optional<std::int64_t> reserved;
    };

    std::vector<Change> changes_;
};

}  // namespace slicescope::kineto
