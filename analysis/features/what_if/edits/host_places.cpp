#include "analysis/features/what_if/edits/host_places.h"

#include "analysis/features/host/time_splitter.h"
#include "analysis/model/statistics.h"

namespace slicescope::what_if {

NodeId rangeOfWork(const Attribution& attribution, const Trace& trace, GpuProcessId owner, WorkId work) {
    const auto gpu = std::ranges::find(attribution.gpus, owner, &Attribution::OnGpu::id);
    const std::size_t kernels = trace.gpuProcess(owner).kernels().size();
    return gpu == attribution.gpus.end()
               ? kRootNode
               : (work < kernels ? gpu->kernels[work] : gpu->transfers[work - kernels]).node();
}

HostFunctions::HostFunctions(const Analysis& analysis, const Model& model, const Program& program)
    : firstLink_(program.firstLink) {
    const Catalog& catalog = analysis.trace.catalog();
    if (program.process == kNone || !host::hasHostRecords(analysis.trace, program.process)) {
        return;
    }
    const auto& histories = host::historiesOf(analysis);
    std::map<std::tuple<ThreadId, std::uint32_t, FunctionId>, std::uint32_t> numbers;
    std::vector<host::TimeSplitter> splitters;
    std::unordered_map<ThreadId, std::uint32_t> previous;
    pools_.assign(program.endOfLinks - program.firstLink, kNone);
    for (LinkId link = program.firstLink; link < program.endOfLinks; ++link) {
        const LinkNote& note = model.notes[link];
        if (!note.isOnHost()) {
            continue;
        }
        const StackId stack = catalog.stackOf(note.call->function);
        const bool isCall = note.kind == LinkKind::Call;
        const std::uint32_t from = isCall ? std::uint32_t{kNone} : previous[note.thread];
        const auto [entry, isNew] =
            numbers.try_emplace({note.thread, from, note.call->function}, parts_.size());
        if (isNew) {
            splitters.emplace_back(histories);
            samples_.emplace_back();
            parts_.push_back(isCall ? std::vector<Part>{{host::callOriginsOf(analysis).of(*note.call), 1}}
                                    : std::vector<Part>());
        }
        pools_[link - firstLink_] = entry->second;
        if (isCall) {
            previous[note.thread] = note.call->function;
        } else {
            splitters[entry->second].add(note.span, note.thread, stack, 0);
            samples_[entry->second] += std::ssize(histories[note.thread].samplesIn(note.span));
        }
    }
    for (std::size_t pool = 0; pool < parts_.size(); ++pool) {
        const host::Split split = std::move(splitters[pool]).finish();
        Nanos whole = 0;
        for (const host::Share& share : split.shares) {
            whole += share.time;
        }
        for (const host::Share& share : split.shares) {
            parts_[pool].push_back(
                {host::callOriginsOf(analysis).at(share.thread, share.longest.start, share.stack),
                 fractionOf(share.time, whole)});
        }
    }
}

std::span<const HostFunctions::Part> HostFunctions::partsOf(LinkId link) const {
    return poolOf(link) != kNone ? std::span(parts_[poolOf(link)]) : std::span<const Part>();
}

std::vector<bool> stacksWithin(const Catalog& catalog, std::string_view function) {
    const StackTable& stacks = catalog.stacks();
    std::vector<bool> isNamed;
    for (const Location& location : stacks.locations()) {
        const std::string_view name = catalog.text(location.function);
        const std::size_t before = name.size() - function.size();
        isNamed.push_back(name.ends_with(function) &&
                          (before == 0 || name[before - 1] == '.' || name[before - 1] == ':'));
    }
    std::vector<bool> within(stacks.all().size());
    for (std::size_t id = 1; id < within.size(); ++id) {
        within[id] = isNamed[stacks.all()[id].location] || within[stacks.all()[id].caller];
    }
    return within;
}

}  // namespace slicescope::what_if
