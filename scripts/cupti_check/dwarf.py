"""Reads types from an object file's debugging information."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .tools import run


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
