#include "analysis/features/host/profile.h"

#include <fmt/format.h>

#include "analysis/features/host/host_gaps.h"
#include "analysis/features/host/launch_totals.h"

namespace slicescope::host {
namespace {

void chargeCpuTime(const Scope& scope, std::vector<Charge>& charges) {
    for (ThreadId id = 0; const ThreadHistory& history : historiesOf(scope)) {
        const ThreadId thread = id++;
        std::map<StackId, std::pair<std::int64_t, Nanos>> counts;
        std::int64_t samples = 0;
        for (const StackSample& sample : history.samplesIn(scope.range)) {
            if (sample.state == ThreadState::Running) {
                counts[sample.stack] = {counts[sample.stack].first + 1, sample.time};
                ++samples;
            }
        }
        // A sampler that was held up took fewer samples than its period says.
        const Nanos ran = history.running.coverage(scope.range);
        const Nanos each = ran > 0 && samples > 0
                               ? std::min(ran / samples, 4 * std::max<Nanos>(history.period, 1))
                               : history.period;
        for (const auto& [stack, seen] : counts) {
            charges.push_back({scope.trace.catalog().processOf(thread),
                               thread,
                               {0, stack},
                               stack == 0 ? "[no stack]" : "",
                               seen.first * each,
                               Span{seen.second - each, seen.second + each}.clippedTo(scope.trace.span())});
        }
    }
}

void chargeGpuTime(const Scope& scope, std::vector<Charge>& charges) {
    const Catalog& catalog = scope.trace.catalog();
    for (const Launched& work : launchedOf(scope)) {
        charges.push_back({work.process, kNone, work.origin,
                           work.kernel != 0         ? shortKernelName(catalog.text(work.kernel))
                           : work.function != kNone ? printable(catalog.functionName(work.function))
                                                    : "copy",
                           work.time, work.longest});
    }
}

void chargeIdleTime(const Scope& scope, std::vector<Charge>& charges) {
    for (GpuProcessId id = 0; id < hostGapsOf(scope).size(); ++id) {
        for (const auto& [cause, split] : hostGapsOf(scope)[id].byCause) {
            // Headroom is nobody's fault.
            for (const Share& share :
                 cause != GapCause::Headroom ? std::span(split.shares) : std::span<const Share>()) {
                const bool isPlain =
                    share.state == ThreadState::Running && !share.isNextCall && share.stack != 0;
                charges.push_back({scope.trace.processOf(id), kNone, originOf(scope, share),
                                   isPlain ? ""
                                           : fmt::format("[{}{}]", nameOf(share.state),
                                                         share.isNextCall ? " before this call" : ""),
                                   share.time, share.longest});
            }
        }
    }
    if (std::ranges::all_of(charges, [](const Charge& charge) { return charge.origin.stack == 0; })) {
        charges.clear();
    }
}

}  // namespace

std::vector<Charge> profileOf(const Scope& scope, Weight weight) {
    std::vector<Charge> charges;
    switch (weight) {
        case Weight::Cpu: chargeCpuTime(scope, charges); break;
        case Weight::Gpu: chargeGpuTime(scope, charges); break;
        case Weight::Idle: chargeIdleTime(scope, charges); break;
    }
    std::erase_if(charges,
                  [&](const Charge& charge) { return charge.time <= 0 || !scope.shows(charge.process); });
    return charges;
}

std::vector<StackId> framesIn(const StackTable& stacks, Origin origin) {
    std::vector<StackId> frames = stacks.pathTo(origin.asker);
    std::ranges::copy(stacks.pathTo(origin.stack), std::back_inserter(frames));
    return frames;
}

std::string whyNoProfile(Weight weight) {
    constexpr std::array kWhat{"No running thread was sampled", "No launch has a stack",
                               "No gap has a stack"};
    return fmt::format("{} here. A recording has stacks unless --cpu is off.",
                       kWhat.at(static_cast<std::size_t>(weight)));
}

}  // namespace slicescope::host
