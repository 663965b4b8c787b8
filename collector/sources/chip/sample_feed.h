#pragma once

#include "collector/sources/chip/counter_book.h"
#include "collector/sources/chip/sampler.h"
#include "collector/sources/feed.h"

namespace slicescope {

class SampleFeed final : public Feed {
public:
    SampleFeed(std::function<Instruments()> find, SamplingPace pace, EventSink& sink)
        : find_(std::move(find)), pace_(pace), sink_(sink) {}

    void gather(bool isLast) override;
    void deliver(Nanos since) override;
    void stop() override { sampler().askToStop(); }

private:
    Sampler& sampler();

    std::function<Instruments()> find_;
    SamplingPace pace_;
    EventSink& sink_;
    std::optional<Sampler> sampler_;
    std::optional<CounterBook> book_;
    std::deque<Sample> backlog_;
    bool hasEnded_ = false;
};

}  // namespace slicescope
