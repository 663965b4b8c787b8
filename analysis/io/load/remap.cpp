#include "analysis/io/load/remap.h"

namespace slicescope {

Remapper::Remapper(const Catalog& from, const RemapOptions& options, EventSink& sink)
    : from_(from), sink_(sink), shift_(options.shift) {
    copyNames(!options.keeps);
    copyOwners(options, sink.catalog());
    copyDescriptions(options, sink.catalog());
}

void Remapper::remap(StringId& id) {
    StringId& copy = newIds<StringId>().at(id);
    if (copy == kNone) {
        copy = sink_.catalog().intern(from_.text(id));
    }
    id = copy;
}

void Remapper::remap(LaunchId& id) {
    LaunchId& copy = newIds<LaunchId>().at(id);
    if (copy == kNone) {
        Launch launch = from_.launches()[id];
        remap(launch.name);
        remap(launch.symbol);
        copy = sink_.catalog().intern(launch);
    }
    id = copy;
}

void Remapper::remap(StackId& id) {
    std::vector<StackId>& copies = newIds<StackId>();
    for (const StackId level : copies.at(id) == kNone ? from_.stacks().pathTo(id) : std::vector<StackId>()) {
        if (copies[level] == kNone) {
            Location location = from_.stacks().leafOf(level);
            remap(location.function);
            remap(location.module);
            remap(location.file);
            copies[level] = sink_.catalog().intern(
                Stack{copies[from_.stacks().callerOf(level)], sink_.catalog().intern(location)});
        }
    }
    id = copies[id];
}

void Remapper::remap(FunctionId& id) {
    FunctionId& copy = newIds<FunctionId>().at(id);
    if (copy == kNone) {
        StackId stack = from_.stackOf(id);
        remap(stack);
        copy = sink_.catalog().internFunction(from_.functionName(id), stack);
    }
    id = copy;
}

void Remapper::copyNames(bool areAllUsed) {
    newIds<StringId>().assign(from_.strings().size(), kNone);
    newIds<LaunchId>().assign(from_.launches().size(), kNone);
    newIds<FunctionId>().assign(from_.functions().size(), kNone);
    newIds<StackId>().assign(from_.stacks().all().size(), kNone);
    newIds<StackId>()[0] = 0;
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
