#include "analysis/features/chip/dla.h"

#include <map>

#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

/// A core that starts a job this soon after the last one had it queued already.
constexpr Nanos kBackToBack = 300'000;

/// How long after a job's end a process has its next one running, when no rival comes between.
Nanos usualPause(const DlaUse& use, const SpanSet& rivals) {
    constexpr std::size_t kLeastPauses = 5;
    std::vector<Nanos> pauses;
    for (std::size_t index = 1; index < use.jobs.size(); ++index) {
        const Span pause{use.jobs[index - 1].end, use.jobs[index].start};
        if (rivals.coverage(pause) == 0) {
            pauses.push_back(std::max<Nanos>(pause.length(), 0));
        }
    }
    return pauses.size() < kLeastPauses ? 0 : quantile(pauses, 0.5);
}

/// Where submissions are unknown, a job is taken to have queued only if the core never rested since the
/// process's last one. Merely following a rival's job proves nothing: it may need that job's result.
std::optional<Nanos> estimateSubmission(const Job& previous, const Job& job, const SpanSet& rivals,
                                        Nanos pause) {
    bool rested = false;
    rivals.forEachHole({previous.end, job.start}, [&](Span hole) { rested |= hole.length() > kBackToBack; });
    return rested ? std::nullopt : std::optional(previous.end + pause);
}

bool competes(const DlaUse& use, const DlaUse& victim) {
    return use.engine == victim.engine && use.engine != 0 && use.process != victim.process &&
           use.process != kNone && victim.process != kNone;
}

SpanSet rivalJobs(const std::vector<DlaUse>& uses, const DlaUse& victim) {
    std::vector<Span> spans;
    for (const DlaUse& use : uses) {
        if (competes(use, victim)) {
            std::ranges::transform(use.jobs, std::back_inserter(spans), spanOf<Job>);
        }
    }
    return SpanSet::of(std::move(spans));
}

ProcessId worstRival(const std::vector<DlaUse>& uses, const DlaUse& victim, const SpanSet& waiting) {
    std::pair<Nanos, ProcessId> worst{0, kNone};
    for (const DlaUse& use : uses) {
        Nanos lost = 0;
        for (const Job& job : use.jobs) {
            lost += competes(use, victim) ? waiting.coverage(spanOf(job)) : 0;
        }
        worst = lost > worst.first ? std::pair(lost, use.process) : worst;
    }
    return worst.second;
}

}  // namespace

Span DlaUse::span() const {
    const Job& first = jobs.front();
    return {first.submitted != 0 ? std::min(first.submitted, first.start) : first.start, jobs.back().end};
}

Nanos DlaUse::runTime() const {
    Nanos sum = 0;
    for (const Job& job : jobs) {
        sum += job.end - job.start;
    }
    return sum;
}

Nanos DlaUse::medianRun() const {
    std::vector<Nanos> runs;
    runs.reserve(jobs.size());
    for (const Job& job : jobs) {
        runs.push_back(job.end - job.start);
    }
    return quantile(runs, 0.5);
}

std::optional<Nanos> DlaUse::queueTime() const {
    std::optional<Nanos> sum;
    for (const Job& job : jobs) {
        if (job.submitted != 0) {
            sum = sum.value_or(0) + std::max<Nanos>(job.start - job.submitted, 0);
        }
    }
    return sum;
}

std::vector<DlaUse> findDlaUses(const Trace& trace, Span range) {
    std::map<std::pair<std::string_view, ProcessId>, std::vector<Job>> groups;
    for (const Job& job : startingIn(trace.jobs(), range)) {
        if (job.kind == Job::Kind::Dla) {
            groups[{trace.catalog().text(job.engine), job.process}].push_back(job);
        }
    }
    std::vector<DlaUse> uses;
    uses.reserve(groups.size());
    for (auto& [key, jobs] : groups) {
        uses.push_back({key.second, jobs.front().engine, std::move(jobs)});
    }
    return uses;
}

DlaWait measureDlaWait(const std::vector<DlaUse>& uses, const DlaUse& victim) {
    const SpanSet rivals = rivalJobs(uses, victim);
    const Nanos pause = usualPause(victim, rivals);
    DlaWait wait;
    SpanSet waiting;
    std::vector<Nanos> waits;
    const Job* previous = nullptr;
    for (const Job& job : victim.jobs) {
        Nanos from = job.submitted != 0 ? job.submitted : job.start;
        if (previous != nullptr) {
            from =
                job.submitted != 0 ? from : estimateSubmission(*previous, job, rivals, pause).value_or(from);
            // Until its last job ended, that one was what it waited for.
            from = std::max(from, previous->end);
        }
        previous = &job;
        const Span queued{from, job.start};
        if (const Nanos lost = queued.empty() ? 0 : rivals.coverage(queued); lost > 0) {
            waiting.append(queued);
            waits.push_back(lost);
            wait.total += lost;
            wait.longest = queued.length() > wait.longest.length() ? queued : wait.longest;
            wait.measured = wait.measured && job.submitted != 0;
        }
    }
    wait.jobs = std::ssize(waits);
    wait.typical = waits.empty() ? 0 : quantile(waits, 0.5);
    wait.rival = worstRival(uses, victim, waiting);
    return wait;
}

}  // namespace slicescope
