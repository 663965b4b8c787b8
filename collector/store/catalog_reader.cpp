#include "collector/store/catalog_reader.h"

#include "collector/events/enum_names.h"
#include "collector/events/limits.h"
#include "collector/store/schema.h"

namespace slicescope {
namespace {

using sqlite::Statement;

/// Passes each row of `SELECT id, columns` to `add`, which returns the row's id in the Catalog.
template <class Add>
auto readTable(const sqlite::Database& database, const char* table, const std::string& columns, Add add) {
    IdMap<std::invoke_result_t<Add, const Statement&>> ids(database, table);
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

IdMap<LaunchId> readLaunches(const sqlite::Database& database, const IdMap<StringId>& strings,
                             Catalog& catalog) {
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

IdMap<StackId> readStacks(const sqlite::Database& database, const IdMap<StringId>& strings,
                          Catalog& catalog) {
    IdMap<StackId> stacks(database, "stacks");
    stacks.append(0, 0);
    if (database.isCut()) {
        stacks.ifLost(0);
    }
    if (!has(database, 3, "stacks")) {
        return stacks;
    }
    auto locations =
        readTable(database, "locations", "function, module, file, line, kind", [&](const Statement& row) {
            return catalog.intern(Location{strings[row.integer(1)], strings[row.integer(2)],
                                           strings[row.integer(3)], row.as<int>(4),
                                           known<Location::Kind>(row.integer(5))});
        });
    if (database.isCut()) {
        locations.ifLost(0);
    }
    std::vector<std::uint16_t> depths{0};
    for (Statement row(database, "SELECT id, caller, location FROM stacks WHERE id > 0 ORDER BY id");
         row.step();) {
        const auto caller = row.as<std::uint64_t>(1);
        stacks.append(row.integer(0),
                      catalog.intern(Stack{stacks[row.integer(1)], locations[row.integer(2)]}));
        depths.push_back(caller < depths.size() ? depths[caller] + 1 : 1);
        limits::kStackDepth.check(depths.back(), database.path());
    }
    return stacks;
}

IdMap<GpuId> readGpus(const sqlite::Database& database, Catalog& catalog) {
    return readTable(
        database, "gpus",
        "uuid, name, integrated, compute_major, compute_minor, sm_count, max_warps_per_sm, "
        "max_blocks_per_sm, registers_per_sm, shared_bytes_per_sm, copy_engines, memory_bytes, " +
            std::string(has(database, 2, "gpus") ? "concurrent_managed_access" : "NULL"),
        [&](const Statement& row) {
            limits::kGpus.check(catalog.gpus().size() + 1, database.path());
            return catalog.addGpu({std::string(row.text(1)), std::string(row.text(2)),
                                   optionalAt<bool>(row, 3), row.as<int>(4), row.as<int>(5), row.as<int>(6),
                                   row.as<int>(7), row.as<int>(8), row.as<int>(9), row.as<int>(10),
                                   row.as<int>(11), row.integer(12), optionalAt<bool>(row, 13)});
        });
}

/// Format 2 ties a counter to its GPU by nothing but the name.
GpuId gpuNamed(const std::string& name, const Catalog& catalog) {
    for (GpuId gpu = 0; gpu < catalog.gpus().size(); ++gpu) {
        if (name == "GPU " + std::to_string(gpu)) {
            return gpu;
        }
    }
    return kNone;
}

IdMap<CounterId> readCountersAndLayers(const sqlite::Database& database, const IdMap<GpuId>& gpus,
                                       const IdMap<ProcessId>& processes, Catalog& catalog) {
    if (!has(database, 2, "counters")) {
        return {database, "counters"};
    }
    Statement layer(database, "SELECT process, name, runs, total_ns, median_ns, on_dla FROM layers");
    while (layer.step()) {
        catalog.addLayer({processes[layer.integer(0)], std::string(layer.text(1)), layer.integer(2),
                          layer.integer(3), optionalAt<Nanos>(layer, 4), optionalAt<bool>(layer, 5)});
    }
    const bool hasOwners = has(database, 3, "counters", "gpu");
    const std::string owners = hasOwners ? "gpu, process" : "NULL, NULL";
    return readTable(database, "counters", "quantity, name, source, why_unavailable, " + owners,
                     [&](const Statement& row) {
                         const std::string name(row.text(2));
                         return catalog.addCounter({known<Quantity>(row.integer(1)), name,
                                                    std::string(row.text(3)), std::string(row.text(4)),
                                                    hasOwners ? gpus.orNone(row, 5) : gpuNamed(name, catalog),
                                                    processes.orNone(row, 6)});
                     });
}

void readCircumstances(const sqlite::Database& database, const IdMap<ProcessId>& processes,
                       Catalog& catalog) {
    for (Statement row(database, "SELECT process, key, value FROM facts"); row.step();) {
        catalog.setFactText(processes.orNone(row, 0), std::string(row.text(1)), std::string(row.text(2)));
    }
    for (Statement row(database, "SELECT kind, count, message FROM problems"); row.step();) {
        catalog.addProblem({std::string(row.text(0)), row.integer(1), std::string(row.text(2))});
        limits::kProblems.check(catalog.problems().size(), database.path());
    }
    catalog.setComplete(database.integer("SELECT complete FROM trace") != 0);
}

}  // namespace

bool has(const sqlite::Database& database, int since, const std::string& table, const std::string& column) {
    const std::int64_t format = formatOf(database);
    if (since < schema::kVersion || format < since) {
        return since == 1 || since <= format;
    }
    const auto columns = database.columns(table);
    return column.empty() ? !columns.empty() : std::ranges::count(columns, column) > 0;
}

StoredIds readCatalog(const sqlite::Database& database, Catalog& catalog) {
    auto strings = readTable(database, "strings", "text",
                             [&](const Statement& row) { return catalog.intern(row.text(1)); });
    if (database.isCut()) {
        strings.ifLost(0);
    }
    auto stacks = readStacks(database, strings, catalog);
    const char* const columns = has(database, 3, "functions", "stack") ? "name, stack" : "name, 0";
    auto functions = readTable(database, "functions", columns, [&](const Statement& row) {
        return catalog.internFunction(catalog.text(strings[row.integer(1)]), stacks[row.integer(2)]);
    });
    auto launches = readLaunches(database, strings, catalog);
    if (database.isCut()) {
        functions.ifLost(catalog.internFunction(""));
        launches.ifLost(catalog.intern(Launch{}));
    }
    auto gpus = readGpus(database, catalog);
    auto processes = readTable(database, "processes", "pid, name, command", [&](const Statement& row) {
        return catalog.addProcess({row.integer(1), std::string(row.text(2)), std::string(row.text(3))});
    });
    auto threads = readTable(database, "threads", "process, tid, name", [&](const Statement& row) {
        const ThreadId id = catalog.threadOf(processes[row.integer(1)], row.integer(2));
        catalog.editThread(id).name = row.text(3);
        return id;
    });
    auto contexts =
        readTable(database, "contexts", "process, number, gpu, scheduling", [&](const Statement& row) {
            const ContextId id = catalog.contextOf(processes[row.integer(1)], row.integer(2));
            catalog.editContext(id).gpu = gpus.orNone(row, 3);
            catalog.editContext(id).scheduling = knownUpTo(Scheduling::Blocking, row.integer(4));
            return id;
        });
    auto streams =
        readTable(database, "streams", "context, number, kind, priority", [&](const Statement& row) {
            const StreamId id = catalog.streamOf(contexts[row.integer(1)], row.integer(2));
            catalog.editStream(id).kind = known<StreamKind>(row.integer(3));
            catalog.editStream(id).priority = optionalAt<int>(row, 4);
            return id;
        });
    auto counters = readCountersAndLayers(database, gpus, processes, catalog);
    readCircumstances(database, processes, catalog);
    return {std::move(strings),   std::move(functions), std::move(launches), std::move(gpus),
            std::move(processes), std::move(threads),   std::move(contexts), std::move(streams),
            std::move(counters),  std::move(stacks)};
}

}  // namespace slicescope
