#!/usr/bin/env python3
"""How right `what-if` is on a real GPU, which nothing else may be using.

It needs 16 cores, PyTorch, Transformers and CuPy.
Each program is recorded, and all predictions are printed. Only then is each change made for real,
and timed with no tool.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

CHANGES = {
    "vit": {
        "pinned": "--pin",
        "no_gelu": "--kernel Gelu=0",
        "eight_layers": "--range late_layers=0",
        "all_three": "--pin --kernel Gelu=0 --range late_layers=0",
    },
    "convnext": {"no_item": "--drop-sync cudaStreamSynchronize", "short_log": "--function write_log=0.25"},
    "signal": {
        "quick_smooth": "--kernel smooth=0.25",
        "quick_sharpen": "--kernel sharpen=0.5",
        "slow_sharpen": "--kernel sharpen=3",
        "double_prepare": "--function prepare=2",
    },
    "bert": {
        "six_layers": "--range upper_layers=0",
        "no_norm": "--kernel layer_norm=0",
        "half_tokenise": "--function tokenise=0.5",
    },
    "deeplab": {
        "pinned": "--pin",
        "shallow": "--range deep_blocks=0",
        "no_count": "--function count_classes=0",
    },
    "efficientnet": {"graph": "--graph"},
    "densenet": {"graph": "--graph"},
    "resnet": {},
}
CORES = {name: 2 * index + 1 for index, name in enumerate(CHANGES)}
PAIR = ("vit", "convnext")
CALIBRATED = ("resnet", "efficientnet")
# CUPTI costs more once it has been turned on in a running program.
WAYS = {
    "cupti": ["--tracer", "cupti"],
    "late cupti": ["--tracer", "cupti", "--profiler-range"],
    "hooks": ["--tracer", "hooks", "--profiler-range"],
}
STRETCH_S = 1.5


class Program:
    def __init__(self, build, name, trace=None, options=()):
        self.trace = trace
        recorder = [build / "bin/slicescope", "record", "-o", trace, *options, "--"]
        command = [
            *(recorder if trace else []),
            "python3",
            build / "tests/workloads/changes.py",
            name,
            CORES[name],
        ]
        self.process = subprocess.Popen(
            [str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def tell(self, line):
        print(line, file=self.process.stdin, flush=True)

    def answer(self):
        return self.process.stdout.readline()

    def ask(self, line):
        self.tell(line)
        return int(self.answer())


def slicescope(build, *words):
    command = [str(word) for word in (build / "bin/slicescope", *words, "--format", "json")]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def last_stretch(build, trace):
    """The options that keep to the last stretch of GPU work, without its edges."""
    sql = "SELECT max(end_ns) AS last FROM kernels"
    end = (
        slicescope(build, "query", trace, sql)[0]["last"]
        - slicescope(build, "report", trace)["trace"]["start_ns"]
    )
    return ["--from", f"{end - int(STRETCH_S * 0.95e9)}ns", "--to", f"{end}ns"]


def record(traced, untraced, turns):
    """Returns the untraced period as a share of the traced one, in turns that a drifting host hits alike."""
    traced.ask("start")
    traced.ask("as_is 0.3")
    ratios = [untraced.ask("as_is 0.06") / traced.ask("as_is 0.06") for _ in range(turns)]
    traced.ask(f"as_is {STRETCH_S}")
    traced.ask("stop")
    traced.process.stdin.close()
    return statistics.median(ratios) if ratios else None


def record_together(pair):
    for line in ("start", f"as_is {STRETCH_S + 0.5}", "stop"):
        for program in pair:
            program.tell(line)
        for program in pair:
            program.answer()
    for program in pair:
        program.process.stdin.close()


def predict_all(build, traced, pair):
    """Each entry is the program, its variant, the options and the prediction."""
    foreseen = []
    for name, changes in CHANGES.items():
        trace = traced[name, "cupti"].trace
        stretch = last_stretch(build, trace)
        for variant, options in changes.items():
            prediction = slicescope(build, "what-if", trace, *stretch, *options.split())["predictions"][0]
            foreseen.append((name, variant, options, prediction))
    alone = slicescope(build, "what-if", *(program.trace for program in pair), "--alone")["predictions"]
    for name, program in zip(PAIR, pair, strict=True):
        pid = slicescope(build, "report", program.trace)["frames"][0]["pid"]
        foreseen.append((name, "as_is", "--alone", next(one for one in alone if one["pid"] == pid)))
    return foreseen


def judge(foreseen, untraced):
    errors, within = [], 0
    # In rounds, so that each truth is of the host's usual speed, and not of one second's.
    rounds = [[untraced[name].ask(f"{variant} 0.25") for name, variant, *_ in foreseen] for _ in range(5)]
    for (name, _, options, prediction), *times in zip(foreseen, *rounds, strict=True):
        truth = statistics.median(times)
        errors.append(prediction["predicted_period_ns"] / truth - 1)
        within += prediction["low_ns"] <= truth <= prediction["high_ns"]
        print(f"timed {name} {options}: {truth / 1e6:.3f} ms, error {errors[-1]:+.1%}", flush=True)
    print(f"median error {statistics.median(map(abs, errors)):.1%}; {within} of {len(errors)} in range")


def run(build, folder):
    untraced = {name: Program(build, name) for name in CHANGES}
    ways = [(name, "cupti") for name in CHANGES] + [
        (name, way) for name in CALIBRATED for way in list(WAYS)[1:]
    ]
    traced = {way: Program(build, way[0], folder / f"{'-'.join(way)}.sscope", WAYS[way[1]]) for way in ways}
    pair = [Program(build, name, folder / f"{name}-shared.sscope", WAYS["late cupti"]) for name in PAIR]
    for program in (*untraced.values(), *traced.values(), *pair):
        program.answer()
    ratios = {way: record(traced[way], untraced[way[0]], 30 if way[0] in CALIBRATED else 0) for way in ways}
    record_together(pair)
    for program in (*traced.values(), *pair):
        program.process.stdout.read()
        program.process.wait()
    for way, ratio in ratios.items():
        if ratio:
            trace = traced[way].trace
            replay = slicescope(build, "what-if", trace, *last_stretch(build, trace))["predictions"][0]
            share = replay["untraced_period_ns"] / replay["period_ns"]
            print(f"untraced {way}: {share:.3f} of traced, timed {ratio:.3f}: {share / ratio - 1:+.1%}")
    foreseen = predict_all(build, traced, pair)
    for name, _, options, one in foreseen:
        now, likely, low, high = (
            one[key] / 1e6 for key in ("period_ns", "predicted_period_ns", "low_ns", "high_ns")
        )
        print(
            f"predicted {name} {options}: from {now:.3f} to {likely:.3f} ms ({low:.3f} to {high:.3f})",
            flush=True,
        )
    judge(foreseen, untraced)
    for name, program in untraced.items():
        print(f"timed {name} as it is: {program.ask('as_is 0.5') / 1e6:.3f} ms")
    for program in untraced.values():
        program.process.communicate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build with SLICESCOPE_GPU_TESTS")
    parser.add_argument("--keep", type=Path, help="a folder for the traces")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run(options.build.resolve(), options.keep or Path(scratch))


if __name__ == "__main__":
    main()
