"""What a worker does: it reduces a batch of traces to Arrow tables."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from slicescope._program import SlicescopeError, run
from slicescope._schema import Column, Json, schema

TRACES = "traces"
ERRORS = "errors"
Tables = dict[str, pa.Table]

_TYPES = {"integer": pa.int64(), "number": pa.float64(), "boolean": pa.bool_(), "string": pa.string()}
_KEYS = [("trace", pa.string()), ("host", pa.string()), ("time", pa.timestamp("us", "UTC"))]
_STAMP = (Column(("file_bytes",), "integer"), Column(("file_modified_ns",), "integer"))


@dataclass(frozen=True)
class TraceFile:
    path: str
    stamp: tuple[int, int]
    """Its size and the time of its last change."""

    @property
    def name(self) -> str:
        """Its path as valid UTF-8."""
        return os.fsencode(self.path).decode(errors="backslashreplace")


def _type_of(column: Column) -> pa.DataType:
    if column.kind == "array":
        return pa.list_(pa.struct([(item.name, _type_of(item)) for item in column.items]))
    return _TYPES[column.kind]


def layouts() -> dict[str, tuple[Column, ...]]:
    """The columns of each data set, after the three that all have."""
    known = schema()
    return {
        **{name: known.tables[name] for name in known.usual},
        TRACES: (*_STAMP, *(column for column in known.trace if column.name != "host")),
        ERRORS: (*_STAMP, Column(("error",), "string")),
    }


class _Batch:
    def __init__(self) -> None:
        self._rows: dict[str, list[Json]] = defaultdict(list)
        self._keys: dict[str, list[tuple[str, str | None, int | None]]] = defaultdict(list)

    def add(self, table: str, rows: list[Json], keys: tuple[str, str | None, int | None]) -> None:
        self._rows[table] += rows
        self._keys[table] += [keys] * len(rows)

    def add_error(self, file: TraceFile, error: str) -> None:
        self.add(ERRORS, [{**_stamp_of(file), "error": error}], (file.name, None, None))

    def table(self, name: str, columns: tuple[Column, ...]) -> pa.Table:
        arrays = {
            key: pa.array([keys[index] for keys in self._keys[name]], kind)
            for index, (key, kind) in enumerate(_KEYS)
        }
        return pa.table(
            arrays | {one.name: pa.array(one.values(self._rows[name]), _type_of(one)) for one in columns}
        )

    def tables(self) -> Tables:
        return {name: self.table(name, columns) for name, columns in layouts().items() if self._rows[name]}


def _stamp_of(file: TraceFile) -> Json:
    return {column.name: value for column, value in zip(_STAMP, file.stamp, strict=True)}


def empty_tables(options: Sequence[str]) -> Tables:
    """Also checks the options, which would otherwise put every file among the errors."""
    try:
        run(["report", *options, os.devnull])
    except SlicescopeError as error:
        if str(error).startswith("--"):
            raise
    return {name: _Batch().table(name, columns) for name, columns in layouts().items()}


def _report(file: TraceFile, options: Sequence[str], timeout: float) -> Json:
    """A fleet runs several programs, so an option for a process that the trace lacks is left out."""
    if any(option.count("=") > 1 for option in options):
        sql = "SELECT name, pid FROM processes"
        processes = json.loads(run(["query", "--format=json", file.path, sql], timeout)[0])
        known = {str(value) for process in processes for value in process.values()}
        options = [option for option in options if option.count("=") == 1 or option.split("=")[1] in known]
    report: Json = json.loads(run(["report", "--format=json", *options, file.path], timeout)[0])
    return report


def reduce_traces(files: Sequence[TraceFile], options: Sequence[str], timeout: float) -> Tables:
    """Tables without rows are left out."""
    batch = _Batch()
    for file in files:
        try:
            report = _report(file, options, timeout)
        except SlicescopeError as error:
            batch.add_error(file, str(error))
            continue
        start = report["trace"]["wall_start_ns"]
        keys = (file.name, report["trace"]["host"], None if start is None else start // 1000)
        batch.add(TRACES, [report["trace"] | _stamp_of(file)], keys)
        for name in schema().usual:
            batch.add(name, report[name], keys)
    return batch.tables()
