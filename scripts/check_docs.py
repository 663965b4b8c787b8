#!/usr/bin/env python3
"""Checks that the manual's links resolve, and that its console blocks show what the commands print.

In a console block, a line that starts with "$ " is a bash command, which goes on after a backslash or within
quotes. The lines below it must follow one another in its output, except that "…" stands for skipped lines.
The commands of a page share a temporary folder, in which `resources` is the repository's.
"""

import argparse
import difflib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

ROOT = Path(__file__).resolve().parent.parent
PROMPT = "$ "
SKIPPED = "…"
PATIENCE_SECONDS = 60
FENCE = re.compile(r"( *)(`{3,})\s*([^`\s]*)[^`]*")
HEADING = re.compile(r"#{1,6} +(.*)")
CODE = re.compile(r"(`+).+?\1")
# Only a link's end, since its text may begin on the line before.
TARGET = re.compile(r"\]\(([^)\s]+)[^)]*\)")


class Line(NamedTuple):
    number: int
    text: str


class Failure(NamedTuple):
    line: int
    message: str


@dataclass
class Page:
    prose: list[Line] = field(default_factory=list)
    consoles: list[list[Line]] = field(default_factory=list)
    unclosed_fence: int | None = None


@dataclass
class Command:
    line: int
    text: str
    shown: list[Line] = field(default_factory=list)


@cache
def read_page(path: Path) -> Page:
    page = Page()
    lines = enumerate(path.read_text(encoding="utf-8").split("\n"), start=1)
    for number, text in lines:
        fence = FENCE.fullmatch(text)
        if fence is None:
            page.prose.append(Line(number, text))
            continue
        indent, ticks, language = fence.groups()
        block: list[Line] = []
        for inner_number, inner in lines:
            if inner.strip() == ticks:
                break
            block.append(Line(inner_number, inner.removeprefix(indent).rstrip()))
        else:
            page.unclosed_fence = number
        if language == "console":
            page.consoles.append(block)
    return page


def anchors_of(page: Page) -> set[str]:
    """As GitHub makes them: a repeated heading gets a number."""
    anchors = set()
    seen: Counter[str] = Counter()
    for line in page.prose:
        if heading := HEADING.fullmatch(line.text.rstrip()):
            name = re.sub(r"[^\w -]", "", TARGET.sub("", heading[1]).lower()).replace(" ", "-")
            anchors.add(f"{name}-{seen[name]}" if seen[name] else name)
            seen[name] += 1
    return anchors


def check_links(path: Path) -> Iterator[Failure]:
    for line in read_page(path).prose:
        for link in TARGET.findall(CODE.sub("", line.text)):
            url = urlsplit(link)
            if url.scheme or url.netloc:
                continue
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            anchor = unquote(url.fragment)
            if not target.exists():
                yield Failure(line.number, f"the link {link} leads to no file")
            elif anchor and target.suffix == ".md" and anchor not in anchors_of(read_page(target)):
                yield Failure(line.number, f"the link {link} leads to no heading of {target.name}")


def is_whole(command: str) -> bool:
    try:
        shlex.split(command, comments=True)
    except ValueError:
        return False
    return True


def commands_of(block: list[Line]) -> list[Command]:
    """The block must begin with a command."""
    commands: list[Command] = []
    for line in block:
        if commands and not is_whole(commands[-1].text):
            commands[-1].text += "\n" + line.text
        elif line.text.startswith(PROMPT):
            commands.append(Command(line.number, line.text.removeprefix(PROMPT)))
        else:
            commands[-1].shown.append(line)
    return commands


def passages_of(shown: list[Line]) -> list[list[Line]]:
    """The runs of lines between skips. Blank lines at the end only set the next command apart."""
    passages: list[list[Line]] = [[]]
    for line in shown:
        if line.text == SKIPPED:
            passages.append([])
        else:
            passages[-1].append(line)
    while passages[-1] and not passages[-1][-1].text:
        passages[-1].pop()
    return [passage for passage in passages if passage]


def lines_matched(passage: list[Line], printed: list[str], start: int) -> int:
    count = 0
    for line, text in zip(passage, printed[start : start + len(passage)], strict=False):
        if line.text != text:
            break
        count += 1
    return count


def check_output(shown: list[Line], printed: list[str]) -> Iterator[Failure]:
    for passage in passages_of(shown):
        counts = [lines_matched(passage, printed, start) for start in range(len(printed))]
        best = max(counts, default=0)
        rest = printed[counts.index(best) + best :] if counts else []
        if best < len(passage):
            instead = rest[:1] if best else difflib.get_close_matches(passage[0].text, rest, n=1)
            found = repr(instead[0]) if instead else "nothing like it"
            yield Failure(passage[best].number, f"shows {passage[best].text!r}, but the command gave {found}")
            return
        printed = rest


def check_command(command: Command, folder: str, environment: dict[str, str]) -> Iterator[Failure]:
    try:
        done = subprocess.run(
            ["bash", "-c", command.text],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=PATIENCE_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        yield Failure(command.line, f"the command took over {PATIENCE_SECONDS} s; put it in an sh block")
        return
    printed = [text.rstrip() for text in done.stdout.splitlines()]
    if done.returncode != 0:
        yield Failure(command.line, "\n    ".join([f"exit status {done.returncode}", *printed[-5:]]))
    else:
        yield from check_output(command.shown, printed)


def check_consoles(page: Page, environment: dict[str, str]) -> Iterator[Failure]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "resources").symlink_to(ROOT / "resources")
        for block in filter(None, page.consoles):
            if not block[0].text.startswith(PROMPT):
                yield Failure(block[0].number, f"a console block must begin with {PROMPT!r} and a command")
                continue
            for command in commands_of(block):
                yield from check_command(command, folder, environment)


def check_page(path: Path, environment: dict[str, str]) -> Iterator[Failure]:
    page = read_page(path)
    if page.unclosed_fence is not None:
        yield Failure(page.unclosed_fence, "this block is never closed")
    yield from check_links(path)
    yield from check_consoles(page, environment)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("programs", type=Path, help="the folder that holds slicescope")
    programs: Path = parser.parse_args().programs.resolve()
    if not (programs / "slicescope").is_file():
        parser.error(f"there is no slicescope in {programs}; give a build's bin folder")
    environment = {key: text for key, text in os.environ.items() if key not in ("DISPLAY", "WAYLAND_DISPLAY")}
    environment["PATH"] = os.pathsep.join([str(programs), *os.get_exec_path()])

    paths = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    failures = 0
    for path in paths:
        for line, message in sorted(check_page(path, environment)):
            print(f"{path.relative_to(ROOT)}:{line}: {message}")
            failures += 1
    consoles = sum(len(read_page(path).consoles) for path in paths)
    print(f"manual: {len(paths)} pages, {consoles} console blocks, {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
