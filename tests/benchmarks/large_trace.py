#!/usr/bin/env python3
"""Makes a large trace for the benchmarks, by repeating the bundled example of two PyTorch programs."""

import argparse
import shutil
import sqlite3
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "resources/examples/train-beside-infer.sscope"
TIMES = ("start", "time")


def make_large_trace(path, events, with_switches=True):
    shutil.copyfile(EXAMPLE, path)
    database = sqlite3.connect(path)

    def value(sql):
        return database.execute(sql).fetchone()[0]

    if not with_switches:
        database.execute("DELETE FROM switch_events")
    names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB '*_events'")
    rows = {table: value(f"SELECT count(*) FROM {table}") for (table,) in names.fetchall()}
    length = value(
        "SELECT max(start + duration) - min(start) FROM "
        "(SELECT start, duration FROM kernel_events UNION ALL SELECT start, duration FROM call_events)"
    )
    steps = {"correlation": value("SELECT max(correlation) FROM call_events")} | dict.fromkeys(TIMES, length)
    for table in rows:
        columns = [name for _, name, *_ in database.execute(f"PRAGMA table_info({table})")]
        database.execute(f"CREATE TEMP TABLE once_{table} AS SELECT * FROM {table}")
        moved = ", ".join(f"{name} + :copy * {steps[name]}" if name in steps else name for name in columns)
        copies = [{"copy": copy} for copy in range(1, round(events / sum(rows.values())))]
        database.executemany(f"INSERT INTO {table} SELECT {moved} FROM once_{table}", copies)
    database.commit()
    database.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--events", type=int, default=10_000_000)
    parser.add_argument("--no-switches", action="store_true", help="leave out the GPU's switch records")
    options = parser.parse_args()
    make_large_trace(options.output, options.events, not options.no_switches)


if __name__ == "__main__":
    main()
