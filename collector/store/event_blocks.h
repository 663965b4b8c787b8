#pragma once

#include <array>
#include <limits>
#include <optional>
#include <vector>

#include "collector/events/events.h"
#include "collector/sqlite/sqlite.h"

namespace slicescope {

/// The times that each run of an event table's rows covers, so that a part of a long trace can be read alone.
/// Rows are in the order in which they arrived, and an index of every row would double the file.
class EventBlocks {
public:
    /// Row ids count from 1, and the last is part of the run.
    struct Rows {
        std::int64_t first = 0;
        std::int64_t last = 0;
    };

    struct Block {
        Rows rows;
        /// Of the events that have times.
        Nanos start = std::numeric_limits<Nanos>::max();
        Nanos end = std::numeric_limits<Nanos>::min();
    };

    /// Nothing if the trace has none, or if its tables have been edited since.
    static std::optional<EventBlocks> read(const sqlite::Database& database);

    /// For the next row of a table, which is the kind's place in EventKinds.
    void add(std::size_t table, Nanos start, Nanos end) {
        std::vector<Block>& blocks = tables_[table];
        if (const std::int64_t last = blocks.empty() ? 0 : blocks.back().rows.last;
            last % kRowsInABlock == 0) {
            blocks.push_back({{last + 1, last}});
        }
        Block& block = blocks.back();
        ++block.rows.last;
        if (start != 0 && end != 0) {
            block.start = std::min(block.start, start);
            block.end = std::max({block.end, start, end});
        }
    }

    /// Does nothing for a trace that is short enough to read whole.
    void write(const sqlite::Database& database) const;

    const std::vector<Block>& of(std::size_t table) const { return tables_[table]; }
    std::int64_t rows() const;

private:
    static constexpr std::int64_t kRowsInABlock = 2048;

    std::array<std::vector<Block>, EventKinds::kCount> tables_;
};

/// Visits each kind of event with its place in EventKinds.
template <class Visit>
void forEachEventTable(Visit visit) {
    std::size_t table = 0;
    EventKinds::forEach([&]<class Event>() { visit.template operator()<Event>(table++); });
}

}  // namespace slicescope
