#include "analysis/features/host/launch_totals.h"

#include "analysis/features/host/thread_history.h"

namespace slicescope::host {
namespace {

std::vector<Launched> sumLaunches(const Scope& scope) {
    const Trace& trace = scope.trace;
    std::vector<Launched> all;
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        if (trace.catalog().stacks().all().size() == 1 || !hasHostRecords(trace, gpuProcess.process())) {
            continue;
        }
        const CallOrigins& origins = callOriginsOf(scope);
        std::map<std::array<std::uint32_t, 3>, Launched> sums;
        const auto add = [&](const Call* call, Span span, StringId kernel) {
            const Origin origin = call != nullptr ? origins.of(*call) : Origin{};
            const FunctionId function = call != nullptr ? call->function : kNone;
            Launched& sum = sums.try_emplace({function, origin.asker, kernel},
                                             Launched{gpuProcess.process(), origin, function, kernel})
                                .first->second;
            ++sum.count;
            sum.time += span.length();
            sum.longest = span.length() > sum.longest.length() ? span : sum.longest;
        };
        for (const Kernel& kernel : startingIn(gpuProcess.kernels(), scope.range)) {
            add(gpuProcess.callOf(kernel), spanOf(kernel), trace.launchOf(kernel).name);
        }
        for (const Transfer& transfer : startingIn(gpuProcess.transfers(), scope.range)) {
            add(gpuProcess.callOf(transfer), spanOf(transfer), 0);
        }
        if (std::ranges::any_of(sums, [](const auto& entry) { return entry.second.origin.stack != 0; })) {
            std::ranges::transform(sums, std::back_inserter(all),
                                   [](const auto& entry) { return entry.second; });
        }
    }
    return all;
}

}  // namespace

const std::vector<Launched>& launchedOf(const Scope& scope) { return scope.once(sumLaunches); }

}  // namespace slicescope::host
