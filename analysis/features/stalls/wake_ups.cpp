#include "analysis/features/stalls/gaps.h"
#include "analysis/model/machine_times.h"

namespace slicescope::stalls {
namespace {

template <class Work>
Nanos lastEndBefore(std::span<const Work> work, Nanos time) {
    const auto next = std::ranges::lower_bound(work, time, {}, &Work::start);
    return next == work.begin() ? kAllTime.start : next[-1].end;
}

}  // namespace

bool sleepsInSyncs(const Trace& trace, const Sharing& sharing, GpuProcessId id) {
    constexpr std::size_t kEnoughWaits = 2000;
    const GpuProcess& gpuProcess = trace.gpuProcess(id);
    for (const Context& context : trace.catalog().contexts()) {
        if (context.process == gpuProcess.process() && context.scheduling == Scheduling::Blocking) {
            return true;
        }
    }
    const auto isRival = [&](const Stay& stay) { return stay.gpuProcess != sharing.of(id).group; };
    std::size_t waits = 0;
    std::size_t late = 0;
    const auto calls = trace.host(gpuProcess.process()).calls();
    // From the end, where set-up is over.
    for (auto call = calls.rbegin(); call != calls.rend() && waits < kEnoughWaits; ++call) {
        if (trace.kindOf(*call) != CallKind::Sync) {
            continue;
        }
        const Span waking{std::max(lastEndBefore(gpuProcess.kernels(), call->end),
                                   lastEndBefore(gpuProcess.transfers(), call->end)),
                          call->end};
        if (spanOf(*call).contains(waking.start) &&
            std::ranges::none_of(touching(std::span(sharing.gpus[gpuProcess.gpu()].stays), waking),
                                 isRival)) {
            ++waits;
            late += waking.length() > machine::kLateWhileSpinning ? 1 : 0;
        }
    }
    // A spinning thread is that late only when it loses its core, which is rare.
    return late >= 3 && 4 * late >= waits;
}

}  // namespace slicescope::stalls
