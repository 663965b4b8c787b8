#include "analysis/timeline/leads.h"

#include "analysis/features/frames/frame_report.h"
#include "analysis/features/host/thread_history.h"
#include "analysis/features/ranges/attribution.h"
#include "analysis/features/stalls/stall_names.h"
#include "analysis/table/format.h"
#include "analysis/timeline/details.h"
#include "analysis/timeline/picking.h"

namespace slicescope {
namespace {

class LeadFinder {
public:
    LeadFinder(const Timeline& timeline, EventRef event, Details& details)
        : timeline_(timeline), event_(event), details_(details) {}

    void operator()(std::monostate /*nothing*/) { addFrameAt(event_.time().start); }

    void operator()(WorkRef ref) {
        const frames::Work work = frames::workOf(trace_, trace_.gpuProcess(ref.gpuProcess), ref.id);
        link("Issued by", pickLaunch(timeline_, event_));
        link("Behind", pickBlocker(timeline_, event_));
        addLayerOf(ref, work);
        if (work.call != nullptr) {
            addRangesAround(work.call->thread, spanOf(*work.call));
        }
        addFrameAt(work.issued(), ref);
        if (work.call != nullptr) {
            describeStack(analysis_, host::callOriginsOf(analysis_).of(*work.call), details_);
        }
    }

    void operator()(const Call* call) {
        if (const std::optional<WorkRef> work = firstWorkOf(*call)) {
            addWork("Launched", *work);
        }
        addRangesAround(call->thread, spanOf(*call));
        addFrameAt(call->start);
        details_.countedIn = {"calls", "name", event_.label()};
    }

    void operator()(const Range* range) {
        addPlaceOf(*range, tree().ofRanges[range - host().ranges().data()]);
    }
    void operator()(const Operator* called) {
        addPlaceOf(*called, tree().ofOperators[called - host().events<Operator>().data()]);
    }

    void operator()(const Frame* frame) {
        const FrameSeries& series = seriesOf(frame);
        const GpuProcess& gpuProcess = trace_.gpuProcess(series.gpuProcess);
        std::optional<std::pair<Nanos, WorkId>> longest;
        for (const WorkRun& run : series.workOf(*frame)) {
            for (WorkId id = run.first; id < run.first + run.count; ++id) {
                longest = std::max(longest, std::optional(std::pair(
                                                frames::workOf(trace_, gpuProcess, id).span.length(), id)));
            }
        }
        if (longest) {
            addWork("Longest work", {series.gpuProcess, longest->second});
        }
    }

    void operator()(const Gap* gap) {
        if (gap->work != kNone) {
            const WorkRef next{event_.track->gpuProcess(), gap->work};
            link("Waiting for", pickWork(timeline_, next));
            if (const ThreadId thread =
                    frames::workOf(trace_, trace_.gpuProcess(next.gpuProcess), next.id).thread();
                thread != kNone) {
                addBusiestLine(thread, spanOf(*gap));
            }
        }
        addFrameAt(gap->start);
    }

    /// They go behind the first facts that lead anywhere, so that all are in view together.
    void finish() {
        if (details_.countedIn) {
            const std::string& table = details_.countedIn->table;
            add("See",
                table == "kernels" ? "all its launches"
                : table == "calls" ? "all such calls"
                                   : "its row in the table",
                *details_.countedIn);
        }
        std::vector<Details::Fact>& facts = details_.facts;
        const auto leads = [](const Details::Fact& fact) {
            return fact.lead.index() != 0 && fact.label != "Stack";
        };
        const auto stack = std::ranges::find(facts, "Stack", &Details::Fact::label);
        const auto first = std::find_if(facts.begin(), stack, leads);
        facts.insert(std::find_if_not(first, stack, leads), found_.begin(), found_.end());
    }

private:
    const HostProcess& host() const { return trace_.host(process_); }
    const RangeTree& tree() const { return attributionsOf(analysis_)[process_].tree; }

    void add(std::string label, const std::string& value, Lead lead) {
        found_.push_back({std::move(label), elided(value, kLongestTitle), std::move(lead)});
    }

    void link(std::string_view label, const std::optional<Pick>& pick) {
        if (const auto fact = std::ranges::find(details_.facts, label, &Details::Fact::label);
            fact != details_.facts.end() && pick) {
            fact->lead = pick->event;
        }
    }

    void addWork(std::string label, WorkRef work) {
        if (const std::optional<Pick> pick = pickWork(timeline_, work)) {
            add(std::move(label), workLabel(trace_, trace_.gpuProcess(work.gpuProcess), work.id),
                pick->event);
        }
    }

    /// Visits the process's events that are under way at that time.
    template <class Visit>
    void forEachAt(Nanos time, Visit visit) const {
        for (const TimelineRow& row : timeline_.rows()) {
            for (const Strip& strip : row.process == process_ && process_ != kNone
                                          ? std::span(row.strips)
                                          : std::span<const Strip>()) {
                const Lane& lane = strip.index.lane();
                if (const std::size_t at = strip.index.firstReaching(time);
                    at < lane.size() && lane[at].contains(time)) {
                    visit(EventRef{strip.track, lane.indexAt(at)}, strip.track->linkOf(lane.indexAt(at)));
                }
            }
        }
    }

