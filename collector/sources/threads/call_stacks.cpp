#include "collector/sources/threads/call_stacks.h"

#include "collector/base/monotonic_clock.h"
#include "collector/events/catalog_copier.h"

namespace slicescope {

void CallStacks::noteCaller(pid_t thread) {
    if (std::exchange(lastCaller_, thread) != thread && callers_.insert(thread).second) {
        newCallers_.push_back(thread);
    }
}

void CallStacks::addPlace(RawStack stack, pid_t thread) {
    ++places_;
    unnamed_.emplace_back(monotonicNow(), std::move(stack));
    noteCaller(thread);
}

void CallStacks::add(const Call& call, std::uint32_t place, pid_t thread) {
    // Beyond some seconds of the fastest launching, calls go without their stacks.
    constexpr std::size_t kMostHeld = 1'000'000;
    if (place >= named_.size() && held_.size() < kMostHeld) {
        held_.emplace_back(call, place);
    } else if (place == 0 || place >= named_.size()) {
        sink_.add(call);
    } else {
        Place& known = named_[place];
        if (std::exchange(known.plain, call.function) != call.function) {
            known.placed =
                sink_.catalog().internFunction(sink_.catalog().functionName(call.function), known.stack);
        }
        Call placed = call;
        placed.function = known.placed;
        sink_.add(placed);
    }
    if (place != 0 && thread != 0) {
        noteCaller(thread);
    }
}

std::vector<RawStack> CallStacks::takeUnnamed(Nanos before) {
    std::vector<RawStack> stacks;
    for (; !unnamed_.empty() && unnamed_.front().first < before; unnamed_.pop_front()) {
        stacks.push_back(std::move(unnamed_.front().second));
    }
    return stacks;
}

void CallStacks::setStacks(const std::vector<StackId>& stacks) {
    if (stacks.empty()) {
        return;
    }
    for (const StackId stack : stacks) {
        named_.push_back({stack});
    }
    for (const auto& [call, place] : std::exchange(held_, {})) {
        add(call, place, 0);
    }
}

void CallStacks::renumber(CatalogCopier& copier) {
    for (Place& place : named_) {
        place = {copier.remapped(place.stack)};
    }
    for (auto& [call, place] : held_) {
        copier.remap(call);
    }
    // Threads come and go, and noting one again does no harm.
    callers_.clear();
}

}  // namespace slicescope
