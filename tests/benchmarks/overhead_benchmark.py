#!/usr/bin/env python3
"""What recording costs a program on a real GPU, which nothing else may be using.

Each way of tracing gets a process of its own. All wait side by side and are measured in shuffled turns,
so that a drift of the machine hits them alike. Several such sets even out the luck of a single process.
"""

import argparse
import os
import random
import signal
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path


class Workload:
    def __init__(self, command, variables=None):
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            env=os.environ | (variables or {}),
        )
        self.pid = None
        self.recorder = None

    def read(self, key):
        for line in self.process.stdout:
            words = line.split()
            if len(words) == 3 and words[1] == key:
                self.pid = int(words[0])
                return int(words[2])
        sys.exit(f"{self.process.args} ended without printing {key}")

    def start(self, milliseconds):
        print(milliseconds, file=self.process.stdin, flush=True)

    def results(self):
        return self.read("median_ns"), self.read("worst_ns")

    def end(self):
        """At once: no tool is left to write its report."""
        if self.recorder:
            self.recorder.kill()
            self.recorder.wait()
        self.process.kill()
        os.kill(self.pid, signal.SIGKILL)
        self.process.wait()


class Benchmark:
    def __init__(self, options, folder):
        self.options = options
        self.folder = folder
        self.slicescope = options.build / "bin/slicescope"
        self.figures = defaultdict(list)

    def capture(self, verb, name, *arguments):
        trace = self.folder / f"{name}.sscope"
        return [self.slicescope, verb, "--force", "-o", trace, *arguments]

    def query(self, name, sql):
        with sqlite3.connect(self.folder / f"{name}.sscope") as trace:
            return trace.execute(sql).fetchone()[0]

    def start_set(self, program):
        bare = {
            "CUDA_INJECTION64_PATH": str(self.options.build / "tests/bin/libbare_cupti.so"),
            "BARE_CUPTI": str(self.options.cupti),
        }
        nsys = [
            self.options.nsys,
            "profile",
            "-t",
            "cuda,nvtx",
            "-s",
            "none",
            "--cpuctxsw=none",
            "-f",
            "true",
        ]
        cupti = ["--cupti", self.options.cupti]
        workloads = {
            "no tool": Workload(program),
            "dormant": Workload([self.slicescope, "run", "--", *program]),
            "tracking": Workload([self.slicescope, "run", "--track-memory", "--", *program]),
            "attach": Workload(program),
            "attach, CUPTI": Workload(program),
            "detached": Workload(program),
            "bare CUPTI": Workload(program, bare),
            "--light": Workload(self.capture("record", "light", *cupti, "--light", "--", *program)),
            "nsys": Workload([*nsys, "-o", self.folder / "nsys", *program]),
            "record": Workload(self.capture("record", "record", *cupti, "--", *program)),
            "--cpu off": Workload(self.capture("record", "off", *cupti, "--cpu", "off", "--", *program)),
            "record, hooks": Workload(self.capture("record", "hooks", "--tracer", "hooks", "--", *program)),
        }
        for workload in workloads.values():
            workload.read("ready")
            # Cores differ by more than the tools do. This binds only the launching thread.
            os.sched_setaffinity(workload.pid, {max(os.sched_getaffinity(0))})
        for name, options in [("attach", []), ("attach, CUPTI", cupti)]:
            attach = self.capture("attach", name, *options, str(workloads[name].pid))
            recorder = subprocess.Popen(attach, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
            workloads[name].recorder = recorder
            next(line for line in recorder.stderr if "recording" in line)
        return workloads

    def attach_and_detach(self, workload):
        workload.start(2000)
        self.figures["worst frame or batch, untouched (ms)"].append(workload.results()[1] / 1e6)
        workload.start(2000)
        command = self.capture("attach", "brief", "--duration", "500ms", str(workload.pid))
        subprocess.run(command, check=True, capture_output=True)
        self.figures["worst across attach and detach (ms)"].append(workload.results()[1] / 1e6)
        fact = "SELECT value FROM facts WHERE key = '{}'".format
        if self.query("brief", fact("detach")) != "full":
            sys.exit("the detach was not a full one")
        self.figures["pause of one thread (ms)"].append(
            int(self.query("brief", fact("attach_pause_ns"))) / 1e6
        )

    def kill_while_recording(self, workload):
        workload.start(5000)
        time.sleep(random.uniform(0.4, 0.5))
        killed_at = time.monotonic_ns()
        os.kill(workload.pid, signal.SIGKILL)
        workload.process.communicate()
        lost = killed_at - self.query("record", "SELECT max(end_ns) FROM kernels")
        self.figures["lost to SIGKILL (ms)"].append(lost / 1e6)
        dropped = "SELECT total(count) FROM problems WHERE kind = 'dropped_records'"
        self.figures["records dropped"].append(self.query("record", dropped))

    def run(self, title, program):
        self.figures.clear()
        times = defaultdict(list)
        for _ in range(self.options.sets):
            workloads = self.start_set(program)
            self.attach_and_detach(workloads["detached"])
            for _ in range(self.options.turns):
                for name in random.sample(list(workloads), len(workloads)):
                    workloads[name].start(self.options.turn_ms)
                    times[name].append(workloads[name].results()[0] / 1000)
            self.kill_while_recording(workloads.pop("record"))
            for workload in workloads.values():
                workload.end()
        print(f"{title}: median (quartiles) in µs, and the median ratio to no tool within a round")
        for name, values in sorted(times.items(), key=lambda entry: statistics.median(entry[1])):
            low, middle, high = statistics.quantiles(values)
            ratio = statistics.median(own / base for own, base in zip(values, times["no tool"], strict=True))
            print(f"  {name:14}{middle:9.2f} ({low:.2f} to {high:.2f})  {ratio:.3f}")
        for ours in ["record", "--cpu off", "record, hooks", "attach", "attach, CUPTI"]:
            rounds = list(zip(times[ours], times["nsys"], times["no tool"], strict=True))
            ratio = statistics.median(own / nsys for own, nsys, _ in rounds)
            share = statistics.median((own - base) / (nsys - base) for own, nsys, base in rounds)
            print(f"  {ours} against nsys: {ratio:.3f} of its time, and {share:.2f} of what it adds")
        for name, values in self.figures.items():
            print(f"  {name}: " + ", ".join(f"{value:.1f}" for value in sorted(values)), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build with SLICESCOPE_GPU_TESTS")
    parser.add_argument("--cupti", type=Path, required=True)
    parser.add_argument("--nsys", default="nsys")
    parser.add_argument("--only", choices=["storm", "torch"])
    parser.add_argument("--sets", type=int, default=5)
    parser.add_argument("--turns", type=int, default=10)
    parser.add_argument("--turn-ms", type=int, default=150)
    options = parser.parse_args()
    options.build = options.build.resolve()
    workloads = options.build / "tests/workloads"
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(options, Path(folder))
        if options.only != "torch":
            benchmark.run("An empty kernel's launch", [workloads / "storm"])
        if options.only != "storm":
            benchmark.run("A frame of ResNet-50", [sys.executable, workloads / "torch_infer.py"])


if __name__ == "__main__":
    main()
