#pragma once

#include <map>
#include <set>

#include "analysis/timeline/row_picture.h"

namespace slicescope {

/// Collects what some rows show, so that a key explains that and nothing else.
class Legend {
public:
    /// The first two are a plain fill. In the order of the key.
    enum class Mark { Kernel, Colour, BusyShare, SwitchedOut, Concurrent, Interleaved, Late, Paused };

    struct Entry {
        /// meaningOf() explains it.
        std::string label;
        Mark mark = Mark::Colour;
        Shape sample;
    };

    void add(const TimelineRow& row, const RowPicture& picture);
    /// The marks, and then the colours that take most room first.
    std::vector<Entry> entries() const;

private:
    void addShape(const Shape& shape, double width);

    std::set<Mark> marks_;
    /// A heading has the same hatching for any work that waits.
    bool hasSwitchedKernel_ = false;
    std::map<std::pair<Ink, std::uint32_t>, double> widths_;
};

/// Such as `waiting for the GIL`.
std::string wordsForState(ThreadState state);

}  // namespace slicescope
