#!/usr/bin/env python3
"""Checks that each folder includes only what the table in docs/develop/architecture.md allows."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BASE = ("collector/base/",)
EVENTS = (*BASE, "collector/events/")
PLATFORM = (*EVENTS, "collector/platform/")
MODEL = (*EVENTS, "analysis/model/")
TABLE = (*MODEL, "analysis/table/")
FEATURES = (*TABLE, "analysis/features/")
TIMELINE = (*FEATURES, "analysis/timeline/")
MOST_SOURCES_IN_A_FOLDER = 35

MAY_USE: dict[str, tuple[str, ...]] = {
    "collector/base/": (),
    "collector/events/": BASE,
    "collector/platform/": EVENTS,
    "collector/sqlite/": EVENTS,
    "collector/store/": (*PLATFORM, "collector/sqlite/"),
    "collector/wire/": EVENTS,
    "collector/python/": BASE,
    "collector/sources/": (*PLATFORM, "collector/python/"),
    "collector/doctor/": (*PLATFORM, "collector/sources/"),
    "collector/probe/": PLATFORM,
    "collector/remote/": PLATFORM,
    "collector/attach/": PLATFORM,
    "collector/agent/": (*PLATFORM, "collector/python/", "collector/wire/"),
    "collector/recorder/": (
        *PLATFORM,
        *(f"collector/{folder}/" for folder in ("attach", "python", "sources", "store", "wire")),
    ),
    "analysis/model/": EVENTS,
    "analysis/table/": MODEL,
    "analysis/features/": TABLE,
    "analysis/timeline/": FEATURES,
    "analysis/render/": TIMELINE,
    "analysis/io/import/": (*EVENTS, "collector/sqlite/"),
    "analysis/io/load/": (*MODEL, "analysis/io/import/", "collector/sqlite/", "collector/store/"),
    "analysis/io/export/": ("analysis/", *PLATFORM, "collector/sqlite/", "collector/store/"),
    "analysis/io/query/": ("analysis/", *EVENTS, "collector/sqlite/", "collector/store/"),
    "ui/": (*EVENTS, "analysis/"),
    "app/": ("collector/", "analysis/", "ui/"),
}

ONLY_IN: dict[str, tuple[str, ...]] = {
    r"Q[A-Z]|Qt|qcustomplot": ("ui/", "app/gui/"),
    r"cuda|cupti|nvtx": ("collector/agent/", "collector/probe/", "collector/doctor/cuda_trial.cpp"),
    r"elfutils/|libelf|gelf|dwarf": ("collector/sources/stacks/",),
    r"microhttpd": ("app/cli/watch/metrics_server.cpp",),
    r"sqlite3": ("collector/sqlite/", "collector/store/"),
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
    tops = ("collector", "analysis", "ui", "app")
    files = sorted(file for top in tops for file in (ROOT / top).rglob("*") if file.suffix in (".h", ".cpp"))
    found = [
        text for file in files for text in violations(file.relative_to(ROOT).as_posix(), file.read_text())
    ]
    for folder, count in Counter(file.parent.relative_to(ROOT) for file in files).items():
        if count > MOST_SOURCES_IN_A_FOLDER:
            found.append(f"{folder}: it has {count} source files; move one topic into a folder of its own")
    for violation in found:
        print(violation, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
