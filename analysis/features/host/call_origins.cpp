#include "analysis/features/host/call_origins.h"

#include "collector/base/function_name.h"

namespace slicescope::host {

CallOrigins::CallOrigins(const Analysis& analysis)
    : catalog_(analysis.trace.catalog()),
      index_(stackIndexOf(analysis)),
      backwards_(catalog_.processes().size()) {
    const auto all = allIds<StackId>(catalog_.stacks().all().size());
    if (std::ranges::none_of(all, [&](StackId stack) { return index_.backwardFrameOf(stack) != 0; })) {
        return;
    }
    for (ProcessId process = 0; process < backwards_.size(); ++process) {
        const auto note = [&](Nanos time, StackId stack) {
            if (const StackId frame = index_.backwardFrameOf(stack); frame != 0) {
                backwards_[process].emplace_back(time, frame);
            }
        };
        // A pass begins by launching a kernel for its first gradient, unless it is given one.
        for (const Call& call : analysis.trace.host(process).calls()) {
            note(call.start, catalog_.stackOf(call.function));
        }
        for (const StackSample& sample : analysis.trace.host(process).events<StackSample>()) {
            note(sample.time, sample.stack);
        }
        std::ranges::sort(backwards_[process], {}, [](const auto& seen) { return seen.first; });
    }
}

Origin CallOrigins::at(ThreadId thread, Nanos time, StackId stack) const {
    const auto& seen = backwards_[catalog_.processOf(thread)];
    if (seen.empty() || index_.ownFrameOf(stack) != 0 ||
        !catalog_.threads()[thread].name.starts_with("pt_autograd")) {
        return {0, stack};
    }
    const auto later = std::ranges::upper_bound(seen, time, {}, [](const auto& one) { return one.first; });
    return {(later == seen.begin() ? later : later - 1)->second, stack};
}

Site CallOrigins::siteOf(Origin origin, StringId kernel) const {
    StackId stack = origin.main();
    const StackTable& stacks = catalog_.stacks();
    if (const StackId own = index_.ownFrameOf(stack);
        kernel != 0 && own != 0 && stacks.leafOf(own).kind == Location::Kind::Native &&
        catalog_.text(stacks.leafOf(own).function) == briefFunctionName(catalog_.text(kernel)) &&
        index_.ownFrameOf(stacks.callerOf(own)) != 0) {
        stack = stacks.callerOf(own);
    }
    return index_.siteOf(stack);
}

const CallOrigins& callOriginsOf(const Analysis& analysis) {
    return analysis.once(+[](const Analysis& whole) { return CallOrigins(whole); });
}

}  // namespace slicescope::host
