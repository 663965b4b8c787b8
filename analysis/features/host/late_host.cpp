#include <fmt/format.h>

#include "analysis/features/findings/costs.h"
#include "analysis/features/host/host_gaps.h"
#include "analysis/features/host/host_report.h"
#include "analysis/features/host/launch_totals.h"
#include "analysis/features/host/workers.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace host;

/// One thing that a thread did while the GPU waited.
struct Doing {
    Activity activity = Activity::Unknown;
    bool isNextCall = false;
    std::string object;
    ThreadId thread = kNone;
    MainWork work;
    Nanos time = 0;
    Span longest;
};

/// The longest first.
std::vector<Doing> doingsIn(const Analysis& analysis, const Split& split,
                            std::span<const ThreadState> leftOut) {
    const StackIndex& index = stackIndexOf(analysis);
    struct Group {
        SiteTally sites;
        const Share* largest;
    };
    std::map<std::tuple<Activity, bool, std::string>, Group> groups;
    for (const Share& share : split.shares) {
        if (std::ranges::count(leftOut, share.state) == 0) {
            const StackId seen = share.isNextCall ? StackId() : share.stack;
            Group& group = groups
                               .try_emplace({index.activityOf(share.state, seen), share.isNextCall,
                                             isSleeping(share.state) ? index.objectOf(seen) : ""},
                                            Group{SiteTally(index), &share})
                               .first->second;
            group.sites.add(originOf(analysis, share).main(), share.time);
            group.largest = share.time > group.largest->time ? &share : group.largest;
        }
    }
    std::vector<Doing> doings;
    for (const auto& [key, group] : groups) {
        for (const auto& [work, time] : group.sites.ranked()) {
            doings.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), group.largest->thread,
                              work, time, group.largest->longest});
        }
    }
    std::ranges::stable_sort(doings, std::greater(), &Doing::time);
    return doings;
}

std::string verbOf(const Doing& doing) {
    switch (doing.activity) {
        case Activity::Working: return "was working";
        case Activity::Preempted: return "waited for a core";
        case Activity::Gil: return "waited for the GIL";
        case Activity::Timer: return "slept on a timer";
        case Activity::Device:
        case Activity::Socket: return "waited for input from " + doing.object;
        case Activity::Gpu: return "slept in the GPU's driver";
        case Activity::OffCpu: return "was off the CPU";
        case Activity::Unknown: return "was outside CUDA";
        default: return doing.object.empty() ? "slept" : "waited for " + doing.object;
    }
}

/// Completes "the GPU waited 5 ms".
std::string phraseOf(const Doing& doing) {
    const std::string site = doing.work.site.label();
    if (site.empty() || doing.isNextCall) {
        return "while its thread " + verbOf(doing) +
               (site.empty() ? "" : ", before it called CUDA in " + site);
    }
    return doing.activity == Activity::Working ? "for " + doing.work.label()
                                               : fmt::format("while {} {}", site, verbOf(doing));
}

std::string describeWorkers(const Scope& scope, GpuProcessId id, const std::vector<Worker>& workers) {
    const Catalog& catalog = scope.trace.catalog();
    std::vector<ThreadId> threads;
    std::vector<std::string> labels;
    double running = 0;
    double runnable = 0;
    for (const Worker& worker : workers) {
        const ProcessId owner = catalog.processOf(threads.emplace_back(worker.thread));
        labels.push_back(owner == scope.trace.processOf(id)
                             ? threadLabel(catalog, worker.thread)
                             : fmt::format("process {}", catalog.processes()[owner].pid));
        running += worker.running / static_cast<double>(workers.size());
        runnable += worker.runnable / static_cast<double>(workers.size());
    }
    labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
    const std::string work = mainWorkOf(scope, threads, steadySpanOf(scope, id)).label();
    return fmt::format(" It is starved: {} {} ran for {} of that time{}{}.",
                       labels.size() == 1 ? "its worker" : "its workers", listed(labels),
                       formatPercent(running), work.empty() ? "" : ", above all in " + work,
                       runnable < 0.1 ? "" : ", and waited for a core for " + formatPercent(runnable));
}

