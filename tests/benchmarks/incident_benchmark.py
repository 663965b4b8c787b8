#!/usr/bin/env python3
"""Whether `watch` catches rare slow frames of a real program, and what it costs. It needs a GPU and PyTorch.

A camera runs beside an idle rival. Nothing is planted in the first third of the time, and then a rival's
burst, a pause of the host and a bigger input, twice each.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from watch_benchmark import cpu_seconds, megabytes

CAMERA = Path(__file__).resolve().parents[1] / "workloads/camera.py"
CAUSES = {"rival": "rival", "pause": "host", "bigger": "more_work"}


def ask(program: subprocess.Popen, line: str) -> int:
    print(line, file=program.stdin, flush=True)
    return int(program.stdout.readline())


def latency_of(camera: subprocess.Popen) -> int:
    ask(camera, "latency")
    time.sleep(1.5)
    return ask(camera, "latency")


@contextlib.contextmanager
def running(*words: object, **streams: object):
    with subprocess.Popen([str(word) for word in words], text=True, **streams) as process:
        try:
            yield process
        finally:
            process.terminate()


def main_cause(slicescope: Path, trace: Path) -> str:
    sql = "SELECT cause, explanation FROM report_slow_frames WHERE late ORDER BY extra_ns DESC LIMIT 1"
    rows = json.loads(subprocess.check_output([slicescope, "query", "--format=json", trace, sql]))
    print(trace.name, rows)
    return rows[0]["cause"] if rows else "none"


def run(slicescope: Path, folder: Path, seconds: float) -> bool:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with running("python3", CAMERA, **pipes) as camera, running("python3", CAMERA, "rival", **pipes) as rival:
        camera.stdout.readline()
        rival.stdout.readline()
        ratios = []
        for _ in range(3):
            alone = latency_of(camera)
            with running(slicescope, "watch", camera.pid, "--dir", folder / "cost", "--stall", "0"):
                time.sleep(2)
                watched = latency_of(camera)
            ratios.append(watched / alone)
        print(f"latency: {alone / 1e6:.2f} ms, and watched {statistics.median(ratios):.2f} times that")
        deadline = f"--deadline={camera.pid}={round(2.5 * watched)}ns"
        with running(
            slicescope, "watch", camera.pid, rival.pid, deadline, "--dir", folder / "saved"
        ) as watch:
            time.sleep(5)
            before = cpu_seconds(watch.pid)
            time.sleep(seconds / 3)
            share = (cpu_seconds(watch.pid) - before) / (seconds / 3)
            unplanted = len(list(folder.glob("saved/*.sscope")))
            for mishap in 2 * list(CAUSES):
                ask(rival if mishap == "rival" else camera, mishap)
                time.sleep(seconds / 9)
            print(f"watch: {share:.1%} of a core, at most {megabytes(watch.pid, 'VmHWM'):.0f} MB")
    causes = [main_cause(slicescope, trace) for trace in sorted(folder.glob("saved/*.sscope"))]
    print(f"{unplanted} saved with nothing planted; then {causes[unplanted:]}")
    return causes == 2 * list(CAUSES.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--keep", type=Path, help="a folder for the traces")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not run(options.build / "bin/slicescope", options.keep or Path(scratch), options.seconds):
            raise SystemExit("The saved traces are not those that were planted.")


if __name__ == "__main__":
    main()
