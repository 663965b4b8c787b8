#!/usr/bin/env python3
"""Checks that each folder includes only what the table in docs/architecture.md allows."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EVENTS = "collector/events/"
MODEL = (EVENTS, "analysis/model/")
SHARING = (*MODEL, "analysis/sharing/")

MAY_USE: dict[str, tuple[str, ...]] = {
    EVENTS: (),
    "collector/store/": (EVENTS,),
    "collector/wire/": (EVENTS,),
    "collector/system/": (EVENTS,),
    "collector/probe/": (EVENTS,),
    "collector/remote/": (EVENTS,),
    "collector/agent/": (EVENTS, "collector/wire/"),
    "collector/attach/": (EVENTS,),
    "collector/recorder/": (EVENTS, "collector/wire/", "collector/attach/", "collector/system/"),
    "analysis/import/": (EVENTS, "collector/store/sqlite.h", "collector/store/integer_scan.h"),
    "analysis/model/": (EVENTS,),
    "analysis/sharing/": MODEL,
    "analysis/memory/": MODEL,
    "analysis/chip/": SHARING,
    "analysis/frames/": SHARING,
    "analysis/stalls/": (*SHARING, "analysis/frames/"),
    "analysis/compare/": (*SHARING, "analysis/chip/", "analysis/frames/"),
    "analysis/report/": (
        *SHARING,
        "analysis/memory/",
        "analysis/chip/",
        "analysis/frames/",
        "analysis/stalls/",
        "analysis/compare/",
    ),
    "ui/": (EVENTS, "analysis/"),
    "app/": ("collector/", "analysis/", "ui/"),
}

ONLY_IN: dict[str, tuple[str, ...]] = {
    r"Q[A-Z]|Qt|qcustomplot": ("ui/", "app/gui/"),
    r"cuda|cupti|nvtx": ("collector/agent/", "collector/probe/", "collector/system/cuda_trial.cpp"),
    r"sqlite3": ("collector/store/",),
}


def violations(path: str, source: str) -> Iterator[str]:
    folder = next((folder for folder in MAY_USE if path.startswith(folder)), None)
    if folder is None:
        yield f"{path}: its folder has no rule; add one to {Path(__file__).name}"
        return
    for header in re.findall(r'^\s*#\s*include\s*"([^"]+)"', source, re.MULTILINE):
        if ".." in header or not header.startswith((folder, *MAY_USE[folder])):
            yield f"{path}: {folder} may not include {header}"
    for header in re.findall(r"^\s*#\s*include\s*<([^>]+)>", source, re.MULTILINE):
        for library, users in ONLY_IN.items():
            if re.match(library, header) and not path.startswith(users):
                yield f"{path}: only {' and '.join(users)} may include <{header}>"


def main() -> int:
    found = [
        violation
        for top in ("collector", "analysis", "ui", "app")
        for file in sorted((ROOT / top).rglob("*"))
        if file.suffix in (".h", ".cpp")
        for violation in violations(file.relative_to(ROOT).as_posix(), file.read_text())
    ]
    for violation in found:
        print(violation, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
