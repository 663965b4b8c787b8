#pragma once

#include "analysis/model/names.h"
#include "analysis/timeline/row_maker.h"

namespace slicescope {

/// A track of an array of events that have a start and an end.
template <class Event>
class TrackOf : public Track {
public:
    TrackOf(const Trace& trace, ProcessId process, std::span<const Event> events)
        : Track(process), trace_(trace), events_(events) {}

    Span timeOf(std::uint32_t index) const final { return spanOf(events_[index]); }

protected:
    /// Adds nothing for an empty text.
    void describeText(std::string label, StringId text, Details& details) const {
        if (const std::string& value = trace_.catalog().text(text); !value.empty()) {
            details.add(std::move(label), printable(value));
        }
    }

    void describeFullName(StringId name, Details& details) const {
        if (std::string whole = trace_.printableText(name); whole != details.title) {
            details.fullName = std::move(whole);
        }
    }

    const Trace& trace_;
    std::span<const Event> events_;
};

/// Makes a `Kind(analysis, owner)` for each of `Kind::owners(analysis)`. A process with a track gets a group.
template <class Kind>
Tracks tracksOf(const Analysis& analysis) {
    constexpr RowStyle kStyle = Kind::kStyle;
    constexpr bool kFolds = kStyle.place == RowStyle::Place::Process || kStyle.place == RowStyle::Place::Chip;
    static_assert(!kStyle.noun.empty() && (!kFolds || (kStyle.room > 0 && kStyle.roomAlone > 0)));
    Tracks tracks;
    for (const auto& owner : Kind::owners(analysis)) {
        tracks.push_back(std::make_unique<Kind>(analysis, owner));
        tracks.back()->style_ = &Kind::kStyle;
    }
    return tracks;
}

/// `host_to_device` is `host to device`.
inline std::string inWords(std::string_view name) {
    std::string words(name);
    std::ranges::replace(words, '_', ' ');
    return words;
}

}  // namespace slicescope
