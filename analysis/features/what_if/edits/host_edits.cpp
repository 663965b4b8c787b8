#include <cmath>

#include "analysis/features/host/time_splitter.h"
#include "analysis/features/what_if/edits/edit.h"
#include "analysis/features/what_if/edits/host_places.h"
#include "analysis/features/what_if/model/copy_speeds.h"
#include "analysis/model/statistics.h"

namespace slicescope::what_if {
namespace {

/// Adds what that much more or less of the link's recorded time comes to. So edits of different parts add up.
void lengthen(const Editing& editing, LinkId link, double time) {
    const LinkNote& note = editing.model.notes[link];
    const double part =
        note.kind == LinkKind::Rest ? 1 : fractionOf(editing.model.times.delays[link], note.span.length());
    editing.shorten(link, -std::llround(time * part));
}

/// By node. A recursion counts once.
std::vector<double> factorsOf(const Attribution& attribution, std::span<const NamedFactor> ranges) {
    const RangeTree& tree = attribution.tree;
    std::vector<double> factors(tree.nodes.size(), 1);
    for (NodeId node = 1; node < tree.nodes.size(); ++node) {
        factors[node] = factors[tree.nodes[node].parent];
        for (const NamedFactor& range : ranges) {
            factors[node] *=
                attribution.isOutermostName[node] && tree.nameOf(node).text == range.name ? range.factor : 1;
        }
    }
    return factors;
}

/// The share of the link's time with the function on the stack, leaning by twice its standard error.
double shareWithin(const HostFunctions& functions, LinkId link, const std::vector<bool>& within,
                   double lean) {
    double share = 0;
    for (const HostFunctions::Part& part : functions.partsOf(link)) {
        share += within[part.origin.stack] || within[part.origin.asker] ? part.share : 0;
    }
    const double variance =
        share > 0 ? fractionOf(share * std::max(0.0, 1 - share), functions.samplesOf(link) + 1) : 0;
    return std::clamp(share + lean * 2 * std::sqrt(variance), 0.0, 1.0);
}

void scaleFunction(const Editing& editing, const HostFunctions& functions, const NamedFactor& function) {
    const std::vector<bool> within = stacksWithin(editing.scope.trace.catalog(), function.name);
    const double lean = byLean(editing.lean, 0.0, 1.0, -1.0) * (function.factor < 1 ? 1 : -1);
    std::vector<double> shares(functions.pools(), -1);
    editing.forEachLink([&](LinkId link, const LinkNote& note) {
        if (functions.poolOf(link) != kNone) {
            double& share = shares[functions.poolOf(link)];
            share = share < 0 ? shareWithin(functions, link, within, lean) : share;
            lengthen(editing, link, (function.factor - 1) * share * static_cast<double>(note.span.length()));
        } else if (note.kind == LinkKind::Launch && function.factor == 0) {
            if (const host::Origin origin = host::callOriginsOf(editing.scope).of(*note.call);
                within[origin.stack] || within[origin.asker]) {
                editing.remove(editing.model.graph.links[link].to);
            }
        }
    });
}

bool isOfThread(const LinkNote& note) { return note.thread != kNone && note.kind != LinkKind::Fixed; }

void cutFrom(const Editing& editing, LinkId link, const SpanSet& spans) {
    const LinkNote& note = editing.model.notes[link];
    // A launch's link lies on the host for as long as its call lasts.
    const Span span = note.kind == LinkKind::Launch ? note.span.clippedTo(spanOf(*note.call)) : note.span;
    lengthen(editing, link, -static_cast<double>(spans.coverage(span)));
}

/// A wait for the GIL that no sample met is recorded as a plain sleep. Those that were met tell what share of
/// such sleeps it has, as they do in the tables.
void cutUnseenWaitsForGil(const Editing& editing) {
    const std::vector<host::ThreadHistory>& histories = host::historiesOf(editing.scope);
    host::TimeSplitter splitter(histories);
    std::vector<std::pair<LinkId, Nanos>> unseen;
    Nanos allSeen = 0;
    Nanos allUnseen = 0;
    editing.forEachLink([&](LinkId link, const LinkNote& note) {
        if (!isOfThread(note) || !note.isOnHost() || note.kind == LinkKind::Call ||
            histories[note.thread].isPolled) {
            return;
        }
        splitter.add(note.span, note.thread, 0, kNone);
        for (const host::Stretch& stretch :
             touching<host::Stretch>(histories[note.thread].stretches, note.span)) {
            const Nanos time = spanOf(stretch).clippedTo(note.span).length();
            allSeen += stretch.state == ThreadState::Gil ? time : 0;
            if (stretch.state == ThreadState::Asleep && stretch.stack == 0) {
                unseen.emplace_back(link, time);
                allUnseen += time;
            }
        }
    });
    const double share = std::clamp(
        fractionOf(std::move(splitter).finish().timeIn(ThreadState::Gil) - allSeen, allUnseen), 0.0, 1.0);
    for (const auto& [link, time] : unseen) {
        lengthen(editing, link, -share * static_cast<double>(time));
    }
}

}  // namespace

Edit scaleRanges(std::vector<NamedFactor> ranges) {
    return [ranges = std::move(ranges)](const Editing& editing) {
        if (editing.program.process == kNone) {
            return;
        }
        const Attribution& attribution = attributionsOf(editing.scope)[editing.program.process];
        const std::vector<double> factors = factorsOf(attribution, ranges);
        RangeCursor cursor(attribution.tree);
        editing.forEachLink([&](LinkId link, const LinkNote& note) {
            if (note.isOnHost()) {
                double more = 0;
                forEachRangeIn(cursor, note, [&](NodeId node, Span part) {
                    more += (factors[node] - 1) * static_cast<double>(part.length());
                });
                lengthen(editing, link, more);
            }
        });
        editing.forEachWork([&](TaskId task, const GpuProcess& /*owner*/, WorkId work) {
            const double factor =
                factors[rangeOfWork(attribution, editing.scope.trace, editing.model.ownerOf(task), work)];
            editing.times.durations[task] = scaled(editing.times.durations[task], factor);
            if (factor == 0) {
                editing.remove(task);
            }
        });
    };
}

Edit scaleFunctions(std::vector<NamedFactor> functions) {
    return [functions = std::move(functions)](const Editing& editing) {
        const HostFunctions found(editing.scope, editing.model, editing.program);
        for (const NamedFactor& function : functions) {
            scaleFunction(editing, found, function);
        }
    };
}

Edit cutOnHost(SpanSet spans, ThreadId thread) {
    return [spans = std::move(spans), thread](const Editing& editing) {
        editing.forEachLink([&](LinkId link, const LinkNote& note) {
            if ((isOfThread(note) && (thread == kNone || note.thread == thread)) ||
                note.kind == LinkKind::Idle) {
                cutFrom(editing, link, spans);
            }
        });
    };
}

Edit cutState(ThreadState state) {
    return [state](const Editing& editing) {
        std::map<ThreadId, SpanSet> inState;
        editing.forEachLink([&](LinkId link, const LinkNote& note) {
            if (!isOfThread(note)) {
                return;
            }
            const auto [own, isNew] = inState.try_emplace(note.thread);
            const std::span<const host::Stretch> all =
                host::historiesOf(editing.scope)[note.thread].stretches;
            for (const host::Stretch& stretch : isNew ? all : all.first(0)) {
                // The recorder would not be there without the recording.
                if (stretch.state == state &&
                    (stretch.recorded == nullptr ||
                     editing.scope.trace.catalog().text(stretch.recorded->rivalName) != "slicescope")) {
                    own->second.append(spanOf(stretch));
                }
            }
            cutFrom(editing, link, own->second);
        });
        if (state == ThreadState::Gil) {
            cutUnseenWaitsForGil(editing);
        }
    };
}

Edit dropWaits(std::function<bool(const Call&)> isDropped) {
    return [isDropped = std::move(isDropped)](const Editing& editing) {
        // Reading a result is a small download that waits, and then a sync.
        std::unordered_map<ThreadId, std::vector<LinkId>> downloads;
        editing.forEachLink([&](LinkId link, const LinkNote& note) {
            if (note.kind != LinkKind::Wait && note.kind != LinkKind::Call) {
                return;
            }
            std::vector<LinkId>& download = downloads[note.thread];
            const CallKind kind = editing.scope.trace.kindOf(*note.call);
            if (note.isOnPurpose && isDropped(*note.call)) {
                download.push_back(link);
                for (const LinkId dropped : std::exchange(download, {})) {
                    editing.times.delays[dropped] =
                        editing.model.notes[dropped].kind == LinkKind::Wait ? kUnlinked : 0;
                }
            } else if (!download.empty() && editing.model.notes[download.back()].call != note.call) {
                download.clear();
            }
            if (kind == CallKind::Copy && note.isOnPurpose && editing.times.delays[link] > 0) {
                download.push_back(link);
            }
        });
    };
}

Edit varyAsRunsDo() {
    return [](const Editing& editing) {
        // Two standard deviations of the period between runs of a program that its host bounds. One trace is
        // too short to show that.
        constexpr double kBetweenRuns = 0.26;
        const double drift = std::min(0.4, std::hypot(kBetweenRuns, editing.program.hostDrift));
        const double host = byLean(editing.lean, 1.0, 1 - drift, 1 + drift);
        const double gpu = byLean(editing.lean, 1.0, 0.98, 1.02);
        editing.forEachLink([&](LinkId link, const LinkNote& note) {
            editing.times.delays[link] = scaled(editing.times.delays[link], note.isOnHost() ? host : 1);
        });
        editing.forEachWork([&](TaskId task, const GpuProcess& owner, WorkId work) {
            // The host stages a pageable copy, unless an earlier edit has pinned it.
            const Transfer* const copy = frames::transferOf(owner, work);
            const bool isStaged = copy != nullptr && isPageable(*copy) &&
                                  editing.times.durations[task] == editing.model.times.durations[task];
            editing.times.durations[task] = scaled(editing.times.durations[task], isStaged ? host : gpu);
        });
    };
}

}  // namespace slicescope::what_if
