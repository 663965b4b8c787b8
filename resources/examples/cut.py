"""Removes what names the machine from an example, and cuts one of train.py down to its steady part.

Usage: cut.py WHOLE.sscope CUT.sscope
"""

import shutil
import sqlite3
import sys

TIMED_TABLES = (
    "kernel_events",
    "transfer_events",
    "call_events",
    "range_events",
    "sync_events",
    "overhead_events",
    "thread_events",
)
PRIVATE_FACTS = ("host", "boot_id", "cupti_path")
STRING_COLUMNS = (
    ("functions", "name"),
    ("launches", "name"),
    ("launches", "symbol"),
    ("range_events", "name"),
    ("range_events", "domain"),
    ("overhead_events", "name"),
    ("memory_events", "site"),
    ("job_events", "engine"),
    ("operator_events", "name"),
    ("operator_events", "shapes"),
    ("device_memory_events", "site"),
    ("device_memory_events", "library"),
    ("thread_events", "rival_name"),
    ("locations", "function"),
    ("locations", "module"),
    ("locations", "file"),
)
# The last stay ends a little after the last step does.
MARGIN_NS = 5_000_000


def keep_steady_part(trace: sqlite3.Connection) -> None:
    first, last = trace.execute(
        "SELECT min(start), max(start + duration) FROM range_events"
        " WHERE name IN (SELECT id FROM strings WHERE text IN ('train', 'infer'))"
    ).fetchone()
    if first is None:
        return
    window = (first - MARGIN_NS, last + MARGIN_NS)
    for table in TIMED_TABLES:
        trace.execute(f"DELETE FROM {table} WHERE start IS NULL OR start < ? OR start + duration > ?", window)
    for table in ("switch_events", "stack_events"):
        trace.execute(f"DELETE FROM {table} WHERE time NOT BETWEEN ? AND ?", window)
    trace.execute(
        "DELETE FROM record_events WHERE rowid NOT IN (SELECT e.rowid FROM record_events e"
        " JOIN stream_owners o ON o.id = e.stream JOIN calls c USING (process, correlation))"
    )


def drop_unused(trace: sqlite3.Connection, table: str, users: tuple[tuple[str, str], ...]) -> None:
    """Renumbers the rows that stay, since a trace's ids have no holes. Row 0 always stays."""
    used = " UNION ".join(f"SELECT {column} FROM {user}" for user, column in users)
    trace.execute(f"DELETE FROM {table} WHERE id > 0 AND id NOT IN ({used})")
    kept = trace.execute(f"SELECT id FROM {table} ORDER BY id").fetchall()
    for new, (old,) in enumerate(kept):
        for user, column in (*users, (table, "id")):
            trace.execute(f"UPDATE {user} SET {column} = ? WHERE {column} = ?", (new, old))


def shorten_paths(trace: sqlite3.Connection) -> None:
    """Keeps of each folder only what tells a library from the example's own code."""
    paths = "SELECT module FROM locations UNION SELECT file FROM locations"
    for number, path in trace.execute(f"SELECT id, text FROM strings WHERE id IN ({paths})").fetchall():
        if "-packages/" in path:
            short = "/venv/lib/python3/site-packages/" + path.rsplit("-packages/", 1)[1]
        else:
            short = (
                path if path.startswith(("/usr/lib/", "/usr/include/", "/dev/")) else path.rsplit("/", 1)[-1]
            )
        trace.execute("UPDATE strings SET text = ? WHERE id = ?", (short, number))


def main() -> None:
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    trace = sqlite3.connect(shutil.copyfile(sys.argv[1], sys.argv[2]))
    with trace:
        keep_steady_part(trace)
        shorten_paths(trace)
        drop_unused(trace, "launches", (("kernel_events", "launch"),))
        drop_unused(trace, "functions", (("call_events", "function"),))
        drop_unused(trace, "strings", STRING_COLUMNS)
        trace.executemany("DELETE FROM facts WHERE key = ?", [(key,) for key in PRIVATE_FACTS])
        trace.execute("UPDATE gpus SET uuid = ''")
    # Most tables are nearly empty, and each takes a page.
    trace.execute("PRAGMA page_size = 1024")
    trace.execute("VACUUM")
    trace.close()


if __name__ == "__main__":
    main()
