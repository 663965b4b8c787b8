#include "collector/store/schema.h"

#include <cmath>

#include "collector/events/catalog.h"

namespace slicescope::schema {

namespace {

constexpr const char* kCatalogTables = R"sql(
CREATE TABLE trace (origin_ns INTEGER NOT NULL, complete INTEGER NOT NULL);
CREATE TABLE facts (process INTEGER, key TEXT NOT NULL, value TEXT NOT NULL);
CREATE TABLE problems (kind TEXT NOT NULL, count INTEGER NOT NULL, message TEXT NOT NULL);

CREATE TABLE strings (id INTEGER PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE locations (id INTEGER PRIMARY KEY, function INTEGER, module INTEGER, file INTEGER, line INTEGER,
    kind INTEGER);
CREATE TABLE stacks (id INTEGER PRIMARY KEY, caller INTEGER, location INTEGER);
CREATE TABLE functions (id INTEGER PRIMARY KEY, name INTEGER, stack INTEGER);
CREATE TABLE launches (id INTEGER PRIMARY KEY, name INTEGER, symbol INTEGER,
    grid_x INTEGER, grid_y INTEGER, grid_z INTEGER, block_x INTEGER, block_y INTEGER, block_z INTEGER,
    registers_per_thread INTEGER, static_shared_bytes INTEGER, dynamic_shared_bytes INTEGER,
    graph_node INTEGER);
CREATE TABLE gpus (id INTEGER PRIMARY KEY, uuid TEXT, name TEXT, integrated INTEGER,
    compute_major INTEGER, compute_minor INTEGER, sm_count INTEGER, max_warps_per_sm INTEGER,
    max_blocks_per_sm INTEGER, registers_per_sm INTEGER, shared_bytes_per_sm INTEGER,
    copy_engines INTEGER, memory_bytes INTEGER, concurrent_managed_access INTEGER);
CREATE TABLE processes (id INTEGER PRIMARY KEY, pid INTEGER, name TEXT, command TEXT);
CREATE TABLE threads (id INTEGER PRIMARY KEY, process INTEGER, tid INTEGER, name TEXT);
CREATE TABLE contexts (id INTEGER PRIMARY KEY, process INTEGER, number INTEGER, gpu INTEGER,
    scheduling INTEGER);
CREATE TABLE streams (id INTEGER PRIMARY KEY, context INTEGER, number INTEGER, kind INTEGER,
    priority INTEGER);
CREATE TABLE counters (id INTEGER PRIMARY KEY, quantity INTEGER, name TEXT, source TEXT,
    why_unavailable TEXT, gpu INTEGER, process INTEGER);
CREATE TABLE layers (process INTEGER, name TEXT, runs INTEGER, total_ns INTEGER, median_ns INTEGER,
    on_dla INTEGER);
CREATE TABLE column_types (i INTEGER, r REAL, t TEXT);
)sql";

constexpr const char* kViews = R"sql(
CREATE VIEW stream_owners AS
SELECT s.id, c.process, p.pid, c.gpu, c.number AS context, s.number AS stream
FROM streams s JOIN contexts c ON c.id = s.context JOIN processes p ON p.id = c.process;

CREATE VIEW thread_owners AS
SELECT t.id, t.process, p.pid, t.tid FROM threads t JOIN processes p ON p.id = t.process;

CREATE VIEW kernels AS
SELECT i{origin_ns + start} AS start_ns, i{origin_ns + start + duration} AS end_ns,
    duration AS duration_ns, process, pid, gpu, context, o.stream, n.text AS name, m.text AS symbol,
    grid_x, grid_y, grid_z, block_x, block_y, block_z, registers_per_thread, static_shared_bytes,
    dynamic_shared_bytes, correlation, channel, i{nullif(graph_node, 0)} AS graph_node
FROM trace, kernel_events e JOIN stream_owners o ON o.id = e.stream JOIN launches l ON l.id = e.launch
JOIN strings n ON n.id = l.name JOIN strings m ON m.id = l.symbol;

CREATE VIEW copies AS
SELECT i{origin_ns + start} AS start_ns, i{origin_ns + start + duration} AS end_ns,
    duration AS duration_ns, process, pid, gpu, context, o.stream, t{k.name} AS direction, bytes, t{f.name} AS from_memory,
    t{t.name} AS to_memory, correlation, channel, i{nullif(graph_node, 0)} AS graph_node
FROM trace, transfer_events e JOIN stream_owners o ON o.id = e.stream JOIN copy_kinds k ON k.id = e.kind
JOIN memory_kinds f ON f.id = e.from_memory JOIN memory_kinds t ON t.id = e.to_memory;

CREATE VIEW memsets AS
SELECT i{origin_ns + start} AS start_ns, i{origin_ns + start + duration} AS end_ns,
    duration AS duration_ns, process, pid, gpu, context, o.stream, bytes, correlation, channel, i{nullif(graph_node, 0)} AS graph_node
FROM trace, transfer_events e JOIN stream_owners o ON o.id = e.stream WHERE kind = 14;

CREATE VIEW calls AS
SELECT i{origin_ns + start} AS start_ns, i{origin_ns + start + duration} AS end_ns,
    duration AS duration_ns, process, pid, tid, n.text AS name, correlation, result,
    i{nullif(f.stack, 0)} AS stack
FROM trace, call_events e JOIN thread_owners o ON o.id = e.thread JOIN functions f ON f.id = e.function
JOIN strings n ON n.id = f.name;

CREATE VIEW ranges AS
SELECT i{origin_ns + start} AS start_ns, i{origin_ns + start + duration} AS end_ns,
    duration AS duration_ns, process, pid, tid, n.text AS name, d.text AS domain, is_mark, t{k.name} AS kind
FROM trace, range_events e JOIN thread_owners o ON o.id = e.thread JOIN strings n ON n.id = e.name
JOIN strings d ON d.id = e.domain JOIN range_kinds k ON k.id = e.kind;

CREATE VIEW switches AS
SELECT i{origin_ns + time} AS time_ns, c.process, pid, gpu, c.number AS context, entered
FROM trace, switch_events e JOIN contexts c ON c.id = e.context JOIN processes p ON p.id = c.process;

CREATE VIEW unified_memory AS
SELECT i{origin_ns + start} AS start_ns, i{origin_ns + start + duration} AS end_ns,
    duration AS duration_ns, e.process, p.pid, e.gpu, t.tid, s.number AS stream, t{k.name} AS kind, t{d.name} AS detail, address, amount,
    correlation, t{nullif(n.text, '')} AS site
FROM trace, memory_events e JOIN processes p ON p.id = e.process JOIN memory_event_kinds k ON k.id = e.kind
JOIN memory_event_details d ON d.id = e.detail JOIN strings n ON n.id = e.site
LEFT JOIN threads t ON t.id = e.thread LEFT JOIN streams s ON s.id = e.stream;

CREATE VIEW samples AS
SELECT i{origin_ns + time} AS time_ns, t{q.name} AS quantity, c.name, r{value / scale} AS value, t{unit} AS unit, source,
    c.gpu, c.process
FROM trace, sample_events e JOIN counters c ON c.id = e.counter JOIN quantities q ON q.id = c.quantity;

CREATE VIEW jobs AS
SELECT i{origin_ns + start} AS start_ns, i{origin_ns + start + duration} AS end_ns,
    duration AS duration_ns, process, pid, i{origin_ns + submitted} AS submitted_ns, t{k.name} AS kind, n.text AS engine, sequence
FROM trace, job_events e JOIN job_kinds k ON k.id = e.kind JOIN strings n ON n.id = e.engine
LEFT JOIN processes p ON p.id = e.process;

CREATE VIEW operators AS
SELECT i{origin_ns + start} AS start_ns, i{origin_ns + start + duration} AS end_ns,
    duration AS duration_ns, process, pid, tid, n.text AS name, t{nullif(s.text, '')} AS shapes,
    t{k.name} AS kind
FROM trace, operator_events e JOIN thread_owners o ON o.id = e.thread JOIN strings n ON n.id = e.name
JOIN strings s ON s.id = e.shapes JOIN operator_kinds k ON k.id = e.kind;

CREATE VIEW graph_nodes AS
SELECT i{origin_ns + time} AS time_ns, process, pid, tid, node, i{nullif(original, 0)} AS original
FROM trace, node_events e JOIN thread_owners o ON o.id = e.thread;

CREATE VIEW device_memory AS
SELECT i{origin_ns + time} AS time_ns, e.process, p.pid, e.gpu, t.tid, t{k.name} AS kind, t{y.name} AS type,
    address, bytes, correlation, t{nullif(s.text, '')} AS site, t{nullif(l.text, '')} AS library
FROM trace, device_memory_events e JOIN processes p ON p.id = e.process
JOIN device_memory_kinds k ON k.id = e.kind JOIN device_memory_types y ON y.id = e.type
JOIN strings s ON s.id = e.site JOIN strings l ON l.id = e.library LEFT JOIN threads t ON t.id = e.thread;

CREATE VIEW stack_frames AS
SELECT s.id, i{nullif(caller, 0)} AS caller, t{nullif(f.text, '')} AS function, t{nullif(m.text, '')} AS module,
    t{nullif(p.text, '')} AS file, i{nullif(line, 0)} AS line, t{k.name} AS kind
FROM stacks s JOIN locations l ON l.id = s.location JOIN strings f ON f.id = l.function
JOIN strings m ON m.id = l.module JOIN strings p ON p.id = l.file JOIN location_kinds k ON k.id = l.kind
WHERE s.id > 0;

CREATE VIEW thread_states AS
SELECT i{origin_ns + start} AS start_ns, i{origin_ns + start + duration} AS end_ns,
    duration AS duration_ns, process, pid, tid, t{k.name} AS state, cpu, i{nullif(rival_pid, 0)} AS rival_pid,
    i{nullif(rival_tid, 0)} AS rival_tid, t{nullif(n.text, '')} AS rival_name
FROM trace, thread_events e JOIN thread_owners o ON o.id = e.thread JOIN state_kinds k ON k.id = e.state
JOIN strings n ON n.id = e.rival_name;

CREATE VIEW stack_samples AS
SELECT i{origin_ns + time} AS time_ns, process, pid, tid, t{k.name} AS state, i{nullif(stack, 0)} AS stack
FROM trace, stack_events e JOIN thread_owners o ON o.id = e.thread JOIN state_kinds k ON k.id = e.state;

CREATE VIEW os_calls AS
SELECT i{origin_ns + start} AS start_ns, i{origin_ns + start + duration} AS end_ns,
    duration AS duration_ns, process, pid, tid, n.text AS name, i{nullif(stack, 0)} AS stack
FROM trace, os_call_events e JOIN thread_owners o ON o.id = e.thread JOIN strings n ON n.id = e.name;
)sql";

/// Spells out `i{...}`, `r{...}` and `t{...}`. A computed column has no declared type, not even with a CAST,
/// and clients such as DuckDB then take it for a BLOB. A subquery has the type of its last arm.
std::string withTypes(std::string sql) {
    for (std::size_t open = sql.find('{'); open != std::string::npos; open = sql.find('{', open)) {
        const char type = sql[open - 1];
        sql.replace(sql.find('}', open), 1, std::string(" UNION ALL SELECT ") + type + " FROM column_types)");
        sql.replace(open - 1, 2, "(SELECT ");
    }
    return sql;
}

/// A view with a row for each value up to `last`.
template <NamedEnum Enum>
std::string viewOfNames(const std::string& view, Enum last = static_cast<Enum>(kNames<Enum>.size() - 1)) {
    constexpr bool kHasUnits = std::is_same_v<Enum, Quantity>;
    std::string sql =
        "CREATE VIEW " + view + (kHasUnits ? " (id, name, unit, scale)" : " (id, name)") + " AS VALUES ";
    for (std::size_t id = 0; id <= static_cast<std::size_t>(last); ++id) {
        const std::string name = kNames<Enum>[id];
        sql += (id > 0 ? ", (" : "(") + std::to_string(id) + (name.empty() ? ", NULL" : ", '" + name + "'");
        if constexpr (kHasUnits) {
            const auto [symbol, scale] = unitOf(static_cast<Quantity>(id));
            // A real scale keeps the division from rounding, and 1 keeps whole numbers whole.
            sql += std::string(", '") + symbol + "', " + std::to_string(std::llround(scale)) +
                   (scale > 1 ? ".0" : "");
        }
        sql += ")";
    }
    return sql + ";\n";
}

}  // namespace

