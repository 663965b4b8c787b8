"""The columns of a report's tables, from the program's own JSON schema."""

import functools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from slicescope._program import find_program, run

Json = dict[str, Any]


@dataclass(frozen=True)
class Column:
    keys: tuple[str, ...]
    """From the row to the value, through any nested objects."""
    kind: str
    """The JSON type."""
    items: tuple["Column", ...] = ()
    """The columns of an array."""

    @property
    def name(self) -> str:
        """As in SQL's report tables."""
        return "_".join(self.keys)

    def values(self, rows: list[Json]) -> list[Any]:
        values: list[Any] = rows
        for key in self.keys:
            values = [value.get(key) for value in values]
        return values


@dataclass(frozen=True)
class Schema:
    trace: tuple[Column, ...]
    tables: dict[str, tuple[Column, ...]]
    usual: tuple[str, ...]
    """The tables that every report has."""


def _columns(description: Json, outer: tuple[str, ...] = ()) -> Iterator[Column]:
    for key, value in description["properties"].items():
        kinds = value.get("type", "string")
        kind = kinds if isinstance(kinds, str) else kinds[0]
        if kind == "object":
            yield from _columns(value, (*outer, key))
        else:
            yield Column((*outer, key), kind, tuple(_columns(value["items"])) if kind == "array" else ())


@functools.cache
def _schema_of(program: str) -> Schema:
    whole = json.loads(run(["reference", "--schema"])[0])
    tables = {name: tuple(_columns(table["items"])) for name, table in whole["definitions"].items()}
    usual = tuple(name for name in whole["properties"] if name in tables)
    return Schema(tuple(_columns(whole["properties"]["trace"])), tables, usual)


def schema() -> Schema:
    return _schema_of(find_program())
