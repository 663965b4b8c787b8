"""Reports and queries as pandas tables. Integers stay integers beside nulls, so no time is rounded."""

import csv
import io
import json
import warnings
from collections.abc import Iterable
from typing import Any

import pandas as pd

from slicescope._program import Path, TraceWarning, Values, file_arguments, frame_options, run
from slicescope._schema import Column, Json, schema

_DTYPES = {
    "integer": "Int64",
    "number": "Float64",
    "boolean": "boolean",
    "string": "string",
    "array": "object",
}
_KINDS = {
    frozenset({int}): "integer",
    frozenset({float}): "number",
    frozenset({int, float}): "number",
    frozenset({str}): "string",
    frozenset({bool}): "boolean",
}


class Report(dict[str, pd.DataFrame]):
    """A report's tables by name, with its opening paragraphs in `answer` and the rest in `trace`."""

    def __init__(self, tables: dict[str, pd.DataFrame], answer: list[str], trace: Json) -> None:
        super().__init__(tables)
        self.answer = answer
        self.trace = trace


def _table(columns: tuple[Column, ...], rows: list[Json]) -> pd.DataFrame:
    return pd.DataFrame({one.name: pd.Series(one.values(rows), dtype=_DTYPES[one.kind]) for one in columns})


def _series(values: list[Any]) -> "pd.Series[Any]":
    kinds = frozenset(type(value) for value in values if value is not None)
    return pd.Series(values, dtype=_DTYPES[_KINDS.get(kinds, "array")])


def report(
    path: Path | Iterable[Path], *, deadline: Values = (), frame: Values = (), tables: Iterable[str] = ()
) -> Report:
    """What `slicescope report` says of a file, or of several that form one trace.

    `deadline` and `frame` are as on the command line, such as "33ms" or ["camera.py=33ms"]. `tables` names
    further tables that a report leaves out unless asked, such as "frame_times".
    """
    arguments = ["report", "--format=json", *frame_options(deadline, frame), *file_arguments(path)]
    whole = json.loads(run(arguments)[0])
    for name in [tables] if isinstance(tables, str) else tables:
        whole[name] = json.loads(run([*arguments, f"--table={name}"])[0])
    if not whole["trace"]["complete"]:
        causes = " ".join(problem["message"] for problem in whole["trace"]["problems"])
        warnings.warn(
            f"The trace is incomplete, so its figures may be too low. {causes}", TraceWarning, stacklevel=2
        )
    known = schema().tables
    found = {name: _table(known[name], rows) for name, rows in whole.items() if name in known}
    return Report(found, whole["answer"], whole["trace"])


def query(
    path: Path | Iterable[Path], sql: str, *, deadline: Values = (), frame: Values = ()
) -> pd.DataFrame:
    """The rows of one SELECT statement, on a trace's events and on its `report_*` tables."""
    # With a space before it, a statement that opens with a comment is no option.
    arguments = [*frame_options(deadline, frame), *file_arguments(path), " " + sql]
    output, remarks = run(["query", "--format=json", *arguments])
    if any("incomplete" in remark for remark in remarks[:1]):
        warnings.warn(
            " ".join(remark.removeprefix("warning: ") for remark in remarks), TraceWarning, stacklevel=2
        )
    rows = json.loads(output)
    if not rows:
        return pd.DataFrame(
            columns=next(csv.reader(io.StringIO(run(["query", "--format=csv", *arguments])[0])))
        )
    return pd.DataFrame({name: _series([row[name] for row in rows]) for name in rows[0]})
