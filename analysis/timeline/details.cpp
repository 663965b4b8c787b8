#include "analysis/timeline/details.h"

#include <fmt/ranges.h>

#include "analysis/features/chip/chip_report.h"
#include "analysis/features/host/profile.h"
#include "analysis/features/stalls/stall_names.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/features/stalls/streams/holds.h"
#include "analysis/table/format.h"
#include "analysis/timeline/leads.h"

namespace slicescope {
namespace {

Details described(EventRef event, bool inFull) {
    Details details{elided(event.label(), kLongestTitle), event.process()};
    event.track->describe(event.index, details, inFull);
    return details;
}

}  // namespace

Details detailsOf(const Timeline& timeline, EventRef event) {
    const Trace& trace = timeline.analysis().trace;
    Details details = described(event, true);
    addLeads(timeline, event, details);
    details.add("Start", formatCell(event.time().start, Unit::Time, trace.span().start));
    if (event.track->style().place != RowStyle::Place::Gpus && details.process != kNone) {
        details.add("Process", runLabel(trace, details.process));
    }
    return details;
}

Details briefDetailsOf(EventRef event) { return described(event, false); }

std::string tooltipOf(EventRef event) {
    const Details details = briefDetailsOf(event);
    std::string text = details.title;
    for (const Details::Fact& fact : details.facts) {
        text += fmt::format("\n{}: {}", fact.label, fact.value);
    }
    return text;
}

std::optional<WorkRef> workRefOf(EventRef event) {
    const Link link = event.track->linkOf(event.index);
    return std::holds_alternative<WorkRef>(link) ? std::optional(std::get<WorkRef>(link)) : std::nullopt;
}

std::optional<frames::Work> workOf(const Trace& trace, EventRef event) {
    const std::optional<WorkRef> work = workRefOf(event);
    return work ? std::optional(frames::workOf(trace, trace.gpuProcess(work->gpuProcess), work->id))
                : std::nullopt;
}

std::optional<Span> waitOf(const Analysis& analysis, EventRef event) {
    const std::optional<WorkRef> work = workRefOf(event);
    if (!work) {
        return std::nullopt;
    }
    const Hold hold = holdOf(analysis, *work);
    const Span wait{hold.ready, event.time().start};
    return hold.cause == HoldCause::None || wait.empty() ? std::nullopt : std::optional(wait);
}

Hold holdOf(const Analysis& analysis, WorkRef work) {
    const GpuProcess& gpuProcess = analysis.trace.gpuProcess(work.gpuProcess);
    return holdOf(analysis.trace, gpuProcess, stallsOf(analysis)[work.gpuProcess].holds, work.id,
                  previousInStream(analysis.trace, gpuProcess, work.id));
}

void describeStack(const Analysis& analysis, host::Origin origin, Details& details) {
    constexpr std::size_t kMostFrames = 14;
    const host::StackIndex& index = host::stackIndexOf(analysis);
    const StackTable& stacks = analysis.trace.catalog().stacks();
    const std::vector<StackId> frames = host::framesIn(stacks, origin);
    const std::size_t first = details.facts.size();
    for (auto frame = frames.rbegin();
         frame != frames.rend() && details.facts.size() < first + 2 * kMostFrames; ++frame) {
        const Location& at = stacks.leafOf(*frame);
        const char* const label = details.facts.size() == first ? "Stack" : "";
        // Of a deep stack: its ends, and the program's own frames.
        if (frames.size() <= kMostFrames || frame - frames.rbegin() < 3 || index.isOwn(*frame) ||
            *frame == index.calleeFrameOf(origin.stack)) {
            const host::Site site{index.nameOf(at), analysis.trace.printableText(at.file), at.line};
            details.add(label, elided(site.label(), kLongestTitle), leadTo(site));
        } else if (details.facts.back().value != "…") {
            details.add(label, "…");
        }
    }
}

Lead leadTo(const host::Site& site) { return site.file.empty() ? Lead() : SourceLine{site.file, site.line}; }

void describeCaller(const Analysis& analysis, const Call& call, StringId kernel, Details& details) {
    const host::CallOrigins& origins = host::callOriginsOf(analysis);
    if (const host::Site site = origins.siteOf(origins.of(call), kernel); !site.label().empty()) {
        details.add("Called from", site.label(), leadTo(site));
    }
}

void describeHold(const Analysis& analysis, WorkRef work, Details& details) {
    const Hold hold = holdOf(analysis, work);
    if (hold.cause == HoldCause::None) {
        return;
    }
    const GpuProcess& gpuProcess = analysis.trace.gpuProcess(work.gpuProcess);
    const Nanos wait = frames::workOf(analysis.trace, gpuProcess, hold.work).span.start - hold.ready;
    const bool isInferred = !hold.isRecorded && hold.cause != HoldCause::Unknown;
    details.add("Held by", fmt::format("{}, for {}{}", nameOf(hold.cause).title, formatDuration(wait),
                                       isInferred ? " (inferred)" : ""));
    if (hold.blocker != kNone) {
        details.add("Behind", workLabel(analysis.trace, gpuProcess, hold.blocker));
    }
}

}  // namespace slicescope
