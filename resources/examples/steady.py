"""Runs one program of the example so that its steady part starts together with the other's."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import torch

PROGRAMS = 2
WARM_UP_STEPS = 10
STEADY_SECONDS = 1.0
PATIENCE_SECONDS = 300


def wait_for_the_other(name: str) -> None:
    """Meets it in the empty folder that EXAMPLE_RENDEZVOUS names. Without one, runs alone."""
    if "EXAMPLE_RENDEZVOUS" not in os.environ:
        return
    folder = Path(os.environ["EXAMPLE_RENDEZVOUS"])
    (folder / name).touch()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while len(list(folder.iterdir())) < PROGRAMS:
        if time.monotonic() > deadline:
            raise SystemExit(f"{name}: the other program never became ready; see its error above")
        time.sleep(0.001)
    # Lets the GPU go idle, so that the cut splits no stay.
    time.sleep(0.05)


def run(name: str, step: Callable[[], None]) -> None:
    for _ in range(WARM_UP_STEPS):
        step()
    torch.cuda.synchronize()
    wait_for_the_other(name)
    end = time.monotonic() + STEADY_SECONDS
    while time.monotonic() < end:
        with torch.cuda.nvtx.range(name):
            step()
    # Keeps this program's tear-down out of the other's last step.
    time.sleep(0.2)
