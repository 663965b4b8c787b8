#include "analysis/timeline/details.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/features/chip/chip_report.h"
#include "analysis/features/frames/frame_report.h"
#include "analysis/features/kernels/footprint.h"
#include "analysis/features/memory/memory_report.h"
#include "analysis/features/sharing/blame/losses.h"
#include "analysis/features/sharing/sharing_names.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/model/names.h"
#include "analysis/table/characters.h"
#include "analysis/table/format.h"
#include "analysis/timeline/chip_details.h"
#include "analysis/timeline/stall_details.h"

namespace slicescope {
namespace {

constexpr std::size_t kLongestName = 100;

class Describer {
public:
    Describer(const Timeline& timeline, EventRef event)
        : timeline_(timeline),
          analysis_(timeline.analysis()),
          trace_(analysis_.trace),
          event_(event),
          span_(timeline.timeOf(event)),
          details_{elided(timeline.labelOf(event), kLongestName), timeline.processOf(event)} {}

    /// What costs no more than a search.
    void addEssentials() {
        switch (event_.content) {
            case Content::Stays: addStay(); break;
            case Content::Frames: addFrame(); break;
            case Content::Demand: addTimeOnGpu(); break;
            case Content::Kernels:
                addTimeOnGpu();
                addOverlap();
                break;
            case Content::Transfers:
                add("Duration", formatDuration(span_.length()));
                add("Size", formatBytes(transfer().bytes));
                break;
            case Content::Ranges:
            case Content::Calls:
                add("Duration", span_.empty() ? "an instant" : formatDuration(span_.length()));
                break;
            case Content::HandOvers: {
                const ProcessMemory& memory = memoryOf(analysis_)[event_.owner];
                details_.title = "Hand-over " + details_.title;
                details_.facts = factsOf(trace_, memory, memory.handOvers[event_.index]);
                break;
            }
            case Content::Memory:
                details_.facts = factsOf(trace_, trace_.host(event_.owner).memoryEvents()[event_.index]);
                break;
            case Content::Jobs: details_.facts = factsOf(trace_, trace_.jobs()[event_.index]); break;
            case Content::Samples:
                details_.facts = factsOf(trace_, trace_.samples(event_.owner)[event_.index]);
                break;
            case Content::Gaps:
                details_.title = "Gap: " + details_.title;
                details_.facts = factsOf(trace_, gpuProcess(), timeline_.gapOf(event_));
                break;
            case Content::Chip: break;
        }
    }

    void addTheRest() {
        switch (event_.content) {
            case Content::Demand: addLosses("Waited for", span_); break;
            case Content::Kernels: addKernel(); break;
            case Content::Transfers: addTransfer(); break;
            case Content::Ranges: addRange(); break;
            case Content::Calls: addCall(); break;
            default: break;
        }
        add("Start", formatCell(span_.start, Unit::Time, trace_.span().start));
        if (event_.content != Content::Stays && details_.process != kNone) {
            add("Process", runLabel(trace_, details_.process));
        }
    }

    const Details& details() const { return details_; }

private:
    void add(std::string label, std::string value) {
        details_.facts.push_back({std::move(label), std::move(value)});
    }
    const GpuProcess& gpuProcess() const { return trace_.gpuProcess(event_.owner); }
    const GpuProcessSharing& sharing() const { return sharingOf(analysis_).gpuProcesses[event_.owner]; }
    const Transfer& transfer() const { return gpuProcess().transfers()[event_.index]; }

    void addStay() {
        const Stay& stay = sharingOf(analysis_).gpus[event_.owner].stays[event_.index];
        const Source source = stay.gpuProcess == kNone
                                  ? Source::Inferred
                                  : sharingOf(analysis_).gpuProcesses[stay.gpuProcess].sourceAt(stay.start);
        add("Held the GPU", fmt::format("{} ({})", formatDuration(span_.length()),
                                        stay.guessed ? "estimated" : nameOf(source)));
        if (stay.guessed) {
            add("Order", "unknown: it had about this much of the GPU hereabouts");
        }
        std::vector<std::string> partners;
        for (const GpuProcessId id : trace_.gpuProcessesOn(event_.owner)) {
            if (id != stay.gpuProcess && sharingOf(analysis_).gpuProcesses[id].group == stay.gpuProcess) {
                partners.push_back(trace_.processLabel(trace_.gpuProcess(id).process()));
            }
        }
        if (!partners.empty()) {
            add("Together with", listed(partners));
        }
        add("GPU", trace_.gpuLabel(event_.owner));
    }

    void addFrame() {
        const FrameSeries& series = framesOf(analysis_)[event_.owner];
        const Frame& frame = series.frames[event_.index];
        add("Latency", formatDuration(span_.length()));
        if (const auto deadline = deadlinesOf(analysis_)[series.process];
            deadline && span_.length() > *deadline) {
            add("Late by", formatDuration(span_.length() - *deadline));
        }
        if (frame.period) {
            add("Period", formatDuration(*frame.period));
        }
        add("Alone", formatDuration(frame.alone) + " (estimated)");
        add("On GPU", formatDuration(frame.onGpu));
        add("Lost to others", formatDuration(frame.lost));
        add("Copying", formatDuration(frame.copying));
        add("Idle", formatDuration(frame.idle));
        add("Series", elided(series.name, kLongestName));
    }

    void addTimeOnGpu() {
        add("Wall time", formatDuration(span_.length()));
        add("On GPU", fmt::format("{} ({})", formatDuration(sharing().held.coverage(span_)),
                                  nameOf(sharing().sourceAt(span_.start))));
    }