    void addRangesAround(ThreadId thread, Span span) {
        constexpr std::size_t kMostRanges = 6;
        std::vector<EventRef> around;
        forEachAt(span.start + std::min<Nanos>(span.length() / 2, 500), [&](EventRef other, const Link& to) {
            const auto* const range = std::get_if<const Range*>(&to);
            const auto* const called = std::get_if<const Operator*>(&to);
            const bool isOnThread = range != nullptr ? (*range)->thread == thread
                                                     : called != nullptr && (*called)->thread == thread;
            if (isOnThread && other != event_ && other.time().length() >= span.length()) {
                around.push_back(other);
            }
        });
        std::ranges::stable_sort(around, {}, [](EventRef range) { return range.time().length(); });
        for (std::size_t depth = 0; depth < around.size(); ++depth) {
            if (depth + 1 < kMostRanges || depth + 1 == around.size()) {
                add(depth == 0 ? "In" : "", around[depth].label(), around[depth]);
            }
        }
    }

    template <class Event>
    void addPlaceOf(const Event& nested, NodeId node) {
        addRangesAround(nested.thread, spanOf(nested));
        addFrameAt(nested.start);
        if (node != kNone && node != kRootNode) {
            details_.countedIn = {"ranges", "name", printable(tree().nameOf(node).text)};
        }
    }

    /// In a graph, the ranges of its capture tell more than those of the launch.
    void addLayerOf(WorkRef ref, const frames::Work& work) {
        const Attribution& attribution = attributionsOf(analysis_)[process_];
        const auto gpu = std::ranges::find(attribution.gpus, ref.gpuProcess, &Attribution::OnGpu::id);
        if (gpu == attribution.gpus.end() || !work.isKernel) {
            return;
        }
        const Owner owner = gpu->kernels[ref.id];
        const bool isCaptured =
            owner.graph() == Owner::Graph::Captured || owner.graph() == Owner::Graph::InOrder;
        for (NodeId node = owner.node(); node != kRootNode; node = attribution.tree.nodes[node].parent) {
            if (const RangeLabels::Name& name = attribution.tree.nameOf(node);
                isCaptured || name.kind == RangeKind::Layer || name.kind == RangeKind::Module) {
                add("Layer", printable(name.text), TableCell{"ranges", "name", printable(name.text)});
                return;
            }
        }
    }

    const FrameSeries& seriesOf(const Frame* frame) const {
        return *std::ranges::find_if(framesOf(analysis_), [&](const FrameSeries& series) {
            return !std::less()(frame, series.frames.data()) &&
                   std::less()(frame, series.frames.data() + series.frames.size());
        });
    }

    bool launched(const Frame* frame, WorkRef work) const {
        const FrameSeries& series = seriesOf(frame);
        return series.gpuProcess == work.gpuProcess &&
               std::ranges::any_of(series.workOf(*frame),
                                   [&](const WorkRun& run) { return work.id - run.first < run.count; });
    }

    /// Of frames that overlap, the host is in the latest.
    void addFrameAt(Nanos time, std::optional<WorkRef> work = std::nullopt) {
        std::optional<EventRef> latest;
        forEachAt(time, [&](EventRef other, const Link& to) {
            const auto* const frame = std::get_if<const Frame*>(&to);
            if (frame != nullptr && (!work || launched(*frame, *work)) &&
                (!latest || other.time().start > latest->time().start)) {
                latest = other;
            }
        });
        if (latest) {
            add("Part of", latest->label() + ", of " + formatDuration(latest->time().length()), *latest);
        }
    }

    std::optional<WorkRef> firstWorkOf(const Call& call) const {
        // More than any queue holds, and the GPU's clock may be a little off.
        constexpr std::size_t kFarthest = 200'000;
        constexpr Nanos kSkew = 1'000'000;
        for (const GpuProcessId id : allIds<GpuProcessId>(trace_.gpuProcesses().size())) {
            const GpuProcess& gpuProcess = trace_.gpuProcess(id);
            const auto find = [&]<class Work>(std::span<const Work> all) -> const Work* {
                std::span<const Work> later = startingIn(all, {call.start - kSkew, kAllTime.end});
                later = later.first(gpuProcess.process() == process_ ? std::min(later.size(), kFarthest) : 0);
                const auto work = std::ranges::find_if(
                    later, [&](const Work& one) { return gpuProcess.callOf(one) == &call; });
                return work != later.end() ? &*work : nullptr;
            };
            if (const Kernel* const kernel = find(gpuProcess.kernels())) {
                return WorkRef{id, static_cast<WorkId>(kernel - gpuProcess.kernels().data())};
            }
            if (const Transfer* const transfer = find(gpuProcess.transfers())) {
                return WorkRef{id, frames::idOf(gpuProcess, *transfer)};
            }
        }
        return std::nullopt;
    }

    void addBusiestLine(ThreadId thread, Span span) {
        const host::StackIndex& index = host::stackIndexOf(analysis_);
        std::map<host::Site, int> counts;
        for (const StackSample& sample : host::historiesOf(analysis_)[thread].samplesIn(span)) {
            if (index.ownFrameOf(sample.stack) != 0) {
                ++counts[index.siteOf(sample.stack)];
            }
        }
        if (!counts.empty()) {
            const host::Site& site =
                std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
            add("Host was in", site.label(), leadTo(site));
        }
    }

    const Timeline& timeline_;
    const Analysis& analysis_ = timeline_.analysis();
    const Trace& trace_ = analysis_.trace;
    const EventRef event_;
    const ProcessId process_ = event_.process();
    Details& details_;
    std::vector<Details::Fact> found_;
};

}  // namespace

void addLeads(const Timeline& timeline, EventRef event, Details& details) {
    LeadFinder finder(timeline, event, details);
    std::visit(finder, event.track->linkOf(event.index));
    finder.finish();
}

}  // namespace slicescope
