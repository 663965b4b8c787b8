#!/usr/bin/env python3
"""Checks that each trace or log under a folder gives the same JSON report as its .sscope export."""

import argparse
import difflib
import itertools
import lzma
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

NOTES = (".md", ".tsv")


def run(program: Path, *arguments: object) -> str:
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip() or f"exit status {done.returncode}")
    return done.stdout


def difference(program: Path, file: Path) -> str:
    """Empty if the reports are the same."""
    with tempfile.TemporaryDirectory() as folder:
        if file.suffix == ".xz":
            unpacked = Path(folder, file.stem)
            with lzma.open(file) as source, unpacked.open("wb") as target:
                shutil.copyfileobj(source, target)
            file = unpacked
        export = Path(folder, "exported.sscope")
        try:
            run(program, "export", file, "--format", "sscope", "-o", export)
            before, after = (run(program, "report", trace, "--format", "json") for trace in (file, export))
        except RuntimeError as error:
            return str(error)
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), "original", "export", lineterm="")
    return "\n".join(itertools.islice(lines, 20))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the slicescope executable")
    parser.add_argument("folders", type=Path, nargs="+", metavar="folder", help="files in .xz are unpacked")
    arguments = parser.parse_args()
    files = sorted(
        file
        for folder in arguments.folders
        for file in folder.rglob("*")
        if file.is_file() and file.suffix not in NOTES
    )
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        differences = list(pool.map(lambda file: difference(arguments.program.resolve(), file), files))
    for file, found in zip(files, differences, strict=True):
        if found:
            print(f"{file}:\n{found}", file=sys.stderr)
    same = differences.count("")
    print(f"{same} of {len(files)} files give the same report as their .sscope export")
    return 0 if files and same == len(files) else 1


if __name__ == "__main__":
    sys.exit(main())
