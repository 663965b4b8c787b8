#include "analysis/features/watch/save_schedule.h"

namespace slicescope {

using Reason = Incident::Reason;

SaveSchedule::Fate SaveSchedule::add(const Incident& incident) {
    // A crash and a signal always get a file that is named for them.
    if (incident.reason == Reason::Deadline || incident.reason == Reason::Stall) {
        if (continuesTrouble(incident)) {
            return Fate::SameTrouble;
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
    pending_.push_back(
        {{incident.span.start - options_.before, incident.span.end + options_.after}, incident});
    return Fate::Scheduled;
}

bool SaveSchedule::continuesTrouble(const Incident& incident) {
    // A second is calm enough where less is kept after an incident.
    const Nanos calm = std::max(options_.after, kSecond);
    std::erase_if(troubles_,
                  [&](const auto& entry) { return entry.second.until + 60 * calm < incident.span.start; });
    const auto found = troubles_.find(incident.processKey);
    if (found == troubles_.end() || incident.span.start > found->second.until + calm) {
        return false;
    }
    Trouble& trouble = found->second;
    const bool isFarWorse = incident.span.length() > 2 * trouble.worst;
    trouble = {std::max(trouble.until, incident.span.end), std::max(trouble.worst, incident.span.length())};
    return !isFarWorse;
}

bool SaveSchedule::join(const Incident& incident, Save& save) {
    if (incident.span.start > save.stretch.end || incident.span.start < save.stretch.start) {
        return false;
    }
    const Nanos latestEnd = save.first.span.start + options_.before;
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
    }
    ++save.others;
    return true;
}

bool SaveSchedule::isWithinLimit(const Incident& incident) {
    constexpr Nanos kHour = 3600 * kSecond;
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
        std::ranges::stable_partition(pending_, [&](const Save& save) { return save.stretch.end > time; });
    std::vector<Save> saves(due.begin(), due.end());
    pending_.erase(due.begin(), due.end());
    saved_ = saves.empty() ? saved_ : saves.back().stretch;
    return saves;
}

}  // namespace slicescope
