#include <fmt/format.h>

#include <numeric>
#include <set>

#include "analysis/features/host/stack_index.h"
#include "analysis/features/host/thread_history.h"
#include "analysis/table/format.h"
#include "analysis/timeline/details.h"
#include "analysis/timeline/legend.h"
#include "analysis/timeline/tracks/track_of.h"

namespace slicescope {

/// A box in one of a thread's rows.
struct ThreadBox {
    enum class Row : std::uint8_t { State, Stack, OsCalls };

    Nanos start = 0;
    Nanos end = 0;
    const ThreadSpan* recorded = nullptr;
    ThreadId thread = 0;
    StackId stack = 0;
    std::uint32_t samples = 0;
    ThreadState state = ThreadState::Unknown;
    Row row = Row::State;
};

/// For each of a process's threads: its states, where it was, and its calls of the system.
class ThreadTrack final : public TrackOf<ThreadBox> {
public:
    static constexpr RowStyle kStyle{.noun = "thread row",
                                     .room = 2,
                                     .roomAlone = 4,
                                     .roomCloseUp = 2,
                                     .overview = RowStyle::Overview::Never};

    static std::vector<ProcessId> owners(const Analysis& analysis) {
        std::set<ProcessId> processes;
        for (ThreadId thread = 0; const host::ThreadHistory& history : host::historiesOf(analysis)) {
            if (const ProcessId process = analysis.trace.catalog().processOf(thread++); !history.empty()) {
                processes.insert(process);
            }
        }
        return {processes.begin(), processes.end()};
    }

    ThreadTrack(const Analysis& analysis, ProcessId process)
        : TrackOf(analysis.trace, process, {}), analysis_(analysis), index_(host::stackIndexOf(analysis)) {}

    void layOut(RowMaker& rows) override {
        const std::vector<ThreadId> threads = threadsByImportance();
        // By thread: where each of its rows starts among the boxes.
        std::vector<std::array<std::size_t, 4>> starts;
        std::map<ThreadId, std::vector<const OsCall*>> calls;
        for (const OsCall& call : trace_.host(process()).events<OsCall>()) {
            calls[call.thread].push_back(&call);
        }
        for (const ThreadId thread : threads) {
            auto& start = starts.emplace_back(std::array<std::size_t, 4>{boxes_.size()});
            for (const host::Stretch& stretch : host::historiesOf(analysis_)[thread].stretches) {
                add(rows,
                    {stretch.start, stretch.end, stretch.recorded, thread, stretch.stack, 0, stretch.state});
            }
            start[1] = boxes_.size();
            addStacks(rows, thread);
            start[2] = boxes_.size();
            for (Nanos free = kAllTime.start; const OsCall* call : calls[thread]) {
                if (call->start >= free) {
                    add(rows, {call->start,
                               free = call->end,
                               nullptr,
                               thread,
                               call->stack,
                               0,
                               {},
                               ThreadBox::Row::OsCalls});
                }
            }
            start[3] = boxes_.size();
        }
        events_ = boxes_;
        for (std::size_t place = 0; place < threads.size(); ++place) {
            const Thread& thread = trace_.catalog().threads()[threads[place]];
            for (std::size_t row = 0; const char* label : {"State", "Stack", "OS calls"}) {
                std::vector<std::uint32_t> indexes(starts[place].at(row + 1) - starts[place].at(row));
                std::iota(indexes.begin(), indexes.end(), starts[place].at(row++));
                if (!indexes.empty()) {
                    rows.addEmpty(label, (thread.name.empty() ? "thread" : printable(thread.name)) + ' ' +
                                             std::to_string(thread.tid));
                    rows.overlay(Lane(SpanArray(events_), std::move(indexes)));
                }
            }
        }
    }

    std::string labelOf(std::uint32_t index) const override {
        const ThreadBox& box = boxes_[index];
        if (box.row != ThreadBox::Row::Stack) {
            return box.row == ThreadBox::Row::State
                       ? wordsForState(box.state)
                       : index_.nameOf(trace_.catalog().stacks().leafOf(box.stack));
        }
        const std::string site = index_.siteOf(box.stack).label();
        const std::string callee = index_.calleeOf(box.stack);
        return site.empty()     ? index_.nameOf(trace_.catalog().stacks().leafOf(box.stack))
               : callee.empty() ? site
                                : site + " › " + callee;
    }
    Paint paintOf(std::uint32_t index) const override {
        const ThreadBox& box = boxes_[index];
        if (box.row == ThreadBox::Row::State) {
            return {Ink::State, static_cast<std::uint32_t>(box.state)};
        }
        return {box.row == ThreadBox::Row::OsCalls ? Ink::Call
                : host::isSleeping(box.state)      ? Ink::Wait
                                                   : Ink::Tint};
    }
    Link linkOf(std::uint32_t) const override { return {}; }
    EventTest matcher(const SearchText& text) const override {
        const StackTable& stacks = trace_.catalog().stacks();
        std::vector<bool> holds(stacks.all().size());
        for (StackId stack = 1; stack < holds.size(); ++stack) {
            holds[stack] = holds[stacks.callerOf(stack)] || text.isIn[stacks.leafOf(stack).function];
        }
        return [this, holds, &text](std::uint32_t index) {
            const ThreadBox& box = boxes_[index];
            return box.row == ThreadBox::Row::State ? nameOf(box.state) == text.text : holds[box.stack];
        };
    }

