#!/usr/bin/env python3
"""How long `python -m slicescope.fleet` takes, against the bare reports on the same cores.

Run it with a Python that has the package. Any traces will do; they are copied until there are enough.
"""

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slicescope", type=Path)
    parser.add_argument("traces", type=Path, nargs="+")
    parser.add_argument("--count", type=int, default=1000)
    options = parser.parse_args()
    os.environ["SLICESCOPE"] = program = str(options.slicescope.resolve())
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/{number}.sscope" for number in range(options.count)]
        for file, source in zip(files, itertools.cycle(options.traces)):
            shutil.copyfile(source, file)

        def report(file: str) -> None:
            subprocess.run([program, "report", "--format=json", file], stdout=subprocess.DEVNULL, check=True)

        began = time.monotonic()
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(report, files))
        bare = time.monotonic() - began
        print(f"bare reports: {bare:.1f} s")
        for run in ("fleet", "fleet again"):
            began = time.monotonic()
            command = [sys.executable, "-m", "slicescope.fleet", f"{folder}/*.sscope", "-o", f"{folder}/out"]
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            print(f"{run}: {(took := time.monotonic() - began):.1f} s, {took / bare:.2f} times that")


if __name__ == "__main__":
    main()