    void addOverlap() {
        const KernelFlags is = sharing().flags[event_.index];
        if (is.preempted) {
            const auto stays = touching(sharing().held.spans(), span_);
            add("Preempted", counted(std::max<std::int64_t>(1, std::ssize(stays) - 1), "time"));
        }
        if (is.concurrent) {
            add("Concurrent", "really ran beside another kernel");
        }
        if (is.interleaved) {
            add("Interleaved", "took turns with another process");
        }
    }

    void addLosses(const std::string& label, Span range) {
        std::map<GpuProcessId, Nanos> lost;
        forEachLoss(trace_, sharingOf(analysis_), event_.owner, range,
                    [&](const Loss& loss) { lost[loss.rival] += loss.span.length(); });
        std::vector<std::string> parts;
        parts.reserve(lost.size());
        for (const auto& [rival, time] : lost) {
            parts.push_back(fmt::format("{} ({})",
                                        rival == kNone
                                            ? "an unrecorded process"
                                            : trace_.processLabel(trace_.gpuProcess(rival).process()),
                                        formatDuration(time)));
        }
        if (!parts.empty()) {
            add(label, listed(parts));
        }
    }

    void addLaunch(const Call* call) {
        add("Issued by", call == nullptr ? "a call that was not recorded"
                                         : printable(trace_.catalog().functionName(call->function)));
        if (call == nullptr) {
            return;
        }
        if (span_.start < call->start) {
            add("Queued", "unknown: the clocks put it before its call");
        } else if (span_.start <= call->end) {
            add("Queued", "it began before the call returned");
        } else {
            add("Queued", formatDuration(span_.start - call->end));
        }
        std::ranges::move(factsOf(trace_, gpuProcess(), holdOf(analysis_, event_)),
                          std::back_inserter(details_.facts));
    }

    void addStream(StreamId id) {
        const Stream& stream = trace_.catalog().streams()[id];
        add("Stream",
            fmt::format(
                "{} on GPU {}{}", stream.number, gpuProcess().gpu(),
                stream.priority.value_or(0) != 0 ? fmt::format(", priority {}", *stream.priority) : ""));
    }

    void addFootprint(const Footprint& footprint) {
        if (!footprint.known) {
            add("SMs", "unknown: the trace lacks the shape or the GPU's limits");
            return;
        }
        add("SMs", fmt::format("{} of {}, {:.2f} waves (derived)", footprint.smsReached,
                               trace_.catalog().gpus()[gpuProcess().gpu()].smCount, footprint.waves));
        add("Occupancy",
            fmt::format("{}, set by {} (derived)", formatPercent(footprint.occupancy), footprint.limitedBy));
    }

    void addKernel() {
        const Kernel& kernel = gpuProcess().kernels()[event_.index];
        const Launch& launch = trace_.launchOf(kernel);
        const Call* call = gpuProcess().callOf(kernel);
        addLosses("Waited for", span_);
        addLaunch(call);
        if (call != nullptr && call->end < kernel.start) {
            addLosses("Queued behind", {call->end, kernel.start});
        }
        add("Grid", fmt::format("{}", fmt::join(launch.grid, " × ")));
        add("Block", fmt::format("{}", fmt::join(launch.block, " × ")));
        add("Registers", fmt::format("{} a thread", launch.registersPerThread));
        add("Shared memory",
            formatBytes(std::int64_t{launch.staticSharedBytes} + launch.dynamicSharedBytes) + " a block");
        addFootprint(footprintOf(launch, trace_.catalog().gpus()[gpuProcess().gpu()]));
        addStream(kernel.stream);
        setFullName(launch.name);
    }

    void addTransfer() {
        if (!span_.empty()) {
            const double rate = static_cast<double>(transfer().bytes) / static_cast<double>(span_.length());
            add("Rate", fmt::format("{:.2f} GB/s", rate));
        }
        if (transfer().isCopy()) {
            add("Memory", fmt::format("{} to {}", nameOf(transfer().from), nameOf(transfer().to)));
        }
        addLaunch(gpuProcess().callOf(transfer()));
        addStream(transfer().stream);
    }

    void addThread(ThreadId id) {
        const Thread& thread = trace_.catalog().threads()[id];
        add("Thread",
            fmt::format("{}{}{}", printable(thread.name), thread.name.empty() ? "" : " ", thread.tid));
    }

    void addRange() {
        const Range& range = trace_.host(event_.owner).ranges()[event_.index];
        if (const std::string& domain = trace_.catalog().text(range.domain); !domain.empty()) {
            add("Domain", printable(domain));
        }
        addThread(range.thread);
        setFullName(range.name);
    }

    void addCall() {
        const Call& call = trace_.host(event_.owner).calls()[event_.index];
        add("Result", call.result == 0 ? "success" : fmt::format("status {}", call.result));
        addThread(call.thread);
    }

    void setFullName(StringId id) {
        if (std::string name = printable(trace_.catalog().text(id)); name != details_.title) {
            details_.fullName = std::move(name);
        }
    }

    const Timeline& timeline_;
    const Analysis& analysis_;
    const Trace& trace_;
    EventRef event_;
    Span span_;
    Details details_;
};

}  // namespace

Details detailsOf(const Timeline& timeline, EventRef event) {
    Describer describer(timeline, event);
    describer.addEssentials();
    describer.addTheRest();
    return describer.details();
}

std::string tooltipOf(const Timeline& timeline, EventRef event) {
    Describer describer(timeline, event);
    describer.addEssentials();
    std::string text = describer.details().title;
    for (const auto& [label, value] : describer.details().facts) {
        text += fmt::format("\n{}: {}", label, value);
    }
    return text;
}

}  // namespace slicescope
