#!/usr/bin/env python3
"""Checks the agent, which is built with one release's headers, against those of other releases of CUPTI.

No field is listed here. The compiler says which ones the agent reads, when each is marked deprecated in a
copy of the headers, and how a release lays them out, in its debugging information. Then the agent's own
decoders are run on that layout, to see that exactly those fields matter and nothing past the end is read.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from cupti_check.agent import Agent
from cupti_check.comparison import Comparison, differences
from cupti_check.headers import Headers
from cupti_check.tools import ROOT
from cupti_check.wheels import fetch

OWN_PINS = ROOT / "cmake/cuda-headers.txt"
OTHER_PINS = ROOT / "tests/collector/agent/cupti_releases.txt"
CROSS_COMPILER = "aarch64-linux-gnu-g++"


def main() -> int:
    own_pins = OWN_PINS.read_text()
    other_pins = [part.strip() for part in OTHER_PINS.read_text().split("\n\n") if "==" in part]
    own = fetch(own_pins)
    has_cross_compiler = shutil.which(CROSS_COMPILER) is not None
    failed = False
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        agent = Agent(Headers(own, own, "g++", work), work)
        for pins in (*other_pins, own_pins):
            label = "CUPTI " + re.findall(r"cupti[\w-]*==(\S+)", pins)[0]
            folder = fetch(pins)
            release = agent.headers if folder == own else Headers(folder, own, "g++", work)
            comparison = Comparison(agent, release)
            problems = comparison.problems
            if has_cross_compiler:
                on_arm = Headers(folder, own, CROSS_COMPILER, work)
                problems += [f"{name} differs on aarch64" for name in differences(release, on_arm)]
            for problem in problems:
                print(f"{label}: {problem}", file=sys.stderr)
            counts = ", ".join(f"{count} {what}" for what, count in comparison.counts.items())
            print(f"{label}: {'FAILED' if problems else 'agrees'} in {counts}", flush=True)
            failed |= bool(problems)
    print(
        "aarch64: "
        + ("checked too" if has_cross_compiler else f"not checked, as {CROSS_COMPILER} is missing")
    )
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
