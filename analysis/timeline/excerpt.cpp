#include "analysis/timeline/excerpt.h"

#include <functional>

#include "analysis/features/chip/readings.h"
#include "analysis/features/stalls/stall_names.h"
#include "analysis/table/format.h"
#include "analysis/timeline/details.h"
#include "analysis/timeline/picking.h"

namespace slicescope {
namespace {

constexpr int kTextHeight = 14;
constexpr std::size_t kMostGpus = 4;

/// How many rows of a section to show.
using Room = std::function<std::size_t(const RowStyle&, const RowSection&)>;

class ExcerptMaker {
public:
    ExcerptMaker(const Timeline& timeline, const Viewport& viewport) : timeline_(timeline) {
        excerpt_.viewport = viewport;
    }

    void pick(ProcessId process, Span evidence) {
        excerpt_.evidence = evidence;
        selected_ = pickEvidence(timeline_, process, evidence);
        if (selected_ && selected_->event.track->style().isIdleTime) {
            excerpt_.facts = briefDetailsOf(selected_->event).facts;
            std::erase_if(excerpt_.facts, [](const Details::Fact& fact) { return fact.label == "Duration"; });
        } else if (const auto work = selected_ ? workRefOf(selected_->event) : std::nullopt) {
            describeWork(selected_->event, *work, evidence);
        }
    }

    /// Those that the process used, or all for kNone.
    void addGpus(ProcessId process) {
        std::size_t count = 0;
        for (std::size_t id = 0; id < timeline_.gpuRows(); ++id) {
            const TimelineRow& row = timeline_.rows()[id];
            const bool isOwn = process == kNone || std::ranges::count(row.users, process) > 0;
            if (!row.strips.empty() && isOwn && ++count <= kMostGpus) {
                addRow(id);
            }
        }
        addRemark(count - std::min(count, kMostGpus), "GPU");
    }

    /// The groups of processes that have something to show.
    std::vector<const RowGroup*> busyProcesses() const {
        std::vector<const RowGroup*> busy;
        for (const RowGroup& group : timeline_.groups()) {
            const std::size_t end = group.sections.empty()
                                        ? group.heading + 1
                                        : group.sections.back().first + group.sections.back().count;
            const auto rows = std::span(timeline_.rows()).subspan(group.heading, end - group.heading);
            if (rows.front().process != kNone &&
                std::ranges::any_of(rows, [this](const TimelineRow& row) { return isInView(row); })) {
                busy.push_back(&group);
            }
        }
        return busy;
    }

    void addGroup(const RowGroup& group, const Room& roomOf) {
        addRow(group.heading);
        for (const RowSection& section : group.sections) {
            const RowStyle& style = *timeline_.rows()[section.first].style;
            const std::size_t room = roomOf(style, section);
            std::size_t shown = 0;
            std::size_t hidden = 0;
            for (std::size_t id = section.first; id < section.first + section.count; ++id) {
                const bool isPicked =
                    (selected_ && selected_->row == id) || (blocker_ && blocker_->row == id);
                if (isPicked || (shown < room && isInView(timeline_.rows()[id]))) {
                    addRow(id);
                    ++shown;
                } else if (room > 0 && isInView(timeline_.rows()[id])) {
                    ++hidden;
                }
            }
            addRemark(hidden, std::string(style.noun));
        }
    }

    void addChip(const Room& roomOf) {
        if (timeline_.groups().empty() ||
            timeline_.rows()[timeline_.groups().back().heading].process != kNone) {
            return;
        }
        const std::size_t before = excerpt_.lines.size();
        addGroup(timeline_.groups().back(), roomOf);
        if (excerpt_.lines.size() == before + 1) {
            excerpt_.lines.pop_back();
        }
    }

    void addRemark(std::size_t count, const std::string& noun, const std::string& plural = {}) {
        if (count > 0) {
            excerpt_.lines.push_back({nullptr, excerpt_.height(), kTextHeight + 2});
            excerpt_.lines.back().picture.remark = counted(static_cast<std::int64_t>(count), "more " + noun,
                                                           plural.empty() ? "" : "more " + plural);
        }
    }

    Excerpt finish() { return std::move(excerpt_); }

private:
    void describeWork(EventRef event, WorkRef work, Span evidence) {
        const Analysis& analysis = timeline_.analysis();
        Details details;
        details.add("Outlined",
                    workLabel(analysis.trace, analysis.trace.gpuProcess(work.gpuProcess), work.id));
        // Waiting for its own stream is what work does, and is no evidence of anything.
        if (holdOf(analysis, work).cause != HoldCause::OwnStream || event.time().start == evidence.end) {
            describeHold(analysis, work, details);
            blocker_ = pickBlocker(timeline_, event);
            if (const std::optional<Span> wait = waitOf(analysis, event)) {
                excerpt_.wait = extentOf(*wait, excerpt_.viewport);
            }
        }
        excerpt_.facts = std::move(details.facts);
    }

