"""The structs, constants and functions of a release."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .dwarf import Entry, plain, read_dwarf, shape_of, size_of
from .tools import ROOT, run

AGENT = ROOT / "collector/agent"
KIND = "CUPTI_ACTIVITY_KIND_"
VERSION = "CUPTI_API_VERSION"
AGGREGATES = ("structure_type", "union_type")
CUDA_NAME = r"\b(?:CU|cu)\w+"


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
        code = "".join(file.read_text() for file in (*AGENT.rglob("*.h"), *AGENT.rglob("*.cpp")))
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
