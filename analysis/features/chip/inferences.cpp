#include "analysis/features/chip/inferences.h"

#include <map>

#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

void addPart(Inference& inference, const Job& job) {
    const Span span = spanOf(job);
    switch (job.kind) {
        case Job::Kind::Enqueue: inference.enqueue = span.length(); return;
        case Job::Kind::Upload: inference.upload = span.length(); break;
        case Job::Kind::Compute: inference.compute = span.length(); break;
        case Job::Kind::Download: inference.download = span.length(); break;
        default: return;
    }
    inference.span = inference.span.hullWith(span);
}

void summarise(InferenceRun& run) {
    std::vector<Nanos> latencies;
    latencies.reserve(run.inferences.size());
    for (const Inference& inference : run.inferences) {
        latencies.push_back(inference.latency());
    }
    run.slowest = std::ranges::max(run.inferences, {}, &Inference::latency).span;
    run.p50 = quantile(latencies, 0.5);
    run.p99 = quantile(latencies, 0.99);
    run.max = quantile(latencies, 1);
}

}  // namespace

std::optional<Nanos> InferenceRun::medianOf(std::optional<Nanos> Inference::*part) const {
    std::vector<Nanos> times;
    for (const Inference& inference : inferences) {
        if (const std::optional<Nanos>& time = inference.*part) {
            times.push_back(*time);
        }
    }
    return times.empty() ? std::nullopt : std::optional(quantile(times, 0.5));
}

std::vector<InferenceRun> findInferences(const Trace& trace, Span range) {
    std::map<std::pair<ProcessId, std::int64_t>, Inference> found;
    for (const Job& job : startingIn(trace.jobs(), range)) {
        if (job.kind == Job::Kind::Compute) {
            found[{job.process, job.sequence}].span = spanOf(job);
        }
    }
    for (const Job& job : trace.jobs()) {
        if (const auto entry = found.find({job.process, job.sequence}); entry != found.end()) {
            addPart(entry->second, job);
        }
    }
    std::vector<InferenceRun> runs;
    for (const auto& [key, inference] : found) {
        if (runs.empty() || runs.back().process != key.first) {
            runs.push_back({key.first});
        }
        runs.back().inferences.push_back(inference);
    }
    std::ranges::for_each(runs, summarise);
    return runs;
}

}  // namespace slicescope
