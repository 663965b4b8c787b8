#!/usr/bin/env python3
"""Checks the agent, which is built with one release's headers, against those of other releases of CUPTI.

No field is listed here. The compiler says which ones the agent reads, when each is marked deprecated in a
copy of the headers, and how a release lays them out, in its debugging information. Then the agent's own
decoders are run on that layout, to see that exactly those fields matter and nothing past the end is read.
"""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
AGENT = ROOT / "collector/agent"
RUNNER = ROOT / "tests/collector/agent/fields_read.cpp"
OWN_PINS = ROOT / "cmake/cuda-headers.txt"
OTHER_PINS = ROOT / "tests/collector/agent/cupti_releases.txt"
DOWNLOADS = ROOT / "build/downloads"
PLATFORMS = ("manylinux1_x86_64", "manylinux2014_x86_64", "manylinux_2_17_x86_64", "manylinux_2_25_x86_64")
CROSS_COMPILER = "aarch64-linux-gnu-g++"

KIND = "CUPTI_ACTIVITY_KIND_"
CALLBACK = "CUPTI_DRIVER_TRACE_CBID_"
VERSION = "CUPTI_API_VERSION"
# Sending one takes a GPU's clock. switch_record.h asserts its layout against the agent's own headers.
SWITCH_KIND = KIND + "COMPUTE_ENGINE_CTX_SWITCH"
END_OF_ENUM = re.compile(r"_(COUNT|SIZE|MAX|FORCE_INT)$")
AGGREGATES = ("structure_type", "union_type")
CUDA_NAME = r"\b(?:CU|cu)\w+"


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"})
    if done.returncode != 0:
        errors = [line for line in done.stderr.splitlines() if "error" in line.lower()]
        sys.exit("\n".join([f"{' '.join(map(str, command))} failed:", *(errors or [done.stderr])]))
    return done


def fetch(pins: str) -> Path:
    """Returns the folder with the headers of these wheels."""
    folder = DOWNLOADS / f"cupti-{hashlib.sha256(pins.encode()).hexdigest()[:12]}"
    if folder.exists():
        return folder
    DOWNLOADS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=DOWNLOADS) as name:
        work = Path(name)
        (work / "pins.txt").write_text(pins)
        options = ["--no-deps", "--only-binary=:all:", "--require-hashes", f"--dest={work}"]
        options += [f"--platform={platform}" for platform in PLATFORMS]
        run(sys.executable, "-m", "pip", "download", *options, "-r", work / "pins.txt")
        for wheel in work.glob("*.whl"):
            with zipfile.ZipFile(wheel) as archive:
                for entry in archive.infolist():
                    if inner := entry.filename.partition("/include/")[2]:
                        entry.filename = inner
                        archive.extract(entry, work / "include")
        (work / "include").rename(folder)
    return folder


@dataclass
class Entry:
    """One entry of DWARF's tree."""

    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Entry"] = field(default_factory=list)
    type: "Entry | None" = None

    @property
    def name(self) -> str:
        return self.attributes.get("name", "").rpartition(": ")[2]

    def number(self, attribute: str) -> int:
        return int(self.attributes.get(attribute, "0").split()[0], 0)


def read_dwarf(file: Path) -> list[Entry]:
    """Returns the entries at the top level."""
    parents: dict[int, Entry] = {}
    by_offset: dict[str, Entry] = {}
    dump = run("readelf", "--debug-dump=info", file).stdout
    pattern = r"<(\d+)><(\w+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)\n((?: +<\w+> +DW_AT_.*\n)*)"
    for depth, offset, tag, attributes in re.findall(pattern, dump):
        entry = Entry(tag, dict(re.findall(r"DW_AT_(\w+) *: (.*)", attributes)))
        by_offset[f"<0x{offset}>"] = parents[int(depth)] = entry
        if depth != "0":
            parents[int(depth) - 1].children.append(entry)
    for entry in by_offset.values():
        entry.type = by_offset[entry.attributes["type"]] if "type" in entry.attributes else None
    return parents[0].children


def plain(entry: Entry | None) -> Entry:
    while entry and entry.tag in ("typedef", "const_type", "volatile_type", "restrict_type"):
        entry = entry.type
    return entry or Entry("void")


def size_of(of: Entry | None) -> int:
    entry = plain(of)
    size = entry.number("byte_size") or (size_of(entry.type) if entry.tag == "array_type" else 0)
    for dimension in entry.children if entry.tag == "array_type" else ():
        size *= dimension.number("upper_bound") + 1
    return size


def shape_of(of: Entry | None) -> str:
    """All that matters of a type to the machine."""
    entry = plain(of)
    match entry.tag:
        case "base_type" | "enumeration_type":
            # Whether a plain char has a sign is up to the architecture, and means nothing in a text.
            encoding = entry.attributes["encoding"].partition("(")[2].rstrip(")")
            return "char" if entry.name == "char" else f"{size_of(entry)}-byte {encoding}"
        case "pointer_type":
            return f"pointer to {shape_of(entry.type)}"
        case "array_type":
            return f"{size_of(entry)}-byte array of {shape_of(entry.type)}"
        case "subroutine_type":
            parameters = ", ".join(shape_of(parameter.type) for parameter in entry.children)
            return f"function({parameters}) returning {shape_of(entry.type)}"
        case "void":
            return "void"
    return f"{size_of(entry)}-byte struct"


