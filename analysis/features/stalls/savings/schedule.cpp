#include "analysis/features/stalls/savings/schedule.h"

#include <cmath>
#include <numeric>
#include <queue>

namespace slicescope::stalls {
namespace {

using Timed = std::pair<Nanos, TaskId>;
using Agenda = std::priority_queue<Timed, std::vector<Timed>, std::greater<>>;

class Player {
public:
    Player(const Schedule& schedule, Remedies remedies)
        : schedule_(schedule),
          remedies_(remedies),
          unmet_(schedule.tasks.size()),
          earliest_(schedule.tasks.size()),
          firstLink_(schedule.tasks.size() + 1) {
        for (const Link& link : schedule.links) {
            unmet_[link.to] += delayOf(link) ? 1 : 0;
            ++firstLink_[link.from + 1];
        }
        std::partial_sum(firstLink_.begin(), firstLink_.end(), firstLink_.begin());
        for (TaskId id = 0; id < unmet_.size(); ++id) {
            if (unmet_[id] == 0) {
                becomingReady_.emplace(0, id);
            }
        }
    }

    std::optional<Nanos> run() {
        while (ended_ < schedule_.tasks.size()) {
            const Nanos next = nextChange();
            if (next == kAllTime.end) {
                return std::nullopt;
            }
            advanceTo(next);
            // Work that becomes ready at one instant competes by rank, so nothing starts before all is in.
            if (nextChange() > now_) {
                startWhatFits();
            }
        }
        return now_;
    }

private:
    struct Copy {
        TaskId task = kNone;
        double left = 0;
    };

    std::optional<Nanos> delayOf(const Link& link) const {
        return remedies_[static_cast<std::size_t>(link.cause)] ? link.remediedDelay : link.delay;
    }
    double slowdown() const {
        return copies_[0].task != kNone && copies_[1].task != kNone ? schedule_.duplexSlowdown : 1;
    }

    Nanos nextChange() const {
        Nanos next = kAllTime.end;
        for (const Agenda* agenda : {&becomingReady_, &ending_}) {
            next = agenda->empty() ? next : std::min(next, agenda->top().first);
        }
        for (const Copy& copy : copies_) {
            next = copy.task == kNone
                       ? next
                       : std::min(next, now_ + static_cast<Nanos>(std::ceil(copy.left * slowdown())));
        }
        return next;
    }

    void advanceTo(Nanos time) {
        const double done = static_cast<double>(time - std::exchange(now_, time)) / slowdown();
        for (Copy& copy : copies_) {
            copy.left -= done;
            if (copy.task != kNone && copy.left < 0.5) {
                end(std::exchange(copy.task, kNone));
            }
        }
        for (; !ending_.empty() && ending_.top().first <= now_; ending_.pop()) {
            smsInUse_ -= schedule_.tasks[ending_.top().second].share;
            end(ending_.top().second);
        }
        while (!becomingReady_.empty() && becomingReady_.top().first <= now_) {
            const TaskId id = becomingReady_.top().second;
            becomingReady_.pop();
            if (const Task& task = schedule_.tasks[id]; task.engine == Engine::Any) {
                start(id);
            } else {
                waiting_.at(static_cast<std::size_t>(task.engine)).emplace(task.rank, id);
            }
        }
    }

    void startWhatFits() {
        for (std::size_t engine = 0; engine < copies_.size(); ++engine) {
            if (Agenda& waiting = waiting_.at(engine); copies_.at(engine).task == kNone && !waiting.empty()) {
                const TaskId id = waiting.top().second;
                waiting.pop();
                const Task& copy = schedule_.tasks[id];
                const bool isPinned = remedies_[static_cast<std::size_t>(HoldCause::PageableCopy)];
                copies_.at(engine) = {
                    id, static_cast<double>(copy.duration - (isPinned ? copy.savedIfPinned : 0))};
                release(id, true);
            }
        }
        constexpr double kAllSms = 1.001;
        Agenda& kernels = waiting_.back();
        for (; !kernels.empty() && smsInUse_ + schedule_.tasks[kernels.top().second].share <= kAllSms;
             kernels.pop()) {
            start(kernels.top().second);
        }
    }

    void start(TaskId id) {
        smsInUse_ += schedule_.tasks[id].share;
        ending_.emplace(now_ + schedule_.tasks[id].duration, id);
        release(id, true);
    }

    void end(TaskId id) {
        ++ended_;
        release(id, false);
    }

    void release(TaskId id, bool atStart) {
        for (const Link& link :
             std::span(schedule_.links).subspan(firstLink_[id], firstLink_[id + 1] - firstLink_[id])) {
            if (const std::optional<Nanos> delay = delayOf(link); delay && link.isFromStart == atStart) {
                earliest_[link.to] = std::max(earliest_[link.to], now_ + *delay);
                if (--unmet_[link.to] == 0) {
                    becomingReady_.emplace(earliest_[link.to], link.to);
                }
            }
        }
    }

    const Schedule& schedule_;
    const Remedies remedies_;
    std::vector<std::uint32_t> unmet_;
    std::vector<Nanos> earliest_;
    std::vector<std::uint32_t> firstLink_;
    Agenda becomingReady_;
    Agenda ending_;
    /// By Engine.
    std::array<Agenda, 3> waiting_;
    std::array<Copy, 2> copies_;
    double smsInUse_ = 0;
    Nanos now_ = 0;
    std::size_t ended_ = 0;
};

}  // namespace

std::optional<Nanos> play(const Schedule& schedule, Remedies remedies) {
    return Player(schedule, remedies).run();
}

}  // namespace slicescope::stalls