/// Whether the line's time goes into libraries, through which it launches many kernels.
bool isFrameworksOverhead(const Scope& scope, const Doing& doing) {
    constexpr std::int64_t kManyKernels = 100;
    std::int64_t kernels = 0;
    for (const Launched& work : launchedOf(scope)) {
        kernels +=
            work.kernel != 0 && callOriginsOf(scope).siteOf(work.origin) == doing.work.site ? work.count : 0;
    }
    return doing.activity == Activity::Working && !doing.isNextCall && doing.work.isInLibraries &&
           kernels >= kManyKernels;
}

std::string adviseOn(const Doing& doing, bool isPython, bool isStarved) {
    const std::string what =
        doing.isNextCall || doing.work.site.function.empty() ? "that work" : doing.work.site.function;
    switch (doing.activity) {
        case Activity::Working:
            return fmt::format(
                "Make {} quicker, or let it run while the GPU works: launch the GPU's work first, and wait "
                "for its "
                "result only afterwards. If it prepares input, do that ahead {}.",
                what,
                isPython ? "in other processes, as a DataLoader with num_workers does, since a Python thread "
                           "would compete for the GIL"
                         : "on another thread");
        case Activity::Timer:
            return "Shorten or remove that sleep. If it polls for the GPU, wait in cudaStreamSynchronize or "
                   "on an event "
                   "instead. If it sets the rate on purpose, sleep until the next frame is due, and not for "
                   "a fixed time.";
        case Activity::Device:
        case Activity::Socket:
            return "The input sets the pace, and a faster GPU would not help. If it comes only when asked "
                   "for, ask for "
                   "the next while the GPU works on this one.";
        case Activity::Disk: return "Read ahead or write behind on another thread, or use a faster disk.";
        case Activity::Queue:
            return isStarved ? "Use more workers if there are free cores (num_workers, for a DataLoader), or "
                               "make their work quicker. "
                               "A longer queue helps only where they keep up on average."
                             : "No thread that was recorded worked for it meanwhile, so what it waits for is "
                               "itself waiting, "
                               "or is another program. The rows of the other threads show for what.";
        default: return "";
    }
}

}  // namespace

std::string briefRemedyFor(const Doing& doing, bool isStarved) {
    const std::string site = doing.isNextCall ? "" : doing.work.site.label();
    switch (doing.activity) {
        case Activity::Working: return site.empty() ? "" : "speed up " + site;
        case Activity::Timer: return site.empty() ? "sleep less" : "sleep less in " + site;
        case Activity::Device:
        case Activity::Socket: return "get the input sooner";
        case Activity::Disk: return "read and write on another thread";
        case Activity::Queue: return isStarved ? "use more or quicker workers" : "";
        default: return "";
    }
}

std::string perFrame(const Scope& scope, GpuProcessId gpuProcess, Nanos time) {
    const auto series = std::ranges::find(framesOf(scope), gpuProcess, &FrameSeries::gpuProcess);
    const auto summary = series != framesOf(scope).end() ? summariseFrames(scope, *series) : std::nullopt;
    if (!summary || !summary->period) {
        return formatDuration(time);
    }
    return fmt::format(
        "{} of each {} {}",
        formatDuration(
            scaled(*summary->period, std::min(1.0, fractionOf(time, recordedTimeOf(scope, gpuProcess))))),
        formatDuration(*summary->period),
        series->origin == FrameSeries::Origin::Nvtx ? '"' + series->name + '"' : series->name);
}

