#include "analysis/features/host/stack_index.h"

#include <fmt/format.h>

#include "collector/events/wait_objects.h"

namespace slicescope::host {
namespace {

/// Python gives each a frame, though it is a part of the function around it.
bool isComprehension(std::string_view function) {
    return function.ends_with("comp>") || function.ends_with("<genexpr>");
}

bool startsBackward(const Catalog& catalog, const Location& location) {
    const std::string& function = catalog.text(location.function);
    return (function == "backward" || function == "grad") &&
           catalog.text(location.file).ends_with("torch/autograd/__init__.py");
}

}  // namespace

std::string Site::label() const {
    return file.empty() ? function
           : line > 0   ? fmt::format("{} ({}:{})", function, fileNameOf(file), line)
                        : fmt::format("{} ({})", function, fileNameOf(file));
}

StackIndex::StackIndex(const Catalog& catalog)
    : catalog_(catalog), stacks_(catalog.stacks()), entries_(stacks_.all().size()) {
    for (const Location& location : stacks_.locations()) {
        ownerships_.push_back(ownershipOf(catalog, location));
    }
    for (StackId id = 1; id < entries_.size(); ++id) {
        const Location& leaf = stacks_.leafOf(id);
        const Ownership ownership = ownerships_[stacks_.all()[id].location];
        Entry& entry = entries_[id] = entries_[stacks_.callerOf(id)];
        // Code with no symbol is what is left of a runtime that was linked in, or says less than its caller.
        const bool tellsMore = leaf.function != 0 || entry.own == 0;
        if (ownership != Ownership::Framework && ownership >= entry.ownership && tellsMore) {
            entry.own = id;
            entry.ownership = ownership;
        }
        if (leaf.kind == Location::Kind::Python) {
            entry.python =
                isComprehension(catalog.text(leaf.function)) && entry.python != 0 ? entry.python : id;
            entry.backward = startsBackward(catalog, leaf) ? id : entry.backward;
        }
    }
}

std::string StackIndex::nameOf(const Location& location) const {
    const std::string_view module = fileNameOf(catalog_.text(location.module));
    return printable(location.function != 0    ? catalog_.text(location.function)
                     : module.starts_with('[') ? std::string(module)
                                               : fmt::format("[{}]", module.empty() ? "unknown" : module));
}

Site StackIndex::siteOf(StackId stack) const {
    StackId frame = ownFrameOf(stack) != 0 ? ownFrameOf(stack) : entries_[stack].python;
    for (StackId inner = stack; frame == 0 && inner != 0; inner = stacks_.callerOf(inner)) {
        const Location& location = stacks_.leafOf(inner);
        frame = location.kind == Location::Kind::Native && location.function != 0 ? inner : frame;
    }
    if (frame == 0) {
        return {};
    }
    const Location& at = stacks_.leafOf(frame);
    const StackId named = at.kind == Location::Kind::Python ? entries_[frame].python : frame;
    return {nameOf(stacks_.leafOf(named)), printable(catalog_.text(at.file)), at.line};
}

StackId StackIndex::calleeFrameOf(StackId stack) const {
    const StackId own = ownFrameOf(stack);
    // A caller's id is lower than its callee's.
    if (const StackId python = entries_[stack].python; python > own) {
        return python;
    }
    StackId callee = 0;
    for (StackId frame = stack; frame > own; frame = stacks_.callerOf(frame)) {
        const Location& location = stacks_.leafOf(frame);
        const bool tellsMore = location.function != 0 || callee == 0 || stacks_.leafOf(callee).function == 0;
        callee = location.kind == Location::Kind::Native && tellsMore ? frame : callee;
    }
    return own != 0 ? callee : StackId();
}

std::string StackIndex::calleeOf(StackId stack) const {
    const StackId frame = ownFrameOf(stack) != 0 ? calleeFrameOf(stack) : StackId();
    if (frame == 0) {
        return "";
    }
    const Location& location = stacks_.leafOf(frame);
    const std::string_view package =
        packageOf(catalog_.text(location.kind == Location::Kind::Python ? location.file : location.module));
    if (location.function == 0) {
        return printable(package.empty() || package == "lib-dynload"
                             ? fileNameOf(catalog_.text(location.module))
                             : package);
    }
    // PyTorch's bindings all start so, and end in the name that Python knows.
    constexpr std::string_view kBinding = "torch::autograd::THPVariable_";
    const std::string name =
        nameOf(location).substr(nameOf(location).starts_with(kBinding) ? kBinding.size() : 0);
    return package.empty() || package == "lib-dynload" ? name
                                                       : fmt::format("{}'s {}", printable(package), name);
}

std::string StackIndex::objectOf(StackId stack) const {
    const Location& leaf = stacks_.leafOf(stack);
    return leaf.kind == Location::Kind::System ? printable(catalog_.text(leaf.module)) : "";
}

Activity StackIndex::activityOf(ThreadState state, StackId stack) const {
    switch (state) {
        case ThreadState::Unknown: return Activity::Unknown;
        case ThreadState::Running: return Activity::Working;
        case ThreadState::Runnable: return Activity::Preempted;
        case ThreadState::Gil: return Activity::Gil;
        case ThreadState::OffCpu: return Activity::OffCpu;
        case ThreadState::Asleep: break;
    }
    const Location& leaf = stacks_.leafOf(stack);
    const std::string_view object =
        leaf.kind == Location::Kind::System ? catalog_.text(leaf.module) : std::string_view();
    if (object == waits::kLock || object == waits::kPipe || object == waits::kChild) {
        return Activity::Queue;
    }
    return waits::isInputDevice(object) ? Activity::Device
           : waits::isGpuDevice(object) ? Activity::Gpu
           : object == waits::kTimer    ? Activity::Timer
           : object == waits::kSocket   ? Activity::Socket
           : object == waits::kFile     ? Activity::Disk
                                        : Activity::Sleep;
}

const StackIndex& stackIndexOf(const Analysis& analysis) {
    return analysis.once(+[](const Analysis& whole) { return StackIndex(whole.trace.catalog()); });
}

}  // namespace slicescope::host
