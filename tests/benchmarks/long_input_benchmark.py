#!/usr/bin/env python3
"""Times the report on long tegrastats logs, and the export of a hundredth of a long trace."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

from large_trace import make_large_trace
from report_benchmark import measure

LINES_A_SECOND = 50
# Of an AGX Orin as root, and of a TX2, whose lines hold the most readings for their length.
LINES = {
    "AGX Orin": "{stamp} RAM 17958/62841MB (lfb 9x4MB) SWAP 0/31420MB (cached 0MB) "
    "CPU [{n}%@1728,1%@1651,3%@1497,7%@1497,3%@1344,0%@1344,9%@1344,0%@1344,off,off,off,off] "
    "EMC_FREQ {n}%@204 GR3D_FREQ {n}%@[305,0] NVENC off "
    "NVDEC off NVJPG off NVJPG1 off VIC off OFA off NVDLA0 off NVDLA1 off PVA0_FREQ off APE 174 cpu@43.6{n}C "
    "soc2@40.531C soc0@41.093C gpu@39.7{n}C tj@43.687C soc1@40.375C VDD_GPU_SOC 23{n}mW/2712mW "
    "VDD_CPU_CV 3{n}mW/685mW VIN_SYS_5V0 28{n}mW/3078mW\n",
    "TX2": "RAM 2630/7850MB (lfb 3x4MB) CPU [{n}%@2035,0%@2035,8%@2035,9%@2035,29%@2035,11%@2035] BCPU@34.5C "
    "MCPU@34.5C GPU@40.5C PLL@34.5C AO@32.5C Tboard@29C Tdiode@31C PMIC@100C thermal@33.7C VDD_IN 36{n}/3617 "
    "VDD_CPU 6{n}/698 VDD_GPU 3{n}/370 VDD_SOC 650/650 VDD_WIFI 0/8 VDD_DDR 881/880\n",
}


def time_log(slicescope: Path, log: Path, board: str, hours: int) -> None:
    with log.open("w") as file:
        for second in range(hours * 3600):
            stamp = time.strftime("%m-%d-%Y %H:%M:%S", time.gmtime(1_750_000_000 + second))
            file.writelines(LINES[board].format(stamp=stamp, n=10 + n) for n in range(LINES_A_SECOND))
    seconds, peak = measure([slicescope, "report", log, "--interval", "20ms"])
    size = log.stat().st_size
    print(f"{board}, {hours} h: {size / 1e6:.0f} MB take {seconds:.1f} s and {peak / 1e6:.0f} MB")


def time_cut(slicescope: Path, folder: Path, events: int) -> None:
    trace = folder / "long.sscope"
    make_large_trace(folder / "unindexed.sscope", events)
    export = [slicescope, "export", "--format", "sscope", "--force", "-o"]
    measure([*export, trace, folder / "unindexed.sscope"])
    reading, _ = measure([slicescope, "query", trace, "SELECT 1"])
    span = "SELECT max(end_ns) - min(start_ns) AS ns FROM kernels"
    rows = json.loads(subprocess.check_output([slicescope, "query", trace, span, "--format", "json"]))
    length = rows[0]["ns"]
    part = ["--from", f"{length // 2}ns", "--to", f"{length // 2 + length // 100}ns"]
    cutting, _ = measure([*export, folder / "part.sscope", trace, *part])
    print(f"Reading {events:,} events takes {reading:.2f} s, and exporting a hundredth {cutting:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--events", type=int, default=10_000_000)
    options = parser.parse_args()
    slicescope = options.build / "bin/slicescope"
    with tempfile.TemporaryDirectory() as name:
        time_cut(slicescope, Path(name), options.events)
        for board, hours in (("TX2", 8), ("AGX Orin", 8), ("AGX Orin", 24)):
            time_log(slicescope, Path(name, "tegrastats.log"), board, hours)


if __name__ == "__main__":
    main()
