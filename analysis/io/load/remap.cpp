#include "analysis/io/load/remap.h"

namespace slicescope {

Remapper::Remapper(const Catalog& from, const RemapOptions& options, EventSink& sink)
    : from_(from), sink_(sink), shift_(options.shift), names_(from, sink.catalog()) {
    copyNames(!options.keeps);
    copyOwners(options, sink.catalog());
    copyDescriptions(options, sink.catalog());
}

void Remapper::copyNames(bool areAllUsed) {
    // In their old order, since ids break ties in a report's tables.
    for (StringId id : allIds<StringId>(areAllUsed ? from_.strings().size() : 0)) {
        remap(id);
    }
    for (LaunchId id : allIds<LaunchId>(areAllUsed ? from_.launches().size() : 0)) {
        remap(id);
    }
    for (FunctionId id : allIds<FunctionId>(from_.functions().size())) {
        if (areAllUsed || from_.stackOf(id) == 0) {
            remap(id);
        }
    }
}

void Remapper::copyOwners(const RemapOptions& options, Catalog& to) {
    for (Gpu gpu : from_.gpus()) {
        gpu.uuid = options.ownGpus ? "" : gpu.uuid;
        const auto known = options.knownGpus.find(GpuId(newIds<GpuId>().size()));
        newIds<GpuId>().push_back(known != options.knownGpus.end() ? known->second : to.addGpu(gpu));
    }
    for (const Process& process : from_.processes()) {
        const auto old = ProcessId(newIds<ProcessId>().size());
        const auto known = options.knownProcesses.find(old);
        newIds<ProcessId>().push_back(known != options.knownProcesses.end() ? known->second
                                                                            : to.addProcess(process));
        if (!options.minorProcesses.contains(old)) {
            to.editProcess(newIds<ProcessId>().back()) = process;
        }
    }
    const auto yields = [&](ProcessId old) { return options.minorProcesses.contains(old); };
    for (Thread thread : from_.threads()) {
        remap(thread.process);
        newIds<ThreadId>().push_back(to.threadOf(thread.process, thread.tid));
        if (!thread.name.empty()) {
            to.editThread(newIds<ThreadId>().back()) = thread;
        }
    }
    for (Context context : from_.contexts()) {
        const bool isMinor = yields(context.process);
        remap(context.process);
        remap(context.gpu);
        newIds<ContextId>().push_back(to.contextOf(context.process, context.number));
        if (!isMinor || to.contexts()[newIds<ContextId>().back()].gpu == kNone) {
            to.editContext(newIds<ContextId>().back()) = context;
        }
    }
    for (Stream stream : from_.streams()) {
        const bool isMinor = yields(from_.contexts()[stream.context].process);
        remap(stream.context);
        newIds<StreamId>().push_back(to.streamOf(stream.context, stream.number));
        if (!isMinor || to.streams()[newIds<StreamId>().back()].kind == StreamKind::Unknown) {
            to.editStream(newIds<StreamId>().back()) = stream;
        }
    }
}

void Remapper::copyDescriptions(const RemapOptions& options, Catalog& to) {
    for (Counter counter : from_.counters()) {
        counter.source += options.origin;
        remap(counter.gpu);
        remap(counter.process);
        if (counter.gpu != kNone) {
            counter.belongTo(counter.gpu);
        }
        const auto known = options.knownCounters.find(CounterId(newIds<CounterId>().size()));
        newIds<CounterId>().push_back(known != options.knownCounters.end() ? known->second
                                                                           : to.addCounter(counter));
    }
    for (Layer layer : from_.layers()) {
        if (!options.keeps || options.keeps(layer.process)) {
            remap(layer.process);
            to.addLayer(layer);
        }
    }
    for (const Problem& problem : options.problems.value_or(from_.problems())) {
        to.addProblem(problem);
    }
    for (const auto& [key, value] : from_.allFacts()) {
        if (key.first != kNone && !options.minorProcesses.contains(key.first)) {
            to.setFactText(newIds<ProcessId>().at(key.first), key.second, value);
        }
    }
}

}  // namespace slicescope
