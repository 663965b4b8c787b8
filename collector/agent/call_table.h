#pragma once

#include <string>
#include <vector>

#include "collector/agent/cupti.h"
#include "collector/events/call_kind.h"

namespace slicescope::agent {

struct ApiFunction {
    CUpti_CallbackDomain domain{};
    CUpti_CallbackId callback = 0;
    CallKind kind = CallKind::Other;
    std::string name;
};

/// The runtime and driver functions that are recorded. It asks the loaded CUPTI for their names, so
/// it knows functions that are newer than our headers.
class CallTable {
public:
    explicit CallTable(const Cupti& cupti);

    const std::vector<ApiFunction>& functions() const { return functions_; }
    /// An index into functions(), or kNone for a function that is not recorded.
    std::uint32_t find(CUpti_CallbackDomain domain, CUpti_CallbackId callback) const;

private:
    std::vector<ApiFunction> functions_;
    std::vector<std::uint32_t> indexBySlot_;
};

}  // namespace slicescope::agent
