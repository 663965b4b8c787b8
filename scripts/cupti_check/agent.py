"""Finds what the agent reads, by compiling it and by running its decoders."""

import re
import shutil
import signal
import subprocess
from collections import defaultdict
from pathlib import Path

from .headers import AGENT, CUDA_NAME, VERSION, Headers, Struct
from .tools import ROOT, run

RUNNER = ROOT / "tests/collector/agent/fields_read.cpp"


def mark_fields(headers: Headers, copy: Path) -> None:
    """Copies the headers, with each field deprecated under its own name."""
    marks: dict[str, dict[tuple[int, int], tuple[str, str]]] = defaultdict(dict)
    for name, struct in headers.structs.items():
        for member, about in struct.fields.items():
            file, line, column = about.declared_at
            # Of several names for one struct, the first is its own.
            marks[file].setdefault((line, column), (name, member))
    shutil.copytree(headers.folder, copy)
    for file, places in marks.items():
        lines = Path(file).read_bytes().split(b"\n")
        for (line, column), (name, member) in sorted(places.items(), reverse=True):
            text = lines[line - 1]
            end = text.index(member.encode(), column - 1) + len(member)
            lines[line - 1] = text[:end] + f' [[deprecated("{name} {member}")]]'.encode() + text[end:]
        (copy / Path(file).relative_to(headers.folder)).write_bytes(b"\n".join(lines))


class Agent:
    """The agent's decoders as a program, and what its source takes from CUDA's headers."""

    def __init__(self, headers: Headers, work: Path) -> None:
        self.headers = headers
        self._program = work / "fields_read"
        mark_fields(headers, work / "marked")
        # As one file, it compiles in a fifth of the time.
        folders = (AGENT, ROOT / "collector/python", ROOT / "collector/wire")
        sources = [*(source for folder in folders for source in sorted(folder.rglob("*.cpp"))), RUNNER]
        (work / "agent.cpp").write_text("".join(f'#include "{source}"\n' for source in sources))
        command = [
            "g++",
            "-std=c++20",
            "-pthread",
            "-I",
            ROOT,
            "-isystem",
            work / "marked",
            work / "agent.cpp",
        ]
        linking = ["-Wl,--wrap=dlopen,--wrap=dlsym", "-ldl", "-o", self._program]
        warnings = run(*command, "-fno-diagnostics-show-caret", *linking).stderr

        self.reads: dict[str, set[str]] = defaultdict(set)
        for file, name, member in re.findall(r"(?m)^(.+?):\d+:\d+: .* is deprecated: (\S+) (\w+)", warnings):
            if Path(file).is_relative_to(AGENT):
                self.reads[name].add(member)

        # Macros are gone after preprocessing, and names that are pasted together appear only then.
        code = "".join(file.read_text() for file in AGENT.rglob("*.*"))
        for file, text in re.findall(r'(?m)^# \d+ "(.*)".*\n((?:(?!# \d).*\n)*)', run(*command, "-E").stdout):
            code += text if Path(file).is_relative_to(AGENT) or Path(file) == RUNNER else ""
        self.names = set(re.findall(CUDA_NAME, code)) - {VERSION}
        self.required = set(re.findall(r'required\("(\w+)"\)', code))

    def fields_that_matter(self, release: Headers, what: str, number: int, struct: Struct) -> set[str] | str:
        """Their names, or what went wrong."""
        words = [release.constants[VERSION], what, number, struct.size]
        for name, about in struct.fields.items():
            form = next((form for form in ("pointer", "struct") if about.shape.startswith(form)), "number")
            words += [name, about.offset, about.size, form]
        done = subprocess.run([self._program, *map(str, words)], capture_output=True, text=True)
        if done.returncode == -signal.SIGSEGV:
            return "the agent reads past its end, or takes a number in it for a pointer"
        return set(done.stdout.split()) if done.returncode == 0 else f"{RUNNER.name} failed: {done.stderr}"
