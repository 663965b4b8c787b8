#pragma once

#include "analysis/features/stalls/stall_types.h"

namespace slicescope::stalls {

/// How a call holds up the thread that makes it.
struct CallRole {
    /// PageableCopy or ImplicitSync if it takes time that the program did not ask for; else None.
    HoldCause flaw = HoldCause::None;
    /// The program wants the GPU's results, so no remedy would let it go on sooner than the GPU.
    bool waitsOnPurpose = false;
};

class CallRoles {
public:
    CallRoles(const Trace& trace, const GpuProcess& gpuProcess);

    CallRole of(const Call& call) const {
        const CallKind kind = trace_.kindOf(call);
        return kind == CallKind::Launch ? CallRole{} : ofRarer(call, kind);
    }

private:
    CallRole ofRarer(const Call& call, CallKind kind) const;

    CallRole byKind(const Call& call, CallKind kind) const;
    bool isFollowedByWait(const Call& call) const;

    const Trace& trace_;
    const std::span<const Call> calls_;
    const SpanSet& unknown_;
    /// By FunctionId.
    std::vector<bool> isAsync_;
    /// Sorted by call.
    std::vector<std::pair<const Call*, const Transfer*>> copies_;
};

}  // namespace slicescope::stalls
