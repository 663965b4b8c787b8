#include "analysis/features/watch/save_schedule.h"

namespace slicescope {

namespace {

using Reason = Incident::Reason;

constexpr Nanos kFramesOfACalm = 2;
constexpr Nanos kHour = 3600 * kSecond;

}  // namespace

SaveSchedule::Fate SaveSchedule::add(const Incident& incident) {
    // A crash and a signal always get a file that is named for them.
    if (incident.reason == Reason::Deadline || incident.reason == Reason::Stall) {
        if (continuesTrouble(incident)) {
            return Fate::SameTrouble;
        }
        // The frames of a slow loop are too far apart to share a stretch.
        if (kFramesOfACalm * incident.period > calm()) {
            troubles_[incident.processKey] = {incident.span.end, incident.span.length()};
        }
        const bool isSaved =
            saved_.start < incident.span.start && incident.span.end + options_.after / 2 <= saved_.end;
        if (isSaved || (!pending_.empty() && join(incident, pending_.back()))) {
            return Fate::Joined;
        }
    }
    if (incident.reason != Reason::Signal && !isWithinLimit(incident)) {
        return Fate::OverLimit;
    }
    pending_.push_back({{incident.span.start - options_.before, incident.span.end + options_.after},
                        incident,
                        0,
                        incident.span.end + (incident.reason == Reason::Signal ? options_.after : calm())});
    return Fate::Scheduled;
}

bool SaveSchedule::continuesTrouble(const Incident& incident) {
    const Nanos quiet = std::max(calm(), kFramesOfACalm * incident.period);
    std::erase_if(troubles_,
                  [&](const auto& entry) { return entry.second.until + kHour < incident.span.start; });
    const auto found = troubles_.find(incident.processKey);
    if (found == troubles_.end() || incident.span.start > found->second.until + quiet) {
        return false;
    }
    Trouble& trouble = found->second;
    const bool isFarWorse = incident.span.length() > 2 * trouble.worst;
    trouble = {std::max(trouble.until, incident.span.end), std::max(trouble.worst, incident.span.length())};
    return !isFarWorse;
}

bool SaveSchedule::join(const Incident& incident, Save& save) {
    if (incident.span.start > save.calmAt || incident.span.start < save.stretch.start) {
        return false;
    }
    const Nanos latestEnd = save.first.span.start + std::max(options_.before, calm());
    if (incident.span.end > std::max(latestEnd, save.first.span.end)) {
        const bool isAlike = incident.processKey == save.first.processKey &&
                             incident.span.length() <= 2 * save.first.span.length();
        if (incident.span.end > save.stretch.end && !isAlike) {
            return false;
        }
        troubles_[incident.processKey] = {incident.span.end,
                                          std::max(incident.span.length(), save.first.span.length())};
    } else {
        save.stretch.end = std::max(save.stretch.end, incident.span.end + options_.after);
        save.calmAt = std::max(save.calmAt, incident.span.end + calm());
    }
    ++save.others;
    return true;
}

bool SaveSchedule::isWithinLimit(const Incident& incident) {
    std::deque<Nanos>& times = recent_[incident.reason];
    while (!times.empty() && times.front() + kHour <= incident.span.end) {
        times.pop_front();
    }
    if (std::ssize(times) >= options_.mostPerHour) {
        return false;
    }
    times.push_back(incident.span.end);
    return true;
}

std::vector<SaveSchedule::Save> SaveSchedule::takeDue(Nanos time) {
    const auto due =
        std::ranges::stable_partition(pending_, [&](const Save& save) { return save.calmAt > time; });
    std::vector<Save> saves(due.begin(), due.end());
    pending_.erase(due.begin(), due.end());
    saved_ = saves.empty() ? saved_ : saves.back().stretch;
    return saves;
}

}  // namespace slicescope
