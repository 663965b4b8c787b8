#include "analysis/io/load/remap.h"

namespace slicescope {

Remapper::Remapper(const Catalog& from, const RemapOptions& options, EventSink& sink)
    : from_(from),
      sink_(sink),
      shift_(options.shift),
      strings_(from.strings().size(), kNone),
      launches_(from.launches().size(), kNone) {
    copyNames(!options.keeps);
    copyOwners(options, sink.catalog());
    copyDescriptions(options, sink.catalog());
}

StringId Remapper::stringFor(StringId old) {
    StringId& id = strings_.at(old);
    if (id == kNone) {
        id = sink_.catalog().intern(from_.text(old));
    }
    return id;
}

LaunchId Remapper::launchFor(LaunchId old) {
    LaunchId& id = launches_.at(old);
    if (id == kNone) {
        Launch launch = from_.launches()[old];
        launch.name = stringFor(launch.name);
        launch.symbol = stringFor(launch.symbol);
        id = sink_.catalog().intern(launch);
    }
    return id;
}

void Remapper::copyNames(bool areAllUsed) {
    // In their old order, since ids break ties in a report's tables.
    for (StringId id = 0; areAllUsed && id < strings_.size(); ++id) {
        stringFor(id);
    }
    for (LaunchId id = 0; areAllUsed && id < launches_.size(); ++id) {
        launchFor(id);
    }
    for (const StringId name : from_.functions()) {
        function_.ids.push_back(sink_.catalog().internFunction(from_.text(name)));
    }
}

void Remapper::copyOwners(const RemapOptions& options, Catalog& to) {
    for (Gpu gpu : from_.gpus()) {
        gpu.uuid = options.ownGpus ? "" : gpu.uuid;
        const auto known = options.knownGpus.find(static_cast<GpuId>(gpu_.ids.size()));
        gpu_.ids.push_back(known != options.knownGpus.end() ? known->second : to.addGpu(gpu));
    }
    for (const Process& process : from_.processes()) {
        const auto old = static_cast<ProcessId>(process_.ids.size());
        const auto known = options.knownProcesses.find(old);
        process_.ids.push_back(known != options.knownProcesses.end() ? known->second
                                                                     : to.addProcess(process));
        if (!options.minorProcesses.contains(old)) {
            to.editProcess(process_.ids.back()) = process;
        }
    }
    const auto yields = [&](ProcessId old) { return options.minorProcesses.contains(old); };
    for (Thread thread : from_.threads()) {
        process_(thread.process);
        thread_.ids.push_back(to.threadOf(thread.process, thread.tid));
        if (!thread.name.empty()) {
            to.editThread(thread_.ids.back()) = thread;
        }
    }
    for (Context context : from_.contexts()) {
        const bool isMinor = yields(context.process);
        process_(context.process);
        gpu_(context.gpu);
        context_.ids.push_back(to.contextOf(context.process, context.number));
        if (!isMinor || to.contexts()[context_.ids.back()].gpu == kNone) {
            to.editContext(context_.ids.back()) = context;
        }
    }
    for (Stream stream : from_.streams()) {
        const bool isMinor = yields(from_.contexts()[stream.context].process);
        context_(stream.context);
        stream_.ids.push_back(to.streamOf(stream.context, stream.number));
        if (!isMinor || to.streams()[stream_.ids.back()].kind == StreamKind::Unknown) {
            to.editStream(stream_.ids.back()) = stream;
        }
    }
}

/// A GPU's counters carry its id in their name.
std::string Remapper::renumbered(const std::string& name) const {
    for (std::size_t old = 0; old < gpu_.ids.size(); ++old) {
        if (name == "GPU " + std::to_string(old)) {
            return "GPU " + std::to_string(gpu_.ids[old]);
        }
    }
    return name;
}

void Remapper::copyDescriptions(const RemapOptions& options, Catalog& to) {
    for (Counter counter : from_.counters()) {
        counter.source += options.origin;
        counter.name = renumbered(counter.name);
        const auto known = options.knownCounters.find(static_cast<CounterId>(counter_.ids.size()));
        counter_.ids.push_back(known != options.knownCounters.end() ? known->second : to.addCounter(counter));
    }
    for (Layer layer : from_.layers()) {
        if (!options.keeps || options.keeps(layer.process)) {
            process_(layer.process);
            to.addLayer(layer);
        }
    }
    for (const Problem& problem : options.problems.value_or(from_.problems())) {
        to.addProblem(problem);
    }
    for (const auto& [key, value] : from_.facts()) {
        if (key.first != kNone && !options.minorProcesses.contains(key.first)) {
            to.setFact(process_.ids.at(key.first), key.second, value);
        }
    }
}

void Remapper::remap(Kernel& kernel) {
    stream_(kernel.stream);
    kernel.launch = launchFor(kernel.launch);
}

void Remapper::remap(Transfer& transfer) const { stream_(transfer.stream); }

void Remapper::remap(Call& call) const {
    thread_(call.thread);
    function_(call.function);
}

void Remapper::remap(Range& range) {
    thread_(range.thread);
    range.name = stringFor(range.name);
    range.domain = stringFor(range.domain);
}

void Remapper::remap(Sync& sync) const {
    context_(sync.context);
    stream_(sync.stream);
}

void Remapper::remap(EventRecord& record) const { stream_(record.stream); }

void Remapper::remap(Overhead& overhead) {
    thread_(overhead.thread);
    overhead.name = stringFor(overhead.name);
}

void Remapper::remap(ContextSwitch& contextSwitch) const { context_(contextSwitch.context); }

void Remapper::remap(MemoryEvent& event) {
    process_(event.process);
    gpu_(event.gpu);
    thread_(event.thread);
    stream_(event.stream);
    event.site = stringFor(event.site);
}

void Remapper::remap(Sample& sample) const { counter_(sample.counter); }

void Remapper::remap(Job& job) {
    job.submitted += job.submitted == 0 ? 0 : shift_;
    process_(job.process);
    job.engine = stringFor(job.engine);
}

}  // namespace slicescope
