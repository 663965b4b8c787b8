#include "analysis/timeline/row_stack.h"

#include "analysis/table/format.h"
#include "analysis/timeline/search.h"

namespace slicescope {
namespace {

constexpr std::size_t kMostPinnedGpus = 3;
constexpr std::ptrdiff_t kMostGroupsOpenAtFirst = 4;

}  // namespace

RowStack::RowStack(const Timeline& timeline, int textHeight, std::vector<ProcessId> shown)
    : timeline_(timeline), textHeight_(textHeight), shown_(std::move(shown)) {
    const auto isProcess = [&](const RowGroup& group) {
        return timeline.rows()[group.heading].process != kNone && isShown(group);
    };
    if (std::ranges::count_if(timeline.groups(), isProcess) <= kMostGroupsOpenAtFirst) {
        for (const RowGroup& group : timeline.groups()) {
            open_.insert(group.heading);
        }
    }
    arrange();
}

bool RowStack::isShown(const RowGroup& group) const {
    const ProcessId process = timeline_.rows()[group.heading].process;
    return shown_.empty() || process == kNone || std::ranges::count(shown_, process) > 0;
}

void RowStack::add(Line::Kind kind, std::size_t row) {
    const int padding = kind == Line::Kind::More ? 2 : timeline_.rows()[row].style->padding;
    lines_.push_back({kind, row, height(), textHeight_ + padding, open_.contains(row)});
}

void RowStack::arrange() {
    lines_.clear();
    const bool pinsGpus = timeline_.gpuRows() <= kMostPinnedGpus;
    const auto addGpus = [&] {
        for (std::size_t row = 0; row < timeline_.gpuRows(); ++row) {
            add(Line::Kind::Row, row);
        }
    };
    if (pinsGpus) {
        addGpus();
    }
    for (const std::size_t row : pinned_) {
        add(Line::Kind::Row, row);
    }
    pinnedHeight_ = height();
    if (!pinsGpus) {
        addGpus();
    }
    for (const RowGroup& group : timeline_.groups()) {
        if (isShown(group)) {
            filter_.empty() ? addGroup(group) : addMatchesOf(group);
        }
    }
}

void RowStack::addGroup(const RowGroup& group) {
    add(Line::Kind::Heading, group.heading);
    if (!open_.contains(group.heading)) {
        return;
    }
    for (const RowSection& section : group.sections) {
        const bool open = open_.contains(section.first);
        for (std::size_t at = 0; at < (open ? section.count : section.shownAtFirst); ++at) {
            if (!isPinned(section.first + at)) {
                add(Line::Kind::Row, section.first + at);
            }
        }
        if (const auto rest = static_cast<std::int64_t>(section.count - section.shownAtFirst); rest > 0) {
            add(Line::Kind::More, section.first);
            const std::string noun(timeline_.rows()[section.first].style->noun);
            lines_.back().label = counted(rest, (open ? "fewer " : "more ") + noun);
        }
    }
}

void RowStack::addMatchesOf(const RowGroup& group) {
    const std::size_t before = lines_.size();
    const bool isWhole = holdsIgnoringCase(timeline_.rows()[group.heading].label, filter_);
    add(Line::Kind::Heading, group.heading);
    lines_.back().open = true;
    for (const RowSection& section : group.sections) {
        bool matches = false;
        for (std::size_t id = section.first; id < section.first + section.count; ++id) {
            // A row with no label goes with the one that it continues.
            const TimelineRow& row = timeline_.rows()[id];
            matches = row.label.empty() ? matches
                                        : isWhole || holdsIgnoringCase(row.label + ' ' + row.note, filter_);
            if (matches && !isPinned(id)) {
                add(Line::Kind::Row, id);
            }
        }
    }
    if (!isWhole && lines_.size() == before + 1) {
        lines_.pop_back();
    }
}

void RowStack::toggleAll() {
    foldedByHand_ = true;
    const bool anyIsOpen = std::ranges::any_of(
        timeline_.groups(), [&](const RowGroup& group) { return open_.contains(group.heading); });
    open_.clear();
    for (const RowGroup& group : anyIsOpen ? std::span<const RowGroup>() : timeline_.groups()) {
        open_.insert(group.heading);
        for (const RowSection& section : group.sections) {
            open_.insert(section.first);
        }
    }
    arrange();
}

void RowStack::togglePin(std::size_t row) {
    constexpr std::size_t kMostPinnedByHand = 6;
    if (std::erase(pinned_, row) == 0 && row >= timeline_.gpuRows() && !timeline_.rows()[row].isHeading()) {
        pinned_.push_back(row);
    }
    if (pinned_.size() > kMostPinnedByHand) {
        pinned_.erase(pinned_.begin());
    }
    arrange();
}

void RowStack::setFilter(std::string text) {
    filter_ = std::move(text);
    arrange();
}

std::span<const RowStack::Line> RowStack::between(int top, int bottom) const {
    const auto first = std::ranges::upper_bound(lines_, top, {}, &Line::bottom);
    return {first, std::ranges::lower_bound(first, lines_.end(), bottom, {}, &Line::top)};
}

const RowStack::Line* RowStack::lineOf(std::size_t row) const {
    const auto found = std::ranges::find(lines_, row, &Line::row);
    return found == lines_.end() ? nullptr : &*found;
}

void RowStack::unfoldToFill(int height) {
    if (foldedByHand_) {
        return;
    }
    std::erase_if(open_, [this](std::size_t row) { return !timeline_.rows()[row].isHeading(); });
    arrange();
    int room = height - this->height();
    for (const RowGroup& group : timeline_.groups()) {
        for (const RowSection& section : group.sections) {
            const int needed = static_cast<int>(section.count - section.shownAtFirst) *
                               (textHeight_ + timeline_.rows()[section.first].style->padding);
            if (open_.contains(group.heading) && isShown(group) && needed <= room) {
                open_.insert(section.first);
                room -= needed;
            }
        }
    }
    arrange();
}

void RowStack::toggle(std::size_t row) {
    foldedByHand_ = true;
    if (open_.erase(row) == 0) {
        open_.insert(row);
    }
    arrange();
}

void RowStack::reveal(std::size_t row) {
    foldedByHand_ = true;
    for (const RowGroup& group : timeline_.groups()) {
        for (const RowSection& section : group.sections) {
            if (row >= section.first && row < section.first + section.count) {
                if (!isShown(group)) {
                    shown_.push_back(timeline_.rows()[group.heading].process);
                }
                open_.insert(group.heading);
                if (row >= section.first + section.shownAtFirst) {
                    open_.insert(section.first);
                }
            }
        }
    }
    arrange();
}

}  // namespace slicescope