@dataclass(frozen=True)
class Field:
    offset: int
    shape: str
    size: int = field(compare=False)
    declared_at: tuple[str, int, int] = field(compare=False)

    def __str__(self) -> str:
        return f"{self.shape} at {self.offset}"


@dataclass
class Struct:
    size: int
    fields: dict[str, Field]


class Headers:
    """What one release declares, as one compiler sees it."""

    def __init__(self, folder: Path, fallback: Path, compiler: str, work: Path) -> None:
        self.folder = folder
        self.structs: dict[str, Struct] = {}
        # Of types and of the functions that the agent calls.
        self.shapes: dict[str, str] = {}
        self.constants: dict[str, int] = {}
        self.enums: dict[str, dict[str, int]] = {}

        (work / "headers.c").write_text(self._source())
        # Before CUDA 13 the runtime's wheel lacks crt/, which holds only the compiler's macros.
        options = ["-g", "-fno-eliminate-unused-debug-types", "-I", folder, "-I", fallback]
        run(compiler, "-x", "c", "-S", *options, work / "headers.c", "-o", work / "headers.s")
        run(compiler, "-c", work / "headers.s", "-o", work / "headers.o")
        self._files = dict(re.findall(r'\.file (\d+) "(.+)"', (work / "headers.s").read_text()))
        for entry in read_dwarf(work / "headers.o"):
            self._add(entry)

    def _source(self) -> str:
        code = "".join(file.read_text() for file in (*AGENT.glob("*.h"), *AGENT.glob("*.cpp")))
        declared = "".join(
            re.sub(r"(?s)/\*.*?\*/", "", file.read_text(errors="replace"))
            for file in (self.folder / "cuda.h", *self.folder.glob("cupti*.h"))
        )
        functions = set(re.findall(r"decltype\(&(cu\w+)\)", code)) & set(re.findall(CUDA_NAME, declared))
        lines = ["#include <cupti.h>", *(f"typedef __typeof__({name}) probe_{name};" for name in functions)]
        for name in {VERSION, *re.findall(r"\bCU[A-Z]*_[A-Z0-9_]+\b", code)}:
            lines += [f"#ifdef {name}", f"enum {{ probe_{name} = (long long)({name}) }};", "#endif"]
        return "\n".join(lines) + "\n"

    def _add(self, entry: Entry) -> None:
        if entry.tag == "enumeration_type":
            values = {item.name.removeprefix("probe_"): item.number("const_value") for item in entry.children}
            self.constants |= values
            self.enums |= dict.fromkeys(values, values)
        elif entry.tag == "typedef" and re.match(CUDA_NAME, name := entry.name.removeprefix("probe_")):
            if plain(entry).tag in AGGREGATES:
                self._add_struct(name, plain(entry))
            else:
                self.shapes[name] = shape_of(entry)

    def _add_struct(self, name: str, entry: Entry) -> None:
        self.structs[name] = Struct(size_of(entry), dict(self._fields_of(name, entry, 0)))

    def _fields_of(self, name: str, entry: Entry, base: int) -> Iterator[tuple[str, Field]]:
        for member in entry.children:
            offset = base + member.number("data_member_location")
            if not member.name:
                yield from self._fields_of(name, plain(member.type), offset)
                continue
            if member.type and member.type.tag in AGGREGATES:
                self._add_struct(f"{name}.{member.name}", member.type)
            # An inner struct may grow. What is read of it is checked under its own name.
            shape = "struct" if plain(member.type).tag in AGGREGATES else shape_of(member.type)
            file = self._files[str(member.number("decl_file"))]
            place = (file, member.number("decl_line"), member.number("decl_column"))
            yield member.name, Field(offset, shape, size_of(member.type), place)

    def records(self) -> dict[str, str]:
        """The struct of each activity kind, which only the comment on that kind tells."""
        text = (self.folder / "cupti_activity.h").read_text(errors="replace")
        return {
            kind: named[0]
            for comment, kind in re.findall(rf"/\*\*((?:[^*]|\*(?!/))*)\*/\s*({KIND}\w+)\s*=", text)
            if (named := re.findall(r"CUpti_Activity\w+", comment))
        }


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
        sources = [*sorted(AGENT.glob("*.cpp")), *sorted((ROOT / "collector/wire").glob("*.cpp")), RUNNER]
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
        code = "".join(file.read_text() for file in AGENT.iterdir())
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


def family_of(record: str) -> str:
    return record.rstrip("0123456789")


