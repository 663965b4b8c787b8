#!/usr/bin/env python3
"""Times `slicescope report` on large traces, beside a plain SQLite pass and, for exports, `nsys stats`."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from large_trace import make_large_trace

NSYS_REPORTS = "cuda_gpu_kern_sum,cuda_api_sum,cuda_gpu_mem_time_sum,cuda_kern_exec_sum"


def measure(command):
    """Returns its seconds and its peak bytes."""
    start = time.monotonic()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed. Run it to see why.")
    return time.monotonic() - start, usage.ru_maxrss * 1024


def row(export, options, folder):
    slicescope = options.build / "bin/slicescope"
    plain_pass = options.build / "tests/bin/plain_pass"
    trace = folder / "trace.sscope"
    measure([slicescope, "export", export, "--format", "sscope", "--force", "-o", trace])
    events = int(subprocess.check_output([plain_pass, trace]).split()[0])
    commands = {
        "export": [slicescope, "report", export],
        "trace": [slicescope, "report", trace],
        "pass": [plain_pass, trace],
    }
    rounds = [{name: measure(command) for name, command in commands.items()} for _ in range(options.runs)]
    seconds = {name: statistics.median(one[name][0] for one in rounds) for name in commands}
    peak = max(one[name][1] for one in rounds for name in commands)
    nsys = "not run"
    if options.nsys and export.suffix == ".sqlite":
        theirs, _ = measure([options.nsys, "stats", "--report", NSYS_REPORTS, export])
        nsys = f"{theirs:.1f} s ({theirs / seconds['export']:.1f} times)"
    ratio = seconds["trace"] / seconds["pass"]
    cells = [export.name, f"{events:,}", f"{seconds['export']:.2f} s", nsys]
    cells += [
        f"{seconds['trace']:.2f} s",
        f"{seconds['pass']:.2f} s ({ratio:.2f} times)",
        f"{peak / events:.0f}",
    ]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("exports", type=Path, nargs="*", help="traces, or SQLite exports of Nsight Systems")
    parser.add_argument(
        "--events", type=int, default=10_000_000, help="of the traces that it makes if given none"
    )
    parser.add_argument("--nsys", help="the nsys executable, which runs once for each file")
    parser.add_argument("--runs", type=int, default=5, help="how many interleaved runs give a median")
    options = parser.parse_args()
    print("| File | Events | `report` | `nsys stats` | Its `.sscope` | Plain pass | Peak bytes an event |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        made = [] if options.exports else [Path(name, "switches.sscope"), Path(name, "no-switches.sscope")]
        for path in made:
            make_large_trace(path, options.events, path == made[0])
        for export in options.exports + made:
            print(row(export, options, Path(name)), flush=True)


if __name__ == "__main__":
    main()
