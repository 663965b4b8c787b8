#include "analysis/table/terms.h"

#include <algorithm>
#include <array>
#include <utility>

namespace slicescope {
namespace {

constexpr auto kCauses = std::to_array<Cause>({
    {"unknown", "Unknown", "The trace does not tell, or lacks the records"},
    {"none", "Nothing", "It started as soon as it was launched"},
    {"kernels", "Kernels", "Its kernels were running on the GPU"},
    {"time_slicing", "Time slicing", "Another process held the GPU", "give it the GPU to itself"},
    {"untraced_tenant", "Unrecorded process", "A process that is not in the trace held the GPU",
     "find and stop it"},
    {"dla_context", "DLA's context", "A program on a DLA also took turns on the GPU", "keep it off the GPU"},
    {"sync_wakeup", "Late wake-up", "The thread woke late from a sync", "spin in syncs"},
    {"host_late", "Late host", "The host was busy or asleep outside CUDA", "overlap the host's work"},
    {"gil_contention", "GIL contention", "The thread waited for Python's interpreter lock",
     "move the rival thread out"},
    {"cpu_contention", "CPU contention", "The thread waited for a core", "give the thread a core"},
    {"launch_bound", "Slow launches", "Launches came more slowly than the GPU worked",
     "launch as a CUDA graph"},
    {"pageable_copy", "Pageable copy", "A copy of pageable memory held the host", "pin the memory"},
    {"implicit_sync", "Blocking call", "A call such as cudaFree held the host", "move it out of the loop"},
    {"default_stream", "Default stream", "The default stream and blocking streams wait for each other",
     "use streams of your own"},
    {"queue_blocking", "Shared queue", "Unrelated work was waiting ahead of it in a hardware queue",
     "give each stream its own"},
    {"exposed_communication", "Exposed communication", "GPUs exchanged data while no other kernel ran",
     "overlap it with compute"},
    {"own_stream", "Its own stream", "Earlier work in its stream had not ended"},
    {"copy_engine", "Busy copy engine", "Other copies in the same direction came first"},
    {"full_sms", "Full SMs", "Other kernels left no room"},
    {"sync", "Sync round trip", "The step from a sync to the next launch"},
    {"copy", "Copy", "A copy or a memset ran, or the next copy was being issued"},
    {"event", "Event", "It waited for an event, for graphics or for another GPU"},
    {"migration", "Migration", "Unified memory was migrating"},
    {"module_load", "Module loading", "Code was being loaded or compiled"},
    {"profiler", "Profiler", "The profiler's own work"},
    {"dispatch", "Dispatch", "Work was on its way to the SMs"},
    {"headroom", "Headroom", "It waited for its next frame"},
    {"setup", "Set-up", "Set-up, warm-up and tear-down"},
    {"paused", "Paused", "The program had paused the recording"},
    {"um_ping_pong", "Memory ping-pong", "Managed pages went back and forth between the CPU and the GPU",
     "keep pages on one side"},
    {"um_faults", "Page faults", "Kernels stalled on faults in managed memory", "prefetch the memory"},
    {"global_attach", "Global attachment", "Each launch kept all managed memory coherent",
     "attach buffers to streams"},
    {"tiny_copies", "Tiny copies", "Many small copies took far longer than one would", "join them into one"},
    {"needless_copies", "Needless copies", "Data was copied although the CPU and the GPU share their memory",
     "map the buffers"},
    {"memory_growth", "Memory growth", "Device memory grew with every frame", "free what each frame takes"},
    {"dla_queueing", "DLA queueing", "Jobs waited for a DLA", "relieve that DLA"},
    {"clock_drop", "Clock drop", "The GPU's clock fell while it had work", "keep the clock up"},
    {"dla_contention", "DLA contention", "Kernels ran slower while a DLA was busy", "run the two apart"},
    {"bandwidth_contention", "Bandwidth contention", "Kernels ran slower while memory was busy",
     "cut the memory traffic"},
    {"input", "Late input", "The thread waited for a device or a socket"},
    {"call", "Slow call", "A call of CUDA's took longer than usual"},
    {"memory", "Memory", "Memory was being allocated, freed or migrated"},
    {"backlog", "Backlog", "The work of an earlier frame came first"},
    {"slower_kernel", "Slower kernel", "A kernel took longer than usual"},
    {"more_work", "More work", "The frame had more or larger work than usual"},
    {"other", "Other", "No known cause explains it"},
    {"usual", "As usual", "It is late, and no slower than the other frames"},
});

using Pair = std::pair<std::string_view, std::string_view>;

/// The tables of slow frames have shorter ids for these.
constexpr auto kAliases = std::to_array<Pair>({{"rival", "time_slicing"},
                                               {"host", "host_late"},
                                               {"preempted", "cpu_contention"},
                                               {"gil", "gil_contention"},
                                               {"clock", "clock_drop"}});

constexpr auto kTerms = std::to_array<Pair>({
    {"Frames",
     "Each iteration of the program's loop, from its start on the host to the end of its last GPU work"},
    {"State", "Whether the thread was running, waiting for a core or for the GIL, or asleep"},
    {"Stack", "Where in the code the thread was, the innermost function first"},
    {"OS calls", "The thread's calls into the operating system"},
    {"NVTX", "The ranges that the program has marked"},
    {"Operators", "PyTorch's operators and Python functions"},
    {"CUDA calls", "The thread's calls of CUDA. Those that wait for the GPU are paler"},
    {"Gaps", "The times in which the process ran no kernel, coloured by cause"},
    {"Copies", "The copies and memsets of all the process's streams"},
    {"Critical path", "The work and the waits that decided when each frame ended"},
    {"on the GPU", "A kernel was running"},
    {"switched out", "The kernel had begun, but another process had the GPU"},
    {"concurrent", "The kernel really ran beside another"},
    {"interleaved", "The kernel only seems to overlap another process's, because the two took turns"},
    {"busy share", "The events are too short to draw, so the height shows for how much of the time they ran"},
    {"waiting for the GPU", "The process had launched work, but none of it could run yet"},
    {"had the GPU", "The process had the GPU. The solid part is the time for which its kernels ran"},
    {"order unknown", "The process had about this much of the GPU, but the order of turns is a guess"},
    {"unrecorded", "A process that is not in the trace had the GPU"},
    {"late", "The frame missed its deadline"},
    {"paused", "The program had paused the recording. Where nothing was recorded, the time is drawn shorter"},
    {"running", "The thread was on a core"},
    {"asleep", "The thread slept, or waited for something outside the CPU"},
    {"waiting for a core", "The thread could have run, but other threads had the cores"},
    {"waiting for the GIL", "Another Python thread held the interpreter's lock"},
    {"off the CPU", "The thread did not run, and the trace does not tell why"},
    {"Wall time", "From its start to its end, with any time for which it was switched out"},
    {"On GPU", "The time for which kernels really ran"},
    {"Preempted", "How often it was switched out for another process"},
    {"Waited for", "The processes that had the GPU while it was switched out"},
    {"Queued", "From the return of its call to its start on the GPU"},
    {"Queued behind", "The processes that had the GPU before it could start"},
    {"Held by", "What kept it from starting sooner"},
    {"Behind", "The work that it had to wait for"},
    {"Called from", "The innermost line of your own code"},
    {"Host was in", "The line of your own code in which the launching thread was seen most"},
    {"Latency", "From the frame's start on the host to the end of its last GPU work"},
    {"Period", "From the end of the frame before to the end of this one"},
    {"Alone", "The latency that it would have had with no other process on the GPU"},
    {"Lost to others", "The time for which another process kept it off the GPU"},
    {"Idle", "The time in which none of its work was on the GPU"},
    {"Over the usual", "How much longer it took than the median frame"},
    {"SMs", "How many of the GPU's multiprocessors get a block. A wave is one filling of them all"},
    {"Occupancy", "The share of an SM's warps that its blocks can use"},
});

}  // namespace

const Cause& causeOf(std::string_view id) {
    const auto* const alias = std::ranges::find(kAliases, id, &Pair::first);
    const auto* const found =
        std::ranges::find(kCauses, alias != kAliases.end() ? alias->second : id, &Cause::id);
    return found != kCauses.end() ? *found : kCauses.front();
}

std::string_view meaningOf(std::string_view term) {
    if (const auto* const found = std::ranges::find(kTerms, term, &Pair::first); found != kTerms.end()) {
        return found->second;
    }
    const auto* const cause = std::ranges::find(kCauses, term, &Cause::title);
    return cause != kCauses.end() ? cause->meaning : "";
}

}  // namespace slicescope
