#include "analysis/features/slow_frames/frame_account.h"

#include "analysis/features/chip/readings.h"
#include "analysis/features/sharing/blame/losses.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/slow_frames/host_account.h"
#include "analysis/features/stalls/stall_types.h"

namespace slicescope {
namespace {

/// What else can hold up a frame of one process on one GPU.
struct Surroundings {
    /// When any of its work was in flight.
    SpanSet busy;
    /// When the GPU waited for pages of managed memory.
    SpanSet paging;
};

class SurroundingsShelf {
public:
    const Surroundings& of(const Trace& trace, GpuProcessId id) const {
        const std::lock_guard lock(*mutex_);
        const auto [entry, isNew] = shelf_.try_emplace(id);
        if (isNew) {
            std::vector<Span> busy;
            const auto add = [&](Span span) { busy.push_back(span); };
            forEachBusySpan(trace.gpuProcess(id).kernels(), kAllTime, add);
            const auto kernels = std::ssize(busy);
            forEachBusySpan(trace.gpuProcess(id).transfers(), kAllTime, add);
            std::ranges::inplace_merge(busy, busy.begin() + kernels, {}, &Span::start);
            std::ranges::for_each(busy, [&](Span span) { entry->second.busy.append(span); });
            for (const MemoryEvent& event : trace.host(trace.processOf(id)).memoryEvents()) {
                using enum MemoryEvent::Kind;
                if ((event.kind == GpuFaultGroup || event.kind == MigrationToDevice) &&
                    event.end > event.start) {
                    entry->second.paging.append(spanOf(event));
                }
            }
        }
        return entry->second;
    }

private:
    std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();
    mutable std::map<GpuProcessId, Surroundings> shelf_;
};

/// Each instant goes to the first of these that applies: a rival, paging, the frame's own work, other work
/// of its process, the host if it had yet to launch the next, and else the GPU's delay in starting that.
class FrameAccountant {
public:
    FrameAccountant(const Analysis& analysis, GpuProcessId id, Span span)
        : trace_(analysis.trace),
          sharing_(sharingOf(analysis)),
          id_(id),
          span_(span),
          around_(analysis.once(+[](const Analysis&) { return SurroundingsShelf(); }).of(trace_, id)),
          host_(analysis, trace_.processOf(id), span, account_) {}

    FrameAccount run(std::span<const WorkRun> runs) && {
        forEachLoss(trace_, sharing_, id_, span_, [this](const Loss& loss) { addLoss(loss); });
        std::vector<std::pair<frames::Work, WorkId>> work;
        for (const WorkRun& run : runs) {
            for (WorkId id = run.first; id < run.first + run.count; ++id) {
                work.emplace_back(frames::workOf(trace_, trace_.gpuProcess(id_), id), id);
            }
        }
        std::ranges::stable_sort(work, {}, [](const auto& item) { return item.first.span.start; });
        Nanos done = span_.start;
        for (const auto& [item, id] : work) {
            addWait({done, item.span.start}, item);
            addWork(item.span.clippedTo({done, span_.end}), id);
            done = std::max(done, item.span.end);
        }
        host_.finish();
        for (const auto& [name, sum] : kernels_) {
            add(SlowCause::SlowerKernel, shortKernelName(trace_.catalog().text(name)), sum);
        }
        for (const CounterId counter : countersFor(trace_, Quantity::GpuClock, trace_.gpuOf(id_))) {
            account_.clock = account_.clock ? account_.clock : meanOf(trace_, counter, span_);
        }
        return std::move(account_);
    }

private:
    void add(SlowCause cause, const std::string& subject, FrameAccount::Entry more) {
        if (more.time > 0 || more.amount > 0) {
            FrameAccount::Entry& entry = account_.entries[{cause, subject}];
            entry.time += more.time;
            entry.amount += more.amount;
        }
    }
    void add(SlowCause cause, const std::string& subject, Nanos time) {
        add(cause, subject, FrameAccount::Entry{static_cast<double>(time)});
    }

