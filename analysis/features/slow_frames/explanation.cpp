#include "analysis/features/slow_frames/explanation.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/features/frames/frame_report.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using Entry = FrameAccount::Entry;

/// The mean account of each series' usual frames, made when it is first asked for.
class UsualAccounts {
public:
    const FrameAccount& of(const Analysis& analysis, const FrameSeries& series) const {
        const std::lock_guard lock(*mutex_);
        if (!accounts_.contains(&series)) {
            accounts_[&series] = meanOf(analysis, series);
        }
        return accounts_[&series];
    }

private:
    static FrameAccount meanOf(const Analysis& analysis, const FrameSeries& series) {
        const std::vector<const Frame*> examples = usualFrameOf(analysis, series).examples();
        const auto count = static_cast<double>(examples.size());
        FrameAccount mean;
        double clocks = 0;
        for (const Frame* frame : examples) {
            const FrameAccount one = accountFor(analysis, series, *frame, frame->start);
            for (const auto& [key, entry] : one.entries) {
                mean.entries[key].time += entry.time / count;
                mean.entries[key].amount += entry.amount / count;
            }
            for (const auto& [subject, times] : one.details) {
                for (const auto& [detail, time] : times) {
                    mean.details[subject][detail] += time / count;
                }
            }
            if (one.clock) {
                mean.clock = mean.clock.value_or(0) + (*one.clock - mean.clock.value_or(0)) / ++clocks;
            }
        }
        return mean;
    }

    std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();
    mutable std::map<const FrameSeries*, FrameAccount> accounts_;
};

double amountOf(const FrameAccount& account, SlowCause cause) {
    double amount = 0;
    for (const auto& [key, entry] : account.entries) {
        amount += key.first == cause ? entry.amount : 0;
    }
    return amount;
}

/// Sets one frame's account against the usual one.
class Difference {
public:
    Difference(const FrameAccount& own, const FrameAccount& usual) : own_(own), usual_(usual) {
        for (const auto& [key, entry] : own.entries) {
            const auto known = usual.entries.find(key);
            add(key.first, key.second, entry, known != usual.entries.end() ? known->second : Entry());
        }
        for (const auto& [key, entry] : usual.entries) {
            if (!own.entries.contains(key)) {
                add(key.first, key.second, {}, entry);
            }
        }
    }

    /// Each large subject is a part, and the rest of each cause is one. Small ones are `other`.
    std::vector<FramePart> partsOf(Nanos extra) const {
        const double scale = std::abs(static_cast<double>(extra));
        std::vector<FramePart> parts;
        for (const auto& [cause, subjects] : times_) {
            double rest = 0;
            std::pair<double, std::string> largest;
            int lesser = 0;
            for (const auto& [subject, time] : subjects) {
                if (time >= kLarge * scale && cause != SlowCause::MoreWork) {
                    parts.push_back({cause, subject, std::llround(time), false, detailOf(cause, subject)});
                } else {
                    rest += time;
                    lesser += std::abs(time) >= kSmall * scale ? 1 : 0;
                    largest = std::max(largest, {time, subject});
                }
            }
            if (std::abs(rest) >= kSmall * scale) {
                const std::string subject = rest > 0 ? largest.second : "";
                parts.push_back({cause, subject, std::llround(rest),
                                 !subject.empty() && (lesser > 1 || largest.first < 0.9 * rest),
                                 detailOf(cause, subject)});
            }
        }
        std::ranges::stable_sort(parts, std::greater(), &FramePart::time);
        Nanos other = extra;
        std::ranges::for_each(parts, [&](const FramePart& part) { other -= part.time; });
        if (other != 0) {
            parts.push_back({SlowCause::Other, "", other});
        }
        return parts;
    }

private:
    static constexpr double kLarge = 0.2;
    static constexpr double kSmall = 0.02;

    static bool differs(double amount, double usual) { return std::abs(amount - usual) > 0.1 * usual; }
    double growthOf(SlowCause cause) const {
        const double usual = amountOf(usual_, cause);
        return usual > 0 ? amountOf(own_, cause) / usual : 1;
    }

    void add(SlowCause cause, const std::string& subject, Entry own, Entry usual) {
        double time = own.time - usual.time;
        const bool isKernel = cause == SlowCause::SlowerKernel;
        if ((isKernel || cause == SlowCause::Copy) && differs(own.amount, usual.amount)) {
            cause = SlowCause::MoreWork;
        } else if (isKernel) {
            const double byClock = std::clamp(own.time * clockFall_, 0.0, std::max(0.0, time));
            times_[SlowCause::Clock][""] += byClock;
            time -= byClock;
            // A kernel with a block for each SM is launched alike for any input.
            cause = hasMoreWork_ ? SlowCause::MoreWork : cause;
        }
        times_[cause][subject] += time;
    }

