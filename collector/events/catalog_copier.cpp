#include "collector/events/catalog_copier.h"

namespace slicescope {

NameCopier::NameCopier(const Catalog& from, Catalog& to) : from_(from), to_(to) {
    expect<StringId>(from.strings().size());
    expect<LaunchId>(from.launches().size());
    expect<FunctionId>(from.functions().size());
    expect<StackId>(from.stacks().all().size());
    copyOf(StackId()) = 0;
}

void NameCopier::remap(StringId& id) {
    StringId& copy = copyOf(id);
    if (copy == kNone) {
        copy = to_.intern(from_.text(id));
    }
    id = copy;
}

void NameCopier::remap(LaunchId& id) {
    LaunchId& copy = copyOf(id);
    if (copy == kNone) {
        Launch launch = from_.launches()[id];
        remap(launch.name);
        remap(launch.symbol);
        copy = to_.intern(launch);
    }
    id = copy;
}

void NameCopier::remap(StackId& id) {
    for (const StackId level : copyOf(id) == kNone ? from_.stacks().pathTo(id) : std::vector<StackId>()) {
        if (copyOf(level) == kNone) {
            Location location = from_.stacks().leafOf(level);
            remap(location.function);
            remap(location.module);
            remap(location.file);
            copyOf(level) = to_.intern(Stack{copyOf(from_.stacks().callerOf(level)), to_.intern(location)});
        }
    }
    id = copyOf(id);
}

void NameCopier::remap(FunctionId& id) {
    FunctionId& copy = copyOf(id);
    if (copy == kNone) {
        StackId stack = from_.stackOf(id);
        remap(stack);
        copy = to_.internFunction(from_.functionName(id), stack);
    }
    id = copy;
}

CatalogCopier::CatalogCopier(const Catalog& from, Catalog& to, Processes processes)
    : NameCopier(from, to), processes_(processes) {
    expect<ProcessId>(from.processes().size());
    expect<ThreadId>(from.threads().size());
    expect<ContextId>(from.contexts().size());
    expect<StreamId>(from.streams().size());
    while (processes == Processes::KeepIds && to.processes().size() < from.processes().size()) {
        to.addProcess({});
    }
    for (const Gpu& gpu : from.gpus()) {
        to.addGpu(gpu);
    }
    for (Counter counter : from.counters()) {
        counter.process = counter.process != kNone ? remapped(counter.process) : kNone;
        to.addCounter(std::move(counter));
    }
    copyFacts(kNone, kNone);
}

void CatalogCopier::copyFacts(ProcessId old, ProcessId copy) {
    const Facts& facts = from_.allFacts();
    for (auto fact = facts.lower_bound({old, ""}); fact != facts.end() && fact->first.first == old; ++fact) {
        to_.setFactText(copy, fact->first.second, fact->second);
    }
}

void CatalogCopier::remap(ProcessId& id) {
    ProcessId& copy = copyOf(id);
    if (copy == kNone) {
        copy = processes_ == Processes::KeepIds ? id : to_.addProcess({});
        to_.editProcess(copy) = from_.processes()[id];
        copyFacts(id, copy);
    }
    id = copy;
}

void CatalogCopier::remap(ThreadId& id) {
    ThreadId& copy = copyOf(id);
    if (copy == kNone) {
        Thread thread = from_.threads()[id];
        remap(thread.process);
        copy = to_.threadOf(thread.process, thread.tid);
        to_.editThread(copy) = std::move(thread);
    }
    id = copy;
}

void CatalogCopier::remap(ContextId& id) {
    ContextId& copy = copyOf(id);
    if (copy == kNone) {
        Context context = from_.contexts()[id];
        remap(context.process);
        copy = to_.contextOf(context.process, context.number);
        to_.editContext(copy) = context;
    }
    id = copy;
}

void CatalogCopier::remap(StreamId& id) {
    StreamId& copy = copyOf(id);
    if (copy == kNone) {
        Stream stream = from_.streams()[id];
        remap(stream.context);
        copy = to_.streamOf(stream.context, stream.number);
        to_.editStream(copy) = stream;
    }
    id = copy;
}

}  // namespace slicescope
