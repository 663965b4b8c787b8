#include <unordered_set>

#include "analysis/features/what_if/edits/edit.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/statistics.h"

namespace slicescope::what_if {
namespace {

/// Finds the runs of calls that one graph could replace: those with no wait and no work of the host between
/// them.
class GraphMaker {
public:
    explicit GraphMaker(const Editing& editing) : editing_(editing), trace_(editing.scope.trace) {}

    void run() {
        measureSteps();
        editing_.forEachLink([&](LinkId link, const LinkNote& note) {
            if (note.kind == LinkKind::Host || note.kind == LinkKind::Rest) {
                onStep(link, note);
            } else if (note.kind == LinkKind::Call) {
                onCall(link, note);
            } else if (note.kind == LinkKind::Launch) {
                isInGraph_ = isCaptured(note);
                hasten(editing_.model.graph.links[link].to);
            } else if (note.kind == LinkKind::Next && isInGraph_) {
                editing_.limit(link, byLean(editing_.lean, machine::kGapInAGraph, Nanos{0},
                                            machine::kBetweenQueuedKernels));
            } else if (note.kind == LinkKind::Cross && isInGraph_ && note.flaw == HoldCause::None) {
                editing_.limit(link, 2 * machine::kBetweenQueuedKernels);
            }
        });
    }

private:
    using Step = std::pair<std::uint64_t, std::uint64_t>;

    bool isCaptured(const LinkNote& note) const {
        using enum CallKind;
        const CallKind kind = trace_.kindOf(*note.call);
        return note.flaw == HoldCause::None && !note.isOnPurpose &&
               (kind == Launch || kind == Copy || kind == Memset || kind == EventRecord ||
                kind == StreamWait);
    }

    /// A kernel that is launched by itself is timed as a little longer than the same in a graph.
    void hasten(TaskId task) const {
        Nanos& duration = editing_.times.durations[task];
        duration -= isInGraph_ ? std::min(duration / 4, byLean<Nanos>(editing_.lean, 150, 400, 0)) : 0;
    }

    /// A step is known by the work before and after it, so that one slow instance is not taken for the host's
    /// work.
    void measureSteps() {
        std::map<Step, std::vector<Nanos>> lengths;
        std::vector<std::pair<LinkId, Step>> steps;
        std::uint64_t previous = 0;
        std::size_t known = 0;
        editing_.forEachLink([&](LinkId link, const LinkNote& note) {
            if (note.kind == LinkKind::Host) {
                steps.push_back({link, {previous + steps.size() - known, 0}});
            } else if (note.kind == LinkKind::Launch) {
                const TaskId task = editing_.model.graph.links[link].to;
                const GpuProcess& owner = trace_.gpuProcess(editing_.model.ownerOf(task));
                const WorkId work = editing_.model.works[task];
                const std::uint64_t shape = work < owner.kernels().size()
                                                ? std::uint64_t{owner.kernels()[work].launch}
                                                : frames::workOf(trace_, owner, work).identity;
                for (previous = shape << 16U; known < steps.size(); ++known) {
                    steps[known].second.second = shape;
                    lengths[steps[known].second].push_back(
                        editing_.model.notes[steps[known].first].span.length());
                }
            }
        });
        for (auto& [step, all] : lengths) {
            all = {quantile(all, 0.5)};
        }
        for (const auto& [link, step] : std::span(steps).first(known)) {
            if (lengths.at(step).front() >= machine::kLongestLaunchGap) {
                hostWork_.insert(link);
            }
        }
    }

    void onStep(LinkId link, const LinkNote& note) {
        // From Python to the launch of a graph, or from there to a sync.
        const Nanos shortStep = byLean<Nanos>(editing_.lean, 5000, 2000, 20'000);
        const bool isWork = note.kind == LinkKind::Rest || hostWork_.contains(link);
        const bool leadsIn = isCaptured({.call = note.call});
        if (!isWork && (isOpen_ || leadsIn)) {
            editing_.limit(link, isOpen_ && leadsIn ? 0 : shortStep);
        }
        isOpen_ = isOpen_ && !isWork;
    }

    void onCall(LinkId link, const LinkNote& note) {
        const bool wasOpen = std::exchange(isOpen_, isCaptured(note));
        if (isOpen_) {
            // A graph's launch takes about as long as two plain ones, however many nodes it has.
            editing_.times.delays[link] =
                wasOpen ? 0 : std::min(editing_.times.delays[link], machine::kPlainCall) * 2;
        }
    }

    const Editing& editing_;
    const Trace& trace_;
    std::unordered_set<LinkId> hostWork_;
    /// A run is under way. It goes on through hand-overs between threads, as a backward pass does.
    bool isOpen_ = false;
    bool isInGraph_ = false;
};

}  // namespace

Edit launchAsGraphs() {
    return [](const Editing& editing) { GraphMaker(editing).run(); };
}

}  // namespace slicescope::what_if
