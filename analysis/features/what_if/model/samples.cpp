#include <numeric>

#include "analysis/features/frames/frame_report.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/features/what_if/model/model.h"
#include "analysis/model/parallel.h"
#include "analysis/model/statistics.h"

namespace slicescope::what_if {
namespace {

Span workSpanOf(const GpuProcess& gpuProcess) {
    std::optional<Span> hull;
    if (const auto kernels = gpuProcess.kernels(); !kernels.empty()) {
        widenHull(hull, {kernels.front().start, kernels.back().end});
    }
    if (const auto transfers = gpuProcess.transfers(); !transfers.empty()) {
        widenHull(hull, {transfers.front().start, transfers.back().end});
    }
    return hull.value_or(Span{});
}

std::vector<Company> findCompanies(const Analysis& analysis, Span range) {
    const Trace& trace = analysis.trace;
    std::vector<std::uint32_t> leaders(trace.catalog().processes().size());
    std::iota(leaders.begin(), leaders.end(), 0);
    const auto leaderOf = [&](std::uint32_t process) {
        while (leaders[process] != process) {
            process = leaders[process] = leaders[leaders[process]];
        }
        return process;
    };
    std::vector<std::tuple<GpuId, Nanos, Nanos, GpuProcessId>> runs;
    for (GpuProcessId id = 0; id < trace.gpuProcesses().size(); ++id) {
        if (const Span span = workSpanOf(trace.gpuProcess(id)).clippedTo(range); !span.empty()) {
            runs.emplace_back(trace.gpuOf(id), span.start, span.end, id);
        }
    }
    std::ranges::sort(runs);
    for (std::size_t index = 1; index < runs.size(); ++index) {
        const auto& [gpu, start, end, id] = runs[index - 1];
        if (auto& [nextGpu, nextStart, nextEnd, next] = runs[index]; nextGpu == gpu && nextStart < end) {
            leaders[leaderOf(trace.processOf(next))] = leaderOf(trace.processOf(id));
            nextEnd = std::max(nextEnd, end);
        }
    }
    std::map<std::uint32_t, Company> byLeader;
    for (const auto& [gpu, start, end, id] : runs) {
        Company& company = byLeader[leaderOf(trace.processOf(id))];
        company.processes.push_back(trace.processOf(id));
        if (const Span steady = stallsOf(analysis)[id].rhythm.steady.clippedTo(range); !steady.empty()) {
            company.span = company.span.empty() ? steady : company.span.hullWith(steady);
        }
    }
    std::vector<Company> companies;
    for (auto& [leader, company] : byLeader) {
        std::ranges::sort(company.processes);
        company.processes.erase(std::unique(company.processes.begin(), company.processes.end()),
                                company.processes.end());
        companies.push_back(std::move(company));
    }
    return companies;
}

std::vector<Span> windowsOf(const Analysis& analysis, const Company& company) {
    constexpr std::int64_t kWindows = 6;
    constexpr std::int64_t kUsualWork = 60'000;
    constexpr std::int64_t kMostWork = 600'000;
    constexpr std::int64_t kFramesInAWindow = 4;
    Nanos longestFrame = 0;
    std::int64_t work = 0;
    for (const FrameSeries& series : framesOf(analysis)) {
        const auto frames = startingIn(series.steady(), company.span);
        if (!frames.empty() && std::ranges::binary_search(company.processes, series.process)) {
            const Frame& middle = frames[frames.size() / 2];
            longestFrame = std::max({longestFrame, periodOf(frames).value_or(0), middle.end - middle.start});
        }
    }
    for (const GpuProcess& gpuProcess : analysis.trace.gpuProcesses()) {
        if (std::ranges::binary_search(company.processes, gpuProcess.process())) {
            work += std::ssize(startingIn(gpuProcess.kernels(), company.span)) +
                    std::ssize(startingIn(gpuProcess.transfers(), company.span));
        }
    }
    const Nanos whole = company.span.length();
    const Nanos most = scaled(whole, std::min(1.0, fractionOf(kMostWork, work)));
    const Nanos length =
        std::min(most, std::max(scaled(whole, std::min(1.0, fractionOf(kUsualWork / kWindows, work))),
                                kFramesInAWindow * longestFrame));
    const std::int64_t count = std::clamp<std::int64_t>(most / std::max<Nanos>(1, length), 1, kWindows);
    if (work <= kUsualWork || (work <= kMostWork && 2 * kWindows * length >= whole)) {
        return {company.span};
    }
    std::vector<Span> windows;
    for (std::int64_t index = 0; index < count; ++index) {
        const Nanos start = company.span.start + scaled(whole - length, fractionOf(2 * index + 1, 2 * count));
        windows.push_back({start, start + length});
    }
    return windows;
}

struct LazySamples {
    std::mutex mutex;
    std::optional<Samples> samples;
};

/// The samples of each company in a range, built when they are first asked for.
class SampleShelf {
public:
    SampleShelf(const Analysis& analysis, Span range)
        : companies_(findCompanies(analysis, range)),
          companyOf_(analysis.trace.catalog().processes().size(), kNone),
          shelf_(companies_.size()) {
        for (std::uint32_t index = 0; index < companies_.size(); ++index) {
            for (const ProcessId process : companies_[index].processes) {
                companyOf_[process] = index;
            }
        }
    }

    const Samples& of(const Analysis& analysis, ProcessId process) const {
        static const Samples kNoSamples;
        if (companyOf_[process] == kNone) {
            return kNoSamples;
        }
        LazySamples& lazy = shelf_[companyOf_[process]];
        const std::lock_guard building(lazy.mutex);
        if (const Company& company = companies_[companyOf_[process]]; !lazy.samples) {
            const std::vector<Span> windows =
                company.span.empty() ? std::vector<Span>() : windowsOf(analysis, company);
            Samples samples{std::vector<Model>(windows.size()),
                            windows.empty() || windows.front() == company.span};
            forEachInParallel(windows.size(), [&](std::size_t window) {
                samples.models[window] = buildModel(analysis, company, windows[window]);
            });
            lazy.samples = std::move(samples);
        }
        return *lazy.samples;
    }

private:
    std::vector<Company> companies_;
    /// By ProcessId: an index into the companies, or kNone.
    std::vector<std::uint32_t> companyOf_;
    mutable std::vector<LazySamples> shelf_;
};

}  // namespace

const Samples& samplesOf(const Scope& scope, ProcessId process) {
    // Every scope of the whole trace has the same.
    const Span all = scope.trace.span();
    const SampleShelf& shelf =
        all.clippedTo(scope.range) == all
            ? scope.analysis.once(+[](const Analysis& whole) { return SampleShelf(whole, kAllTime); })
            : scope.once(+[](const Scope& part) { return SampleShelf(part.analysis, part.range); });
    return shelf.of(scope.analysis, process);
}

}  // namespace slicescope::what_if
