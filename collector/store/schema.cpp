#include "collector/store/schema.h"

namespace slicescope::schema {

// Event tables have no index and hold a start and a duration: an index would double their size, and
// absolute ends would add a third.
const char* const kTables = R"sql(
CREATE TABLE trace (origin_ns INTEGER NOT NULL, complete INTEGER NOT NULL);
CREATE TABLE facts (process INTEGER, key TEXT NOT NULL, value TEXT NOT NULL);
CREATE TABLE problems (kind TEXT NOT NULL, count INTEGER NOT NULL, message TEXT NOT NULL);

CREATE TABLE strings (id INTEGER PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE functions (id INTEGER PRIMARY KEY, name INTEGER);
CREATE TABLE launches (id INTEGER PRIMARY KEY, name INTEGER, symbol INTEGER,
    grid_x INTEGER, grid_y INTEGER, grid_z INTEGER, block_x INTEGER, block_y INTEGER, block_z INTEGER,
    registers_per_thread INTEGER, static_shared_bytes INTEGER, dynamic_shared_bytes INTEGER,
    graph_node INTEGER);
CREATE TABLE gpus (id INTEGER PRIMARY KEY, uuid TEXT, name TEXT, integrated INTEGER,
    compute_major INTEGER, compute_minor INTEGER, sm_count INTEGER, max_warps_per_sm INTEGER,
    max_blocks_per_sm INTEGER, registers_per_sm INTEGER, shared_bytes_per_sm INTEGER,
    copy_engines INTEGER, memory_bytes INTEGER);
CREATE TABLE processes (id INTEGER PRIMARY KEY, pid INTEGER, name TEXT, command TEXT);
CREATE TABLE threads (id INTEGER PRIMARY KEY, process INTEGER, tid INTEGER, name TEXT);
CREATE TABLE contexts (id INTEGER PRIMARY KEY, process INTEGER, number INTEGER, gpu INTEGER,
    scheduling INTEGER);
CREATE TABLE streams (id INTEGER PRIMARY KEY, context INTEGER, number INTEGER, kind INTEGER,
    priority INTEGER);

CREATE TABLE kernel_events (start INTEGER, duration INTEGER, stream INTEGER, launch INTEGER,
    correlation INTEGER, channel INTEGER);
CREATE TABLE transfer_events (start INTEGER, duration INTEGER, stream INTEGER, correlation INTEGER,
    channel INTEGER, bytes INTEGER, kind INTEGER, from_memory INTEGER, to_memory INTEGER,
    graph_node INTEGER);
CREATE TABLE call_events (start INTEGER, duration INTEGER, thread INTEGER, function INTEGER,
    correlation INTEGER, result INTEGER);
CREATE TABLE range_events (start INTEGER, duration INTEGER, thread INTEGER, name INTEGER,
    domain INTEGER, is_mark INTEGER);
CREATE TABLE sync_events (start INTEGER, duration INTEGER, context INTEGER, stream INTEGER,
    correlation INTEGER, event INTEGER, recording INTEGER);
CREATE TABLE record_events (stream INTEGER, correlation INTEGER, event INTEGER, recording INTEGER);
CREATE TABLE overhead_events (start INTEGER, duration INTEGER, thread INTEGER, name INTEGER);
CREATE TABLE switch_events (time INTEGER, context INTEGER, entered INTEGER);
)sql";

const char* const kViews = R"sql(
CREATE VIEW stream_owners AS
SELECT s.id, c.process, p.pid, c.gpu, c.number AS context, s.number AS stream
FROM streams s JOIN contexts c ON c.id = s.context JOIN processes p ON p.id = c.process;

CREATE VIEW thread_owners AS
SELECT t.id, t.process, p.pid, t.tid FROM threads t JOIN processes p ON p.id = t.process;

CREATE VIEW kernels AS
SELECT origin_ns + start AS start_ns, origin_ns + start + duration AS end_ns, duration AS duration_ns,
    process, pid, gpu, context, o.stream, n.text AS name, m.text AS symbol,
    grid_x, grid_y, grid_z, block_x, block_y, block_z, registers_per_thread, static_shared_bytes,
    dynamic_shared_bytes, correlation, channel, nullif(graph_node, 0) AS graph_node
FROM trace, kernel_events e JOIN stream_owners o ON o.id = e.stream JOIN launches l ON l.id = e.launch
JOIN strings n ON n.id = l.name JOIN strings m ON m.id = l.symbol;

CREATE VIEW memory_kinds (id, name) AS VALUES (0, 'unknown'), (1, 'pageable'), (2, 'pinned'),
    (3, 'device'), (4, 'array'), (5, 'managed'), (6, 'device_static'), (7, 'managed_static');

CREATE VIEW copy_kinds (id, name) AS VALUES (0, 'unknown'), (1, 'host_to_device'), (2, 'device_to_host'),
    (3, 'host_to_array'), (4, 'array_to_host'), (5, 'array_to_array'), (6, 'array_to_device'),
    (7, 'device_to_array'), (8, 'device_to_device'), (9, 'host_to_host'), (10, 'peer_to_peer');

CREATE VIEW copies AS
SELECT origin_ns + start AS start_ns, origin_ns + start + duration AS end_ns, duration AS duration_ns,
    process, pid, gpu, context, o.stream, k.name AS direction, bytes, f.name AS from_memory,
    t.name AS to_memory, correlation, channel, nullif(graph_node, 0) AS graph_node
FROM trace, transfer_events e JOIN stream_owners o ON o.id = e.stream JOIN copy_kinds k ON k.id = e.kind
JOIN memory_kinds f ON f.id = e.from_memory JOIN memory_kinds t ON t.id = e.to_memory;

CREATE VIEW memsets AS
SELECT origin_ns + start AS start_ns, origin_ns + start + duration AS end_ns, duration AS duration_ns,
    process, pid, gpu, context, o.stream, bytes, correlation, channel, nullif(graph_node, 0) AS graph_node
FROM trace, transfer_events e JOIN stream_owners o ON o.id = e.stream WHERE kind = 14;

CREATE VIEW calls AS
SELECT origin_ns + start AS start_ns, origin_ns + start + duration AS end_ns, duration AS duration_ns,
    process, pid, tid, n.text AS name, correlation, result
FROM trace, call_events e JOIN thread_owners o ON o.id = e.thread JOIN functions f ON f.id = e.function
JOIN strings n ON n.id = f.name;

CREATE VIEW ranges AS
SELECT origin_ns + start AS start_ns, origin_ns + start + duration AS end_ns, duration AS duration_ns,
    process, pid, tid, n.text AS name, d.text AS domain, is_mark
FROM trace, range_events e JOIN thread_owners o ON o.id = e.thread JOIN strings n ON n.id = e.name
JOIN strings d ON d.id = e.domain;

CREATE VIEW switches AS
SELECT origin_ns + time AS time_ns, c.process, pid, gpu, c.number AS context, entered
FROM trace, switch_events e JOIN contexts c ON c.id = e.context JOIN processes p ON p.id = c.process;
)sql";

}  // namespace slicescope::schema