    std::string detailOf(SlowCause cause, const std::string& subject) const {
        if (cause == SlowCause::Clock) {
            return fmt::format("to about {:.0f} MHz from {:.0f}", own_.clock.value_or(0) / 1e6,
                               usual_.clock.value_or(0) / 1e6);
        }
        if (cause == SlowCause::MoreWork) {
            std::vector<std::string> growths;
            for (const auto& [kind, noun] :
                 {std::pair(SlowCause::SlowerKernel, "threads"), {SlowCause::Copy, "bytes copied"}}) {
                if (const double growth = growthOf(kind); differs(growth, 1)) {
                    growths.push_back(fmt::format("{:.1f} times the {}", growth, noun));
                }
            }
            return listed(growths);
        }
        const auto own = own_.details.find(subject);
        if (own == own_.details.end()) {
            return "";
        }
        std::map<std::string, double> times = own->second;
        if (const auto usual = usual_.details.find(subject); usual != usual_.details.end()) {
            std::ranges::for_each(usual->second,
                                  [&](const auto& entry) { times[entry.first] -= entry.second; });
        }
        const auto most = std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; });
        return most != times.end() && most->second > 0 ? most->first : "";
    }

    const FrameAccount& own_;
    const FrameAccount& usual_;
    const bool hasMoreWork_ = growthOf(SlowCause::SlowerKernel) > 1.2 || growthOf(SlowCause::Copy) > 1.5;
    /// The share of a kernel's time that the usual clock would have saved. Less than a twentieth is noise.
    const double clockFall_ = own_.clock && usual_.clock && *own_.clock < 0.95 * *usual_.clock
                                  ? 1 - *own_.clock / *usual_.clock
                                  : 0;
    std::map<SlowCause, std::map<std::string, double>> times_;
};

void nameMainCause(FrameExplanation& explanation) {
    std::map<SlowCause, Nanos> sums;
    for (const FramePart& part : explanation.parts) {
        sums[part.cause] += part.time;
    }
    if (10 * explanation.extra > explanation.usual && !sums.empty()) {
        explanation.cause =
            std::ranges::max_element(sums, {}, [](const auto& sum) { return sum.second; })->first;
        explanation.subject =
            std::ranges::find(explanation.parts, explanation.cause, &FramePart::cause)->subject;
    }
}

}  // namespace

std::string FramePart::phrase() const {
    const std::string what = subject + (hasOthers ? " and others" : "");
    const auto with = [](const char* lead, const std::string& text) {
        return text.empty() ? "" : lead + text;
    };
    switch (cause) {
        case SlowCause::Rival:
            return "lost to " + (what.empty() ? "rivals" : what) + with(", above all to its ", detail);
        case SlowCause::Host:
            return "on the host" + with(hasOthers ? ", above all in " : ", in ", subject) +
                   with(", at line ", detail);
        case SlowCause::Input: return "waiting for input" + with(" from ", what) + with(", at line ", detail);
        case SlowCause::Preempted: return "waiting for a core" + with(", held by ", what);
        case SlowCause::Gil: return "waiting for the GIL" + with(", held by ", what);
        case SlowCause::Call: return "in " + (what.empty() ? "CUDA calls" : what);
        case SlowCause::Memory: return "on memory" + with(", in ", what);
        case SlowCause::Copy: return "copying" + with(", in ", what);
        case SlowCause::Backlog: return "behind other work of its process";
        case SlowCause::Dispatch: return "waiting for the GPU to start launched work";
        case SlowCause::SlowerKernel: return "in kernels of the usual size" + with(": ", what);
        case SlowCause::MoreWork:
            return (time >= 0 ? "for more work" : "for less work") + with(", with ", detail) +
                   with(", above all in ", subject);
        case SlowCause::Clock: return "for a GPU clock that fell " + detail;
        default: return "in small differences";
    }
}

std::string FrameExplanation::words() const {
    constexpr std::size_t kMostParts = 4;
    if (cause == SlowCause::Usual) {
        return "about as long as the usual frame";
    }
    std::string text;
    for (const FramePart& part : std::span(parts).first(std::min(kMostParts, parts.size()))) {
        if (text.empty() || 20 * part.time >= extra) {
            text += (text.empty() ? "" : "; ") + formatDuration(part.time) + " " + part.phrase();
        }
    }
    return text;
}

const UsualFrame& usualFrameOf(const Analysis& analysis, const FrameSeries& series) {
    const auto findAll = [](const Analysis& whole) {
        std::vector<UsualFrame> all;
        for (const FrameSeries& one : framesOf(whole)) {
            all.emplace_back(whole.trace, one);
        }
        return all;
    };
    return analysis.once(+findAll)[&series - framesOf(analysis).data()];
}

FrameExplanation explain(const Analysis& analysis, const FrameSeries& series, const Frame& frame) {
    const UsualFrame& usual = usualFrameOf(analysis, series);
    FrameExplanation explanation{usual.lateStartOf(frame), usual.latency(), usual.extraOf(frame)};
    const FrameAccount own = accountFor(analysis, series, frame, frame.start - explanation.lateStart);
    const FrameAccount& mean =
        analysis.once(+[](const Analysis&) { return UsualAccounts(); }).of(analysis, series);
    explanation.parts = Difference(own, mean).partsOf(explanation.extra);
    nameMainCause(explanation);
    return explanation;
}

}  // namespace slicescope
