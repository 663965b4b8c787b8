#pragma once

#include <optional>

#include "analysis/model/trace_builder.h"

// A damaged timestamp can put an event decades away from the rest, which would be taken for one huge gap.
namespace slicescope {

/// If some events are over a year away from most, the time within a year of most. A log of samples alone has
/// no strays, since a board's clock may be set while it is written.
std::optional<Span> findTimeWithoutStrays(const Trace& trace);

/// Takes what starts outside a span as having no usable time.
class BuilderWithin final : public TraceBuilder {
public:
    explicit BuilderWithin(Span kept) : kept_(kept) {}

    using TraceBuilder::add;
    void add(const Kernel& kernel) override { addWithin(kernel, &Kernel::start); }
    void add(const Transfer& transfer) override { addWithin(transfer, &Transfer::start); }
    void add(const Call& call) override { addWithin(call, &Call::start); }
    void add(const Range& range) override { addWithin(range, &Range::start); }
    void add(const Sync& sync) override { addWithin(sync, &Sync::start); }
    void add(const Overhead& overhead) override { addWithin(overhead, &Overhead::start); }
    void add(const ContextSwitch& contextSwitch) override { addWithin(contextSwitch, &ContextSwitch::time); }
    void add(const MemoryEvent& event) override { addWithin(event, &MemoryEvent::start); }
    void add(const Sample& sample) override { addWithin(sample, &Sample::time); }
    void add(const Job& job) override { addWithin(job, &Job::start); }

private:
    template <class Event>
    void addWithin(Event event, Nanos Event::*time) {
        event.*time = kept_.contains(event.*time) ? event.*time : 0;
        TraceBuilder::add(event);
    }

    Span kept_;
};

}  // namespace slicescope
