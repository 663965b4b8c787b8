#!/usr/bin/env python3
"""What `watch`, `top` and `--keep-last` take of memory and of a core, on the stand-in driver.

`names` feeds each a program whose every kernel and range has a new name. `camera` watches 30 frames a second.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

EVENTS_OF_A_LAUNCH = 3
WAYS = {
    "watch": ["watch", "--dir", "saved", "--listen", "0", "--stall", "0"],
    "top": ["top", "--yes", "--format", "json"],
    "keep-last": ["attach", "--keep-last", "200ms", "-o", "kept.sscope", "--force"],
}


def megabytes(pid: int, key: str) -> float:
    found = re.search(rf"{key}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def scrape(url: str, metric: str) -> float:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
        found = re.search(rf"^slicescope_{metric}\S* (\S+)", answer.read().decode(), re.MULTILINE)
    return float(found[1]) if found else 0


def start(build: Path, folder: Path, way: str, steps: list[str]) -> tuple[subprocess.Popen, subprocess.Popen]:
    slicescope, doubles = build / "bin/slicescope", build / "tests/doubles"
    target = subprocess.Popen(
        [slicescope, "run", "--", doubles / "program", "init", "await=go", *steps], cwd=folder
    )
    time.sleep(0.5)
    command = [slicescope, *WAYS[way], "--cupti", doubles / "cupti-13.2/libcupti.so.13", str(target.pid)]
    with (folder / "log").open("w") as log:
        recorder = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=log)
    time.sleep(1)
    (folder / "go").touch()
    return target, recorder


def names(build: Path, folder: Path, way: str, events: int) -> None:
    parts, burst = 10, 2000
    bursts = events // EVENTS_OF_A_LAUNCH // parts // burst
    steps = [
        step
        for part in range(parts)
        for step in (f"repeat={bursts},launch-new={burst},sleep=10", f"touch={part}")
    ]
    target, recorder = start(build, folder, way, [*steps, "await=stop"])
    began, sizes = time.monotonic(), []
    for part in range(parts):
        while not (folder / str(part)).exists():
            time.sleep(0.1)
        sizes.append(megabytes(recorder.pid, "VmHWM"))
    print(f"{way}: peak MB after each tenth of {events:,} events:", *(f"{size:.0f}" for size in sizes))
    print(f"  in {time.monotonic() - began:.0f} s; the program took {megabytes(target.pid, 'VmHWM'):.0f} MB")
    (folder / "stop").touch()
    target.wait()
    recorder.wait()
    print(
        "  records were dropped" if "dropped" in (folder / "log").read_text() else "  no record was dropped"
    )


def camera(build: Path, folder: Path, kernels: int, seconds: float) -> None:
    target, recorder = start(
        build, folder, "watch", [f"loop=copy=1000000,launch={kernels},sync-device,sleep=32"]
    )
    time.sleep(15)
    before = cpu_seconds(recorder.pid)
    time.sleep(seconds)
    share = (cpu_seconds(recorder.pid) - before) / seconds
    url = (folder / "log").read_text().split()[2]
    print(f"camera: {scrape(url, 'frame_latency_seconds_count'):.0f} frames of {kernels} kernels;", end=" ")
    print(f"{share:.1%} of a core, at most {megabytes(recorder.pid, 'VmHWM'):.0f} MB")
    (folder / "stop").touch()
    target.wait()
    recorder.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build with the tests")
    parser.add_argument("scene", choices=["names", "camera"])
    parser.add_argument("--way", choices=WAYS, default="watch")
    parser.add_argument("--events", type=int, default=100_000_000)
    parser.add_argument("--kernels", type=int, default=300, help="in each frame of the camera")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.scene == "names":
            names(options.build.resolve(), Path(scratch), options.way, options.events)
        else:
            camera(options.build.resolve(), Path(scratch), options.kernels, 20)


if __name__ == "__main__":
    main()
