#include "analysis/features/stalls/call_roles.h"

#include "analysis/features/stalls/streams/engines.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/sorting.h"

namespace slicescope::stalls {

CallRoles::CallRoles(const Trace& trace, const GpuProcess& gpuProcess)
    : trace_(trace),
      calls_(trace.host(gpuProcess.process()).calls()),
      unknown_(trace.host(gpuProcess.process()).missingWork().unknown) {
    for (const StringId name : trace.catalog().functions()) {
        isAsync_.push_back(trace.catalog().text(name).ends_with("Async"));
    }
    for (const Transfer& transfer : gpuProcess.transfers()) {
        if (const Call* call = gpuProcess.callOf(transfer); call != nullptr && transfer.isCopy()) {
            copies_.emplace_back(call, &transfer);
        }
    }
    sortNearlySorted(std::span(copies_), std::less());
}

CallRole CallRoles::ofRarer(const Call& call, CallKind kind) const {
    CallRole role = byKind(call, kind);
    // It may have waited for work whose record is missing.
    if (role.flaw != HoldCause::None && unknown_.coverage(spanOf(call)) > 0) {
        role.flaw = HoldCause::None;
    }
    return role;
}

bool CallRoles::isFollowedByWait(const Call& call) const {
    // Other threads' calls, and the driver's within this one, may come between.
    constexpr std::ptrdiff_t kMostBetween = 16;
    const Call* const end = std::min(calls_.data() + calls_.size() - &call, kMostBetween) + &call;
    const Call* const next = std::find_if(&call + 1, end, [&](const Call& later) {
        return later.thread == call.thread && later.start >= call.end;
    });
    return next != end && trace_.kindOf(*next) == CallKind::Sync;
}

CallRole CallRoles::byKind(const Call& call, CallKind kind) const {
    if (kind == CallKind::Other || kind == CallKind::BeginCapture || kind == CallKind::EndCapture) {
        return {call.end - call.start >= machine::kLongestLaunchGap ? HoldCause::ImplicitSync
                                                                    : HoldCause::None};
    }
    if (kind == CallKind::Sync) {
        return {.waitsOnPurpose = true};
    }
    const bool isAsync = isAsync_[call.function];
    if (kind == CallKind::Allocate || kind == CallKind::Free) {
        return {isAsync ? HoldCause::None : HoldCause::ImplicitSync};
    }
    if (kind != CallKind::Copy) {
        return {};
    }
    const auto found =
        std::ranges::lower_bound(copies_, &call, {}, [](const auto& copy) { return copy.first; });
    if (found == copies_.end() || found->first != &call) {
        return {};
    }
    const Transfer& copy = *found->second;
    const bool isPageable = copy.from == MemoryKind::Pageable || copy.to == MemoryKind::Pageable;
    if (isDownload(copy.kind)) {
        // Reading a result of a few bytes is a wait for the GPU, wherever the bytes go.
        constexpr std::int64_t kSmallResult = 4096;
        if (copy.bytes < kSmallResult && (!isAsync || (isPageable && isFollowedByWait(call)))) {
            return {.waitsOnPurpose = true};
        }
        return {isPageable ? HoldCause::PageableCopy : HoldCause::None, !isAsync};
    }
    // The driver takes a small upload along with the command, and returns at once.
    if (!isUpload(copy.kind) || call.end <= copy.start) {
        return {};
    }
    if (isPageable) {
        return {HoldCause::PageableCopy};
    }
    return {isAsync ? HoldCause::None : HoldCause::ImplicitSync};
}

}  // namespace slicescope::stalls
