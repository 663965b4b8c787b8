#pragma once

#include "analysis/timeline/tracks/host_track.h"

namespace slicescope {

/// Named events that lie within each other on a thread, and are found by their names.
template <class Event>
class NestedTrack : public HostTrack<Event> {
public:
    using HostTrack<Event>::HostTrack;

    std::string labelOf(std::uint32_t index) const override {
        return this->trace_.printableText(this->events_[index].name);
    }
    Paint paintOf(std::uint32_t) const override { return {Ink::Tint}; }
    Link linkOf(std::uint32_t index) const override { return &this->events_[index]; }
    EventTest matcher(const SearchText& text) const override {
        return [this, &text](std::uint32_t index) { return text.isIn[this->events_[index].name]; };
    }
};

}  // namespace slicescope
