#pragma once

#include <vector>

#include "collector/events/catalog.h"
#include "collector/sqlite/sqlite.h"

namespace slicescope {

/// Turns the ids of one table of a trace file into those of the Catalog that it is read into.
class IdMap {
public:
    IdMap(const sqlite::Database& database, const char* table) : database_(&database), table_(table) {}

    void append(std::int64_t stored, std::uint32_t id);
    /// What an id stands for whose row went with the end of a file that is cut short.
    void ifLost(std::uint32_t id) { ifLost_ = id; }
    /// Throws Error for any other id that the file does not define.
    std::uint32_t operator[](std::int64_t stored) const {
        return static_cast<std::uint64_t>(stored) < ids_.size() ? ids_[stored] : lost(stored);
    }
    template <class Row>
    std::uint32_t orNone(const Row& row, int column) const {
        return row.isNull(column) ? kNone : (*this)[row.integer(column)];
    }

private:
    std::uint32_t lost(std::int64_t stored) const;
    [[noreturn]] void failUnknown(std::int64_t stored) const;

    const sqlite::Database* database_;
    const char* table_;
    std::vector<std::uint32_t> ids_;
    std::uint32_t ifLost_ = kNone;
};

struct StoredIds {
    IdMap strings;
    IdMap functions;
    IdMap launches;
    IdMap gpus;
    IdMap processes;
    IdMap threads;
    IdMap contexts;
    IdMap streams;
    IdMap counters;
};

/// False for format 1, which lacks their tables.
bool hasChipTables(const sqlite::Database& database);

StoredIds readCatalog(const sqlite::Database& database, Catalog& catalog);

}  // namespace slicescope
