#include "tests/support/scene.h"

namespace slicescope::test {

ProcessId Scene::process(int pid) {
    if (!processes_.contains(pid)) {
        processes_[pid] = sink_.catalog().addProcess({pid, "app"});
    }
    return processes_[pid];
}

ContextId Scene::context(int pid, int gpu) {
    Catalog& catalog = sink_.catalog();
    while (std::ssize(catalog.gpus()) <= gpu) {
        catalog.addGpu({"", "Test GPU", false, 8, 7, 16, 48, 16, 65536, 167936, 2});
    }
    const ContextId id = catalog.contextOf(process(pid), gpu + 1);
    if (catalog.contexts()[id].gpu == kNone) {
        catalog.editContext(id).gpu = GpuId(std::int64_t{gpu});
    }
    return id;
}

std::uint32_t Scene::issue(int pid, const Work& work, std::string_view function) {
    if (work.launchedAt == 0) {
        return 0;
    }
    sink_.add(Call{work.launchedAt - 1, work.launchedAt, thread(pid, work.tid),
                   sink_.catalog().internFunction(function), ++correlation_});
    return correlation_;
}

Scene& Scene::kernel(int pid, Nanos start, Nanos end, const Work& work) {
    Catalog& catalog = sink_.catalog();
    const LaunchId launch = catalog.intern(Launch{catalog.intern(work.name), 0, {64, 1, 1}, {256, 1, 1}, 32});
    sink_.add(Kernel{start, end, catalog.streamOf(context(pid, work.gpu), work.stream), launch,
                     issue(pid, work, "cudaLaunchKernel")});
    return *this;
}

Scene& Scene::copy(int pid, Nanos start, Nanos end, const Work& work, TransferKind kind, std::int64_t bytes) {
    sink_.add(Transfer{start, end, bytes, 0, sink_.catalog().streamOf(context(pid, work.gpu), work.stream),
                       issue(pid, work, "cudaMemcpyAsync"), kNone, kind});
    return *this;
}

Scene& Scene::stay(int pid, Nanos start, Nanos end, int gpu) {
    sink_.add(ContextSwitch{start, context(pid, gpu), true});
    sink_.add(ContextSwitch{end, context(pid, gpu), false});
    return *this;
}

Scene& Scene::range(int pid, Nanos start, Nanos end, std::string_view name, int tid) {
    sink_.add(Range{start, end, thread(pid, tid), sink_.catalog().intern(name)});
    return *this;
}

Scene& Scene::call(int pid, Nanos start, Nanos end, std::string_view function, int tid) {
    sink_.add(Call{start, end, thread(pid, tid), sink_.catalog().internFunction(function), ++correlation_});
    return *this;
}

}  // namespace slicescope::test
