#include "collector/store/event_blocks.h"

#include <map>

#include "collector/store/schema.h"

namespace slicescope {
namespace {

/// Rows may have been added, renumbered by a VACUUM, or moved in time.
template <class Event>
bool fitsTable(const sqlite::Database& database, const std::vector<EventBlocks::Block>& blocks) {
    const std::string table = Descriptor<Event>::traits.table;
    for (std::int64_t last = 0; const EventBlocks::Block& block : blocks) {
        if (block.rows.first != last + 1 || block.rows.last < block.rows.first ||
            block.rows.last > std::int64_t{1} << 40) {
            return false;
        }
        last = block.rows.last;
    }
    if (database.integer("SELECT ifnull(max(_rowid_), 0) FROM " + table) !=
        (blocks.empty() ? 0 : blocks.back().rows.last)) {
        return false;
    }
    if (blocks.empty() || blocks.back().start > blocks.back().end) {
        return true;
    }
    const std::int64_t start =
        database.integer(std::string("SELECT min(") + std::get<0>(Descriptor<Event>::fields).column +
                         ") FROM " + table + " WHERE _rowid_ >= " + std::to_string(blocks.back().rows.first));
    return schema::sum(database.integer("SELECT origin_ns FROM trace"), start) == blocks.back().start;
}

}  // namespace

std::int64_t EventBlocks::rows() const {
    std::int64_t count = 0;
    for (const std::vector<Block>& blocks : tables_) {
        count += blocks.empty() ? 0 : blocks.back().rows.last;
    }
    return count;
}

void EventBlocks::write(const sqlite::Database& database) const {
    constexpr std::int64_t kLeastRows = 20 * kRowsInABlock;
    if (rows() < kLeastRows) {
        return;
    }
    database.execute(
        "CREATE TABLE event_blocks (events TEXT, first_row INTEGER, last_row INTEGER, start_ns INTEGER, "
        "end_ns INTEGER)");
    sqlite::Statement insert(database, "INSERT INTO event_blocks VALUES (?,?,?,?,?)");
    forEachEventTable([&]<class Event>(std::size_t table) {
        for (const Block& block : tables_[table]) {
            insert.runWith(std::string_view(Descriptor<Event>::traits.table), block.rows.first,
                           block.rows.last, block.start, block.end);
        }
    });
}

std::optional<EventBlocks> EventBlocks::read(const sqlite::Database& database) {
    if (database.isCut() ||
        !database.tryToExecute(
            "SELECT events, first_row, last_row, start_ns, end_ns FROM event_blocks LIMIT 0")) {
        return std::nullopt;
    }
    std::map<std::string, std::vector<Block>, std::less<>> byName;
    for (sqlite::Statement row(database,
                               "SELECT events, first_row, last_row, start_ns, end_ns FROM event_blocks");
         row.step();) {
        byName[std::string(row.text(0))].push_back(
            {{row.integer(1), row.integer(2)}, row.integer(3), row.integer(4)});
    }
    EventBlocks blocks;
    bool fit = true;
    forEachEventTable([&]<class Event>(std::size_t table) {
        blocks.tables_[table] = std::move(byName[Descriptor<Event>::traits.table]);
        fit = fit && fitsTable<Event>(database, blocks.tables_[table]);
    });
    return fit ? std::optional(std::move(blocks)) : std::nullopt;
}

}  // namespace slicescope
