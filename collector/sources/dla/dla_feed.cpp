#include "collector/sources/dla/dla_feed.h"

namespace slicescope {

void DlaFeed::gather(bool isLast) {
    forgetOld(backlog_, [](const Owned& owned) { return owned.job.end; });
    joiner_.calibrate();
    for (const TraceEntry& entry : instance_.take(isLast)) {
        if (const std::optional<DlaJob> job = joiner_.read(entry); job && job->start <= stoppedAt_) {
            backlog_.push_back({*job, registry_.meetThread(job->thread)});
        }
    }
}

void DlaFeed::deliver(Nanos since) {
    for (; !backlog_.empty(); backlog_.pop_front()) {
        if (const auto& [job, pid] = backlog_.front(); job.end >= since) {
            sink_.add(Job{job.start, job.end, job.submitted, job.id,
                          pid != 0 ? registry_.require(pid) : kNone, sink_.catalog().intern(job.engine),
                          Job::Kind::Dla});
        }
    }
    reportMishaps();
}

void DlaFeed::reportMishaps() {
    const DlaJoiner::Mishaps mishaps = joiner_.takeMishaps();
    if (mishaps.lost > 0) {
        onLoss_({"dropped_records", mishaps.lost,
                 "The kernel dropped DLA events, so jobs are missing. Leave the recorder a free core.", kNone,
                 /*isLoss=*/true, /*isPassing=*/true});
    }
    if (mishaps.invalid > 0) {
        sink_.catalog().addProblem({"invalid_dla_events", mishaps.invalid,
                                    "DLA events with an unknown layout or impossible times are left out.",
                                    kNone, /*isLoss=*/false, /*isPassing=*/true});
    }
    if (mishaps.ambiguous > 0) {
        sink_.catalog().addProblem(
            {"ambiguous_dla_jobs", mishaps.ambiguous,
             "Jobs began on both DLA cores at once with the same id, so their cores and "
             "processes may be swapped.",
             kNone, /*isLoss=*/false, /*isPassing=*/true});
    }
}

}  // namespace slicescope
