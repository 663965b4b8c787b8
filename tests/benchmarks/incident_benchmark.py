#!/usr/bin/env python3
"""Whether `watch` catches rare slow frames of a real program, and what it costs. It needs a GPU and PyTorch.

The camera is watched alone for the first third of the time, with nothing planted. Then a rival is
watched too, and its burst, a pause of the host and a bigger input are planted, twice each.
"""

import argparse
import contextlib
import json
import signal
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from watch_benchmark import cpu_seconds, megabytes

CAMERA = Path(__file__).resolve().parents[1] / "workloads/camera.py"
DEADLINE = "33ms"
CAUSES = {"rival": "rival", "pause": "host", "bigger": "more_work"}


def ask(program: subprocess.Popen, line: str) -> int:
    print(line, file=program.stdin, flush=True)
    return int(program.stdout.readline())


def latency_of(camera: subprocess.Popen) -> int:
    ask(camera, "latency")
    time.sleep(0.4)
    return ask(camera, "latency")


@contextlib.contextmanager
def running(*words: object, **streams: object):
    with subprocess.Popen([str(word) for word in words], text=True, **streams) as process:
        try:
            yield process
        finally:
            process.terminate()


def main_cause(slicescope: Path, trace: Path) -> str:
    """Of the frames that it was saved for, which lie near its end."""
    sql = """SELECT cause, explanation FROM report_slow_frames
        WHERE late AND start_ns > (SELECT max(end_ns) FROM kernels) - 2e9 ORDER BY extra_ns DESC LIMIT 1"""
    rows = json.loads(subprocess.check_output([slicescope, "query", "--format=json", trace, sql]))
    print(trace.name, rows)
    return rows[0]["cause"] if rows else "none"


def print_latency(slicescope: Path, camera: subprocess.Popen, folder: Path) -> None:
    """In short turns, since a host's speed drifts."""
    ratios = []
    for _ in range(12):
        before = latency_of(camera)
        with running(slicescope, "watch", camera.pid, "--dir", folder, stderr=subprocess.PIPE) as watch:
            watch.stderr.readline()
            watched = latency_of(camera)
            watch.terminate()
            watch.communicate()
        ratios.append(2 * watched / (before + latency_of(camera)))
    quartiles = ", ".join(f"{one:.2f}" for one in statistics.quantiles(ratios))
    print(f"watched latency over unwatched, in quartiles: {quartiles}")


def print_cost(watch: subprocess.Popen, seconds: float) -> None:
    time.sleep(5)
    before = cpu_seconds(watch.pid)
    time.sleep(seconds - 5)
    share = (cpu_seconds(watch.pid) - before) / (seconds - 5)
    print(f"watch: {share:.1%} of a core, at most {megabytes(watch.pid, 'VmHWM'):.0f} MB")
    watch.send_signal(signal.SIGUSR1)
    time.sleep(3)
    print(f"with a save: at most {megabytes(watch.pid, 'VmHWM'):.0f} MB")


def run(slicescope: Path, folder: Path, seconds: float) -> bool:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with running("python3", CAMERA, **pipes) as camera, running("python3", CAMERA, "rival", **pipes) as rival:
        camera.stdout.readline()
        rival.stdout.readline()
        print_latency(slicescope, camera, folder / "cost")
        command = [slicescope, "watch", f"--deadline={camera.pid}={DEADLINE}", camera.pid]
        with running(*command, "--dir", folder / "quiet") as watch:
            print_cost(watch, seconds / 3)
        with running(*command, rival.pid, "--dir", folder / "saved"):
            time.sleep(5)
            for mishap in 2 * list(CAUSES):
                ask(rival if mishap == "rival" else camera, mishap)
                time.sleep(seconds / 9)
    unplanted = len(list(folder.glob("quiet/*.sscope"))) - 1
    causes = [main_cause(slicescope, trace) for trace in sorted(folder.glob("saved/*.sscope"))]
    print(f"{unplanted} saved with nothing planted; then {causes}")
    return unplanted == 0 and causes == 2 * list(CAUSES.values())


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