    void addLoss(const Loss& loss) {
        lost_.append(loss.span);
        const std::string rival =
            loss.rival == kNone ? "an unrecorded process" : trace_.processLabel(trace_.processOf(loss.rival));
        add(SlowCause::Rival, rival, loss.span.length());
        if (loss.rival == kNone) {
            return;
        }
        // Those that began earlier and still run are among the last few, one for each stream.
        constexpr std::ptrdiff_t kEarlier = 8;
        const std::span<const Kernel> all = trace_.gpuProcess(loss.rival).kernels();
        const std::span<const Kernel> within = startingIn(all, loss.span);
        const std::ptrdiff_t earlier = std::min(kEarlier, within.data() - all.data());
        std::map<StringId, Nanos> times;
        for (const Kernel& kernel : std::span(within.data() - earlier, within.size() + earlier)) {
            times[trace_.launchOf(kernel).name] += spanOf(kernel).clippedTo(loss.span).length();
        }
        for (const auto& [name, time] : times) {
            account_.details[rival][shortKernelName(trace_.catalog().text(name))] +=
                static_cast<double>(time);
        }
    }

    /// Visits the parts that neither a rival nor paging explains, and books the paging.
    template <class Visit>
    void forEachRest(Span span, Visit visit) {
        lost_.forEachHole(span, [&](Span own) {
            add(SlowCause::Memory, "page faults and migrations", around_.paging.coverage(own));
            around_.paging.forEachHole(own, visit);
        });
    }

    void addWork(Span fresh, WorkId id) {
        double time = 0;
        forEachRest(fresh, [&](Span part) { time += static_cast<double>(part.length()); });
        if (const Transfer* const transfer = frames::transferOf(trace_.gpuProcess(id_), id)) {
            add(SlowCause::Copy, std::string(nameOf(transfer->kind)),
                {time, static_cast<double>(transfer->bytes)});
            return;
        }
        const Launch& launch = trace_.launchOf(trace_.gpuProcess(id_).kernels()[id]);
        double threads = 1;
        for (std::size_t axis = 0; axis < launch.grid.size(); ++axis) {
            threads *= static_cast<double>(std::max(1, launch.grid[axis])) * std::max(1, launch.block[axis]);
        }
        kernels_[launch.name].time += time;
        kernels_[launch.name].amount += threads;
    }

    void addWait(Span wait, const frames::Work& next) {
        if (wait.empty()) {
            return;
        }
        const Nanos submitted =
            next.call != nullptr && !next.isKernel ? std::min(next.call->end, wait.end) : submittedAt(next);
        forEachRest(wait, [&](Span rest) {
            const Span launching = rest.clippedTo({rest.start, submitted});
            const Span queued = rest.clippedTo({submitted, rest.end});
            const Nanos behind = around_.busy.coverage(queued);
            add(SlowCause::Backlog, "", behind);
            add(SlowCause::Dispatch, "", queued.length() - behind);
            addLaunching(launching, next);
        });
    }

    void addLaunching(Span span, const frames::Work& next) {
        const StackId stack =
            next.call != nullptr ? trace_.catalog().stackOf(next.call->function) : StackId();
        // Then the launch was not what the GPU waited for.
        add(SlowCause::Backlog, "", around_.busy.coverage(span));
        around_.busy.forEachHole(span, [&](Span idle) { host_.add(idle, next.thread(), stack); });
    }

    const Trace& trace_;
    const Sharing& sharing_;
    const GpuProcessId id_;
    const Span span_;
    const Surroundings& around_;
    FrameAccount account_;
    HostAccountant host_;
    SpanSet lost_;
    std::map<StringId, FrameAccount::Entry> kernels_;
};

}  // namespace

FrameAccount accountFor(const Analysis& analysis, const FrameSeries& series, const Frame& frame,
                        Nanos start) {
    return FrameAccountant(analysis, series.gpuProcess, {start, frame.end}).run(series.workOf(frame));
}

}  // namespace slicescope
