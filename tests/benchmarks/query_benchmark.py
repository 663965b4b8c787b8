#!/usr/bin/env python3
"""Times `slicescope query` on a large trace, and `report` on very many names and on deep nesting."""

import argparse
import sqlite3
import tempfile
from pathlib import Path

from large_trace import EXAMPLE, make_large_trace
from report_benchmark import measure

QUERIES = {
    "Loading alone": "SELECT 1",
    "A join on correlation": "SELECT count(*), sum(k.start_ns - c.end_ns) FROM kernels k"
    " JOIN calls c USING (process, correlation)",
    "The calls within each range": "SELECT r.name, count(*) FROM ranges r JOIN calls c"
    " ON c.tid = r.tid AND c.start_ns >= r.start_ns AND c.start_ns < r.end_ns GROUP BY 1",
    "The ranges around each call": "SELECT count(r.name) FROM calls c LEFT JOIN ranges r"
    " ON c.tid = r.tid AND c.start_ns >= r.start_ns AND c.start_ns < r.end_ns",
    "Kernels, their calls and their ranges": "SELECT r.name, sum(k.duration_ns) FROM kernels k"
    " JOIN calls c USING (process, correlation) JOIN ranges r"
    " ON r.tid = c.tid AND c.start_ns >= r.start_ns AND c.start_ns < r.end_ns GROUP BY 1",
}
# Each takes the number of a range.
SHAPES = {
    "distinct names": (1, lambda index: "".join(chr(ord("a") + int(digit)) for digit in str(index))),
    "numbered frames": (1, lambda index: f"frame {index}"),
    "500 deep": (500, lambda index: f"level{index % 500}"),
}


def make_ranges(path, slicescope, count, depth, name_of):
    """Each range launches one kernel."""
    measure([slicescope, "export", EXAMPLE, "--format", "sscope", "--force", "-o", path])
    with sqlite3.connect(path) as trace:
        first, launch = trace.execute(
            "SELECT (SELECT count(*) FROM strings), (SELECT f.id FROM functions f JOIN strings s"
            " ON s.id = f.name WHERE text = 'cudaLaunchKernel')"
        ).fetchone()
        thread, stream = trace.execute(
            "SELECT t.id, s.id FROM thread_owners t JOIN stream_owners s USING (process)"
        ).fetchone()
        for table in ["kernel", "transfer", "call", "range", "sync", "record", "overhead", "switch"]:
            trace.execute(f"DELETE FROM {table}_events")
        names = {}
        for index in range(count):
            start, length = 10_000 * index + 1, 10_000 * (depth - index % depth) - 2 * (index % depth) - 9
            name = names.setdefault(name_of(index), first + len(names))
            trace.execute(
                "INSERT INTO range_events VALUES (?, ?, ?, ?, 0, 0, 0)", (start, length - 1000, thread, name)
            )
            trace.execute(
                "INSERT INTO call_events VALUES (?, 3000, ?, ?, ?, 0)", (start + 9, thread, launch, index + 1)
            )
            trace.execute(
                "INSERT INTO kernel_events VALUES (?, 4000, ?, 0, ?, 1)", (start + 5000, stream, index + 1)
            )
        trace.executemany(
            "INSERT INTO strings VALUES (?, ?)", [(number, text) for text, number in names.items()]
        )
    trace.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--events", type=int, default=10_000_000)
    options = parser.parse_args()
    slicescope = options.build / "bin/slicescope"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.sscope")
        make_large_trace(path, options.events)
        for title, sql in QUERIES.items():
            seconds, peak = measure([slicescope, "query", path, sql])
            print(f"| {title} | {seconds:.1f} s | {peak / 1e6:.0f} MB |", flush=True)
        for title, (depth, name_of) in SHAPES.items():
            cells = []
            for count in (100_000, 1_000_000):
                make_ranges(path, slicescope, count, depth, name_of)
                cells.append(f"{measure([slicescope, 'report', path])[0]:.2f} s")
            print(f"| Ranges, {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
