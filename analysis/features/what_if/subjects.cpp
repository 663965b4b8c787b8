#include "analysis/features/what_if/subjects.h"

#include "analysis/model/names.h"
#include "analysis/model/statistics.h"

namespace slicescope::what_if {

std::string Subject::label() const {
    return kind == PathKind::Kernel ? shortKernelName(name) : printable(name);
}

Subjects::Subjects(const Analysis& analysis, const Model& model, const Program& program, const Loop& loop)
    : analysis_(analysis),
      model_(model),
      loop_(loop),
      tree_(attributionsOf(analysis)[program.process].tree),
      cursor_(tree_),
      functions_(analysis, model, program) {}

std::uint32_t Subjects::of(Subject subject) {
    const auto [entry, isNew] = numbers_.try_emplace(subject, all_.size());
    if (isNew) {
        all_.push_back(std::move(subject));
    }
    return entry->second;
}

std::uint32_t Subjects::ofWork(TaskId task) {
    const Trace& trace = analysis_.trace;
    const GpuProcess& owner = trace.gpuProcess(model_.ownerOf(task));
    const frames::Work work = frames::workOf(trace, owner, model_.works[task]);
    const auto [entry, isNew] = works_.try_emplace(work.identity);
    if (isNew) {
        const Transfer* const copy = frames::transferOf(owner, model_.works[task]);
        entry->second =
            copy != nullptr
                ? of({PathKind::Copy, HostName::None, std::string(nameOf(copy->kind))})
                : of({PathKind::Kernel, HostName::None, trace.catalog().text(StringId(work.identity))});
    }
    return entry->second;
}

std::uint32_t Subjects::ofRange(NodeId node) {
    const auto [entry, isNew] = ranges_.try_emplace(node);
    if (isNew) {
        entry->second = node == kRootNode
                            ? of({PathKind::Host, HostName::None, "(outside CUDA)"})
                            : of({PathKind::Host, HostName::Range, std::string(tree_.nameOf(node).text)});
    }
    return entry->second;
}

std::uint32_t Subjects::ofOrigin(host::Origin origin) {
    const auto [entry, isNew] = origins_.try_emplace(origin);
    if (isNew) {
        const std::string function = host::callOriginsOf(analysis_).siteOf(origin).function;
        entry->second =
            function.empty() ? ofRange(kRootNode) : of({PathKind::Host, HostName::Function, function});
    }
    return entry->second;
}

void Subjects::addHostParts(LinkId link) {
    const LinkNote& note = model_.notes[link];
    forEachRangeIn(cursor_, note, [&](NodeId node, Span part) {
        const double share = fractionOf(part.length(), note.span.length());
        // The frame's own range tells nothing.
        const bool isBare =
            node == kRootNode || (loop_.series != nullptr && tree_.nameOf(node).text == loop_.series->name);
        if (isBare && !functions_.partsOf(link).empty()) {
            for (const HostFunctions::Part& function : functions_.partsOf(link)) {
                const std::uint32_t subject = ofOrigin(function.origin);
                const auto same =
                    std::ranges::find(parts_, subject, [](const auto& entry) { return entry.first; });
                (same != parts_.end() ? *same : parts_.emplace_back(subject, 0)).second +=
                    share * function.share;
            }
        } else {
            parts_.emplace_back(ofRange(node), share);
        }
    });
}

std::span<const std::pair<std::uint32_t, double>> Subjects::partsOf(LinkId link) {
    const LinkNote& note = model_.notes[link];
    parts_.clear();
    if (note.kind == LinkKind::Host || note.kind == LinkKind::Rest) {
        addHostParts(link);
    } else if (note.kind == LinkKind::Next || note.kind == LinkKind::Cross) {
        parts_.emplace_back(ofWork(model_.graph.links[link].to), 1);
    } else if (note.call != nullptr && note.kind != LinkKind::Fixed) {
        const auto [entry, isNew] = calls_.try_emplace(note.call->function);
        entry->second = isNew ? of({PathKind::Call, HostName::None,
                                    analysis_.trace.catalog().functionName(note.call->function)})
                              : entry->second;
        parts_.emplace_back(entry->second, 1);
    }
    if (parts_.empty()) {
        parts_.emplace_back(ofRange(kRootNode), 1);
    }
    return parts_;
}

}  // namespace slicescope::what_if
