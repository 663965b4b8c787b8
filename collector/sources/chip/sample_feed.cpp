#include "collector/sources/chip/sample_feed.h"

namespace slicescope {

/// Not started sooner, so that the commands inherit nothing of NVML's.
Sampler& SampleFeed::sampler() { return sampler_ ? *sampler_ : sampler_.emplace(find_, pace_); }

void SampleFeed::gather(bool isLast) {
    if (isLast) {
        sampler().awaitStop();
        hasEnded_ = true;
    }
    forgetOld(backlog_, &Sample::time);
    const std::vector<Sample> samples = sampler().take();
    backlog_.insert(backlog_.end(), samples.begin(), samples.end());
}

void SampleFeed::deliver(Nanos since) {
    if (!book_ && sampler().instruments()) {
        book_.emplace(sampler().instruments(), sink_);
    }
    if (!book_) {
        if (hasEnded_) {
            sink_.catalog().addCounter({Quantity::GpuLoad, "", "NVML",
                                        "The driver had not answered when the recording ended. Record for "
                                        "longer, and see whether `nvidia-smi` hangs."});
        }
        return;
    }
    if (auto gpus = book_->matchGpus()) {
        sampler().watchOnly(std::move(*gpus));
    }
    for (; !backlog_.empty(); backlog_.pop_front()) {
        if (backlog_.front().time >= since) {
            book_->add(backlog_.front());
        }
    }
}

}  // namespace slicescope