class Comparison:
    """Of the agent with one release."""

    def __init__(self, agent: Agent, release: Headers) -> None:
        self.agent = agent
        self.own = agent.headers
        self.release = release
        self.problems: list[str] = []
        self.counts = dict.fromkeys(("records", "calls", "fields", "constants", "functions and types"), 0)
        # Structs of the agent's that stand for another one of the release.
        self._stand_ins: set[str] = set()
        self._check_records()
        self._check_calls()
        self._check_other_structs()
        self._check_constants()
        self._check_shapes()

    def _named(self, prefix: str) -> list[str]:
        return sorted(
            name for name in self.agent.names & self.own.constants.keys() if name.startswith(prefix)
        )

    def _check_field(self, ours: str, theirs: str, member: str) -> None:
        expected = self.own.structs[ours].fields[member]
        found = self.release.structs[theirs].fields.get(member)
        self.counts["fields"] += 1
        if found != expected:
            self.problems.append(f"{theirs}.{member} is {found or 'missing'}; {ours} has {expected}")

    def _check_whole(self, name: str) -> None:
        for member in self.own.structs[name].fields:
            self._check_field(name, name, member)
        if self.release.structs[name].size != self.own.structs[name].size:
            self.problems.append(f"{name} has another size")

    def _check_decoding(self, views: list[str], name: str, matter: set[str] | str) -> None:
        """The agent reads the release's struct `name` through its own `views`."""
        struct = self.release.structs[name]
        read = set()
        for view in views:
            for member in sorted(self.agent.reads[view]):
                # A field past the end is for later releases, and reading it here would have crashed.
                if member in struct.fields or self.own.structs[view].fields[member].offset < struct.size:
                    self._check_field(view, name, member)
                    read.add(member)
        if isinstance(matter, str):
            self.problems.append(f"{name}: {matter}")
            return
        self.problems += [f"{name}.{member} is taken for another field" for member in sorted(matter - read)]
        self.problems += [f"{name}.{member} is there, and goes unused" for member in sorted(read - matter)]

    def _check_records(self) -> None:
        own_records, records = self.own.records(), self.release.records()
        for kind in self._named(KIND):
            family = family_of(own_records[kind])
            views = sorted(view for view in self.agent.reads if family_of(view) == family)
            self._stand_ins.update(views)
            if kind not in self.release.constants:
                continue
            name = records[kind]
            self.counts["records"] += 1
            versions = [other for other in self.release.structs if family_of(other) == family]
            if name != max(versions, key=lambda other: int(other.removeprefix(family) or 0)):
                self.problems.append(f"the comment on {kind} names {name}, which is not its newest struct")
            if kind == SWITCH_KIND:
                self._check_whole(name)
                continue
            number, struct = self.release.constants[kind], self.release.structs[name]
            self._check_decoding(
                views, name, self.agent.fields_that_matter(self.release, "record", number, struct)
            )

    def _check_calls(self) -> None:
        known = sorted(view for view in self.agent.reads if view.endswith("_params"))
        self._stand_ins.update(known)
        for callback in self._named(CALLBACK):
            if callback not in self.release.constants:
                continue
            name = callback.removeprefix(CALLBACK) + "_params"
            if name not in self.release.structs:
                self.problems.append(f"{name} is missing, though {callback} is there")
                continue
            self.counts["calls"] += 1
            number, struct = self.release.constants[callback], self.release.structs[name]
            matter = self.agent.fields_that_matter(self.release, "call", number, struct)
            # A function may be read as its twin: the one without _ptsz, or another with the same fields.
            twins = [view for view in known if view == name.replace("_ptsz", "")]
            twins += [view for view in known if self.agent.reads[view] == matter]
            self._check_decoding(twins[:1], name, matter)

    def _check_other_structs(self) -> None:
        used = (self.agent.names | self.agent.reads.keys()) - self._stand_ins
        for name in sorted(used & self.own.structs.keys() & self.release.structs.keys()):
            if name not in self.agent.reads:
                # The agent fills it in, without naming the fields.
                self._check_whole(name)
            for member in sorted(self.agent.reads.get(name, ())):
                self._check_field(name, name, member)

    def _check_constants(self) -> None:
        for name in self._named(""):
            value = self.own.constants[name]
            if name in self.release.constants:
                self.counts["constants"] += 1
                # Older releases write the largest 32-bit number as -1.
                if (self.release.constants[name] - value) % 2**32 != 0:
                    self.problems.append(f"{name} is {self.release.constants[name]}, not {value}")
                continue
            # The release is too old for it, and must not mean something else by its number.
            sibling = next((other for other in self.own.enums[name] if other in self.release.enums), "")
            for other, number in self.release.enums.get(sibling, {}).items():
                if number == value and not END_OF_ENUM.search(other):
                    self.problems.append(f"the number of {name} means {other}")

    def _check_shapes(self) -> None:
        for name in sorted(self.agent.names & self.own.shapes.keys()):
            found, expected = self.release.shapes.get(name), self.own.shapes[name]
            self.counts["functions and types"] += found is not None
            if found != expected and (found or name in self.agent.required):
                self.problems.append(f"{name} is {found or 'missing'}, not {expected}")


def differences(here: Headers, there: Headers) -> list[str]:
    """Where there are none, all that was shown on this machine holds on the other."""
    pairs = ((here.structs, there.structs), (here.shapes, there.shapes), (here.constants, there.constants))
    return sorted(name for one, other in pairs for name in one | other if one.get(name) != other.get(name))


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
