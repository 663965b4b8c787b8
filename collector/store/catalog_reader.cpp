#include "collector/store/catalog_reader.h"

#include "collector/events/known_values.h"
#include "collector/events/limits.h"
#include "collector/store/schema.h"

namespace slicescope {
namespace {

using sqlite::Statement;

/// Passes each row of `SELECT id, columns` to `add`, which returns the row's id in the Catalog.
template <class Add>
IdMap readTable(const sqlite::Database& database, const char* table, const std::string& columns, Add add) {
    IdMap ids(database, table);
    Statement row(database, "SELECT id, " + columns + " FROM " + table + " ORDER BY id");
    while (row.step()) {
        ids.append(row.integer(0), add(row));
    }
    return ids;
}

template <class Value>
std::optional<Value> optionalAt(const Statement& row, int column) {
    return row.isNull(column) ? std::nullopt : std::optional(row.as<Value>(column));
}

IdMap readLaunches(const sqlite::Database& database, const IdMap& strings, Catalog& catalog) {
    return readTable(database, "launches",
                     "name, symbol, grid_x, grid_y, grid_z, block_x, block_y, block_z, registers_per_thread, "
                     "static_shared_bytes, dynamic_shared_bytes, graph_node",
                     [&](const Statement& row) {
                         return catalog.intern(Launch{strings[row.integer(1)],
                                                      strings[row.integer(2)],
                                                      {row.as<int>(3), row.as<int>(4), row.as<int>(5)},
                                                      {row.as<int>(6), row.as<int>(7), row.as<int>(8)},
                                                      row.as<int>(9),
                                                      row.as<int>(10),
                                                      row.as<int>(11),
                                                      row.integer(12)});
                     });
}

IdMap readGpus(const sqlite::Database& database, Catalog& catalog) {
    return readTable(
        database, "gpus",
        "uuid, name, integrated, compute_major, compute_minor, sm_count, max_warps_per_sm, "
        "max_blocks_per_sm, registers_per_sm, shared_bytes_per_sm, copy_engines, memory_bytes, " +
            std::string(hasChipTables(database) ? "concurrent_managed_access" : "NULL"),
        [&](const Statement& row) {
            limits::kGpus.check(catalog.gpus().size() + 1, database.path());
            return catalog.addGpu({std::string(row.text(1)), std::string(row.text(2)),
                                   optionalAt<bool>(row, 3), row.as<int>(4), row.as<int>(5), row.as<int>(6),
                                   row.as<int>(7), row.as<int>(8), row.as<int>(9), row.as<int>(10),
                                   row.as<int>(11), row.integer(12), optionalAt<bool>(row, 13)});
        });
}

IdMap readCountersAndLayers(const sqlite::Database& database, const IdMap& processes, Catalog& catalog) {
    if (!hasChipTables(database)) {
        return {database, "counters"};
    }
    Statement layer(database, "SELECT process, name, runs, total_ns, median_ns, on_dla FROM layers");
    while (layer.step()) {
        catalog.addLayer({processes[layer.integer(0)], std::string(layer.text(1)), layer.integer(2),
                          layer.integer(3), optionalAt<Nanos>(layer, 4), optionalAt<bool>(layer, 5)});
    }
    return readTable(database, "counters", "quantity, name, source, why_unavailable",
                     [&](const Statement& row) {
                         return catalog.addCounter({knownUpTo(Quantity::MemoryUsed, row.integer(1)),
                                                    std::string(row.text(2)), std::string(row.text(3)),
                                                    std::string(row.text(4))});
                     });
}

void readCircumstances(const sqlite::Database& database, const IdMap& processes, Catalog& catalog) {
    for (Statement row(database, "SELECT process, key, value FROM facts"); row.step();) {
        catalog.setFact(processes.orNone(row, 0), std::string(row.text(1)), std::string(row.text(2)));
    }
    for (Statement row(database, "SELECT kind, count, message FROM problems"); row.step();) {
        catalog.addProblem({std::string(row.text(0)), row.integer(1), std::string(row.text(2))});
        limits::kProblems.check(catalog.problems().size(), database.path());
    }
    catalog.setComplete(database.integer("SELECT complete FROM trace") != 0);
}

}  // namespace

void IdMap::append(std::int64_t stored, std::uint32_t id) {
    if (stored != static_cast<std::int64_t>(ids_.size())) {
        failUnknown(static_cast<std::int64_t>(ids_.size()));
    }
    ids_.push_back(id);
}

std::uint32_t IdMap::lost(std::int64_t stored) const {
    if (ifLost_ == kNone) {
        failUnknown(stored);
    }
    return ifLost_;
}

void IdMap::failUnknown(std::int64_t stored) const {
    database_->failDamaged(std::string("table ") + table_ + " has no row " + std::to_string(stored));
}

bool hasChipTables(const sqlite::Database& database) {
    return database.integer("PRAGMA user_version") >= schema::kVersionWithChip;
}

StoredIds readCatalog(const sqlite::Database& database, Catalog& catalog) {
    IdMap strings = readTable(database, "strings", "text",
                              [&](const Statement& row) { return catalog.intern(row.text(1)); });
    if (database.isCut()) {
        strings.ifLost(0);
    }
    IdMap functions = readTable(database, "functions", "name", [&](const Statement& row) {
        return catalog.internFunction(catalog.text(strings[row.integer(1)]));
    });
    IdMap launches = readLaunches(database, strings, catalog);
    if (database.isCut()) {
        functions.ifLost(catalog.internFunction(""));
        launches.ifLost(catalog.intern(Launch{}));
    }
    IdMap gpus = readGpus(database, catalog);
    IdMap processes = readTable(database, "processes", "pid, name, command", [&](const Statement& row) {
        return catalog.addProcess({row.integer(1), std::string(row.text(2)), std::string(row.text(3))});
    });
    IdMap threads = readTable(database, "threads", "process, tid, name", [&](const Statement& row) {
        const ThreadId id = catalog.threadOf(processes[row.integer(1)], row.integer(2));
        catalog.editThread(id).name = row.text(3);
        return id;
    });
    IdMap contexts =
        readTable(database, "contexts", "process, number, gpu, scheduling", [&](const Statement& row) {
            const ContextId id = catalog.contextOf(processes[row.integer(1)], row.integer(2));
            catalog.editContext(id).gpu = gpus.orNone(row, 3);
            catalog.editContext(id).scheduling = knownUpTo(Scheduling::Blocking, row.integer(4));
            return id;
        });
    IdMap streams =
        readTable(database, "streams", "context, number, kind, priority", [&](const Statement& row) {
            const StreamId id = catalog.streamOf(contexts[row.integer(1)], row.integer(2));
            catalog.editStream(id).kind = knownUpTo(StreamKind::Null, row.integer(3));
            catalog.editStream(id).priority = optionalAt<int>(row, 4);
            return id;
        });
    IdMap counters = readCountersAndLayers(database, processes, catalog);
    readCircumstances(database, processes, catalog);
    return {std::move(strings),  std::move(functions), std::move(launches),
            std::move(gpus),     std::move(processes), std::move(threads),
            std::move(contexts), std::move(streams),   std::move(counters)};
}

}  // namespace slicescope
