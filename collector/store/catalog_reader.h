#pragma once

#include <vector>

#include "collector/events/catalog.h"
#include "collector/sqlite/sqlite.h"

namespace slicescope {

/// Turns the ids of one table of a trace file into those of the Catalog that it is read into.
template <class Id>
class IdMap {
public:
    IdMap(const sqlite::Database& database, const char* table) : database_(&database), table_(table) {}

    void append(std::int64_t stored, Id id) {
        if (stored != std::ssize(ids_)) {
            failUnknown(std::ssize(ids_));
        }
        ids_.push_back(id);
    }
    /// What an id stands for whose row went with the end of a file that is cut short.
    void ifLost(Id id) { ifLost_ = id; }
    /// Throws Error for any other id that the file does not define.
    Id operator[](std::int64_t stored) const {
        if (static_cast<std::uint64_t>(stored) < ids_.size()) {
            return ids_[stored];
        }
        if (ifLost_ == kNone) {
            failUnknown(stored);
        }
        return ifLost_;
    }
    Id orNone(const sqlite::Statement& row, int column) const {
        return row.isNull(column) ? kNone : (*this)[row.integer(column)];
    }

private:
    [[noreturn, gnu::cold]] void failUnknown(std::int64_t stored) const {
        database_->failDamaged(std::string("table ") + table_ + " has no row " + std::to_string(stored));
    }

    const sqlite::Database* database_;
    const char* table_;
    std::vector<Id> ids_;
    Id ifLost_ = kNone;
};

using StoredIds = ForEachCatalogId<IdMap>;

inline std::int64_t formatOf(const sqlite::Database& database) {
    return database.integer("PRAGMA user_version");
}

/// Whether the file has a table or a column that came with the format `since`. The newest format grows until
/// it is released, so there the file itself is asked.
bool has(const sqlite::Database& database, int since, const std::string& table,
         const std::string& column = "");

StoredIds readCatalog(const sqlite::Database& database, Catalog& catalog);

}  // namespace slicescope