    void describe(std::uint32_t index, Details& details, bool inFull) const override {
        const ThreadBox& box = boxes_[index];
        const bool isSampled = box.samples > 0 || host::historiesOf(analysis_)[box.thread].isPolled;
        details.add("Duration", formatDuration(box.end - box.start) + (isSampled ? " (estimated)" : ""));
        if (box.samples > 0) {
            details.add("Samples", formatCount(box.samples));
        }
        if (const std::string object = index_.objectOf(box.stack); !object.empty()) {
            details.add("Waiting for", object);
        }
        if (const ThreadSpan* const span = box.recorded; span != nullptr && span->rivalTid != 0) {
            details.add(span->state == ThreadState::Gil ? "Held by" : "Core taken by",
                        span->rivalName != 0
                            ? fmt::format("{} {}", trace_.printableText(span->rivalName), span->rivalPid)
                            : fmt::format("thread {}", span->rivalTid));
        }
        if (inFull && box.recorded != nullptr && box.recorded->cpu != kNone) {
            details.add("CPU", std::to_string(box.recorded->cpu));
        }
        if (inFull) {
            details.add("Thread", host::threadLabel(trace_.catalog(), box.thread));
            describeStack(analysis_, {0, box.stack}, details);
        }
    }

private:
    /// Those that call CUDA most, and then those that run most.
    std::vector<ThreadId> threadsByImportance() const {
        const auto& histories = host::historiesOf(analysis_);
        std::vector<std::int64_t> calls(histories.size());
        for (const Call& call : trace_.host(process()).calls()) {
            ++calls[call.thread];
        }
        const std::int64_t most = std::ranges::max(calls);
        std::vector<ThreadId> threads = allIds<ThreadId>(histories.size());
        std::erase_if(threads, [&](ThreadId id) {
            return trace_.catalog().processOf(id) != process() || histories[id].empty();
        });
        std::ranges::stable_sort(threads, std::greater(), [&](ThreadId id) {
            return std::pair(calls[id] > most / 10, histories[id].running.coverage(trace_.span()));
        });
        return threads;
    }

    void add(const RowMaker& rows, const ThreadBox& box) {
        if (box.start < box.end && rows.reaches(spanOf(box)) &&
            !spanOf(box).clippedTo(trace_.span()).empty()) {
            boxes_.push_back(box);
        }
    }

    /// A sleep has one stack throughout. Any other sample stands for the time until halfway to the next,
    /// within its state, and joins its neighbours if they are on the same line of the user's.
    void addStacks(const RowMaker& rows, ThreadId thread) {
        const host::ThreadHistory& history = host::historiesOf(analysis_)[thread];
        const std::vector<StackSample>& samples = history.samples;
        ThreadBox open{kAllTime.start, kAllTime.start};
        for (std::size_t index = 0; index < samples.size(); ++index) {
            const StackSample& sample = samples[index];
            const host::Stretch* const stretch = history.at(sample.time);
            Span span{sample.time - history.period, sample.time + history.period};
            span.start = index > 0 ? std::max(span.start, std::midpoint(samples[index - 1].time, sample.time))
                                   : span.start;
            span.end = index + 1 < samples.size()
                           ? std::min(span.end, std::midpoint(sample.time, samples[index + 1].time))
                           : span.end;
            if (stretch != nullptr) {
                span = stretch->stack != 0 && !history.isPolled ? spanOf(*stretch)
                                                                : span.clippedTo(spanOf(*stretch));
            }
            span.start = std::max(span.start, open.end);
            if (sample.stack == 0 || span.empty()) {
                continue;
            }
            const StackId own = index_.ownFrameOf(sample.stack);
            // A short break in its running parts nothing.
            const Span between{open.end, span.start};
            if (history.running.coverage(between) >= between.length() - between.length() / 5 &&
                sample.state == open.state &&
                (sample.stack == open.stack || (own != 0 && own == index_.ownFrameOf(open.stack)))) {
                open.stack = sample.stack == open.stack ? open.stack : commonCaller(sample.stack, open.stack);
                open.end = span.end;
                ++open.samples;
            } else {
                add(rows, std::exchange(open, {span.start, span.end, nullptr, thread, sample.stack, 1,
                                               sample.state, ThreadBox::Row::Stack}));
            }
        }
        add(rows, open);
    }

    StackId commonCaller(StackId one, StackId other) const {
        while (one != other) {
            StackId& deeper = one > other ? one : other;
            deeper = trace_.catalog().stacks().callerOf(deeper);
        }
        return one;
    }

    const Analysis& analysis_;
    const host::StackIndex& index_;
    std::vector<ThreadBox> boxes_;
};

template Tracks tracksOf<ThreadTrack>(const Analysis&);

}  // namespace slicescope
