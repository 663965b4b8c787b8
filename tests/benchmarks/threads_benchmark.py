#!/usr/bin/env python3
"""What threads and stacks cost the recorder and the trace, on a real GPU with at least six free cores.

The program runs ResNet-50 at batch 1 beside two more busy threads, which resize pictures.
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = """
import sys, threading, time, torch, torchvision
from PIL import Image
def resize():
    picture = Image.effect_noise((3000, 2000), 60).convert("RGB")
    while True:
        picture.resize((2000, 1500), Image.LANCZOS)
torch.set_grad_enabled(False)
model, batch = torchvision.models.resnet50().cuda().eval(), torch.randn(1, 3, 224, 224, device="cuda")
model(batch)
for _ in range(2):
    threading.Thread(target=resize, daemon=True).start()
with torch.cuda.profiler.profile():
    print(flush=True)
    end = time.monotonic() + float(sys.argv[1])
    while time.monotonic() < end:
        model(batch)
        torch.cuda.synchronize()
"""
STACK_TABLES = ("thread_events", "stack_events", "stacks", "locations", "functions", "strings")


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def sizes_of(trace):
    with sqlite3.connect(trace) as database:
        sizes = dict(database.execute("SELECT name, sum(pgsize) FROM dbstat GROUP BY name"))
        calls = database.execute("SELECT count(*) FROM call_events").fetchone()[0]
    return sum(sizes[table] for table in STACK_TABLES), sizes["call_events"] / calls, calls


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slicescope", type=Path)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        recorders = {}
        for mode in ("auto", "off"):
            command = [
                options.slicescope,
                "record",
                "--profiler-range",
                "--cpu",
                mode,
                "-o",
                f"{folder}/{mode}",
            ]
            program = [sys.executable, "-c", PROGRAM, str(options.seconds)]
            recorders[mode] = subprocess.Popen([*command, "--", *program], stdout=subprocess.PIPE)
        for recorder in recorders.values():
            recorder.stdout.readline()
        before = {mode: cpu_seconds(recorder.pid) for mode, recorder in recorders.items()}
        time.sleep(measured := options.seconds * 0.7)
        for mode, recorder in recorders.items():
            print(f"--cpu {mode}: {(cpu_seconds(recorder.pid) - before[mode]) / measured:.1%} of a core")
        for recorder in recorders.values():
            recorder.communicate()
        (tables, call_bytes, calls), (plain_tables, plain_call_bytes, _) = (
            sizes_of(f"{folder}/{mode}") for mode in recorders
        )
    added = tables - plain_tables + (call_bytes - plain_call_bytes) * calls
    print(f"threads and stacks add {added / 1e6:.2f} MB in {options.seconds} s, with {calls} calls")


if __name__ == "__main__":
    main()