std::string definition() {
    std::string sql = kCatalogTables;
    // Event tables have no index and hold a start and a duration: an index would double their size, and
    // absolute ends would add a third.
    EventKinds::forEach([&]<class Event>() {
        std::string columns;
        forEachField<Event>([&](const auto& field) {
            columns.append(columns.empty() ? "" : ", ").append(field.column).append(" INTEGER");
        });
        sql += std::string("CREATE TABLE ") + Descriptor<Event>::traits.table + " (" + columns + ");\n";
    });
    return sql + viewOfNames<MemoryKind>("memory_kinds") +
           viewOfNames("copy_kinds", TransferKind::PeerToPeer) + viewOfNames<Range::Kind>("range_kinds") +
           viewOfNames<MemoryEvent::Kind>("memory_event_kinds") +
           viewOfNames<MemoryEvent::Detail>("memory_event_details") + viewOfNames<Quantity>("quantities") +
           viewOfNames<Job::Kind>("job_kinds") + viewOfNames<Operator::Kind>("operator_kinds") +
           viewOfNames<DeviceMemory::Kind>("device_memory_kinds") +
           viewOfNames<DeviceMemory::Type>("device_memory_types") +
           viewOfNames<Location::Kind>("location_kinds") + viewOfNames<ThreadState>("state_kinds") +
           withTypes(kViews);
}

}  // namespace slicescope::schema
