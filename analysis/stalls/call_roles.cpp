#include "analysis/stalls/call_roles.h"

#include "analysis/model/sorting.h"
#include "analysis/stalls/engines.h"

namespace slicescope::stalls {

CallRoles::CallRoles(const Trace& trace, const Tenant& tenant) : trace_(trace) {
    for (const StringId name : trace.catalog().functions()) {
        isAsync_.push_back(trace.catalog().text(name).ends_with("Async"));
    }
    for (const Transfer& transfer : tenant.transfers()) {
        if (const Call* call = tenant.callOf(transfer); call != nullptr && transfer.isCopy()) {
            copies_.emplace_back(call, &transfer);
        }
    }
    sortNearlySorted(std::span(copies_), std::less());
}

CallRole CallRoles::ofRarer(const Call& call, CallKind kind) const {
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