std::optional<LateHostAccount> accountForLateHost(const Scope& scope, GpuProcessId gpuProcess,
                                                  std::span<const ThreadState> charged) {
    constexpr std::size_t kMostDoings = 3;
    const HostGaps& gaps = hostGapsOf(scope)[gpuProcess];
    const std::vector<Doing> doings = doingsIn(scope, gaps.of(GapCause::HostLate), charged);
    if (doings.empty() || (doings[0].activity == Activity::Unknown && doings[0].work.site.function.empty())) {
        return std::nullopt;
    }
    Nanos total = 0;
    Nanos known = 0;
    for (const Doing& doing : doings) {
        total += doing.time;
        known += doing.activity != Activity::Unknown && doing.activity != Activity::OffCpu &&
                         doing.activity != Activity::Sleep
                     ? doing.time
                     : 0;
    }
    const Doing& main = doings[0];
    const bool hasOneCause = fractionOf(main.time, total) >= 0.9;
    LateHostAccount account{fmt::format("In {}, the GPU waited {}", scope.labelOf(gpuProcess),
                                        perFrame(scope, gpuProcess, total)),
                            "", 2 * known > total, main.longest};
    double told = 0;
    for (std::size_t rank = 0; rank < std::min(doings.size(), hasOneCause ? 1 : kMostDoings); ++rank) {
        if (const double share = fractionOf(doings[rank].time, total); rank == 0 || share >= 0.1) {
            told += share;
            account.message += hasOneCause
                                   ? " " + phraseOf(main)
                                   : fmt::format("{} {}{} {}", rank == 0 ? ':' : ';', formatPercent(share),
                                                 rank == 0 ? " of that" : "", phraseOf(doings[rank]));
        }
    }
    account.message += told < 0.75 ? "; the rest is spread thinly, as the flame graph shows." : ".";
    const std::vector<Worker> workers =
        main.activity == Activity::Queue
            ? workersDuring(scope.trace, historiesOf(scope), main.thread, gaps.late)
            : std::vector<Worker>();
    if (!workers.empty()) {
        account.message += describeWorkers(scope, gpuProcess, workers);
    }
    account.advice = adviseOn(
        main, scope.trace.catalog().fact(scope.trace.processOf(gpuProcess), facts::kPythonStacks).has_value(),
        !workers.empty());
    account.briefRemedy = briefRemedyFor(main, !workers.empty());
    account.sleepsOnTimer = main.activity == Activity::Timer;
    if (isFrameworksOverhead(scope, main)) {
        account.briefRemedy = "compile it, or use a graph";
        account.advice =
            "That line launches kernels too, so this is likely a framework's own work between them. A CUDA "
            "graph, a "
            "compiler such as torch.compile, or a larger batch leaves less of it.";
    }
    return account;
}

std::vector<std::string> describeHosts(const Scope& scope) {
    constexpr std::size_t kMostParagraphs = 4;
    std::vector<std::string> paragraphs;
    for (GpuProcessId id = 0; id < hostGapsOf(scope).size() && paragraphs.size() < kMostParagraphs; ++id) {
        if (!scope.shows(id)) {
            continue;
        }
        const std::vector<Doing> doings = doingsIn(scope, hostGapsOf(scope)[id].of(GapCause::Headroom), {});
        if (!doings.empty() && doings[0].activity != Activity::Unknown) {
            paragraphs.push_back(fmt::format("Between the frames of {}, the GPU rests {} {}.",
                                             scope.labelOf(id), perFrame(scope, id, doings[0].time),
                                             phraseOf(doings[0])));
        }
        const auto python = scope.trace.catalog().fact(scope.trace.processOf(id), facts::kPythonStacks);
        if (python && !python->whyNot.empty()) {
            paragraphs.push_back(fmt::format("The samples of {} have no Python stacks, because {}{}",
                                             scope.labelOf(id), printable(python->whyNot),
                                             python->whyNot.ends_with('.') ? "" : "."));
        }
    }
    paragraphs.erase(std::unique(paragraphs.begin(), paragraphs.end()), paragraphs.end());
    return paragraphs;
}

}  // namespace slicescope