    /// One sample would draw as a flat line that nobody measured.
    bool isInView(const TimelineRow& row) const {
        const Span range = excerpt_.viewport.range;
        if (row.curve) {
            return row.curve->samples.within(range).size() > 1;
        }
        return std::ranges::any_of(row.strips, [&](const Strip& strip) {
            return strip.index.firstReaching(range.start) < strip.index.firstStartingFrom(range.end);
        });
    }

    void addRow(std::size_t id) {
        const TimelineRow& row = timeline_.rows()[id];
        for (const auto& [pick, place] :
             {std::pair(&selected_, &excerpt_.selected), std::pair(&blocker_, &excerpt_.blocker)}) {
            if (*pick && (*pick)->row == id) {
                *place = {excerpt_.lines.size(), extentOf((*pick)->event.time(), excerpt_.viewport)};
            }
        }
        excerpt_.lines.push_back({&row, excerpt_.height(), kTextHeight + row.style->padding,
                                  pictureOf(timeline_, row, excerpt_.viewport)});
    }

    const Timeline& timeline_;
    Excerpt excerpt_;
    std::optional<Pick> selected_;
    std::optional<Pick> blocker_;
};

}  // namespace

bool isCheapToIndex(const Trace& trace, Span window) {
    constexpr std::size_t kMostEvents = 200'000;
    std::size_t events = 0;
    trace.forEachArray([&]<class Event>(std::span<const Event> all) {
        if constexpr (Lasting<Event> && Descriptor<Event>::traits.isWork &&
                      Descriptor<Event>::traits.boundsTrace) {
            events += startingIn(all, window).size();
        }
    });
    return events <= kMostEvents;
}

Span windowAround(const Trace& trace, Span evidence) {
    constexpr Nanos kShortest = 10'000;
    Span part{evidence.start, evidence.start + std::max(evidence.length(), kShortest)};
    while (part.length() > kShortest && !isCheapToIndex(trace, padded(part, 1))) {
        part.end = part.start + part.length() / 2;
    }
    return confined(padded(part, 1), trace.span());
}

Excerpt closeUpOf(const Timeline& timeline, const Viewport& viewport, ProcessId process,
                  std::optional<Span> evidence) {
    constexpr std::size_t kMostRivals = 4;
    ExcerptMaker maker(timeline, viewport);
    if (evidence) {
        maker.pick(process, *evidence);
    }
    maker.addGpus(process);
    std::vector<const RowGroup*> rivals;
    for (const RowGroup* group : maker.busyProcesses()) {
        if (timeline.rows()[group->heading].process != process) {
            rivals.push_back(group);
            continue;
        }
        maker.addGroup(*group, [](const RowStyle& style, const RowSection&) { return style.roomCloseUp; });
    }
    const std::size_t streams = rivals.size() > 2 ? 0 : 2;
    for (const RowGroup* group : std::span(rivals).first(std::min(rivals.size(), kMostRivals))) {
        maker.addGroup(*group, [&](const RowStyle& style, const RowSection&) {
            return style.showsForRivals ? streams : 0;
        });
    }
    maker.addRemark(rivals.size() - std::min(rivals.size(), kMostRivals), "process", "processes");
    maker.addChip([](const RowStyle&, const RowSection&) -> std::size_t { return 4; });
    return maker.finish();
}

Excerpt overviewOf(const Timeline& timeline, const Viewport& viewport, bool withWork) {
    constexpr std::size_t kMostProcesses = 12;
    constexpr std::size_t kMostOpen = 4;
    ExcerptMaker maker(timeline, viewport);
    maker.addGpus(kNone);
    const std::vector<const RowGroup*> groups = maker.busyProcesses();
    for (const RowGroup* group : std::span(groups).first(std::min(groups.size(), kMostProcesses))) {
        maker.addGroup(*group, [&](const RowStyle& style, const RowSection& section) -> std::size_t {
            const bool isShown = style.overview == RowStyle::Overview::Always ||
                                 (withWork && style.overview == RowStyle::Overview::WithWork);
            return isShown && groups.size() <= kMostOpen ? std::min<std::size_t>(section.shownAtFirst, 8) : 0;
        });
    }
    maker.addRemark(groups.size() - std::min(groups.size(), kMostProcesses), "process", "processes");
    maker.addChip([](const RowStyle&, const RowSection& section) { return section.shownAtFirst; });
    return maker.finish();
}

}  // namespace slicescope
